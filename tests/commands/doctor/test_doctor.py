import re
from contextlib import closing

import pytest
from kafka import KafkaProducer

from classifier.config.settings import LimitSettings
from classifier.decode import decode_message
from classifier.kafka.keys import partition_for
from tests.commands.doctor.support import doctor, found
from tests.support.local import capture
from tests.support.paths import CAPTURES
from tests.support.servers import free_port
from tests.support.topics import create_topic

server = pytest.mark.server


def produce(broker, topic, messages):
    with closing(KafkaProducer(bootstrap_servers=broker.bootstrap_servers)) as producer:
        for send in [producer.send(topic, value, key, partition=partition) for key, value, partition in messages]:
            send.get(60)


def keyed(pattern, partitions):
    for path in sorted(CAPTURES.glob(pattern)):
        for fragment in decode_message(capture(path), LimitSettings()):
            key = fragment.trace_id.encode()
            yield key, fragment.payload, partition_for(key, partitions)


@server
def test_a_sound_cluster_passes_and_a_blind_agent_is_told_its_switch(broker, admin, name):
    produce(broker, create_topic(admin, name, 3), keyed("pydantic_ai/*.off.*", 3))
    done = doctor(broker.bootstrap_servers, name)
    assert done.returncode == 0, done.stdout + done.stderr
    assert found(done, "fail") == []
    assert {"broker", "input topic", "output topic", "state topic", "transactions", "keys"} <= set(found(done, "ok"))
    assert "feedback topic" in found(done, "ok")
    assert "18 runs in 18 messages" in done.stdout
    assert re.search(r"cannot show .*pii_poison \(coverage .*\n.*content_not_captured.*include_content", done.stdout)
    assert [topic for topic in admin.list_topics() if topic.startswith(name)] == [name]
    assert name not in [group["group_id"] for group in admin.list_groups()]


@server
def test_the_sample_is_the_newest_messages_and_no_more(broker, admin, name):
    old = [(b"k", b"no trace", partition) for partition in (0, 1)] * 20
    produce(broker, create_topic(admin, name, 3), old + [(None, b'{"messages": []}', p) for p in (0, 0, 0, 1, 1, 1, 2)])
    done = doctor(broker.bootstrap_servers, name, "--sample", 7)
    assert "in 7 messages" in done.stdout
    assert "unreadable" not in done.stdout


@server
def test_every_fault_is_reported_in_one_run(broker, admin, name):
    create_topic(admin, name, 3, cleanup_policy="compact", retention_ms="60000")
    create_topic(admin, f"{name}-state", 1, cleanup_policy="delete")
    create_topic(admin, f"{name}-out", 1, cleanup_policy="compact")
    done = doctor(broker.bootstrap_servers, name)
    assert done.returncode == 1
    assert found(done, "fail") == ["input topic", "state topic"]
    assert found(done, "warn") == ["input topic", "output topic", "state topic", "sample"]
    assert "has 1 partition and the input topic has 3" in done.stdout


@server
def test_unkeyed_input_passes_and_names_the_collectors_setting(broker, admin, name):
    messages = [(None, value, number % 2) for number, (_, value, _) in enumerate(keyed("pydantic_ai/loop.*", 2))]
    produce(broker, create_topic(admin, name, 2), [*messages, (None, b"no trace", 0)])
    done = doctor(broker.bootstrap_servers, name)
    assert (done.returncode, found(done, "fail")) == (0, [])
    assert "partition_traces_by_id: true" in done.stdout
    assert re.search(
        r"warn +unreadable +1 would be dead letters \(unknown_format\).*partition 0, offset 1", done.stdout
    )


@server
def test_a_missing_input_topic_fails_and_is_not_created(broker, admin, name):
    done = doctor(broker.bootstrap_servers, name)
    assert (done.returncode, found(done, "fail")) == (1, ["input topic"])
    assert "CLASSIFIER_KAFKA__INPUT_TOPIC" in done.stdout
    assert not [topic for topic in admin.list_topics() if topic.startswith(name)]


@server
def test_names_from_traces_stay_text(broker, admin, name):
    value = b'{"messages": [], "attributes": {"service.name": "\\u001b[2J[red]a\\nb"}}'
    produce(broker, create_topic(admin, name), [(None, value, 0)])
    text = doctor(broker.bootstrap_servers, name).stdout
    assert "\x1b" not in text
    assert re.search(r"\[2J\[red\]a\S+b / ", text)


def test_an_unreachable_broker_is_a_failed_check():
    done = doctor(f"127.0.0.1:{free_port()}", "spans", CONNECT_TIMEOUT_SECONDS="0.3")
    assert (done.returncode, found(done, "fail"), done.stderr) == (1, ["broker"], "")
    assert "connection refused" in done.stdout


def test_a_bad_setting_is_wrong_usage(tmp_path):
    done = doctor(f"127.0.0.1:{free_port()}", "spans", SECURITY_PROTOCOL="SSL", SSL_CA_FILE=str(tmp_path / "no.pem"))
    assert (done.returncode, done.stderr.count("\n"), "no.pem" in done.stderr) == (2, 1, True)


@server
def test_one_name_on_two_stacks_gets_each_stacks_switch(broker, admin, name):
    produce(
        broker, create_topic(admin, name), [*keyed("pydantic_ai/loop.off.*", 1), *keyed("langchain_oi/loop.off.*", 1)]
    )
    text = doctor(broker.bootstrap_servers, name).stdout
    assert "include_content=True" in text
    assert "OPENINFERENCE_HIDE_INPUTS" in text
