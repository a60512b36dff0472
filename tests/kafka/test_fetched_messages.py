"""Our reader of fetched batches gives what the client's own does."""

from types import SimpleNamespace

import pytest
from kafka import TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.record.memory_records import MemoryRecords, MemoryRecordsBuilder

from classifier.kafka.patches import TopicMessage, give_topic_messages

WRITTEN = [
    (1_800_000_000_000, b"key", b"long " * 40_000, [("name", b"value"), ("empty", None)]),
    (1_700_000_000_000, None, b"", []),
    (1_800_000_000_005, b"", None, []),
] * 50


def batch(magic=2, compression=0):
    builder = MemoryRecordsBuilder(magic, compression, 1 << 30)
    for timestamp, key, value, headers in WRITTEN:
        builder.append(timestamp, key, value, headers if magic == 2 else [])
    builder.close()
    return builder.buffer()


def ours():
    give_topic_messages(consumer := SimpleNamespace(_fetcher=SimpleNamespace()))
    return consumer._fetcher.PartitionRecords


def polls(reader, data):
    """Each poll's messages, from the middle of the batch on, with the position after it."""
    fetched, found = reader(4, TopicPartition("topic", 3), MemoryRecords(data)), []
    while fetched:
        messages = [
            [getattr(each, name) or None for name in TopicMessage.__struct_fields__] for each in fetched.take(70)
        ]
        found.append((messages, fetched.next_fetch_offset))
    return found


@pytest.mark.parametrize("compression", [0, 1], ids=["plain", "gzip"])
@pytest.mark.parametrize("magic", [1, 2])
def test_the_messages_and_positions_are_the_client_s(magic, compression):
    data = batch(magic, compression)
    assert polls(ours(), data) == polls(Fetcher.PartitionRecords, data) != []


def test_a_damaged_batch_is_refused():
    with pytest.raises(CorruptRecordError):
        polls(ours(), batch().replace(b"value", b"walue"))
