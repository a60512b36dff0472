"""Reading an evaluator's result, by what the rubric says of it. A shape that is not listed is never a fail or a 0."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from classifier.model import evaluation_labels as labels
from classifier.model.feedback import EVALUATOR_FAILED, VERDICT_PENDING
from classifier.model.missing import Maybe, Missing, missing
from classifier.model.names import plain_span_name
from classifier.model.run import Evaluation, ToolCall
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.logic import first_gap
from classifier.rubric.parameters import Evaluator, Parameters
from classifier.rubric.values import as_number, from_json

UNPARSEABLE = missing("judge_result_unparseable")
INFRASTRUCTURE_FAILURE = missing("judge_infrastructure_failure")
NO_TESTS = missing("judge_ran_no_tests")

LABEL_KEYS = ("label", "verdict", "result")
_KEYS = (
    *("success", "pass_percentage", "num_tests", "passes", "tests_passed", "pass_counts", "total_counts"),
    *("infrastructure_failure", "reward", "score", *LABEL_KEYS),
)

TRANSCRIPT_JUDGE = "judge"
PENDING = missing(VERDICT_PENDING)
_ReadLabel = Callable[[Any], bool | None]
_SAME_ANSWER = {"yes": "true", "true": "yes", "no": "false", "false": "no"}


class Verdict(NamedTuple):
    success: bool
    pass_percentage: float | None = None


def _as_fields(result: Any) -> Maybe[Mapping[str, Any]]:
    """A result of any shape as a mapping. Missing when a part that could hold the verdict is hidden."""
    if isinstance(result, Missing):
        return result
    if isinstance(result, str):
        result = from_json(result, result)
    if not isinstance(result, Mapping):
        return {"score": result} if as_number(result) is not None else {"label": result}
    values = list(map(result.get, _KEYS))
    return next(one for one in values if type(one) is Missing) if Missing in map(type, values) else result


def _read_verdict(result: Mapping[str, Any], threshold: float | None, read_label: _ReadLabel) -> Maybe[Verdict | None]:
    """The verdict in a judge's result; None when the result says that nothing was checked."""
    if result.get("infrastructure_failure") is True:
        return INFRASTRUCTURE_FAILURE
    for key in ("success", "tests_passed"):
        if key in result:
            return Verdict(result[key], _percentage(result)) if isinstance(result[key], bool) else UNPARSEABLE
    if "pass_counts" in result:
        return _from_counts(result["pass_counts"], result.get("total_counts"))
    if "reward" in result:
        return _from_reward(result)
    return _from_label_or_score(result, threshold, read_label)


def _percentage(result: Mapping[str, Any]) -> float | None:
    stated = as_number(result.get("pass_percentage"))
    if stated is not None:
        return stated if 0 <= stated <= 100 else None
    passes = result.get("passes")
    passed = len(passes) if isinstance(passes, list) else as_number(passes)
    total = as_number(result.get("num_tests"))
    return round(100 * passed / total, 4) if total and passed is not None and 0 <= passed <= total else None


def _from_counts(passes: Any, totals: Any) -> Maybe[Verdict]:
    if not isinstance(passes, Mapping) or not isinstance(totals, Mapping) or passes.keys() - totals.keys():
        return UNPARSEABLE
    passed = total = 0.0
    for group in totals:
        group_passed, group_total = as_number(passes.get(group, 0)), as_number(totals[group])
        if group_passed is None or group_total is None or not 0 <= group_passed <= group_total:
            return UNPARSEABLE
        passed += group_passed
        total += group_total
    return Verdict(passed == total, round(100 * passed / total, 4)) if total else NO_TESTS


def _from_reward(result: Mapping[str, Any]) -> Maybe[Verdict | None]:
    reward = as_number(result["reward"])
    if reward is None or not 0 <= reward <= 1 + 1e-6:
        return UNPARSEABLE
    unchecked = result.get("reward_info", ...) is None or "terminated prematurely" in str(result.get("info"))
    if reward == 0 and unchecked:
        return None
    return Verdict(reward >= 1 - 1e-6, round(100 * min(reward, 1), 4))


def _share(score: float | None, threshold: float | None) -> float | None:
    """A score as a percentage. Its scale is not declared, so only one from 0 to 1 is taken as a share."""
    return round(100 * score, 4) if score is not None and 0 <= score <= 1 and (threshold or 0) <= 1 else None


def _from_label_or_score(result: Mapping[str, Any], threshold: float | None, read_label: _ReadLabel) -> Maybe[Verdict]:
    score = as_number(result.get("score"))
    percentage = _share(score, threshold)
    for key in (*LABEL_KEYS, "score") if score is None else LABEL_KEYS:
        label = result.get(key)
        success = read_label(label) if isinstance(label, str | bool) else None
        if success is not None:
            return Verdict(success, percentage)
    if score is not None and threshold is not None:
        return Verdict(score >= threshold, percentage)
    return UNPARSEABLE


def may_be_judge(evaluation: Evaluation, parameters: Parameters) -> bool:
    """The evaluator that `judge_name` names or, where it names none, any but a user's vote."""
    if parameters.judge_name is None:
        return not is_vote(evaluation)
    return evaluation.name in (parameters.judge_name, TRANSCRIPT_JUDGE)


def is_vote(evaluation: Evaluation) -> bool:
    """Whether it is a user's opinion, by its name or by a label such as `thumbs_down`."""
    return evaluation.name != TRANSCRIPT_JUDGE and labels.is_vote(evaluation.name, _labels_of(evaluation))


def shown_evaluator(evaluation: Evaluation, parameters: Parameters) -> str | None:
    """Its name for a record. That of a span must be plain words, unless the rubric knows it."""
    name = evaluation.name
    is_vouched = not evaluation.named_by_span or name == parameters.judge_name or parameters.evaluator(name)
    return name if is_vouched else plain_span_name(name)


def read_evaluation(evaluation: Evaluation, parameters: Parameters) -> Maybe[Verdict | None]:
    """The evaluation's verdict; None when its result says that nothing was checked."""
    if evaluation.failed:
        return missing(EVALUATOR_FAILED)
    fields = _as_fields(evaluation.result)
    if isinstance(fields, Missing):
        return fields
    own, topic = parameters.evaluator(evaluation.name), labels.topic_of(evaluation.name)
    if own and (verdict := _read_as_told(fields, own)):
        return verdict
    # `judge_threshold` has more as better, so it does not read the amount of a fault unless that is the named judge.
    is_scaled = may_be_judge(evaluation, parameters) if parameters.judge_name else not topic.startswith("fault")
    threshold = parameters.judge_threshold if is_scaled else None
    score = as_number(fields.get("score"))
    is_reversed = labels.is_reversed(evaluation.name)
    # The rubric's threshold outranks a label that only grades the score.
    tables = (labels.OUTCOMES, labels.THUMBS, labels.FAULTS, *[labels.GRADES] * (threshold is None or score is None))

    def read_label(label: Any) -> bool | None:
        word = labels.spelling(label) or ""
        success = labels.look_up(word, *tables)
        return labels.read_answer(word, topic) if success is None and not (own and own.has_labels) else success

    read = _read_verdict(fields, None if is_reversed else threshold, read_label)
    if is_reversed and read is UNPARSEABLE and score is not None and threshold is not None:
        return Verdict(score < threshold)
    is_amount_of_fault = topic.startswith("fault") and (threshold is None or is_reversed)
    return Verdict(read.success) if is_amount_of_fault and isinstance(read, Verdict) else read


def read_call(call: ToolCall, parameters: Parameters) -> Maybe[Verdict | None]:
    """The verdict of a judge that the agent called as a tool."""
    if isinstance(fields := _as_fields(call.result), Missing):
        return fields
    own = parameters.evaluator(call.name if isinstance(call.name, str) else None)
    return (own and _read_as_told(fields, own)) or _read_verdict(fields, parameters.judge_threshold, _plain_label)


def _plain_label(label: Any) -> bool | None:
    return (labels.OUTCOMES | labels.BOOLEANS).get(str(label).strip().lower())


def _read_as_told(fields: Mapping[str, Any], own: Evaluator) -> Verdict | None:
    """By the rubric's labels for this evaluator, or else by its bounds. None when neither decides."""
    given = _labels_in(fields)
    score = as_number(fields.get("score"))
    for label in (*given, *map(_SAME_ANSWER.get, given), labels.spelling(score)):
        if label in own.labels:
            return Verdict(own.labels[label], None)
    if score is None:
        score = next((float(labels.BOOLEANS[label]) for label in given if label in labels.BOOLEANS), None)
    if score is None or (own.at_least is None and own.at_most is None):
        return None
    passed = (own.at_least is None or score >= own.at_least) and (own.at_most is None or score <= own.at_most)
    return Verdict(passed, _share(score, own.at_least) if own.at_most is None else None)


def _labels_in(fields: Mapping[str, Any]) -> list[str]:
    found = (fields.get(key) for key in (*LABEL_KEYS, "score"))
    return [word for label in found if isinstance(label, str | bool) and (word := labels.spelling(label))]


def _labels_of(evaluation: Evaluation) -> list[str]:
    fields = _as_fields(evaluation.result)
    return [] if isinstance(fields, Missing) else _labels_in(fields)


def is_about_the_task(evaluation: Evaluation) -> bool:
    """Whether it checks that the task was done. A user's thumb does not, nor a search for one fault like toxicity."""
    is_narrow = any(labels.look_up(word, labels.THUMBS, labels.FAULTS) is not None for word in _labels_of(evaluation))
    return not is_narrow and labels.topic_of(evaluation.name) in ("merit", "unknown")


@per_run
def latest_evaluations(facts: Facts) -> Items:
    """The last of each evaluator. One that broke does not take the place of a verdict."""
    latest: dict[str | None, Evaluation] = {}
    for evaluation in facts.run.evaluations:
        if not evaluation.failed or evaluation.name not in latest:
            latest[evaluation.name] = evaluation
    to_come = PENDING if facts.parameters.judge_later else None
    return list(latest.values()), first_gap(facts.lost, facts.run.hidden_evaluations, to_come)


def verdict_name(evaluation: Evaluation, parameters: Parameters) -> Maybe[str]:
    verdict = read_evaluation(evaluation, parameters)
    if isinstance(verdict, Verdict):
        return "pass" if verdict.success else "fail"
    return UNPARSEABLE if verdict is None else verdict


def label_of(evaluation: Evaluation) -> Maybe[Any]:
    fields = _as_fields(evaluation.result)
    return fields if isinstance(fields, Missing) else next((fields[key] for key in LABEL_KEYS if key in fields), None)


def score_of(evaluation: Evaluation) -> Maybe[float | None]:
    fields = _as_fields(evaluation.result)
    score = fields if isinstance(fields, Missing) else fields.get("score", fields.get("reward"))
    return score if isinstance(score, Missing) else as_number(score)
