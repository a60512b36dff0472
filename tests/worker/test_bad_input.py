"""Nothing on the input topic stops the worker, and wrong surroundings give one line."""

import socket

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.otlp.wire import groups
from tests.assemble.feeding import classified
from tests.support.servers import free_port, wait_for
from tests.worker.harness import headers, refusal
from tests.worker.traces import message, run_spans, trace_id

pytestmark = pytest.mark.server


class RawName(str):
    """A header name that goes on the wire as bytes that are not UTF-8."""

    def encode(self, *_):
        return b"\xff\xfe"


def test_unreadable_messages_become_dead_letters_and_the_rest_goes_on(site):
    good = message(*run_spans(trace_id(1)))
    garbage = [b"a private sentence", good[:-7], b'{"resourceSpans": [', b'{"messages": 3}', b"[" * 100_000]
    site.send("key", *garbage)
    site.send(trace_id(1), good, headers=[(RawName(), b"value")])
    site.send("key", None)
    worker = site.start()
    worker.reaches("agent_runs_total", 1)

    letters = list(site.read(site.dead))
    assert [(letter.key, letter.value) for letter in letters[:5]] == [(b"key", value) for value in garbage]
    for offset, letter in enumerate(letters[:5]):
        told = headers(letter)
        assert (told["classifier.topic"], told["classifier.partition"]) == (site.input, "0")
        assert (told["classifier.offset"], told["classifier.size"]) == (str(offset), str(len(letter.value)))
        assert (told["classifier.format"], told["classifier.payload"]) == ("1", "kept")
        assert worker.metric("classifier_dead_letters_total", reason=told["classifier.reason"])
    assert len(letters) + worker.metric("classifier_skipped_traces_total") == 6
    assert "private" not in worker.log


def test_a_dead_letter_holds_the_bad_span_and_none_of_its_neighbours(site):
    healthy, bad = run_spans(trace_id(1), answer="a private sentence"), run_spans(trace_id(2))[0]
    bad.span_id = b""
    site.send(trace_id(1), batch := message(*healthy[:2], bad, *healthy[2:]))
    site.start()
    assert site.records(1) == classified(message(*healthy))
    (letter,) = site.read(site.dead)
    assert [each for _, _, spans in groups(TracesData.FromString(letter.value)) for each in spans] == [bad]
    assert headers(letter)["classifier.size"] == str(len(batch))


def test_what_is_too_large_to_write_blocks_nothing(broker, new_site):
    site = new_site(broker.bootstrap_servers, max_message_bytes=8 << 20)
    site.create(site.output, max_message_bytes=40_000)
    wide = {f"tag{number}": f"{number} " + "word " * 50 for number in range(400)}
    site.send("junk", b"x" * (3 << 20))
    site.send("k" * (2 << 20), b"junk")
    site.send(trace_id(1), message(*run_spans(trace_id(1), root=wide)))
    site.send(trace_id(2), message(*run_spans(trace_id(2))))
    worker = site.start(runs__record_attributes=",".join(wide))
    worker.reaches("classifier_dead_letters_total", 3)
    worker.reaches("agent_runs_total", 1)

    assert [record["trace_id"] for record in site.records(1)] == [trace_id(2)]
    huge, long_key, record = site.wait_for(site.dead, 3)
    assert (huge.value, headers(huge)["classifier.payload"]) == (b"", "too_large")
    assert (long_key.key, headers(long_key)["classifier.offset"]) == (None, "1")
    assert (headers(record)["classifier.reason"], headers(record)["classifier.offset"]) == ("record_too_large", "2")
    assert worker.metric("agent_runs_total") == 1


def test_a_topic_that_refuses_every_record_is_waited_out(site):
    worker = site.start(kafka__dead_letter_payloads=False).until_ready()
    site.configure(site.output, max_message_bytes=100)
    site.send("junk", b"a private sentence")
    site.send(trace_id(1), message(*run_spans(trace_id(1))))
    worker.reaches("classifier_commit_failures_total", 2)
    status, why = worker.get("/readyz")
    assert (status, site.output in why, worker.get("/healthz")[0]) == (503, True, 200)
    assert worker.metric("agent_runs_total") == 0

    site.configure(site.output, max_message_bytes=1 << 20)
    worker.reaches("agent_runs_total", 1)
    assert len(site.records(1)) == 1
    (letter,) = site.read(site.dead)
    assert (letter.value, headers(letter)["classifier.payload"]) == (b"", "withheld")
    wait_for(lambda: worker.get("/readyz")[0] == 200, "readiness")


def test_a_missing_input_topic_is_named_and_not_created(site):
    assert f"'{site.input}-typo' does not exist" in refusal(site.environment(kafka__input_topic=f"{site.input}-typo"))
    assert f"{site.input}-typo" not in site.admin.list_topics()


def test_a_taken_port_is_named(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refusal(site.environment(http__port=port))
    assert str(port) in line
    assert "CLASSIFIER_HTTP__PORT" in line


def test_an_absent_broker_is_named():
    address = f"127.0.0.1:{free_port()}"
    line = refusal({"CLASSIFIER_KAFKA__BOOTSTRAP_SERVERS": address, "CLASSIFIER_KAFKA__CONNECT_TIMEOUT_SECONDS": "0.5"})
    assert f"cannot reach Kafka at {address}: connection refused" in line
