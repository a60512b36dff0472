"""Making and reading topics with the plain client, apart from the code under test."""

from contextlib import closing

from kafka import KafkaConsumer, TopicPartition

from classifier.broker import NoBroker
from tests.support.node import Node
from tests.support.servers import unavailable, wait_for


def jar_broker(*arguments, **options):
    try:
        return Node(*arguments, **options)
    except NoBroker as error:
        unavailable(str(error))


def create_topic(admin, topic, partitions=1, **configs):
    configs = {key.replace("_", "."): value for key, value in configs.items()}
    admin.create_topics({topic: {"num_partitions": partitions, "replication_factor": 1, "configs": configs}})
    wait_for(lambda: len(admin.describe_topics([topic])[0]["partitions"]) == partitions, topic)
    return topic


def read_topic(address, topic):
    with closing(KafkaConsumer(bootstrap_servers=address, auto_offset_reset="earliest")) as consumer:
        partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        ends, messages = consumer.end_offsets(partitions), []
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            messages += [message for batch in consumer.poll(200).values() for message in batch]
        return messages
