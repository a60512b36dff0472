"""What the judge expected, and how the run differs from it: actions, checks and the answer."""

import re
import unicodedata
from typing import Any, NamedTuple

from classifier.model.attributes import REFERENCE
from classifier.model.missing import Maybe, Missing, missing
from classifier.model.names import MANY_WORDS, plain_name
from classifier.model.run import RunStep, ToolCall
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.ending import closing_words
from classifier.rubric.facts.judge import judge_results, judgement
from classifier.rubric.facts.tools import call_kind, shown_key, tool_arguments, tool_kind, tool_name
from classifier.rubric.logic import Truth, equal, every, first_gap, some
from classifier.rubric.patterns import name_matcher
from classifier.rubric.values import as_names, as_number, as_text, from_json, hidden_part, keys, leaves

ACTIONS, ANSWER, FAILED_CHECKS = (REFERENCE + key for key in ("actions", "answer", "failed_checks"))
UNREADABLE = missing("attribute_unreadable")

_ARGUMENT_KEYS = ("arguments", "kwargs", "args", "input", "parameters")
_WORD = re.compile(r"[^\W_]+")
_FILLERS = frozenset({"a", "an", "the", "of", "and", "in", "on", "at", "to", "for", "by", "s"})
_NOT_LOOKED_UP = frozenset({"yes", "no", "true", "false"})

_Differences = dict[tuple[str, int], str | bool]


class ExpectedAction(RunStep, kw_only=True):
    name: str
    arguments: dict[str, Any]
    """Only those that are compared."""


class FailedCheck(NamedTuple):
    group: str
    name: Maybe[str]


def _parsed(value: Any) -> Any:
    """The value, parsed if it is JSON text, since a span's attribute cannot nest."""
    return from_json(value, UNREADABLE) if isinstance(value, str) and value.lstrip().startswith(("[", "{")) else value


@per_run
def expected_actions(facts: Facts) -> Items:
    listed = _parsed(facts.attribute(ACTIONS))
    if listed is None or isinstance(listed, Missing):
        return (), listed
    if not isinstance(listed, list | tuple):
        listed = as_names(listed) if isinstance(listed, str) else [listed]
    actions = [_action(_parsed(entry), position, facts) for position, entry in enumerate(listed)]
    return ((), UNREADABLE) if None in actions else (actions, None)


def _action(entry: Any, position: int, facts: Facts) -> ExpectedAction | None:
    if isinstance(entry, str):
        entry = {"name": entry}
    if isinstance(entry, dict) and isinstance(entry.get("function"), dict):
        entry = entry["function"]
    name = entry.get("name", entry.get("tool")) if isinstance(entry, dict) else None
    if not isinstance(name, str):
        return None
    arguments = _parsed(next((entry[key] for key in _ARGUMENT_KEYS if entry.get(key) is not None), {}))
    if not isinstance(arguments, dict):
        return None
    if isinstance(compared := entry.get("compare_args"), list):
        arguments = {key: value for key, value in arguments.items() if key in compared}
    return ExpectedAction(position=position, span_id=facts.run.span_id, name=name, arguments=arguments)


def difference(kind: str, step: RunStep, facts: Facts) -> Maybe[str | bool | None]:
    """Whether an action is `missing` or a call `extra`, or a call's `wrong_argument`: the first that differs."""
    found = _differences(facts)
    usual = None if kind == "wrong_argument" else False
    return found if isinstance(found, Missing) else found.get((kind, step.position), usual)


def shown_argument(call: ToolCall, facts: Facts) -> str | None:
    return shown_key(difference("wrong_argument", call, facts), call)


@per_run
def _differences(facts: Facts) -> Maybe[_Differences]:
    """Pairs the expected writes with those that worked, tool by tool. What finds no partner is missing or extra."""
    actions, gap = expected_actions(facts)
    if (gap := first_gap(gap, facts.calls_gap)) is not None:
        return gap
    found: _Differences = {}
    if facts.attribute(ACTIONS) is None:
        return found
    annotations = {call.name: call.read_only for call in facts.run.calls}
    expected: dict[str, list[ExpectedAction]] = {}
    for action in actions:
        if _action_counts(action, annotations.get(action.name), facts):
            expected.setdefault(_bare(action.name), []).append(action)
    made: dict[str, list[ToolCall]] = {}
    for call in facts.run.calls:
        name = tool_name(call, facts)
        if isinstance(name, Missing):
            return name
        worked = call.outcome if isinstance(call.outcome, Missing) else call.outcome in ("ok", "handoff")
        counts = every(call.agent >= 0, worked, _bare(name) in expected or equal(call_kind(call, facts), "write"))
        if isinstance(counts, Missing):
            return counts
        if counts and _bare(name) in expected and (hidden := hidden_part(call.arguments)) is not None:
            return hidden
        if counts:
            made.setdefault(_bare(name), []).append(call)
    for name in expected.keys() | made.keys():
        _pair(expected.get(name, []), made.get(name, []), found, facts)
    return found


def _bare(name: str) -> str:
    """Without the prefix that a client gives an MCP server's tools."""
    return name.rpartition("__")[2] if name.startswith("mcp__") else name


def _action_counts(action: ExpectedAction, read_only: bool | None, facts: Facts) -> bool:
    """Whether the action is a write. A handoff changes no data, so it counts only if a failed check names it."""
    if facts.tools.is_handoff(action.name) is True:
        return any(check.name == action.name for check in failed_checks(facts)[0])
    return tool_kind(action.name, read_only, action.arguments, facts) == "write"


def _pair(actions: list[ExpectedAction], calls: list[ToolCall], found: _Differences, facts: Facts) -> None:
    """Pairs the closest first, and of equally close calls the latest, since it is the one that stands."""
    facts.spend(10 * len(actions) * len(calls))
    given = [(call, tool_arguments(call, facts)) for call in reversed(calls)]
    pairs = [(_differing(action, arguments, facts), action, call) for call, arguments in given for action in actions]
    found |= {("missing", one.position): True for one in actions} | {("extra", one.position): True for one in calls}
    for differing, action, call in sorted(pairs, key=lambda pair: (len(pair[0]), -len(pair[1].arguments))):
        if found["missing", action.position] and found["extra", call.position]:
            found["missing", action.position] = found["extra", call.position] = False
            if differing:
                found["wrong_argument", call.position] = differing[0]


def _differing(action: ExpectedAction, given: Any, facts: Facts) -> list[str]:
    if facts.tools.is_handoff(action.name) is True:
        return []  # its arguments are a summary in the agent's own words
    given = given if isinstance(given := _parsed(given), dict) else {}
    return [key for key, value in action.arguments.items() if not _agrees(value, given.get(key), facts)]


def _agrees(expected: Any, given: Any, facts: Facts) -> bool:
    """Whether two values are equal, apart from extra keys, the order of a list and the spelling of a number."""
    facts.spend(1)
    if isinstance(expected, dict) and isinstance(given, dict):
        return all(_agrees(value, given.get(key), facts) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(given, list):
        left = list(given)
        for item in expected:
            match = next((at for at, other in enumerate(left) if _agrees(item, other, facts)), None)
            if match is None:
                return False
            del left[match]
        return not left
    if isinstance(expected, str) != isinstance(given, str) and as_number(expected) is not None:
        return as_number(expected) == as_number(given)
    return equal(expected, given) is True


@per_run
def stated_checks(facts: Facts) -> Any:
    """The judge's `failed_checks`, or else the run's attribute. None when neither is there."""
    verdict = judgement(facts).verdict
    results = (_parsed(result) for result in judge_results(facts))
    listed = (
        one.get("failed_checks") if isinstance(one, dict) else one for one in results if isinstance(one, dict | Missing)
    )
    stated = next((one for one in listed if one is not None), None)
    if stated is None:
        stated = facts.attribute(FAILED_CHECKS)
    return verdict if stated is None and isinstance(verdict, Missing) else _parsed(stated)


@per_run
def failed_checks(facts: Facts) -> Items:
    """From `{group: [names]}`, or from a plain list, where `group:name` gives both and any other entry is both."""
    stated = stated_checks(facts)
    if isinstance(stated, Missing):
        return (), stated
    if isinstance(stated, dict):
        return [FailedCheck(group, name) for group in stated for name in _check_names(group, stated[group])], None
    entries = stated if isinstance(stated, list | tuple) else as_names(stated)
    return [_listed_check(entry) for entry in entries], hidden_part(entries)


def _check_names(group: str, names: Any) -> list[Maybe[str]]:
    if isinstance(names, list | tuple):
        return [name if isinstance(name, Missing) else as_text(name) for name in names]
    return [names] if isinstance(names, Missing) else [names if isinstance(names, str) else group] if names else []


def _listed_check(entry: Any) -> FailedCheck:
    if isinstance(entry, dict):
        name = as_text(entry.get("name"))
        return FailedCheck(as_text(entry.get("group") or entry.get("type")) or name, name)
    group, _, name = as_text(entry).partition(":")
    return FailedCheck(group.strip(), name.lstrip(": ") or group)


def shown_check(check: FailedCheck, facts: Facts) -> str | None:
    """A test's name without its path and parameters. The name of a fact to be told is that fact, so it is not shown."""
    if isinstance(check.name, Missing) or name_matcher(facts.parameters.communication_checks)(check.group) is True:
        return plain_name(check.group)
    test = check.name.partition("[")[0].partition(" (")[0].rpartition("::")[2]
    return plain_name(test, MANY_WORDS) or plain_name(check.group)


def _words(text: str) -> set[str]:
    plain = unicodedata.normalize("NFKD", re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold()))
    return set(_WORD.findall(plain if plain.isascii() else "".join(c for c in plain if not unicodedata.combining(c))))


@per_run
def expected_answers(facts: Facts) -> Maybe[list[set[str]] | None]:
    """The words of each acceptable answer that a search could have found: a yes or a no is worked out instead."""
    stated = facts.attribute(ANSWER)
    if isinstance(stated, Missing):
        return stated
    listed = _parsed(stated)
    answers = (_words(as_text(one)) for one in (listed if isinstance(listed, list | tuple) else [stated]))
    return [words - _FILLERS or words for words in answers if words - _NOT_LOOKED_UP] or None


def _holds_expected_answer(content: Any, facts: Facts) -> Truth:
    """Whether every word of an acceptable answer is in the content, in any order, case and accents apart."""
    answers = expected_answers(facts)
    if isinstance(answers, Missing):
        return answers
    text = "\n".join([*(as_text(leaf) for _, leaf in leaves(content)), *keys(content)])
    facts.spend(len(text) // 200)
    words, folded = _words(text), text.casefold()

    def has(word: str) -> bool:
        if not word.isascii():  # many scripts put no space round a word
            return word in words or word in folded
        return not words.isdisjoint((word, f"{word}s", word.removesuffix("s")))

    return any(all(map(has, answer)) for answer in answers or ()) or some((), hidden_part(content))


def answer_given(facts: Facts) -> Truth:
    return _holds_expected_answer(closing_words(facts), facts)


def answer_retrieved(facts: Facts) -> Truth:
    results: list[Any] = [call.result for call in facts.run.calls if call.outcome != "failed"]
    for retrieval in facts.run.retrievals:
        found = retrieval.documents
        results += [found] if isinstance(found, Missing) else [[one.text, one.sources] for one in found]
    return some((_holds_expected_answer(result, facts) for result in results), facts.calls_gap)
