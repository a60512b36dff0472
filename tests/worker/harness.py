"""Topics on a real broker and worker processes on them, handled with the plain client."""

import json
import os
import signal
import subprocess
import urllib.error
import urllib.request
import uuid
from contextlib import closing, suppress
from functools import cached_property

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.errors import RetriableError, TopicAlreadyExistsError, UnknownBrokerIdError
from prometheus_client.parser import text_string_to_metric_families

from classifier.config.settings import KafkaSettings
from classifier.kafka.keys import partition_for
from tests.support.command import COMMAND, run_process
from tests.support.servers import free_port, wait_for

QUICK = {"assembly__grace_seconds": 1, "assembly__outage_grace_seconds": 1, "kafka__session_timeout_seconds": 6}


class WorkerProcess:
    def __init__(self, environment, log_path, command):
        self.port = free_port()
        self.log_path = log_path
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "run"],
                env={**os.environ, **environment, "CLASSIFIER_HTTP__PORT": str(self.port)},
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self.log_path.read_text()

    def get(self, path):
        """The status and the body; no status while nothing listens."""
        assert self.process.poll() is None, f"the worker ended: {self.log}"
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=60) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return None, ""

    def samples(self):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        lines = [line for line in self.get("/metrics")[1].splitlines() if line.startswith((f"{name} ", f"{name}{{"))]
        samples = [sample for family in text_string_to_metric_families("\n".join(lines)) for sample in family.samples]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def reaches(self, name, value, timeout=90, **labels):
        try:
            wait_for(lambda: self.metric(name, **labels) >= value, f"{name} {labels} to reach {value}", timeout, 0.2)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.log}") from None

    def until_ready(self):
        wait_for(lambda: self.get("/readyz")[0] == 200, "the worker to be ready")
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)


class Site:
    """One deployment's topics and group, under names of their own."""

    def __init__(self, address, directory, partitions=1, **input_configs):
        name = f"test-{uuid.uuid4().hex[:10]}"
        self.address, self.directory, self.partitions = address, directory, partitions
        self.group, self.input, self.output, self.dead = name, f"{name}-in", f"{name}-out", f"{name}-dead"
        self.state, self.feedback = f"{name}-state", f"{name}-feedback"
        self.repartition = f"{name}-repartition"
        self.servers, self.workers = address.split(","), []
        self.admin = KafkaAdminClient(bootstrap_servers=self.servers, reconnect_backoff_max_ms=500)
        self.create(self.input, partitions, **input_configs)

    def close(self):
        for worker in self.workers:
            worker.stop(signal.SIGKILL)
        if "producer" in vars(self):
            self.producer.close(timeout=5)
        self.admin.close()

    @cached_property
    def producer(self):
        return self.new_producer()

    def new_producer(self, **options):
        usual = {"linger_ms": 5, "batch_size": 256 * 1024, "max_request_size": 16 << 20, "metrics_enabled": False}
        return KafkaProducer(bootstrap_servers=self.servers, reconnect_backoff_max_ms=500, **usual | options)

    @property
    def names(self):
        return {
            "bootstrap_servers": self.address,
            "group_id": self.group,
            "input_topic": self.input,
            "output_topic": self.output,
            "dead_letter_topic": self.dead,
        }

    def kafka_settings(self, **settings):
        return KafkaSettings(**self.names | settings)

    def environment(self, **settings):
        given = {f"kafka__{name}": value for name, value in self.names.items()} | settings
        return {f"CLASSIFIER_{name.upper()}": str(value) for name, value in given.items()}

    def start(self, base=QUICK, command=(COMMAND,), **settings):
        log_path = self.directory / f"{self.group}-worker-{len(self.workers)}.log"
        self.workers.append(WorkerProcess(self.environment(**base | settings), log_path, command))
        return self.workers[-1]

    def create(self, topic, partitions=1, **configs):
        configs = {name.replace("_", "."): str(value) for name, value in configs.items()}
        self.admin.create_topics({topic: {"num_partitions": partitions, "configs": configs}}, wait_for_metadata=True)

    def delete(self, topic):
        self.admin.delete_topics([topic])

    def recreate(self, topic, partitions):
        self.delete(topic)

        def create():
            with suppress(TopicAlreadyExistsError):
                return self.create(topic, partitions) or True

        wait_for(create, "the deletion")
        if "producer" in vars(self):
            vars(self).pop("producer").close(timeout=5)

    def add_partitions(self, total):
        """`send` goes on using the old ones, until `partitions` is raised."""
        answer(lambda: self.admin.create_partitions({self.input: total}))

    def configure(self, topic, **configs):
        configs = {name.replace("_", "."): str(value) for name, value in configs.items()}
        answer(lambda: self.admin.alter_configs([ConfigResource("topic", topic, configs)]))

    def send(self, trace, *values, producer=None, **options):
        """Keyed and partitioned as the Collector does it. Gives the last send's future."""
        key = trace and trace.encode()
        options.setdefault("partition", partition_for(key or b"", self.partitions))
        return [(producer or self.producer).send(self.input, value, key, **options) for value in values][-1]

    def read(self, topic, isolation_level="read_committed"):
        """All that a reader can see now."""
        options = {"isolation_level": isolation_level, "fetch_max_wait_ms": 20, "allow_auto_create_topics": False}
        with closing(
            KafkaConsumer(bootstrap_servers=self.servers, auto_offset_reset="earliest", **options)
        ) as consumer:
            count = len(self.admin.describe_topics([topic])[0]["partitions"])
            if not count:
                return
            consumer.assign(partitions := [TopicPartition(topic, number) for number in range(count)])
            ends = consumer.end_offsets(partitions)
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                for messages in consumer.poll(50).values():
                    yield from messages

    def wait_for(self, topic, count):
        def enough():
            messages = list(self.read(topic))
            return len(messages) >= count and messages

        try:
            return wait_for(enough, f"{count} message(s) on {topic}", interval=0.3)
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), *(worker.log for worker in self.workers)])) from None

    def records(self, count):
        return [json.loads(message.value) for message in self.wait_for(self.output, count)]

    def feedback_records(self, count):
        return [json.loads(message.value) for message in self.wait_for(self.feedback, count)]

    def leaders(self, topic):
        """Each partition's, or -1, as the first broker has it."""
        with closing(KafkaAdminClient(bootstrap_servers=self.servers[0])) as admin:
            admin._manager.least_loaded_node = lambda: 1  # It would choose at random, and one may be frozen.
            partitions = admin.describe_topics([topic])[0]["partitions"]
        return [each["leader_id"] for each in sorted(partitions, key=lambda each: each["partition_index"])]

    def ends(self, topic=None):
        count = len(self.leaders(topic)) if topic else self.partitions
        latest = {TopicPartition(topic or self.input, number): OffsetSpec.LATEST for number in range(count)}
        self.admin._manager.cluster.request_update()  # Or it may not know a leader that has been away.
        ends = answer(lambda: self.admin.list_partition_offsets(latest))
        return {partition.partition: end.offset for partition, end in ends.items()}

    def committed(self, topic=None):
        offsets = answer(lambda: self.admin.list_group_offsets({self.group: None}))[self.group]
        return {
            partition.partition: committed
            for partition, committed in offsets.items()
            if partition.topic == (topic or self.input)
        }


def answer(request):
    """Ask until there is an answer: a broker that has just started has no coordinator yet, and leaders move."""

    def ask():
        with suppress(RetriableError, UnknownBrokerIdError):
            return [request()]

    return wait_for(ask, "the broker's answer")[0]


def headers(message):
    return {name: value.decode() for name, value in message.headers}


def refusal(environment):
    """The one line with which the worker refuses to start."""
    done = run_process("run", env={"CLASSIFIER_HTTP__PORT": "0", **environment}, timeout=120)
    assert done.returncode == 2, done.stderr
    (line,) = done.stderr.splitlines()
    return line
