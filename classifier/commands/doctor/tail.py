"""The newest messages of the input topic, read with no group."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from kafka import TopicPartition

from classifier.config.settings.kafka import KafkaSettings
from classifier.kafka.clients import make_consumer

READ_SECONDS = 30


class SampledMessage(NamedTuple):
    partition: int
    offset: int
    timestamp: float
    key: bytes | None
    value: bytes
    near_start: bool
    """It is close to where the sample begins, so its trace may have begun before that."""


def read_tail(settings: KafkaSettings, partitions: int, size: int) -> Iterator[SampledMessage]:
    """At most `size` messages, and what can be read in READ_SECONDS."""
    with closing(make_consumer(settings)) as consumer:
        sources = [TopicPartition(settings.input_topic, number) for number in range(partitions)]
        consumer.assign(sources)
        beginnings, ends = consumer.beginning_offsets(sources), consumer.end_offsets(sources)
        starts = {}
        # The emptiest first, so that what they leave of their share goes to the others.
        for index, source in enumerate(sorted(sources, key=lambda each: ends[each] - beginnings[each])):
            starts[source] = max(beginnings[source], ends[source] - size // (partitions - index))
            size -= ends[source] - starts[source]
            consumer.seek(source, starts[source])

        deadline = time.monotonic() + READ_SECONDS
        while time.monotonic() < deadline:
            finished = [source for source in sources if consumer.position(source) >= ends[source]]
            if len(finished) == partitions:
                return
            consumer.pause(*finished)
            for source, batch in consumer.poll(200).items():
                start, end = starts[source], ends[source]
                margin = start + (end - start) // 10 if start else 0
                for each in batch:
                    if each.offset < end:
                        value, near_start = each.value or b"", each.offset < margin
                        yield SampledMessage(
                            source.partition, each.offset, each.timestamp / 1000, each.key, value, near_start
                        )
