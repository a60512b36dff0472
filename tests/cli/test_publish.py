import random
import uuid

import pytest
from kafka import TopicPartition
from kafka.admin import NewTopic

from classifier.config.settings import KafkaSettings, Settings
from classifier.kafka.clients import make_admin, make_consumer
from classifier.kafka.keys import partition_for
from classifier.kafka.publisher import open_publisher
from classifier.kafka.splitting import messages_within
from classifier.model.errors import Rejected, UsageError
from classifier.pipeline import Pipeline
from tests.decode.forms import capture, decode, export, log, logs, saved, span, trace_of, transcript
from tests.decode.test_whole_runs import tau2
from tests.support.command import classify, run_command
from tests.support.servers import free_port, wait_for

PARTITIONS = 3
NOISE = random.Random(0).randbytes(60_000).hex(" ")


@pytest.mark.parametrize(
    "message",
    [
        capture("pydantic_ai/paging.on"),
        logs(*(log(1, "word " * 300, time_unix_nano=time) for time in range(20))),
        export(span(1, attributes={"long": "word " * 9000}), span(2, 1)),
        transcript("word " * 9000),
    ],
    ids=["spans", "logs", "one large span", "transcript"],
)
def test_an_oversize_fragment_becomes_messages_that_fit_and_lose_nothing(message):
    [fragment] = decode(message)
    messages = messages_within(fragment, 5000)
    assert len(fragment.payload) > 5000 >= max(map(len, messages))
    assert trace_of(*messages) == trace_of(message)


def test_what_cannot_be_made_to_fit_is_rejected():
    with pytest.raises(Rejected, match=r"too_large.*max\.message\.bytes"):
        messages_within(decode(transcript(NOISE))[0], 5000)


@pytest.fixture
def kafka(broker):
    """A new input topic that takes only small messages."""
    settings = KafkaSettings(bootstrap_servers=broker.bootstrap_servers, input_topic=f"publish-{uuid.uuid4().hex}")
    admin = make_admin(settings)
    admin.create_topics([NewTopic(settings.input_topic, PARTITIONS, 1, topic_configs={"max.message.bytes": "30000"})])
    wait_for(lambda: admin.describe_topics([settings.input_topic])[0]["partitions"], "the topic")
    admin.close()
    return settings


def read_topic(kafka):
    consumer = make_consumer(kafka)
    partitions = [TopicPartition(kafka.input_topic, number) for number in range(PARTITIONS)]
    consumer.assign(partitions)
    total = sum(consumer.end_offsets(partitions).values())
    messages = []

    def has_all():
        messages.extend(message for batch in consumer.poll(200).values() for message in batch)
        return len(messages) == total

    wait_for(has_all, "the published messages", interval=0)
    consumer.close()
    return messages


@pytest.mark.server
def test_published_messages_give_the_records_that_classify_gives(kafka, tmp_path):
    good = tmp_path / "good"
    saved(good, capture("pydantic_ai/long_clean.on") + capture("langchain_oi_double/loop.on"), "spans.pb")
    saved(good, [transcript("word " * 20_000), transcript(), tau2()])
    environment = {"CLASSIFIER_KAFKA__INPUT_TOPIC": kafka.input_topic}
    too_large = saved(tmp_path, transcript(NOISE))
    done = run_command("publish", too_large, good, "--bootstrap-servers", kafka.bootstrap_servers, env=environment)
    assert done.returncode == 1
    assert done.stderr.startswith(f"rejected {too_large}:1: too_large")

    pipeline = Pipeline(Settings())
    messages, traces = read_topic(kafka), {}
    for message in messages:
        [fragment] = pipeline.decode(message.value)
        assert message.key == fragment.trace_id.encode()
        assert message.partition == partition_for(message.key, PARTITIONS)
        traces.setdefault(fragment.trace_id, []).append(fragment)
    assert f"published {len(traces)} traces in {len(messages)} messages" in done.stderr
    assert len(messages) > len(traces)
    assert all(fragments[-1].has_root for fragments in traces.values())
    records = {record["id"]: record for trace in traces.values() for record in pipeline.classify(trace).records}
    assert len(records) == 5
    assert records == {record["id"]: record for record in classify(good)}


@pytest.mark.server
def test_a_send_that_the_broker_refuses_is_an_error(kafka):
    admin = make_admin(kafka)
    compacted = kafka.model_copy(update={"input_topic": f"{kafka.input_topic}-compacted"})
    admin.create_topics([NewTopic(compacted.input_topic, 1, 1, topic_configs={"cleanup.policy": "compact"})])
    admin.close()
    with pytest.raises(UsageError, match="failed after 0 acknowledged"), open_publisher(compacted, 10**6) as publisher:
        publisher.send(b"a compacted topic needs a key", None)


def test_an_unreachable_broker_is_one_line(tmp_path):
    arguments = ("publish", saved(tmp_path, transcript()), "--bootstrap-servers", f"127.0.0.1:{free_port()}")
    done = run_command(*arguments, env={"CLASSIFIER_KAFKA__CONNECT_TIMEOUT_SECONDS": "0.5"})
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "cannot reach Kafka" in done.stderr
