"""Records and feedback, read from a real broker."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.analysis.incidents import CAUSES, at, traffic
from tests.analysis.making import record
from tests.analysis.test_breakdown import ALERT
from tests.analysis.test_feedback import feedback, pending
from tests.commands.replay.conftest import site

__all__ = ["site"]
pytestmark = pytest.mark.server


def send(site, topic, records):
    site.create(topic, 2)
    producer = site.new_producer()
    for each in records:
        producer.send(topic, json.dumps(each).encode())
    producer.flush()
    producer.close()


def test_an_alerts_command_finds_the_cause_on_the_topic(site, cli):
    send(site, site.output, traffic(1, stuck=0.8))
    found = cli("breakdown", "kafka:", *ALERT, "--since", at(0), "--format", "json").json()
    assert {(row["dimension"], row["value"]) for row in found["findings"]} == CAUSES
    assert cli("runs", "kafka:", *ALERT, "--where", "tenant=acme", "--format", "json").json()["matched"] == 30


def test_the_feedback_topic_is_read_once_it_exists(site, cli):
    records = [pending(), pending()]
    send(site, site.output, records)
    assert cli("report", "kafka:", "--format", "json").json()["groups"][0]["judge"]["pass_rate"] is None
    assert f"{site.group}-feedback" not in site.admin.list_topics()
    send(site, f"{site.group}-feedback", [feedback(records[0], "pass"), feedback(records[1], "fail")])
    assert cli("report", "kafka:", "--since", "1h", "--format", "json").json()["groups"][0]["judge"]["pass_rate"] == 0.5


def test_a_backlog_does_not_count_in_the_hour_that_it_was_written_in(site, cli):
    def ended(hours, looped):
        return record({"tool_loop": looped}, ended_at=(datetime.now(UTC) - timedelta(hours=hours)).isoformat())

    send(site, site.output, [ended(3, True), ended(3, True), ended(0.5, False)])
    for flags, expected in ((["--since", "1h"], (1, 0)), (["--since", "4h", "--until", "2h"], (2, 2))):
        (group,) = cli("report", "kafka:", *flags, "--format", "json").json()["groups"]
        assert (group["runs"], group["outcomes"]["flagged"]) == expected
    assert "3 records left out" in cli("report", "kafka:", "--since", "10m").out
