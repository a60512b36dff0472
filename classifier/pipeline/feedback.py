"""From the evaluations of a trace to feedback records."""

import hashlib
from collections.abc import Sequence

from classifier.dialects.spans.feedback import FoundFeedback
from classifier.model.feedback import FEEDBACK_SCHEMA_VERSION, MAX_NAME_LENGTH, FeedbackRecord, matched
from classifier.model.missing import Missing
from classifier.model.record import Record
from classifier.rubric import Rubric
from classifier.rubric.engine.records import timestamp
from classifier.rubric.facts.evaluations import is_vote, score_of, shown_evaluator, verdict_name
from classifier.rubric.values import clean_text

UNNAMED = "(unnamed)"


def feedback_records(found: Sequence[FoundFeedback], records: Sequence[Record], rubric: Rubric) -> list[FeedbackRecord]:
    """One for each evaluation, however often it was sent. `records` are those of the same trace."""
    by_span = {record["span_id"]: record for record in records}
    made: dict[str, FeedbackRecord] = {}
    for one in found:
        feedback = _record(one, rubric)
        made.setdefault(feedback["id"], matched(feedback, by_span[one.run.span_id]) if one.run else feedback)
    return list(made.values())


def _record(found: FoundFeedback, rubric: Rubric) -> FeedbackRecord:
    evaluation = found.evaluation
    parameters = rubric.parameters_for(found.run) if found.run else rubric.parameters
    verdict, score = verdict_name(evaluation, parameters), score_of(evaluation)
    return {
        "schema_version": FEEDBACK_SCHEMA_VERSION,
        "kind": "feedback",
        "id": hashlib.sha256(f"{found.trace_id}/{evaluation.key or evaluation.span_id}".encode()).hexdigest()[:32],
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
