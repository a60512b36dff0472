import pytest

from classifier.kafka.keys import partition_for, trace_key

# Printed by franz-go 1.22.2's SaramaCompatHasher over Go's FNV-1a, which is what the Collector 0.165 calls,
# for 3, 4, 12 and 1000 partitions. The first three hashes have the sign bit set.
VECTORS = {
    "4bf92f3577b34da6a3ce929d0e0e4736": [0, 2, 6, 310],
    "0af7651916cd43dd8448eb211c80319c": [1, 3, 7, 99],
    "5b8efff798038103d269b633813fc60c": [2, 1, 5, 625],
    "1bf92f3577b34da6a3ce929d0e0e4736": [2, 3, 11, 327],
    "a3ce929d0e0e47364bf92f3577b34da6": [2, 2, 2, 246],
    "8448eb211c80319c0af7651916cd43dd": [1, 1, 1, 97],
}


@pytest.mark.parametrize("trace_id", VECTORS)
def test_partitions_are_the_collectors(trace_id):
    assert [partition_for(trace_key(trace_id), count) for count in (3, 4, 12, 1000)] == VECTORS[trace_id]
