import socket
import subprocess
import sys

import pytest

from classifier.exporter import KafkaSpanExporter
from classifier.kafka.keys import partition_for
from tests.support.paths import ROOT
from tests.support.sdk import FAILURE, SUCCESS, exporting, finished_spans, spans_in
from tests.support.servers import free_port
from tests.support.topics import create_topic, read_topic


@pytest.mark.server
def test_each_trace_is_one_message_on_the_collectors_partition(broker, admin, name):
    with exporting(broker.bootstrap_servers, create_topic(admin, name, 3)) as exporter:
        assert exporter.export(finished_spans(traces=30)) is SUCCESS
    messages = read_topic(broker.bootstrap_servers, name)
    assert len(messages) == 30
    for message in messages:
        assert [span.trace_id.hex().encode() for span in spans_in(message)] == [message.key] * 3
        assert message.partition == partition_for(message.key, 3)


@pytest.mark.server
def test_a_large_trace_is_split_in_order(broker, admin, name):
    spans = finished_spans(children=40, attributes={"text": "x" * 100_000})
    with exporting(broker.bootstrap_servers, create_topic(admin, name)) as exporter:
        assert exporter.export(spans) is SUCCESS
    messages = read_topic(broker.bootstrap_servers, name)
    assert max(len(message.value) for message in messages) < 1_000_000
    sent = [span for message in messages for span in spans_in(message)]
    assert [int.from_bytes(span.span_id) for span in sent] == [span.context.span_id for span in spans]
    assert not any(span.dropped_attributes_count for span in sent)


@pytest.mark.server
def test_a_span_too_large_for_a_message_arrives_with_its_loss_marked(broker, admin, name):
    spans = finished_spans(children=1, attributes={"image": "x" * 3_000_000, "gen_ai.tool.name": "look"})
    with exporting(broker.bootstrap_servers, create_topic(admin, name)) as exporter:
        assert exporter.export(spans) is SUCCESS
    child = spans_in(read_topic(broker.bootstrap_servers, name)[0])[0]
    assert ([part.key for part in child.attributes], child.dropped_attributes_count) == (["gen_ai.tool.name"], 1)


@pytest.mark.server
def test_what_the_broker_refuses_is_a_failure_and_the_next_export_works(broker, admin, name, caplog):
    with exporting(broker.bootstrap_servers, create_topic(admin, name, max_message_bytes="2000")) as exporter:
        assert exporter.export(finished_spans(attributes={"text": "x" * 5000})) is FAILURE
        assert exporter.export(finished_spans()) is SUCCESS
    assert "MessageSizeTooLarge" in caplog.text


@pytest.mark.server
def test_a_trace_that_cannot_be_encoded_costs_no_other(broker, admin, name):
    with exporting(broker.bootstrap_servers, create_topic(admin, name)) as exporter:
        assert exporter.export(finished_spans(child_name="\ud800") + finished_spans()) is FAILURE
    assert len(read_topic(broker.bootstrap_servers, name)) == 1


AGENT = """
import os, sys
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from classifier.exporter import KafkaSpanExporter

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(KafkaSpanExporter(*sys.argv[1:], timeout_seconds=60)))
tracer = provider.get_tracer("agent")
tracer.start_span("before").end()
provider.force_flush()
child = os.fork()
if child:
    os.wait()
tracer.start_span("parent" if child else "child").end()
"""


@pytest.mark.server
def test_the_last_spans_leave_at_exit_from_a_parent_and_its_fork(broker, admin, name):
    arguments = [broker.bootstrap_servers, create_topic(admin, name)]
    subprocess.run([sys.executable, "-c", AGENT, *arguments], check=True, timeout=200)
    names = [span.name for message in read_topic(*arguments) for span in spans_in(message)]
    assert names == ["before", "child", "parent"]


def test_a_broker_that_never_answers_is_waited_for_once(caplog, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        with exporting(address, timeout_seconds=0.3) as exporter:
            assert exporter.export(finished_spans()) is FAILURE
            monkeypatch.setattr(exporter, "_timeout", 10_000)  # a second wait would outlast the test
            assert exporter.export(finished_spans()) is FAILURE
    assert f"no connection to {address}" in caplog.text


def test_what_is_kept_during_an_outage_is_bounded():
    with exporting(f"127.0.0.1:{free_port()}", timeout_seconds=0.2) as exporter:
        for _ in range(50):
            assert exporter.export(finished_spans(children=1, attributes={"text": "x" * 900_000})) is FAILURE
        assert 30 << 20 < sum(len(value) for _, value in exporter._connection()._unsent) <= 32 << 20


OUTAGE = """
import gc, sys, threading, psutil
from tests.support.sdk import FAILURE, exporting, finished_spans

gc.disable()
files = psutil.Process().num_fds()
with exporting(sys.argv[1], timeout_seconds=0.2) as exporter:
    assert exporter.export(finished_spans()) is FAILURE
assert exporter.export(finished_spans()) is FAILURE
for thread in set(threading.enumerate()) - {threading.main_thread()}:
    thread.join()
assert psutil.Process().num_fds() == files
"""


def test_an_outage_leaves_no_thread_or_socket_behind():
    # In a process of its own, because pytest's log capture keeps the failed sockets alive.
    subprocess.run([sys.executable, "-c", OUTAGE, f"127.0.0.1:{free_port()}"], check=True, timeout=120, cwd=ROOT)


@pytest.mark.parametrize(
    ("options", "named"),
    [({"producer_options": {"sasl_user": "a"}}, "sasl_user"), ({"timeout_seconds": 0}, "timeout_seconds")],
)
def test_a_wrong_option_is_refused_at_once(options, named):
    with pytest.raises(ValueError, match=named):
        KafkaSpanExporter(f"127.0.0.1:{free_port()}", **options)


def test_importing_it_brings_none_of_the_service_along():
    code = "import sys, classifier.exporter; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not modules & {
        "pydantic",
        "typer",
        "rich",
        "flask",
        "structlog",
        "classifier.rubric",
        "classifier.config.settings",
    }
