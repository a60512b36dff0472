"""Seeded changes to every capture that leave the same run behind it. A verdict may become unavailable, never wrong."""

import random
from dataclasses import replace

import pytest

from classifier.model.reasons import SKIPPED
from tests.dialects import transformations
from tests.dialects.recorded import cases, known_limit, mistakes, pipeline, read, runs_of
from tests.support.paths import CAPTURES, INDEPENDENT_CAPTURES, INTEGRATION_CAPTURES

CASES = [
    case
    for folder in (CAPTURES, INTEGRATION_CAPTURES, INDEPENDENT_CAPTURES)
    for case in cases(folder)
    if case["scenario"] != "long_clean" and not known_limit(case)
]
SEEDS = 2


def transformed(transform, chosen):
    for case in chosen:
        (trace,) = (trace for trace in read(case["path"]) if trace.trace_id == case["trace_id"])
        (run,) = runs_of(trace)
        for seed in range(SEEDS):
            if spans := transform(trace.spans, run, random.Random(f"{case['file']}/{seed}")):
                yield case, replace(trace, spans=sorted(spans, key=lambda span: (span.start_ns, span.span_id)))


@pytest.mark.slow
@pytest.mark.parametrize("transform", transformations.ALL, ids=lambda transform: transform.__name__)
def test_no_verdict_flips(transform, sample):
    wrong, found, faults = {}, 0, 0
    for case, trace in transformed(transform, sample(CASES, 150)):
        runs, skipped = pipeline().runs(trace)
        if not runs:
            # With its kinds renamed a trace may give no run, and then the user must be told why.
            assert transform is transformations.rename_family, case["file"]
            assert SKIPPED[skipped].cure, case["file"]
            continue
        (record,) = pipeline().records(runs)
        if flipped := mistakes(record, case["fires"], case["either"]):
            wrong[case["file"]] = flipped
        if case["content"] == "on":
            found, faults = found + len(set(record["fired"]) & set(case["fires"])), faults + len(case["fires"])
    assert wrong == {}
    assert found > 0.6 * faults > 0, "calling everything unavailable would flip nothing either"
