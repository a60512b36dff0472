"""From the evaluations of a trace to feedback records."""

import hashlib
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypedDict

from classifier.dialects.spans.evaluations import FoundFeedback
from classifier.model.feedback import FEEDBACK_SCHEMA_VERSION, MAX_NAME_LENGTH, FeedbackRecord, matched
from classifier.model.missing import Missing
from classifier.model.record import Record
from classifier.rubric import Rubric
from classifier.rubric.engine.records import timestamp
from classifier.rubric.facts.evaluations import is_vote, score_of, shown_evaluator, verdict_name
from classifier.rubric.values import clean_text

UNNAMED = "(unnamed)"


class LastVote(TypedDict):
    """The latest evaluation that came under one `agent.feedback.id`."""

    time: int
    said: list[object]
    counted: bool


def feedback_records(found: Sequence[FoundFeedback], records: Sequence[Record], rubric: Rubric) -> list[FeedbackRecord]:
    """One for each evaluation, however often it was sent. `records` are those of the same trace."""
    by_span = {record["span_id"]: record for record in records}
    made: dict[str, FeedbackRecord] = {}
    last: dict[str, LastVote] = {}
    for one in sorted(found, key=lambda one: (one.time_ns or 0) if "/" in one.evaluation.key else 0):
        feedback: FeedbackRecord | None = _record(one, rubric)
        if feedback and (series := feedback.get("series")):
            feedback, last[series] = counted_vote(feedback, last.get(series), made.__contains__)
        if feedback:
            made.setdefault(feedback["id"], matched(feedback, by_span[one.run.span_id]) if one.run else feedback)
    return list(made.values())


def counted_vote(
    vote: FeedbackRecord, last: LastVote | None, is_counted: Callable[[str], bool]
) -> tuple[FeedbackRecord | None, LastVote]:
    """The record of a vote, or None if it only repeats the last of its series; and what is the last now.

    A vote that returns to an earlier verdict gets an id of its own, or readers would drop it as a repeat.
    """
    time, said = milliseconds(vote["evaluated_at"]), [vote["verdict"], vote["score"]]
    is_new = not is_counted(vote["id"])
    if last and time <= last["time"]:
        # Out of order. If the last was dropped as a repeat, readers would take this one for the latest.
        return vote if is_new and last["counted"] and said != last["said"] else None, last
    counted = said != last["said"] if last else is_new
    if counted and not is_new:
        vote = {**vote, "id": _digest(f"{vote['id']}/{time}")}
    return vote if counted else None, LastVote(time=time, said=[*said], counted=counted)


def milliseconds(time: str | None) -> int:
    """Of one of a record's times; 0 if it has none."""
    return round(datetime.fromisoformat(time).timestamp() * 1000) if time else 0


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _record(found: FoundFeedback, rubric: Rubric) -> FeedbackRecord:
    evaluation = found.evaluation
    parameters = rubric.parameters_for(found.run) if found.run else rubric.parameters
    verdict, score = verdict_name(evaluation, parameters), score_of(evaluation)
    series, _, key = evaluation.key.rpartition("/")
    feedback: FeedbackRecord = {
        "schema_version": FEEDBACK_SCHEMA_VERSION,
        "kind": "feedback",
        "id": _digest(f"{found.trace_id}/{key or evaluation.span_id}"),
        "trace_id": found.trace_id,
        "span_id": found.span_id,
        "run_id": None,
        "evaluator": clean_text(shown_evaluator(evaluation, parameters), MAX_NAME_LENGTH) or UNNAMED,
        "verdict": "unavailable" if isinstance(verdict, Missing) else "pass" if verdict == "pass" else "fail",
        "reason": verdict.reason if isinstance(verdict, Missing) else None,
        "score": None if isinstance(score, Missing) else score,
        "evaluated_at": timestamp(found.time_ns or None),
        "labels": None,
        "outcome": None,
        "fired": None,
        "vote": is_vote(evaluation),
    }
    if series:
        feedback["series"] = _digest(f"{found.trace_id}/{series}")
    return feedback
