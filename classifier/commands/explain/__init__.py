"""Explaining the runs of one trace: their steps as the rules see them, their verdicts and their feedback."""

import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from classifier.commands.explain.result import (
    BucketVerdict,
    Clause,
    ExplainedRun,
    Explanation,
    Feedback,
    Parameter,
    ScopeVerdict,
    Step,
    StepKind,
    shortened,
)
from classifier.commands.finding import Found, Wanted
from classifier.config.settings import Settings
from classifier.dialects import agent_like_scopes
from classifier.dialects.spans.evaluations import find_feedback
from classifier.dialects.stacks import UNKNOWN, identify_stack
from classifier.model.bucket import Bucket
from classifier.model.errors import Rejected, UsageError
from classifier.model.feedback import judged_run, response_trace_id
from classifier.model.missing import TOOL_OUTCOME_MISSING, Missing
from classifier.model.reasons import CURED_BY_CONTENT, REASONS, SKIPPED
from classifier.model.record import Measurement, Record
from classifier.model.run import NO_AGENT, Message, ModelCall, Retrieval, Run, SubAgent, ToolCall
from classifier.model.spans import Fragment, Trace
from classifier.pipeline import Pipeline
from classifier.pipeline.feedback import feedback_records
from classifier.pipeline.rubrics import try_rubric
from classifier.rubric.engine.rubric import MeasuredRun
from classifier.rubric.engine.rules import verdict_of
from classifier.rubric.explaining import Compared, Deciding, Decision, Explainer, Listed, PlacedClause, ScopeResult
from classifier.rubric.loading.bucket_draft import Place
from classifier.rubric.logic import Truth
from classifier.tally.stored import StoredFeedback, seconds_of

_COMMENT_LENGTH, _NAME_LENGTH, _VALUE_LENGTH = 1000, 100, 60
_VALUES_SHOWN = 3
FeedbackSearch = Callable[[Collection[str], int | None], Iterable[Sequence[Fragment] | StoredFeedback]]
"""From trace ids and a time in milliseconds to the traces and feedback records that may judge their runs."""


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
        cures, buckets = _cures(steps, content_switch), {}
        for bucket in rubric.buckets:
            measurement, detector = record["buckets"][bucket.id], self._draft.buckets[bucket.id].spec.detector
            decision = explainer.decision(bucket.id, measurement)
            buckets[bucket.id] = _bucket_verdict(bucket, measurement, decision, detector, cures)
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
            scopes=[_scope_verdict(scope) for scope in explainer.scopes],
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


def steps_of(run: Run, length: int | None) -> list[Step]:
    depths = {0: 0, NO_AGENT: 0}
    for agent in run.sub_agents:
        depths.setdefault(agent.number, depths.get(agent.agent, 0) + 1)
    return [_step(source, *_parts(source), depths, length) for source in run.steps()]


def _parts(step: Any) -> tuple[StepKind, dict[str, Any]]:
    """A step's kind, and what is shown of it. A value of None is left out."""
    values: dict[str, Any]
    match step:
        case Message():
            return "message", {"name": step.role, "text": step.text}
        case ModelCall():
            outcome = "failed" if step.failed else step.finish_reason
            values = {"name": step.model, "outcome": outcome, "text": step.text, "written_calls": step.written_calls}
            return "model_call", values | {"input_tokens": step.input_tokens, "output_tokens": step.output_tokens}
        case ToolCall():
            error = step.error_message if step.outcome == "failed" else None
            values = {"name": step.name, "outcome": step.outcome, "arguments": step.arguments, "error": error}
            values["result"] = None if isinstance(error, str) and step.result == error else step.result
            values["offered"] = False if step.offered is False else None
            return "tool_call", values | {"refusal": step.refusal if isinstance(step.refusal, str) else None}
        case Retrieval():
            found = step.documents if isinstance(step.documents, Missing) else [one.id for one in step.documents]
            return "retrieval", {"outcome": "failed" if step.failed else "ok", "documents": found}
        case SubAgent():
            values = {"name": step.name, "outcome": step.outcome, "task": step.task, "answer": step.answer}
            via = None if step.via == "call" else step.via
            return "sub_agent", values | {"via": via, "role": step.role, "error": step.error_message}
    return "evaluation", {"name": step.name, "outcome": "failed" if step.failed else None, "result": step.result}


def _step(source: Any, kind: StepKind, values: dict[str, Any], depths: Mapping[int, int], length: int | None) -> Step:
    missing = {key: value.reason for key, value in values.items() if isinstance(value, Missing)}
    shown = {key: value for key, value in values.items() if key not in missing and value not in (None, "", (), [])}
    name, outcome = shown.pop("name", None), shown.pop("outcome", None)
    error_type = getattr(source, "error_type", None)
    return Step(
        position=source.position,
        kind=kind,
        name=name and shortened(name, _NAME_LENGTH),
        outcome=outcome,
        decided_by=getattr(source, "decided_by", None),
        error_type=error_type and shortened(error_type, _NAME_LENGTH),
        agent=source.agent_name and shortened(source.agent_name, _NAME_LENGTH),
        depth=depths.get(getattr(source, "agent", 0), 1),
        span_id=source.span_id,
        content={key: value if isinstance(value, int) else shortened(value, length) for key, value in shown.items()},
        missing=missing,
    )


def _bucket_verdict(
    bucket: Bucket, measurement: Measurement, decision: Decision, detector: str | None, cures: Mapping[str, str]
) -> BucketVerdict:
    """A bucket's verdict, taken from the record, with an account of what decided it."""
    reason = measurement["reason"]
    known = REASONS.get(reason or "")
    file, line = _file_and_line(decision.place)
    return BucketVerdict(
        title=bucket.title,
        verdict=verdict_of(measurement),
        value=measurement["value"],
        measurement_status=measurement["measurement_status"],
        reason=reason,
        meaning=known.meaning if known else None,
        cure=cures.get(reason or ""),
        severity=bucket.severity,
        shadow=bucket.shadow,
        description=" ".join(bucket.description.split()),
        fix=" ".join(bucket.fix.split()),
        evidence=measurement.get("evidence", []),
        decided_by=decision.part,
        file=file,
        line=line,
        clauses=[_clause(one) for one in decision.clauses],
        detector=detector,
        error=_error(decision.error, detector) if decision.error else None,
    )


def _scope_verdict(result: ScopeResult) -> ScopeVerdict:
    scope, clauses = result.scope, [_clause(one) for one in result.clauses]
    values = {name: _value(value) for name, value in scope.parameters.items()}
    return ScopeVerdict(*_file_and_line(result.place), _known(result.holds), clauses, values, scope.waive, scope.skip)


def _cures(steps: Sequence[Step], content_switch: str) -> dict[str, str]:
    """Each reason's cure, as it applies to this run and its stack."""
    cures = {reason: known.cure for reason, known in REASONS.items() if known.cure}
    if content_switch:
        cures |= {reason: f"{cures[reason]}: {content_switch}" for reason in CURED_BY_CONTENT}
    unknown = [step for step in steps if step.kind == "tool_call" and "outcome" in step.missing]
    if unknown and all("result" in step.content for step in unknown):  # so content is on already
        cures[TOOL_OUTCOME_MISSING.reason] = (
            'Have the tool return JSON, with an "error" key when it fails. Its result is there, but bears no mark'
        )
    cures["rule_error"] = "Mend the rule"  # the usual cure is a way to see the error, which is shown here
    return cures


def _error(error: Exception, detector: str | None) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-1:] if detector else []
    place = "".join(f" ({frame.filename}:{frame.lineno})" for frame in frames)
    return f"{type(error).__name__}: {shortened(str(error), 200)}{place}"


def _clause(placed: PlacedClause) -> Clause:
    one = placed.deciding
    reason = one.holds.reason if isinstance(one.holds, Missing) else None
    steps = sorted({step.position for step in one.steps})
    read = [Parameter(name, _value(value), *_file_and_line(place)) for name, value, place in placed.parameters]
    file, line = _file_and_line(placed.place)
    return Clause(one.text, file, line, _known(one.holds), reason, _found(one), steps, one.meaning, read)


def _found(deciding: Deciding) -> str:
    """What the clause read, in words. Empty where the result says it all, as for a flag."""
    if all(isinstance(value, bool | Missing) for value in deciding.values):
        return ""
    values = list(dict.fromkeys(map(_value, deciding.values)))
    more = " and more" * (len(values) > _VALUES_SHOWN or deciding.partial)
    verb = "has" if isinstance(deciding.values[0], Listed) else "is"
    return f"{deciding.path} {verb} {', '.join(values[:_VALUES_SHOWN])}{more}"


def _value(value: Any) -> str:
    if isinstance(value, Missing):
        return "unknown"
    if isinstance(value, Listed):
        return f"{value.count or 'none'}" + (" in sight, and may have more" if value.gap is not None else "")
    if isinstance(value, Compared):
        return f"{_value(value.value)} against {_value(value.other)}"
    return shortened(value, _VALUE_LENGTH, quoted=True)


def _known(truth: Truth) -> bool | None:
    return None if isinstance(truth, Missing) else truth


def _file_and_line(place: Place) -> tuple[str, int | None]:
    """Where a part of the rubric is written. A parameter from the command line has no line."""
    if not place.document.lines:
        return place.document.source, None
    return place.document.source, int(str(place).rpartition(":")[2])
