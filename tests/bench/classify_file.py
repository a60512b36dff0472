"""`classify` on a 100 MB file of OTLP protobuf, against reading every attribute of the same bytes."""

import resource
import statistics
import subprocess
import tempfile
import time
from itertools import count, cycle
from operator import attrgetter
from pathlib import Path

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.otlp.protobuf import partition
from tests.bench.pipeline import captures, read_every_attribute
from tests.support.command import COMMAND
from tests.worker.traces import trace_id

TARGET_RATIO = 4
FILE_BYTES = 100_000_000
ROUNDS = 5


def copies():
    """The captures over and over, under fresh trace ids."""
    originals = [list(partition(TracesData.FromString(each), attrgetter("trace_id"))) for each in captures()]
    messages, size, numbers = [], 0, count()
    for capture, ids in cycle(zip(captures(), originals, strict=True)):
        fresh = capture
        for original in ids:
            fresh = fresh.replace(original, bytes.fromhex(trace_id(next(numbers))))
        messages.append(fresh)
        if (size := size + len(capture)) >= FILE_BYTES:
            break
    return messages


def _classify(path, runs):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert subprocess.run([COMMAND, "classify", path], capture_output=True, check=True).stdout.count(b"\n") == runs
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure():
    """Start-up is the time to classify a file of one run."""
    messages, rounds = copies(), []
    with tempfile.TemporaryDirectory() as directory:
        large, small = Path(directory, "large.pb"), Path(directory, "small.pb")
        large.write_bytes(b"".join(messages))
        small.write_bytes(messages[0])
        for _ in range(ROUNDS):
            ours = _classify(large, len(messages)) - _classify(small, 1)
            began = time.process_time()
            read_every_attribute(messages)
            theirs = time.process_time() - began
            rounds.append((ours, theirs, ours / theirs))
    ours, theirs, ratio = map(statistics.median, zip(*rounds, strict=True))
    line = (
        f"classify on a 100 MB file ({len(messages):,} runs): {ours:.2f} s of CPU after start-up, against "
        f"{theirs:.2f} to read every attribute: {ratio:.2f} times; target {TARGET_RATIO}"
    )
    return [line], ratio <= TARGET_RATIO
