"""Explaining the runs of one trace."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from classifier.commands.explain.result import ExplainedRun, Explanation
from classifier.commands.explain.steps import steps_of
from classifier.commands.explain.values import shortened
from classifier.commands.explain.verdicts import bucket_verdict, cures_for, scope_verdict
from classifier.commands.finding import Wanted
from classifier.config.settings import Settings
from classifier.dialects import agent_like_scopes
from classifier.dialects.stacks import UNKNOWN, identify_stack
from classifier.model.errors import Rejected, UsageError
from classifier.model.missing import Missing
from classifier.model.reasons import SKIPPED
from classifier.model.record import Record
from classifier.model.spans import Fragment, Trace
from classifier.pipeline import Pipeline
from classifier.pipeline.rubrics import try_rubric
from classifier.rubric.engine.rubric import MeasuredRun
from classifier.rubric.explaining import Explainer


@dataclass(slots=True)
class Piece:
    """Fragments that are classified together. On a topic, a trace that paused or was split may have several."""

    fragments: Sequence[Fragment]
    incomplete_reason: str | None = None
    run_ids: Sequence[str] | None = None
    """The span ids of the runs that the worker gives a record for; None for all."""


@dataclass(slots=True)
class Found:
    where: str
    pieces: list[Piece]
    notes: list[str] = field(default_factory=list)


class TraceExplainer:
    def __init__(self, settings: Settings, length: int | None) -> None:
        """`length` is that to which content is shortened."""
        checked = try_rubric(settings)
        self.pipeline = Pipeline(settings, checked.rubric)
        self._draft, self._length = checked.draft, length

    def explain(self, found: Found, wanted: Wanted) -> Explanation:
        """Raises UsageError for a trace that cannot be read, or that gives no run."""
        pipeline, trace_id = self.pipeline, found.pieces[0].fragments[0].trace_id
        explained: list[ExplainedRun] = []
        for piece in found.pieces:
            try:
                trace = pipeline.trace(piece.fragments)
            except Rejected as error:
                raise UsageError(f"the trace {trace_id} in {found.where} cannot be read: {error}") from None
            trace.incomplete_reason = piece.incomplete_reason or trace.incomplete_reason
            stack = identify_stack(trace, pipeline.conventions)
            runs, skipped = pipeline.runs(trace)
            for measured, record in zip(pipeline.rubric.measure(runs), pipeline.records(runs), strict=True):
                if piece.run_ids is None or record["span_id"] in piece.run_ids:
                    explained.append(self._run(measured, record, stack.content_switch))
        if not explained:
            raise _no_run(trace, found.where, skipped or "no_agent_span")
        chosen = _chosen(explained, wanted)
        return Explanation(
            trace_id=trace_id,
            source=found.where,
            link=pipeline.settings.http.trace_link(trace_id, chosen[0].record["span_id"]),
            stack=None if stack is UNKNOWN else stack.name,
            rubric=chosen[0].record["rubric"],
            notes=found.notes,
            runs=chosen,
        )

    def _run(self, measured: MeasuredRun, record: Record, content_switch: str) -> ExplainedRun:
        run, rubric = measured.facts.run, self.pipeline.rubric
        explainer = Explainer(self._draft, rubric, measured)
        steps = steps_of(run, self._length)
        cures, buckets = cures_for(steps, content_switch), {}
        for bucket in rubric.buckets:
            measurement, detector = record["buckets"][bucket.id], self._draft.buckets[bucket.id].spec.detector
            decision = explainer.decision(bucket.id, measurement)
            buckets[bucket.id] = bucket_verdict(bucket, measurement, decision, detector, cures)
        positions = {step.position: step for step in steps}
        for name, verdict in buckets.items():
            for clause in verdict.clauses:  # a turn with no user's message in sight has a position, and no step
                clause.steps = [position for position in clause.steps if position in positions]
            for position in positions.keys() & {evidence.get("step") for evidence in verdict.evidence}:
                positions[position].evidence_of.append(name)
        unknown = {
            "ending": run.ending if record["ending"] == "missing" else None,
            "answer": run.answer,
            "calls": run.hidden_calls,
            "messages": run.conversation.gap,
            "evaluations": run.hidden_evaluations,
        }
        return ExplainedRun(
            id=record["id"],
            steps=steps,
            ending=None if record["ending"] == "missing" else record["ending"],
            answer=shortened(run.answer, self._length) if isinstance(run.answer, str) else None,
            missing={name: value.reason for name, value in unknown.items() if isinstance(value, Missing)},
            scopes=[scope_verdict(scope) for scope in explainer.scopes],
            buckets=buckets,
            record=record,
        )


def _chosen(runs: list[ExplainedRun], wanted: Wanted) -> list[ExplainedRun]:
    if wanted.span_id is None:
        return [run for run in runs if run.record["task_id"] == wanted.text] or runs
    if chosen := [run for run in runs if run.record["span_id"] == wanted.span_id]:
        return chosen
    raise UsageError(f"the trace has no run {wanted.span_id}. Its runs are: {', '.join(run.id for run in runs[:20])}")


def _no_run(trace: Trace, where: str, reason: str) -> UsageError:
    if not trace.spans:
        return UsageError(f"the trace {trace.trace_id} in {where} has only log events or feedback, and no spans.")
    meaning, cure = SKIPPED[reason]
    scopes = ", ".join(map(repr, filter(None, agent_like_scopes(trace.spans)))) if cure else ""
    names = ", ".join(ascii(name[:60]) for name in list(dict.fromkeys(span.name for span in trace.spans))[:5])
    sentences = [
        f"the trace {trace.trace_id} in {where} is skipped, and has no record ({reason})",
        meaning,
        names and f"Its spans: {names}" + (f", from {scopes}" if scopes else ""),
        cure or ("docs/stacks.md says what marks a span as an agent's" if reason == "no_agent_span" else ""),
    ]
    return UsageError(". ".join(filter(None, sentences)) + ".")
