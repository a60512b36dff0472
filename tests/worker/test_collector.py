"""The shipped Collector config, on a real Collector, through a broker's restart."""

import time
import urllib.request

import pytest

from tests.assemble.feeding import classified
from tests.support.collector import running_collector
from tests.support.servers import free_port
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
