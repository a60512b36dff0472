"""The least that a transactional consumer can do: read every message, and write one record's worth for each run."""

import sys
import time

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

COMMIT_SECONDS = 0.25


def main(address, group, source, target, messages_a_run, record_bytes, parse=False):
    common = {"bootstrap_servers": address, "metrics_enabled": False}
    consumer = KafkaConsumer(
        source,
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        **common,
    )
    producer = KafkaProducer(
        transactional_id=group, batch_size=256 * 1024, linger_ms=100, retry_backoff_ms=20, **common
    )
    producer.init_transactions()
    record, owed, keys, offsets, commit_at = bytes(int(record_bytes)), 0, [], {}, 0
    while True:
        polled = consumer.poll(100 if consumer.assignment() else 1000)
        if polled and not commit_at:
            print("partitions assigned", flush=True)
        for partition, messages in polled.items():
            for message in messages:
                if parse:
                    TracesData.FromString(message.value)
                owed += 1 / float(messages_a_run)
                if owed >= 1:
                    owed -= 1
                    keys.append(message.key)
            offsets[partition] = OffsetAndMetadata(messages[-1].offset + 1)
        if offsets and time.monotonic() >= commit_at:
            commit_at = time.monotonic() + COMMIT_SECONDS
            producer.begin_transaction()
            for key in keys:
                producer.send(target, record, key)
            producer.flush()
            producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
            producer.commit_transaction()
            keys, offsets = [], {}


if __name__ == "__main__":
    main(*sys.argv[1:])
