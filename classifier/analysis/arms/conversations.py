"""`--per conversation`: the turns of one conversation, as one run."""

from collections.abc import Iterator
from typing import TypeVar

from classifier.tally.codes import CODES, RunSummary
from classifier.tally.counted_run import CountedRun
from classifier.tally.stored import MeasurementResult, StoredToolUse

T = TypeVar("T")
# In each of these, the first that any turn has stands for the conversation.
_VERDICTS = ("failed", "not_reached", "unavailable", "passed", "not_expected")
_OUTCOMES = ("flagged", "inconclusive", "clean")
_STATUSES = ("unavailable", "observed", "not_applicable")
_FEEDBACK = ("fail", "pass", "unavailable", None)


def merge_turns(turns: Iterator[CountedRun]) -> CountedRun:
    """A bucket fires if it did on any turn, and is quiet only if no turn hides it. Its first turn lends the ids."""
    whole = next(turns)
    summary = whole.summary
    by_bucket = {CODES.results[code][0]: code for code in whole.codes[1:]}
    for turn in turns:
        for code in turn.codes[1:]:
            name, result = CODES.results[code]
            if name not in by_bucket or _rank(result) < _rank(CODES.results[by_bucket[name]][1]):
                by_bucket[name] = code
        later = turn.summary
        merged = _merge_summaries(summary, later, list(by_bucket))
        if merged.primary != summary.primary or (turn.feedback == "fail" and not merged.primary):
            # Examples then point to the turn where it went wrong.
            whole.id, whole.trace_id, whole.span_id, whole.source = turn.id, turn.trace_id, turn.span_id, turn.source
        whole.clean_but_for_verdict = all(
            run.clean_but_for_verdict or its.outcome == "clean" for run, its in ((whole, summary), (turn, later))
        )
        summary = merged
        _add_turn(whole, turn)
    whole.codes = (CODES[summary], *by_bucket.values())
    return whole


def _rank(result: MeasurementResult) -> int:
    return -1 if result.fired else _STATUSES.index(result.status)


def _first(order: tuple[T, ...], *values: T) -> T:
    return min(values, key=lambda value: order.index(value) if value in order else len(order))


def _merge_summaries(one: RunSummary, other: RunSummary, buckets: list[str]) -> RunSummary:
    judged = one if _first(_VERDICTS, one.verdict, other.verdict) == one.verdict else other
    return judged._replace(
        outcome=_first(_OUTCOMES, one.outcome, other.outcome),
        primary=_first(tuple(buckets), one.primary, other.primary),
        incomplete=one.incomplete or other.incomplete,
    )


def _add_turn(whole: CountedRun, turn: CountedRun) -> None:
    for name in ("input_tokens", "output_tokens", "seconds", "tool_calls"):
        amounts = getattr(whole, name), getattr(turn, name)
        setattr(whole, name, None if None in amounts else sum(amounts))
    whole.answered_without_call = _first((False, None, True), whole.answered_without_call, turn.answered_without_call)
    whole.refused = _first((True, None, False), whole.refused, turn.refused)
    if whole.tools is None or turn.tools is None:
        whole.tools = None
    else:
        for name, use in turn.tools.items():
            both = whole.tools.setdefault(name, StoredToolUse())
            both.calls = (both.calls or 0) + (use.calls or 0)
            both.error_types = (both.error_types or {}) | (use.error_types or {})
    whole.agents = whole.agents or turn.agents
    whole.evidence = turn.evidence | whole.evidence
    whole.task = whole.task or turn.task
    whole.time = min((time for time in (whole.time, turn.time) if time is not None), default=None)
    whole.score = min((score for score in (whole.score, turn.score) if score is not None), default=None)
    # A conversation is seen if any turn is, so it is at least as likely to be kept as its likeliest turn.
    whole.weight = min(whole.weight, turn.weight)
    if _first(_FEEDBACK, whole.feedback, turn.feedback) != whole.feedback:
        whole.feedback, whole.evaluator = turn.feedback, turn.evaluator
