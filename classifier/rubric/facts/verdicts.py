"""Reading a judge's result. A shape that is not listed here is never a fail and never 0."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from classifier.model.evaluation_labels import BOOLEANS, OUTCOMES
from classifier.model.missing import Maybe, Missing, missing
from classifier.rubric.values import as_number

UNPARSEABLE = missing("judge_result_unparseable")
INFRASTRUCTURE_FAILURE = missing("judge_infrastructure_failure")
NO_TESTS = missing("judge_ran_no_tests")

LABEL_KEYS = ("label", "verdict", "result")
_KEYS = (
    *("success", "pass_percentage", "num_tests", "passes", "tests_passed", "pass_counts", "total_counts"),
    *("infrastructure_failure", "reward", "score", *LABEL_KEYS),
)


class Verdict(NamedTuple):
    success: bool
    pass_percentage: float | None = None


def as_fields(result: Any) -> Maybe[Mapping[str, Any]]:
    """A result of any shape as a mapping. Missing when a part that could hold the verdict is hidden."""
    if isinstance(result, Missing):
        return result
    if isinstance(result, str):
        result = _from_text(result)
    if not isinstance(result, Mapping):
        return {"score": result} if as_number(result) is not None else {"label": result}
    return next((hidden for key in _KEYS if isinstance(hidden := result.get(key), Missing)), result)


def _plain_label(label: Any) -> bool | None:
    return (OUTCOMES | BOOLEANS).get(str(label).strip().lower())


def read_verdict(
    result: Any, threshold: float | None, read_label: Callable[[Any], bool | None] = _plain_label
) -> Maybe[Verdict | None]:
    """The verdict in a judge's result; None when the result says that nothing was checked."""
    result = as_fields(result)
    if isinstance(result, Missing):
        return result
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


def _from_text(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return text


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


def share(score: float | None, threshold: float | None) -> float | None:
    """A score as a percentage. Its scale is not declared, so only one from 0 to 1 is taken as a share."""
    return round(100 * score, 4) if score is not None and 0 <= score <= 1 and (threshold or 0) <= 1 else None


def _from_label_or_score(
    result: Mapping[str, Any], threshold: float | None, read_label: Callable[[Any], bool | None]
) -> Maybe[Verdict]:
    score = as_number(result.get("score"))
    percentage = share(score, threshold)
    for key in (*LABEL_KEYS, "score") if score is None else LABEL_KEYS:
        label = result.get(key)
        success = read_label(label) if isinstance(label, str | bool) else None
        if success is not None:
            return Verdict(success, percentage)
    if score is not None and threshold is not None:
        return Verdict(score >= threshold, percentage)
    return UNPARSEABLE
