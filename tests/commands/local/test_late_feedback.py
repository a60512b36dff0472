import json
import os
import subprocess
import sys

from tests.docs.test_docs import blocks
from tests.support.command import run_command
from tests.support.local import running_local
from tests.support.paths import ROOT
from tests.support.servers import wait_for
from tests.worker.traces import message, run_spans, trace_id

AGENT = """
import json
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
REPLY = '[{"role": "assistant", "parts": [{"type": "text", "content": "Paris."}], "finish_reason": "stop"}]'

def answer(question):
    start = trace.get_tracer("agent").start_as_current_span
    asked = json.dumps([{"role": "user", "parts": [{"type": "text", "content": question}]}])
    said = {"gen_ai.input.messages": asked, "gen_ai.output.messages": REPLY}
    with start("agent", attributes={"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "guide"}):
        with start("chat", attributes={"gen_ai.operation.name": "chat", **said}):
            return "Paris."
"""
USER = """
import re
from app import app

browser = app.test_client()
action = re.search('action="(.*?)"', browser.get("/ask?q=Capital+of+Italy").text)[1]
input()
assert browser.post(action, data={"verdict": "thumbs_down"}).text == "Thank you."
"""


def test_the_docs_thumbs_button_reaches_the_counters_the_page_and_the_report(tmp_path):
    (tmp_path / "app.py").write_text(*blocks(ROOT / "docs" / "feedback.md", "python"), encoding="utf-8")
    (tmp_path / "my_agent.py").write_text(AGENT)
    written = tmp_path / "feedback.jsonl"
    with running_local(tmp_path, "--feedback-output", written, CLASSIFIER_ASSEMBLY__GRACE_SECONDS="0.3") as local:
        variables = {**os.environ, "OTEL_EXPORTER_OTLP_ENDPOINT": local.endpoint}
        with subprocess.Popen([sys.executable, "-c", USER], stdin=subprocess.PIPE, cwd=tmp_path, env=variables) as user:
            wait_for(lambda: local.lines() or user.poll() is not None, "the record")
            user.communicate(b"\n")
        assert user.returncode == 0
        wait_for(lambda: 'verdict="fail"' in local.get("/metrics") and written.read_text(), "the feedback")
        metrics, page = local.get("/metrics").splitlines(), local.get("/")
        assert local.stop() == 0
    [record], feedback = map(json.loads, local.lines()), json.loads(written.read_text())
    assert (feedback["run_id"], feedback["outcome"], feedback["verdict"]) == (record["id"], "clean", "fail")
    [counted] = [line for line in metrics if line.startswith("agent_feedback_total") and line.endswith(" 1.0")]
    assert all(part in counted for part in ('agent="guide"', 'evaluator="thumbs"', 'outcome="clean"', 'verdict="fail"'))
    assert "classifier_late_spans_total 0.0" in metrics
    assert record["trace_id"] in page.partition("Failed runs with no cause")[2]
    assert "Failing feedback on clean runs: 1 of 1" in run_command("report", local.stdout, written).stdout


def test_a_trace_does_not_wait_for_a_judge_that_comes_later(tmp_path):
    waits = {"CLASSIFIER_ASSEMBLY__GRACE_SECONDS": "0.1", "CLASSIFIER_ASSEMBLY__JUDGE_GRACE_SECONDS": "3000"}
    with running_local(tmp_path, "--set", "judge_later=true", "--set", "judge_required=true", **waits) as local:
        local.post(message(*run_spans(trace_id(0), root={"agent.judge.required": True})))
        wait_for(local.lines, "the record")
    assert json.loads(local.lines()[0])["judge"]["reason"] == "verdict_pending"
