"""Who the judge of a run is, and which of its verdicts stands."""

from collections.abc import Iterator
from typing import NamedTuple

from classifier.model.attributes import JUDGE_REQUIRED
from classifier.model.missing import Maybe, Missing
from classifier.model.run import Evaluation, ToolCall
from classifier.rubric.facts.context import Facts, named, per_run
from classifier.rubric.facts.verdicts import Verdict, read_verdict
from classifier.rubric.logic import Truth, first_gap

TRANSCRIPT_JUDGE = "judge"


class Judgement(NamedTuple):
    verdict: Maybe[Verdict | None]
    """None when it is known that there was none."""
    source: Evaluation | ToolCall | None = None


@per_run
def judge_required(facts: Facts) -> Truth:
    return facts.parameters.judge_required or facts.flag(JUDGE_REQUIRED)


def is_judge_call(call: ToolCall, facts: Facts) -> Truth:
    name = facts.parameters.judge_name
    return named(call.name, (name,) if name else facts.parameters.judge_tools)


@per_run
def judgement(facts: Facts) -> Judgement:
    gap = first_gap(facts.calls_gap, facts.run.hidden_evaluations)
    # An outside evaluation is of the finished run, so it comes after any check that the agent made itself.
    for source, verdict in _latest_first(facts):
        if verdict is None:
            continue
        if isinstance(source, ToolCall) and gap is not None:
            return Judgement(gap, source)  # the agent may have called the judge again
        return Judgement(verdict, source)
    return Judgement(gap)


def _latest_first(facts: Facts) -> Iterator[tuple[Evaluation | ToolCall, Maybe[Verdict | None]]]:
    name, threshold = facts.parameters.judge_name, facts.parameters.judge_threshold
    for evaluation in reversed(facts.run.evaluations):
        if not evaluation.failed and (name is None or evaluation.name in (name, TRANSCRIPT_JUDGE)):
            yield evaluation, read_verdict(evaluation.result, threshold)
    for call in reversed(facts.run.calls):
        is_judge = is_judge_call(call, facts)
        if is_judge is False:
            continue
        if isinstance(call.outcome, Missing):
            yield call, call.outcome
        elif call.outcome == "ok":
            yield call, is_judge if isinstance(is_judge, Missing) else read_verdict(call.result, threshold)


def has_verdict(facts: Facts) -> Truth:
    verdict = judgement(facts).verdict
    return verdict if isinstance(verdict, Missing) else verdict is not None


def judge_success(facts: Facts) -> Maybe[bool | None]:
    verdict = judgement(facts).verdict
    return verdict.success if isinstance(verdict, Verdict) else verdict
