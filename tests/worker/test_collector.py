"""The shipped Collector config, on a real Collector, through a broker's restart and behind a tail sampler."""

import time
import urllib.request

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tests.assemble.feeding import classified
from tests.support.collector import running_collector
from tests.support.command import run_command
from tests.support.paths import ROOT
from tests.support.servers import free_port, wait_for
from tests.worker.harness import headers
from tests.worker.traces import message, run_spans, trace_id, verdict

# The limit allows for a cold build of the Collector.
pytestmark = [pytest.mark.server, pytest.mark.timeout(900)]
OUTAGE_SECONDS = 8


def export(port, signal, body):
    request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/{signal}", body)
    request.add_header("Content-Type", "application/x-protobuf")
    urllib.request.urlopen(request, timeout=60).close()


def send_run(port, number):
    """Span by span, so that the Collector's consumers share the run. Gives its record."""
    trace = trace_id(number)
    *children, root = map(message, run_spans(trace, fails=True))
    for body in children:
        export(port, "traces", body)
    export(port, "logs", verdict(trace))
    export(port, "traces", root)
    return classified(*children, verdict(trace), root)[0]


def test_no_span_is_lost_or_late_when_the_broker_and_then_the_collector_go_down(secure, own_site, tmp_path):
    # With no longer wait after the outage, so that the Collector's settings alone are tried.
    worker = own_site.start(assembly__grace_seconds=10, assembly__outage_grace_seconds=0).until_ready()
    try:
        with running_collector(tmp_path, own_site, port := free_port()) as collector:
            expected = [send_run(port, 0)]
            own_site.wait_for(own_site.input, 5)
            secure.node.stop()
            expected += [send_run(port, number) for number in range(1, 20)]
            collector.kill()
        with running_collector(tmp_path, own_site, port):
            for number in range(20, 40):
                expected.append(send_run(port, number))
                time.sleep(OUTAGE_SECONDS / 20)
            secure.node.start()
            worker.reaches("agent_runs_total", len(expected))
            export(port, "logs", verdict(trace_id(0), None, name="thumbs"))
            worker.reaches("agent_feedback_total", 1, evaluator="thumbs", outcome=expected[0]["outcome"])
    finally:
        secure.node.start()

    assert sorted(own_site.records(40), key=lambda record: record["id"]) == sorted(expected, key=lambda r: r["id"])
    judged = {one["run_id"]: one["evaluator"] for one in own_site.feedback_records(41)}
    assert judged == {record["id"]: "tests" for record in expected} | {expected[0]["id"]: "thumbs"}
    assert worker.metric("classifier_late_spans_total") == 0
    for each in own_site.read(own_site.input):
        assert headers(each)["otelcol.signal"] == ("logs" if b"gen_ai.evaluation" in each.value else "traces")


def in_two_scopes(trace, fails):
    """As a framework and its model client are instrumented apart."""
    *children, root = run_spans(trace, tools=3, fails=fails)
    export = TracesData.FromString(message(root))
    export.resource_spans[0].scope_spans.add(scope={"name": "model-client"}, spans=children)
    return export.SerializeToString()


@pytest.mark.parametrize(
    ("gate", "whole_traces", "weight", "told"),
    [("usetracestate", False, 10, "by their weights"), ("recordpolicy", True, 1, "tailsampling.policy")],
    ids=["as we advise", "with no weights, and whole_traces"],
)
def test_runs_are_whole_behind_the_tail_sampler(wide_site, tmp_path, gate, whole_traces, weight, told):
    site, failing = wide_site, set(map(trace_id, range(10)))
    (tmp_path / "quick.yaml").write_text("processors: {tail_sampling: {decision_wait_after_root_received: 1s}}")
    arguments = ["--config", ROOT / "deploy/tail-sampling.yaml", "--config", tmp_path / "quick.yaml"]
    arguments.append(f"--feature-gates=processor.tailsamplingprocessor.{gate}")
    with running_collector(tmp_path, site, port := free_port(), *arguments):
        for trace in map(trace_id, reversed(range(100))):
            export(port, "traces", in_two_scopes(trace, trace in failing))
        wait_for(lambda: failing <= {each.key.decode() for each in site.read(site.input)}, "the failed runs")
    keys = [each.key.decode() for each in site.read(site.input)]
    assert len(keys) == 2 * len(set(keys)), "the exporter splits each trace by scope"
    assert 12 < len(set(keys)) < 30

    worker = site.start(assembly__whole_traces=whole_traces)
    records = site.records(len(set(keys)))
    assert sorted(record["trace_id"] for record in records) == sorted(set(keys))
    for record in records:
        fails = record["trace_id"] in failing
        assert record.pop("sampling_weight", 1) == pytest.approx(1 if fails else weight, rel=0.001)
        (expected,) = classified(in_two_scopes(record["trace_id"], fails))
        assert record == {name: value for name, value in expected.items() if name != "sampling_weight"}
    assert worker.metric("classifier_late_spans_total") == 0
    assert told in " ".join(run_command("doctor", env=site.environment()).stdout.split())
