"""Hiding each kind of evidence in turn. A verdict may become unavailable; any other change is a flip."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from classifier.model.run import Run
from classifier.model.spans import Trace
from classifier.pipeline import Pipeline
from classifier.rubric.engine.rubric import MeasuredRun
from classifier.rubric.engine.rules import verdict_of
from classifier.rubric.hiding import EvidenceKind, hide

HIDDEN_IN_TURN: tuple[EvidenceKind, ...] = (
    "content", "tool_definitions", "finish_reasons", "judge", "labels", "root_span",
)  # fmt: skip


class Flip(NamedTuple):
    bucket: str
    hidden: EvidenceKind
    before: str
    after: str


def find_flips(trace: Trace, measured: Sequence[MeasuredRun], pipeline: Pipeline) -> Iterator[tuple[Flip, Run]]:
    originals = {one.facts.run.span_id: one for one in measured}
    for kind in HIDDEN_IN_TURN:
        for hidden in pipeline.rubric.measure(_without(kind, trace, measured, pipeline)):
            # Without its root, a sub-agent becomes a run of its own, which has no original.
            if (original := originals.get(hidden.facts.run.span_id)) is None:
                continue
            for bucket, measurement in hidden.measurements.items():
                before, after = verdict_of(original.measurements[bucket]), verdict_of(measurement)
                if after not in (before, "unavailable"):
                    yield Flip(bucket, kind, before, after), original.facts.run


def _without(kind: EvidenceKind, trace: Trace, measured: Sequence[MeasuredRun], pipeline: Pipeline) -> list[Run]:
    parents = {span.parent_id for span in trace.spans}
    roots = [span for span in trace.spans if span.parent_id is None]
    if kind != "root_span" or not roots:
        return [hide(one.facts.run, kind, one.facts) for one in measured]
    # The span is really taken out, so that the reading of the trace is tested too. One with no child leaves no mark.
    kept = [span for span in trace.spans if span.parent_id is not None or span.span_id not in parents]
    return pipeline.runs(replace(trace, spans=kept))[0]
