"""`classify` against the release's, on 100 MB of the captures and on tau-bench's runs."""

import gzip
import json
import tempfile
import time
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tests.bench.pipeline import TAU_BENCH, captures, read_every_attribute
from tests.bench.release import against_release, by_turns, commands, cpu_of, finished
from tests.worker.traces import trace_id

MARK = 0.75
FILE_BYTES = 100_000_000
TAU_RUNS = 2000


def copies(total_bytes):
    """The captures over and over, under fresh trace ids."""
    originals = [(capture, _trace_ids(capture)) for capture in captures()]
    numbers, size = count(), 0
    for capture, ids in cycle(originals):
        for original in ids:
            capture = capture.replace(original, bytes.fromhex(trace_id(next(numbers))))
        yield capture
        if (size := size + len(capture)) >= total_bytes:
            return


def _trace_ids(message):
    groups = TracesData.FromString(message).resource_spans
    return sorted({span.trace_id for group in groups for scope in group.scope_spans for span in scope.spans})


def captures_row(size):
    messages = list(copies(size.of(FILE_BYTES)))
    lines, held, ours = _side_by_side("the captures", messages, b"".join, size)
    began = time.process_time()
    read_every_attribute(messages)
    bare = 1000 * (time.process_time() - began) / len(messages)
    return [*lines, f"  {ours / bare:.1f} times the {bare:.2f} ms that it takes to read every attribute"], held


def tau_row(size):
    if not TAU_BENCH.exists():
        return ["classify on tau-bench: not run, since the public data is not beside this checkout"], True
    originals = json.loads(gzip.decompress(TAU_BENCH.read_bytes()))
    runs = [run | {"trial": number} for number, run in enumerate(islice(cycle(originals), size.of(TAU_RUNS)))]
    return _side_by_side("tau-bench", runs, lambda runs: json.dumps(runs).encode(), size)[:2]


def _side_by_side(what, runs, as_file, size):
    """The pass mark is on the time after start-up, which is the time to classify a file of one run."""
    with tempfile.TemporaryDirectory() as directory:
        large, small = Path(directory, "large"), Path(directory, "small")
        large.write_bytes(as_file(runs))
        small.write_bytes(as_file(runs[:1]))
        files = ((large, len(runs)), (small, 1))
        turns = [partial(_classify, command, *file) for command in commands() for file in files]
        ours, our_start, release, release_start = by_turns(size.rounds, *turns)
    each = [1000 * seconds / len(runs) for seconds in (ours - our_start, release - release_start)]
    line, held = against_release(f"classify on {what} ({len(runs):,} runs)", *each, "ms of CPU a run", MARK)
    start_up = f"  start-up {our_start:.2f} s against {release_start:.2f}; with it, {ours / release:.2f} times"
    return [line, start_up], held, each[0]


def _classify(command, path, runs):
    output, usage = finished(command, "classify", path)
    assert output.count(b"\n") == runs
    return cpu_of(usage)
