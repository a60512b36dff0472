"""The pipeline in this process, beside two baselines. These are figures, with no pass mark."""

import gc
import gzip
import logging
import statistics
import time
from collections import Counter

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from classifier.config.settings import Settings
from classifier.decode import build_trace
from classifier.files.reading import read_traces
from classifier.model.record import encode_record
from classifier.pipeline import Pipeline
from tests.support.paths import CAPTURES, PUBLIC

ROUNDS = 21
TAU_BENCH = PUBLIC / "tau-bench" / "gpt-4o-airline.json.gz"


def side_by_side(work, baseline, runs, size):
    """Milliseconds a run for each, and their ratio: medians of rounds in which the two take turns."""
    rounds = []
    for _ in range(size.of(ROUNDS) + 1):
        times = []
        for function in (work, baseline):
            began = time.process_time()
            function()
            times.append(1000 * (time.process_time() - began) / runs)
        rounds.append((*times, times[0] / times[1]))
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def captures():
    return [gzip.decompress(path.read_bytes()) for path in sorted(CAPTURES.glob("*/*.on.pb.gz"))]


def to_records(pipeline, messages):
    return [
        encode_record(record)
        for message in messages
        for fragment in pipeline.decode(message)
        for record in pipeline.classify([fragment]).records
    ]


def read_every_attribute(messages):
    for message in messages:
        for resource in ExportTraceServiceRequest.FromString(message).resource_spans:
            _attributes(resource.resource.attributes)
            for scope in resource.scope_spans:
                for span in scope.spans:
                    _attributes(span.attributes)
                    for event in span.events:
                        _attributes(event.attributes)


def _attributes(pairs):
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value):
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    return getattr(value, kind) if kind else None


def bytes_to_record(pipeline, size):
    messages = captures()
    assert len(to_records(pipeline, messages)) == len(messages)
    ours, theirs, ratio = side_by_side(
        lambda: to_records(pipeline, messages), lambda: read_every_attribute(messages), len(messages), size
    )
    kilobytes = statistics.mean(map(len, messages)) / 1000
    return (
        f"Bytes to record ({len(messages)} captures, {kilobytes:.0f} KB each): {ours:.2f} ms of CPU a run, against "
        f"{theirs:.2f} to read every attribute: {ratio:.2f} times"
    )


def profile(pipeline):
    """Each stage's share of bytes to record."""
    limits = pipeline.settings.limits
    stages = {
        "decoding": pipeline.decode,
        "building spans": lambda fragments: [build_trace([fragment], limits) for fragment in fragments],
        "reading runs": lambda traces: [pipeline.runs(trace)[0] for trace in traces],
        "measuring": lambda found: [record for runs in found for record in pipeline.records(runs)],
        "encoding": lambda records: list(map(encode_record, records)),
    }
    seconds = Counter()
    for value in captures() * 5:
        for name, stage in stages.items():
            began = time.process_time()
            value = stage(value)
            seconds[name] += time.process_time() - began
    return "  of which " + ", ".join(f"{name} {spent / seconds.total():.0%}" for name, spent in seconds.items())


def tau_runs(pipeline):
    def refuse(where, error):
        raise error

    limits = pipeline.settings.limits
    return [pipeline.runs(build_trace(parts, limits))[0][0] for parts in read_traces([TAU_BENCH], limits, refuse)]


def measuring(pipeline, size):
    if not TAU_BENCH.exists():
        return "Measuring a tau-bench run: not run, since the public data is not beside this checkout"
    from dunetrace.detectors import run_detectors

    from tests.bench.pipeline_dunetrace import as_run_state

    logging.getLogger("dunetrace").setLevel(logging.ERROR)  # it warns whenever the machine is busy
    runs = tau_runs(pipeline)
    states = [as_run_state(run) for run in runs]
    ours, theirs, ratio = side_by_side(
        lambda: [pipeline.records([run]) for run in runs],
        lambda: [run_detectors(one) for one in states],
        len(runs),
        size,
    )
    return (
        f"Measuring a tau-bench run ({len(runs)} runs): {ours:.2f} ms of CPU a run, against {theirs:.2f} for "
        f"dunetrace's run_detectors: {ratio:.2f} times"
    )


def row(size):
    pipeline = Pipeline(Settings())
    gc.freeze()  # as the worker does
    return [bytes_to_record(pipeline, size), profile(pipeline), measuring(pipeline, size)], True
