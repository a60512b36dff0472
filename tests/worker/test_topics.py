"""The topics that the worker makes and checks, on a real broker."""

from contextlib import closing

import pytest
from kafka.errors import KafkaError, PolicyViolationError
from structlog.testing import capture_logs

from classifier.kafka.clients import make_producer
from classifier.kafka.topics import STATE_TOPIC_CONFIG, ensure_topic, ensure_topics, read_configs
from classifier.model.errors import UsageError
from tests.support.servers import wait_for

WEEK_MS = "604800000"


def retention(site):
    return read_configs(site.admin, "topic", site.state).get("delete.retention.ms")


def test_a_new_state_topic_keeps_deletions_for_a_week(site):
    ensure_topics(site.admin, site.kafka_settings())
    assert retention(site) == WEEK_MS


def test_the_ten_minutes_that_we_once_set_are_raised_and_nothing_else_changes(site):
    site.create(site.state, cleanup_policy="compact", delete_retention_ms=600_000, segment_ms=123_456)
    ensure_topics(site.admin, site.kafka_settings())
    wait_for(lambda: retention(site) == WEEK_MS, "the new retention")
    config = read_configs(site.admin, "topic", site.state)
    assert (config["cleanup.policy"], config["segment.ms"]) == ("compact", "123456")


def test_an_operator_s_own_short_retention_is_kept_and_warned_of_once(site):
    site.create(site.state, cleanup_policy="compact", delete_retention_ms=5000)
    with capture_logs() as lines:
        for _ in range(2):
            ensure_topics(site.admin, site.kafka_settings())
    (warning,) = [line["event"] for line in lines if line["log_level"] == "warning"]
    assert ("delete.retention.ms is 5000" in warning, retention(site)) == (True, "5000")


def test_an_optional_setting_that_the_broker_refuses_is_left_out(site, monkeypatch):
    monkeypatch.setitem(STATE_TOPIC_CONFIG, "segment.ms", "refused")
    ensure_topics(site.admin, site.kafka_settings())
    config = read_configs(site.admin, "topic", site.state)
    assert (config["cleanup.policy"], config["delete.retention.ms"]) == ("compact", WEEK_MS)


@pytest.mark.parametrize("allowed", [set(), {"retention.ms", "delete.retention.ms"}])
def test_a_refusal_that_names_no_setting_costs_the_least_needed_first(site, monkeypatch, allowed):
    def create_topics(topics, create=site.admin.create_topics):
        if any(each["configs"].keys() - {"cleanup.policy"} - allowed for each in topics.values()):
            raise PolicyViolationError("Request parameters do not satisfy the configured policy.")
        return create(topics)

    monkeypatch.setattr(site.admin, "create_topics", create_topics)
    assert ensure_topics(site.admin, site.kafka_settings()).repartition_problem is None
    assert read_configs(site.admin, "topic", site.state)["cleanup.policy"] == "compact"
    assert read_configs(site.admin, "topic", site.repartition)["retention.ms"] == ("86400000" if allowed else WEEK_MS)


@pytest.mark.parametrize(("in_use", "homes"), [(False, 3), (True, 1)])
def test_the_repartition_topic_is_widened_only_while_it_is_empty(site, in_use, homes):
    ensure_topics(site.admin, site.kafka_settings())
    if in_use:
        site.producer.send(site.repartition, b"piece").get(30)
    site.add_partitions(3)
    wait_for(lambda: len(site.leaders(site.input)) == 3, "the partitions")
    assert ensure_topics(site.admin, site.kafka_settings()).homes == homes


def test_asking_for_a_topic_that_is_gone_does_not_create_it(site):
    with closing(make_producer(site.kafka_settings(), max_block_ms=1000)) as producer, pytest.raises(KafkaError):
        producer.send(site.state, b"state").get(1)
    assert site.state not in site.admin.list_topics()


@pytest.mark.parametrize(
    ("config", "replicas", "reason"),
    [({}, 99, r"factor of 99 cannot be reached"), ({"cleanup.policy": "soon"}, -1, "Invalid value soon")],
)
def test_a_refused_topic_comes_with_the_broker_s_reason(admin, name, config, replicas, reason):
    with pytest.raises(UsageError, match=reason) as refusal:
        ensure_topic(admin, name, 1, config, replicas)
    assert "Response" not in str(refusal.value)
