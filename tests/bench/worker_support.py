"""What the worker's benchmarks share: a broker, copies of the captures, and a process's CPU time."""

import itertools
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from classifier.worker.formats import decode_checkpoint
from tests.support.node import Node
from tests.support.servers import wait_for
from tests.worker.harness import Site
from tests.worker.traces import capture_files, cut_capture, trace_id

PARTITIONS = 8
SPANS_A_MESSAGE = 3
DEFAULTS = {}


@contextmanager
def sites():
    """Gives a maker of sites on one broker. The join delay lets workers that start together join together."""
    with Node({"group.initial.rebalance.delay.ms": 2000}) as node, tempfile.TemporaryDirectory() as directory:
        yield lambda: closing(Site(node.bootstrap_servers, Path(directory), PARTITIONS))


def capture_copies():
    """For ever: the messages of one content-on capture after another, under fresh trace ids. Each is one run."""
    captures = [cut_capture(path, SPANS_A_MESSAGE) for path in capture_files("*/*.on.pb.gz")]
    numbers = itertools.count()
    for capture in itertools.cycle(captures):
        copy = []
        for original, messages in capture.items():
            fresh = trace_id(next(numbers))
            copy += [(fresh, value.replace(bytes.fromhex(original), bytes.fromhex(fresh))) for value in messages]
        yield copy


def preload(site, runs, per_second, compression=None):
    """A backlog that is stamped as if it had been written at this rate, beginning two hours ago."""
    began = time.time() - 7200
    with site.new_producer(compression_type=compression) as producer:
        sent = []
        for number, messages in enumerate(runs):
            stamp = int((began + number / per_second) * 1000)
            sent += [site.send(key, value, producer=producer, timestamp_ms=stamp) for key, value in messages]
            if len(sent) > 2000:
                _confirm(sent)
        _confirm(sent)


def _confirm(sent):
    for future in sent:
        future.get(300)
    sent.clear()


def until_committed(site, *, open_traces=False):
    """Asks the broker, so that watching costs the worker nothing."""
    wanted = site.ends()

    def done():
        assert all(worker.process.poll() is None for worker in site.workers), site.workers[-1].log
        reached = {
            number: decode_checkpoint(each.metadata).handled if open_traces else each.offset
            for number, each in site.committed().items()
        }
        return all(reached.get(number, 0) >= end for number, end in wanted.items())

    wait_for(done, "the input to be committed", 3600)


def cpu_seconds(process):
    times = psutil.Process(process.pid).cpu_times()
    return times.user + times.system
