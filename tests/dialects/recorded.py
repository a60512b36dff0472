"""The traces recorded from real frameworks, and the pipeline that the tests of this package read them with."""

import gzip
import json
from functools import cache

from classifier.config.settings import Settings
from classifier.decode import build_trace
from classifier.pipeline import Pipeline
from tests.support.paths import CAPTURES

RECORDINGS = CAPTURES.parent / "recordings"
MORE_STACKS = RECORDINGS / "more_stacks"
CORE = {
    *("pii_poison", "unknown_tool", "hallucinated_tool_argument", "tool_loop", "provider_error", "output_truncated"),
    *("step_budget_exhausted", "tool_error_unrecovered", "hallucinated_done", "no_answer"),
}
KNOWN_LIMITS = {
    "agent_framework/budget.": "the trace does not show that the last answer was forced",
    "semantic_kernel/budget.": "the trace does not show that the last answer was forced",
    "livekit/budget.on": "the trace does not show that the last answer was forced",
    "mlflow_smolagents/recovered.": "the call that recovered left no span, and there is no history",
    "llamaindex_openllmetry/provider_error.": "the failed spans are never exported, so there is no run",
    "llamaindex_otel/": "its spans are in no convention that we read, so there is no run",
}
"""By how a capture's file name starts. docs/stacks.md lists them."""


def known_limit(case):
    return next((why for start, why in KNOWN_LIMITS.items() if case["file"].startswith(start)), None)


@cache
def _pipeline(settings):
    return Pipeline(Settings(**json.loads(settings)))


def pipeline(**settings):
    return _pipeline(json.dumps(settings))


def cases(folder):
    lines = (folder / "expected.jsonl").read_text().splitlines()
    return [{**case, "path": folder / case["file"]} for case in map(json.loads, lines)]


def traces_in(*messages):
    """In time order."""
    fragments = {}
    for message in messages:
        for fragment in pipeline().decode(message):
            fragments.setdefault(fragment.trace_id, []).append(fragment)
    traces = [build_trace(own, pipeline().settings.limits) for own in fragments.values()]
    return sorted(traces, key=lambda trace: trace.spans[0].start_ns)


def read(path):
    return traces_in(gzip.decompress(path.read_bytes()))


def runs_of(trace):
    return pipeline().runs(trace)[0]


def records_of(*traces, **settings):
    chosen = pipeline(**settings)
    records = [record for trace in traces for record in chosen.records(chosen.runs(trace)[0])]
    assert not [name for record in records for name, one in record["buckets"].items() if one["reason"] == "rule_error"]
    return records


def verdicts(record):
    """Each bucket as True, False, "unavailable" or "not_applicable"."""
    return {
        name: found["value"] if found["measurement_status"] == "observed" else found["measurement_status"]
        for name, found in record["buckets"].items()
    }


def unavailable(record):
    return {name for name, verdict in verdicts(record).items() if verdict == "unavailable"}


def mistakes(record, faults, either=()):
    """False alarms, and faults that are denied. Unavailable is never wrong."""
    alarms = set(record["fired"]) - set(faults) - set(either)
    return alarms | (set(faults) - set(record["fired"]) - unavailable(record))
