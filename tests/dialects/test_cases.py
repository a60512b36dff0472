"""Small inputs, each of one shape that is easy to misread. `expected.jsonl` gives the shape and the right verdicts."""

import json

import pytest

from tests.dialects.recorded import cases, pipeline, verdicts
from tests.support.command import classify
from tests.support.paths import CAPTURES

CASES = [case for name in ("cases", "cases-independent", "faults") for case in cases(CAPTURES.with_name(name))]


def in_process(path):
    by_trace = {}
    for run in pipeline().read_file(path):
        by_trace.setdefault(run.trace_id, []).append(run)
    return [record for runs in by_trace.values() for record in pipeline().records(runs)]


def judged(case):
    records = classify(case["path"], *case["args"]) if "args" in case else in_process(case["path"])
    assert len(records) == case["records"]
    records.sort(key=lambda record: record["started_at"] or "")
    return [records[case["run"]]] if "run" in case else records


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_case_gets_a_right_verdict(case):
    for record in judged(case):
        found = verdicts(record)
        assert {name: found[name] for name, right in case["buckets"].items() if found[name] not in right} == {}
        assert record["ending"] in case.get("ending", [record["ending"]])
        assert [text for text in case.get("never", ()) if text in json.dumps(record)] == []


def test_most_cases_are_settled_rather_than_unavailable():
    settled = [
        verdicts(record)[name] != "unavailable" or right == ["unavailable"]
        for case in CASES
        for record in judged(case)
        for name, right in case["buckets"].items()
    ]
    assert sum(settled) / len(settled) >= 0.75
