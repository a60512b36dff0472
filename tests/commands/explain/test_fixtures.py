"""On every fixture, the clauses that `explain` gives come to the verdict of the record."""

from functools import cache
from pathlib import Path

import pytest

from classifier.commands.explain import TraceExplainer
from classifier.commands.explain.view import explanation_document
from classifier.commands.finding import Found, Piece, Wanted
from classifier.config.settings import Settings
from classifier.files.reading import read_traces
from tests.support.paths import CAPTURES

FOLDERS = sorted(path for name in ("captures", "recordings") for path in (CAPTURES.parent / name).iterdir())
HOLDS = {"fires": True, "quiet": False, "not_applicable": False, "unavailable": None}


@cache
def lines_of(file):
    return Path(file).read_text().splitlines()


def check_bucket(bucket, measurement, positions):
    assert (bucket.value, bucket.reason) == (measurement["value"], measurement["reason"])
    assert {clause.holds for clause in bucket.clauses} == {HOLDS[bucket.verdict]}
    assert (bucket.decided_by == "rule") == (bucket.verdict != "not_applicable") or bucket.verdict == "unavailable"
    if bucket.verdict == "unavailable":
        assert bucket.reason in {clause.reason for clause in bucket.clauses}
        assert bucket.cure
    for clause in bucket.clauses:
        assert any(key in lines_of(clause.file)[clause.line - 1] for key in clause.text.split(": "))
        assert set(clause.steps) <= positions


@pytest.mark.slow
@pytest.mark.parametrize("folder", [path for path in FOLDERS if path.is_dir()], ids=lambda path: path.name)
def test_every_verdict_is_the_records_and_follows_from_its_clauses(folder, sample):
    # The second rubric brings in the buckets that apply only to judged, unattended or cited runs.
    strict = {"judge_required": True, "unattended": True, "citations_required": True}
    explained = 0
    for parameters in [{}, strict] if folder.name == "pydantic_ai" else [{}]:
        explainer = TraceExplainer(Settings(parameters=parameters), 100)
        pipeline = explainer.pipeline
        for file in sample(sorted([*folder.rglob("*.gz"), *folder.rglob("*.json")]), 8):
            for trace in read_traces([file], pipeline.settings.limits, lambda where, error: pytest.fail(where)):
                if not (records := pipeline.classify(trace).records):
                    continue
                explanation = explainer.explain(Found("", [Piece(trace)]), Wanted(trace[0].trace_id, pipeline))
                assert [run.record for run in explanation.runs] == records
                assert explanation_document(explanation, every_step=False).sections
                for run in explanation.runs:
                    explained += 1
                    assert list(run.buckets) == list(run.record["buckets"])
                    calls = [step for step in run.steps if step.kind == "tool_call" and step.position >= 0]
                    assert len(calls) == sum(use["calls"] for use in run.record["tools"].values())
                    for name, bucket in run.buckets.items():
                        check_bucket(bucket, run.record["buckets"][name], {step.position for step in run.steps})
    assert explained
