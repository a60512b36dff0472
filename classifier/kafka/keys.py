"""Keys and partitions: how the Collector's Kafka exporter makes them, and whether others keep a trace together."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from kafka.partitioner.default import murmur2

from classifier.model.spans import Fragment

if TYPE_CHECKING:  # The exporter imports this module, and must stay light.
    from classifier.config.settings import AssemblySettings

FNV_OFFSET = 0x811C9DC5
FNV_PRIME = 0x01000193

Hasher = Callable[[bytes, int], int]
"""From a key and the number of partitions to a partition."""


def trace_key(trace_id: str) -> bytes:
    """A message's key: the trace id in lower-case hex."""
    return trace_id.encode()


def partition_for(key: bytes, partitions: int) -> int:
    """The Collector's default hasher, `sarama_compat`: 32-bit FNV-1a, read as a signed number, without its sign."""
    digest = FNV_OFFSET
    for byte in key:
        digest = (digest ^ byte) * FNV_PRIME & 0xFFFFFFFF
    signed = digest - (1 << 32) if digest >> 31 else digest
    return abs(signed) % partitions


HASHERS: Sequence[Hasher] = (
    partition_for,
    lambda key, partitions: int(murmur2(key) & 0x7FFFFFFF) % partitions,  # Java, kafka-python, KafkaJS, franz-go
    lambda key, partitions: zlib.crc32(key) % partitions,  # librdkafka
)


def hashers_that_fit(hashers: Iterable[Hasher], key: bytes, partition: int, partitions: int) -> list[Hasher]:
    """Those that put this key on this partition. If none fits all of a topic's messages, its traces may be split."""
    return [hasher for hasher in hashers if hasher(key, partitions) == partition]


def is_keyed(key: bytes | None, fragments: Sequence[Fragment], settings: "AssemblySettings") -> bool:
    """Whether a message's key is its one trace's id, in hex or as bytes. A transcript is whole, and needs no key."""
    if len(fragments) == 1 and key == fragments[0].trace_id.encode():
        return True
    traces = {fragment.trace_id for fragment in fragments if fragment.kind != "transcript"}
    if not traces or settings.whole_traces:
        return True
    return bool(key and (settings.trust_keys or traces <= {key.decode("latin-1").lower(), key.hex()}))
