"""`explain`: one trace's runs, with their feedback. The structs are its JSON, so fields are only ever added."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from classifier.commands.explain.steps import Step, shortened, steps_of
from classifier.commands.explain.verdicts import BucketVerdict, ScopeVerdict, bucket_verdict, cures_for, scope_verdict
from classifier.commands.finding import Found, Wanted
from classifier.config.settings import Settings
from classifier.dialects import agent_like_scopes
from classifier.dialects.spans.evaluations import find_feedback
from classifier.dialects.stacks import UNKNOWN, identify_stack
from classifier.model.errors import Rejected, UsageError
from classifier.model.feedback import judged_run, response_trace_id
from classifier.model.missing import Missing
from classifier.model.reasons import SKIPPED
from classifier.model.record import Record, RubricStamp
from classifier.model.spans import Fragment, Trace
from classifier.pipeline import Pipeline
from classifier.pipeline.feedback import feedback_records
from classifier.pipeline.rubrics import try_rubric
from classifier.rubric.engine.rubric import MeasuredRun
from classifier.rubric.explaining import Explainer
from classifier.tally.stored import StoredFeedback, seconds_of

_COMMENT_LENGTH = 1000
FeedbackSearch = Callable[[Collection[str], int | None], Iterable[Sequence[Fragment] | StoredFeedback]]
"""From trace ids and a time in milliseconds to the traces and feedback records that may judge their runs."""


class Feedback(Struct):
    evaluator: str
    verdict: str
    evaluated_at: str | None
    comment: str | None
    """Null also where only a feedback record was read, since it holds none."""


class ExplainedRun(Struct, kw_only=True):
    id: str
    steps: list[Step]
    ending: str | None
    ending_decided_by: str | None = None
    """The rule that gave it."""
    answer: str | None
    missing: dict[str, str]
    """What the trace does not show of the run as a whole, each with the reason."""
    scopes: list[ScopeVerdict]
    buckets: dict[str, BucketVerdict]
    record: Record
    feedback: list[Feedback] = field(default_factory=list)
    """Its evaluations, in time or late, oldest first."""


class Explanation(Struct, kw_only=True):
    trace_id: str
    source: str
    link: str | None
    stack: str | None
    """The framework, if it is one that we know."""
    rubric: RubricStamp
    notes: list[str]
    runs: list[ExplainedRun]


class _KnownRun(NamedTuple):
    span_id: str
    time: float | None


class TraceExplainer:
    def __init__(self, settings: Settings, length: int | None) -> None:
        """`length` is that to which content is shortened."""
        checked = try_rubric(settings)
        self.pipeline = Pipeline(settings, checked.rubric)
        self._draft, self._length = checked.draft, length

    def explain(self, found: Found, wanted: Wanted, search: FeedbackSearch | None = None) -> Explanation:
        """Raises UsageError for a trace that cannot be read, or that gives no run."""
        pipeline, trace_id = self.pipeline, found.pieces[0].fragments[0].trace_id
        explained: list[ExplainedRun] = []
        for piece in found.pieces:
            try:
                trace = piece.trace(pipeline)
            except Rejected as error:
                raise UsageError(f"the trace {trace_id} in {found.where} cannot be read: {error}") from None
            stack = identify_stack(trace, pipeline.conventions)
            runs, skipped = pipeline.runs(trace)
            for measured, record in zip(pipeline.rubric.measure(runs), pipeline.records(runs), strict=True):
                if piece.run_ids is None or record["span_id"] in piece.run_ids:
                    explained.append(self._run(measured, record, stack.content_switch))
        if not explained:
            raise _no_run(trace, found.where, skipped or "no_agent_span")
        if search:
            self._add_feedback(explained, search)
        chosen = _chosen(explained, wanted)
        return Explanation(
            trace_id=trace_id,
            source=found.where,
            link=pipeline.settings.http.trace_link(trace_id, chosen[0].record["span_id"]),
            stack=None if stack is UNKNOWN else stack.name,
            rubric=chosen[0].record["rubric"],
            notes=list(found.notes),
            runs=chosen,
        )

    def _add_feedback(self, explained: list[ExplainedRun], search: FeedbackSearch) -> None:
        records = dict(enumerate(run.record for run in explained))
        runs = {key: _KnownRun(one["span_id"], seconds_of(one["started_at"])) for key, one in records.items()}
        by_response = {response_trace_id(name): key for key in records if (name := records[key].get("response_id"))}
        trace_id, since = records[0]["trace_id"], int(min(one.time or 0 for one in runs.values()) * 1000)
        seen = set()
        for given, comment in self._evaluations(search([trace_id, *by_response], since or None)):
            own = judged_run(given.span_id, seconds_of(given.evaluated_at), runs)
            key = own if given.trace_id == trace_id else by_response.get(given.trace_id or "")
            if key is not None and (given.id is None or given.id not in seen):
                seen.add(given.id)
                said = comment and shortened(comment, self._length and max(self._length, _COMMENT_LENGTH))
                explained[key].feedback.append(Feedback(given.evaluator, given.verdict, given.evaluated_at, said))
        for run in explained:
            run.feedback.sort(key=lambda one: seconds_of(one.evaluated_at) or 0)

    def _evaluations(
        self, sources: Iterable[Sequence[Fragment] | StoredFeedback]
    ) -> Iterator[tuple[StoredFeedback, str | None]]:
        """The evaluations in the sources, each with its comment."""
        pipeline = self.pipeline
        for source in sources:
            if isinstance(source, StoredFeedback):
                yield source, None
                continue
            with suppress(Rejected):
                runs = pipeline.runs(trace := pipeline.trace(source))[0]
                # One with no key is a transcript's own judge, which is among the steps.
                for found in (one for one in find_feedback(trace, runs) if one.evaluation.key or not trace.transcripts):
                    judged = found._replace(span_id=found.run.span_id if found.run else found.span_id)
                    for record in feedback_records([judged], pipeline.records(runs), pipeline.rubric):
                        yield msgspec.convert(record, StoredFeedback), found.evaluation.comment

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
        ending = None if record["ending"] == "missing" else record["ending"]
        return ExplainedRun(
            id=record["id"],
            steps=steps,
            ending=ending,
            ending_decided_by=run.ending_decided_by if ending is None or ending == run.ending else "tool_lists",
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
