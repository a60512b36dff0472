import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.bench import heavy
from tests.monitoring.unknown_spans import unrecognised_trace
from tests.support.command import run_command, run_process
from tests.support.local import PROTOBUF, capture, one_span_each, running_local
from tests.support.paths import CAPTURES
from tests.support.servers import wait_for
from tests.worker.traces import trace_id

LOOP = CAPTURES / "pydantic_ai" / "loop.on.pb.gz"
NEVER = {"CLASSIFIER_ASSEMBLY__GRACE_SECONDS": "3000", "CLASSIFIER_ASSEMBLY__IDLE_SECONDS": "3000"}


def test_records_are_those_of_classify_byte_for_byte(tmp_path):
    files = sorted(
        path for stack in ("pydantic_ai", "langchain_oi", "smolagents_oi") for path in (CAPTURES / stack).iterdir()
    )
    with running_local(tmp_path, **NEVER) as local:
        for path in files:
            for message in reversed(list(one_span_each(capture(path)))):
                assert local.post(message)[0] == 200
        assert local.lines() == []
        assert local.stop(signal.SIGINT) == 0
    expected = run_command("classify", *files).stdout.splitlines()
    assert len(expected) == len(files)
    assert sorted(local.lines()) == sorted(expected)


AGENT = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from classifier.commands.demo.agents import ScriptRunner
from classifier.commands.demo.agents import AGENTS

processor = BatchSpanProcessor(OTLPSpanExporter())
ScriptRunner(processor).play(AGENTS["after_release"], AGENTS["after_release"].scripts[-1])
processor.shutdown()
"""


def test_the_sdks_own_exporter_needs_only_the_endpoint(tmp_path):
    with running_local(tmp_path, CLASSIFIER_ASSEMBLY__GRACE_SECONDS="0.1") as local:
        for compression in ("none", "gzip", "deflate"):
            variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": local.endpoint, "OTEL_EXPORTER_OTLP_COMPRESSION": compression}
            subprocess.run([sys.executable, "-c", AGENT], env={**os.environ, **variables}, check=True)
        failures = 'agent_bucket_failures_total{agent="refunds",bucket="pii_poison"'
        wait_for(
            lambda: any(x.startswith(failures) and x.endswith(" 3.0") for x in local.get("/metrics").splitlines()),
            "the counter",
        )
        assert [json.loads(line)["fired"] for line in local.lines()] == [["pii_poison"]] * 3
        assert "pii_poison" in local.get("/")
        assert local.get("/healthz") == local.get("/readyz") == "ok\n"
        assert local.stop() == 0
    assert "EMAIL_ADDRESS" not in local.stderr.read_text()


def test_a_verdict_sent_as_a_log_joins_its_trace(tmp_path):
    spans = ExportTraceServiceRequest.FromString(data := capture(LOOP)).resource_spans[0].scope_spans[0].spans
    root = next(span for span in spans if not span.parent_span_id)
    logs = ExportLogsServiceRequest()
    verdict = (
        logs.resource_logs.add()
        .scope_logs.add()
        .log_records.add(
            time_unix_nano=root.end_time_unix_nano,
            trace_id=root.trace_id,
            span_id=root.span_id,
            event_name="gen_ai.evaluation.result",
        )
    )
    verdict.attributes.add(key="gen_ai.evaluation.score.label").value.string_value = "fail"
    with running_local(tmp_path, **NEVER) as local:
        assert local.post(data)[0] == local.post(logs.SerializeToString(), PROTOBUF, "/v1/logs")[0] == 200
        local.stop()
    assert [json.loads(line)["judge"]["success"] for line in local.lines()] == [False]


def test_an_output_file_is_added_to_even_after_a_cut_line(tmp_path):
    output = tmp_path / "records.jsonl"
    output.write_text('{"earlier": 1}\n{"cut')
    with running_local(tmp_path, "--output", str(output)) as local:
        local.post(capture(LOOP))
        assert local.stop() == 0
    assert output.read_text() == '{"earlier": 1}\n{"cut\n' + run_command("classify", LOOP).stdout
    assert local.lines() == []


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_ends_the_command_by_name(tmp_path):
    with running_local(tmp_path, "--output", "/dev/full", CLASSIFIER_ASSEMBLY__GRACE_SECONDS="0") as local:
        local.post(capture(LOOP))
        assert local.process.wait(120) == 2
    assert local.stderr.read_text().splitlines()[-1].startswith("error: cannot write to /dev/full: No space left")


def test_a_taken_port_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_process("local", "--port", taken.getsockname()[1], env={"CLASSIFIER_HTTP__PORT": "0"})
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert "already in use" in line
    assert "--port" in line


def test_an_output_that_cannot_be_opened_is_one_line(tmp_path):
    done = run_process("local", "--port", 0, "--output", tmp_path / "no" / "file", env={"CLASSIFIER_HTTP__PORT": "0"})
    [line] = done.stderr.splitlines()
    assert (done.returncode, "No such file or directory" in line) == (2, True)


def test_an_agents_trace_that_gives_no_run_is_told_of_with_its_scope_and_the_cure(tmp_path):
    with running_local(tmp_path, CLASSIFIER_ASSEMBLY__GRACE_SECONDS="0") as local:
        local.post(unrecognised_trace("acme <tracing>"))
        wait_for(lambda: '"warning"' in local.stderr.read_text(), "the warning")
        assert 'skipped_agent_traces_total{reason="unrecognised_spans",scope="acme <tracing>"} 1' in local.get(
            "/metrics"
        )
        page = local.get("/")
    warning = json.loads(local.stderr.read_text().splitlines()[-1])
    assert (warning["scopes"], "runs.conventions" in warning["cure"]) == (["acme <tracing>"], True)
    assert all(text in page for text in ("acme &lt;tracing&gt;", "runs.conventions", local.endpoint))


def test_a_changed_rubric_is_loaded_and_a_bad_one_leaves_the_old_in_force(tmp_path):
    rubric = tmp_path / "rubric.yaml"
    rubric.write_text("name: first\nextends: default\n")
    with running_local(tmp_path, "--rubric", str(rubric), **NEVER) as local:
        rubric.write_text("name: second\nextends: default\n")
        local.process.send_signal(signal.SIGHUP)
        wait_for(lambda: 'rubric="second"' in local.get("/metrics"), "the new rubric")
        rubric.write_text("name: [")
        wait_for(lambda: "could not be loaded" in local.get("/"), "the failed reload")
        local.post(capture(LOOP))
        assert local.stop() == 0
    assert [json.loads(line)["rubric"]["name"] for line in local.lines()] == ["second"]


@pytest.mark.parametrize("kind", ["one text", pytest.param("many wide spans", marks=pytest.mark.full)])
def test_four_large_requests_at_once_stay_under_the_memory_target(tmp_path, kind):
    bodies = [heavy.KINDS[kind](trace_id(number), heavy.SIZE) for number in range(4)]
    with running_local(tmp_path, CLASSIFIER_ASSEMBLY__GRACE_SECONDS="1") as local, ThreadPoolExecutor(4) as pool:
        assert [status for status, _, _ in pool.map(local.post, bodies)] == [200] * 4
        wait_for(lambda: len(local.lines()) == 4, "their records")
        assert heavy.peak_memory(local.process.pid) < heavy.WORKER_TARGET


@pytest.mark.parametrize(("environment", "grace"), [({}, 10), ({"CLASSIFIER_ASSEMBLY__GRACE_SECONDS": "30"}, 30)])
def test_the_grace_is_short_unless_it_is_set(tmp_path, environment, grace):
    with running_local(tmp_path, **environment) as local:
        assert json.loads(local.stderr.read_text().splitlines()[0])["grace_seconds"] == grace
