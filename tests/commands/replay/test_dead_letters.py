import pytest

from classifier.kafka.dead_letters import DeadLetter
from tests.worker.traces import message, run_spans, trace_id

pytestmark = pytest.mark.server


def test_a_workers_dead_letter_becomes_a_record_after_a_fix(site, cli):
    large = message(*run_spans(trace_id(0), answer="private " * 1000))
    site.send(trace_id(0), large)
    site.send(trace_id(1), b"\xff garbage").get(30)
    worker = site.start(limits__max_message_bytes=5000)
    site.wait_for(site.dead, 2)
    worker.stop()

    listing = cli("dead-letters", "list", "--format", "json").json()
    assert (listing["schema_version"], listing["total"], len(listing["reasons"])) == (1, 2, 2)
    text = cli("dead-letters", "list", "--reason", "too_large").out
    assert text.startswith("1 dead letter in")
    assert f"{len(large):,}" in text
    assert "private" not in text + str(listing)

    done = cli("dead-letters", "resend")
    assert (done.code, "resent 1 dead letter" in done.err, "held back 1: still unreadable" in done.err) == (
        1,
        True,
        True,
    )
    site.start()
    assert [record["trace_id"] for record in site.records(1)] == [trace_id(0)]
    assert cli("report", "kafka:", "--format", "json").json()["runs"] == 1


def bury(site, value, offset=0, payload="kept", reason="invalid_json", detail=""):
    letter = DeadLetter(reason, detail, 0, offset, b"key", value)
    site.producer.send(site.dead, value if payload == "kept" else b"", b"key", letter.headers(site.input, payload)).get(
        30
    )


def test_a_withheld_payload_is_fetched_from_the_input_topic(site, cli):
    site.create(site.dead)
    original = message(*run_spans(trace_id(0)))
    site.send(trace_id(0), original, partition=0).get(30)
    bury(site, original, payload="withheld")
    bury(site, original, offset=99, payload="too_large")
    bury(site, b"another message", payload="withheld")
    bury(site, b"{}", reason="record_too_large")
    done = cli("dead-letters", "resend")
    assert ("held back 2: the payload" in done.err, "held back 1: a record" in done.err) == (True, True)
    assert [(each.key, each.value) for each in site.read(site.input)] == [(trace_id(0).encode(), original)] * 2


def test_force_sends_the_chosen_reason_once(site, cli):
    site.create(site.dead)
    bury(site, b"{cut")
    bury(site, b"{cut", offset=5)
    bury(site, b"other", reason="unknown_format", detail="\x1b[2J")
    site.producer.send(site.dead, b"no headers").get(30)
    assert cli("dead-letters", "resend", "--reason", "invalid_json", "--force").code == 0
    assert [(each.key, each.value) for each in site.read(site.input)] == [(b"key", b"{cut")]
    text = cli("dead-letters", "list").out
    assert (text.startswith("4 dead letters"), "\x1b" in text) == (True, False)
    assert cli("dead-letters", "list", "--until", "1h").out.startswith("0 dead letters")
