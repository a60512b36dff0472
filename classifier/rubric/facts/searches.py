"""Facts about look-ups: calls that only read, and what they found."""

from typing import Any

from classifier.model.missing import Missing
from classifier.model.run import ToolCall
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.tools import call_kind, is_unexplained, tool_arguments
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.patterns import searcher
from classifier.rubric.values import as_text

NOTICE_CHARS = 300
"""How much of a result is searched for a notice such as "no results". In a longer one it must come first."""

_HIT_KEYS = ("results", "items", "hits", "matches", "documents", "records", "rows", "data", "result", "entries")
_COUNT_KEYS = frozenset({"count", "total", "total_count", "totalCount", "total_results", "totalResults", "num_results"})
_FAULT_KEYS = frozenset({"errors", "warnings", "violations", "problems", "conflicts", "diagnostics"})
"""An empty list of these is good news."""
_NOTICE_KEYS = frozenset({"message", "error", "detail", "status", "output", "text", "content", "stdout"})


def came_back_empty(call: ToolCall, facts: Facts) -> Truth:
    """The result holds nothing, or says that nothing was found. A failure counts only if it says so."""
    if isinstance(call.outcome, Missing):
        return call.outcome
    if call.outcome == "failed":
        message = call.error_message
        return message if isinstance(message, Missing) else call.refusal is None and _says_nothing_found(message, facts)
    return call.outcome == "ok" and _is_empty(call.result, facts)


def _says_nothing_found(text: str, facts: Facts) -> bool:
    notice = text.strip()
    if len(notice) > NOTICE_CHARS or "\n" in notice:
        notice = notice[:NOTICE_CHARS].partition("\n")[0][:40]
    return searcher(facts.parameters.empty_result_patterns)(notice)


def _is_empty(result: Any, facts: Facts, depth: int = 4) -> Truth:
    if isinstance(result, Missing):
        return result
    if isinstance(result, str):
        return result.strip() in ("", "None", "null", "[]", "{}") or _says_nothing_found(result, facts)
    if not isinstance(result, dict):
        return result is None or result in ([], [[]])
    if not result or result.get("found") is False:
        return True
    hits = [result[key] for key in _HIT_KEYS if key in result]
    if hits and depth:
        return every(*(_is_empty(value, facts, depth - 1) for value in hits))
    lists = [value for key, value in result.items() if isinstance(value, list | dict) and key not in _FAULT_KEYS]
    if any(lists):
        return False
    if any(result[key] == 0 for key in _COUNT_KEYS.intersection(result)):
        return True
    # Beside many other fields, an empty list or a notice is part of a record that was found.
    notices = (result[key] for key in _NOTICE_KEYS.intersection(result) if isinstance(result[key], str | Missing))
    is_small = len(result) <= 3 and "id" not in result
    return is_small and (bool(lists) or some(_is_empty(notice, facts) for notice in notices))


def ends_fruitless_search(call: ToolCall, facts: Facts) -> Truth:
    last, truth = _fruitless_search(facts)
    return call is last and truth


def fruitless_calls(facts: Facts) -> Items:
    last = _fruitless_search(facts)[0] if len(facts.run.calls) >= facts.parameters.empty_searches else None
    return [last] if last else (), facts.calls_gap


@per_run
def _fruitless_search(facts: Facts) -> tuple[ToolCall | None, Truth]:
    """Walks back from the run's end over empty look-ups. Anything found, or anything written, ends the walk."""
    calls, needed = facts.run.calls, facts.parameters.empty_searches
    last, so_far = None, every()
    different: set[object] = set()
    for call in reversed(calls):
        kind = call_kind(call, facts)
        if kind == "neither" or call.outcome in ("not_run", "cancelled"):
            continue
        is_look_up = kind == "read" or some((equal(kind, "read"), _answers_as_a_search(call, facts)))
        empty = is_look_up is not False and every(is_look_up, came_back_empty(call, facts))
        if empty is False and call.outcome == "failed":
            continue
        if empty is False:
            break
        last = last or call
        arguments = tool_arguments(call, facts)
        hidden = first_gap(call.partly_hidden, arguments if isinstance(arguments, Missing) else None)
        so_far = every(so_far, empty, negate(some((), hidden)))
        different.add(as_text(arguments) if hidden is None else call.position)
        if len(different) == needed:
            retrieved = _retrieved_since(call, facts)
            return last, every(so_far, negate(retrieved), negate(some((), facts.calls_gap)))
    return None, False


def _answers_as_a_search(call: ToolCall, facts: Facts) -> Truth:
    """Whether a tool of unknown kind gave a list or a notice, as a look-up does. A write often gives nothing."""
    if not is_unexplained(call, facts):
        return False
    result = call.result
    if isinstance(result, Missing):
        return result
    if isinstance(result, dict):
        inner = (one for value in result.values() if isinstance(value, dict) for one in value.values())
        has_list = any(isinstance(value, list) for value in (*result.values(), *inner))
        is_search = has_list or result.get("found") is False or not _COUNT_KEYS.isdisjoint(result)
        return every(equal(call.outcome, "ok"), is_search)
    return every(equal(call.outcome, "ok"), result == [] or (isinstance(result, str) and " " in result.strip()))


def _retrieved_since(call: ToolCall, facts: Facts) -> Truth:
    later = (step.documents for step in facts.run.retrievals if step.position > call.position and not step.failed)
    return some(documents if isinstance(documents, Missing) else bool(documents) for documents in later)
