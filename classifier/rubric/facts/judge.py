"""Who the judge of a run is, and which of its verdicts stands."""

from typing import Any, NamedTuple

from classifier.model.attributes import JUDGE_REQUIRED
from classifier.model.missing import Maybe, Missing
from classifier.model.run import Evaluation, ToolCall
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.facts.evaluations import (
    PENDING,
    Verdict,
    is_about_the_task,
    may_be_judge,
    read_call,
    read_evaluation,
)
from classifier.rubric.logic import Truth, first_gap


class Judgement(NamedTuple):
    verdict: Maybe[Verdict | None]
    """None when it is known that there was none."""
    source: Evaluation | ToolCall | None = None


@per_run
def judge_required(facts: Facts) -> Truth:
    return facts.parameters.judge_required or facts.parameters.judge_later or facts.flag(JUDGE_REQUIRED)


@per_run
def judgement(facts: Facts) -> Judgement:
    # An outside evaluation is of the finished run, so it comes after any check that the agent made itself.
    outside = _outside(facts) if facts.run.evaluations else None
    if outside and not _is_weak_pass(outside, facts):
        # With no judge named any fail is a fail, and another evaluator's may be among the lost spans.
        passed = isinstance(outside.verdict, Verdict) and outside.verdict.success
        is_open = passed and facts.lost is not None and facts.parameters.judge_name is None
        return Judgement(facts.lost, outside.source) if is_open else outside
    gap = _gap(facts)
    for call in reversed(facts.run.calls):
        is_judge = facts.tools.is_judge(call.name)
        if is_judge is not False and (verdict := _of_call(call, is_judge, facts)) is not None:
            return Judgement(verdict if gap is None else gap, call)  # the agent may have called the judge again
    if facts.parameters.judge_later:
        return Judgement(PENDING if facts.late_verdict is None else Verdict(facts.late_verdict))
    return outside if outside and gap is None else Judgement(gap)


def _gap(facts: Facts) -> Missing | None:
    return first_gap(facts.calls_gap, facts.run.hidden_evaluations)


@per_run
def _last_verdicts(facts: Facts) -> list[Judgement]:
    """One for each evaluator that counts as the judge, the latest first."""
    latest: dict[str | None, Judgement] = {}
    for evaluation in reversed(facts.run.evaluations):
        name = facts.parameters.judge_name or evaluation.name
        counts = name not in latest and not evaluation.failed and may_be_judge(evaluation, facts.parameters)
        if counts and (verdict := read_evaluation(evaluation, facts.parameters)) is not None:
            latest[name] = Judgement(verdict, evaluation)
    return list(latest.values())


def _outside(facts: Facts) -> Judgement | None:
    """The evaluators' verdict that stands: a fail, or else one that cannot be read, or else a pass."""

    def rank(one: Judgement) -> int:
        if not isinstance(one.verdict, Verdict):
            return 1
        return 2 + _is_weak_pass(one, facts) if one.verdict.success else 0

    return min(_last_verdicts(facts), key=rank, default=None)


def _is_weak_pass(one: Judgement, facts: Facts) -> bool:
    """A pass that says nothing of the task, from an evaluator that is the judge only because the rubric names none."""
    verdict, source = one
    passed = isinstance(verdict, Verdict) and verdict.success and facts.parameters.judge_name is None
    return passed and isinstance(source, Evaluation) and not is_about_the_task(source)


def _of_call(call: ToolCall, is_judge: Truth, facts: Facts) -> Maybe[Verdict | None]:
    if call.outcome != "ok":
        return call.outcome if isinstance(call.outcome, Missing) else None
    return is_judge if isinstance(is_judge, Missing) else read_call(call, facts.parameters)


def judge_results(facts: Facts) -> list[Any]:
    """What the judge reported. Of several evaluators, any may hold the details."""
    standing = judgement(facts)
    judges = _last_verdicts(facts) if isinstance(standing.source, Evaluation) else [standing]
    return [one.source.result for one in judges if one.source]


def is_pending(facts: Facts) -> Truth:
    return facts.parameters.judge_later and judgement(facts).verdict is PENDING


def confirmed(facts: Facts) -> Truth:
    """Whether a judge of the task has passed the run so far."""
    standing = judgement(facts)
    if standing.verdict is PENDING:
        gap = _gap(facts)
        return gap is not None and gap
    if isinstance(standing.verdict, Missing):
        return standing.verdict
    return standing.verdict is not None and standing.verdict.success and not _is_weak_pass(standing, facts)


def judge_success(facts: Facts) -> Maybe[bool | None]:
    verdict = judgement(facts).verdict
    return verdict.success if isinstance(verdict, Verdict) else verdict
