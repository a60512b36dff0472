"""Whether a later call put a failed one right. That goes by the target, and not by the tool's name.

Cancelling order B does not put order A right, nor a commit the tests. Writing the same file with another tool does, and
so does a corrected id. Each failure is compared with a few candidates from an index, so the cost stays linear.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Collection
from functools import lru_cache
from operator import attrgetter
from typing import Final

from classifier.model.missing import Maybe, Missing
from classifier.model.run import ToolCall
from classifier.model.tools import (
    ALIKE,
    CHECK_PURPOSES,
    WORDS,
    ToolName,
    command_in,
    purposes_of,
    read_tool_name,
    runs_script,
)
from classifier.rubric.facts.context import Facts, per_item, per_run
from classifier.rubric.facts.grounding import in_a_result, told, told_together
from classifier.rubric.facts.tools import Subject, subject, tool_arguments, tool_name
from classifier.rubric.facts.turns import Turn, all_calls, turn_of
from classifier.rubric.logic import Truth, equal, every, negate, some
from classifier.rubric.patterns import searcher
from classifier.rubric.values import as_text, hidden_part, leaves, mentions

CANDIDATES: Final = 8
"""How many later calls of a tool, on other targets, are tried as a correction."""
ERROR_CHARS: Final = 300

_PUTTING_VERBS: Final = WORDS["putting_verbs"]
"""Any of these does what another failed to do to the same thing."""
_FILE_WORDS: Final = frozenset("based code content diff editor file files fs in multi str text to tool".split())  # noqa: SIM905
_PASSING_FAULT: Final = searcher((
    r"(?i)timed? ?out|unavailable|rate.?limit|too many requests|connection|network|temporar|again later|gateway"
    r"|overload|busy|internal|(?:http|status|code|error)\W{1,3}(?:429|5\d\d)\b",
))  # fmt: skip
_BLAMES_THE_TARGET: Final = searcher((
    r"(?i)not.?found|(?:not|n't) (?:exist|find|(?:a )?valid|recogni|match)|\bno (?:such|\w+ (?:found|with|has|named))"
    r"|invalid|unknown|unrecogni|ambiguous|did you mean|malformed|format|must (?:be|start|match)|already exists"
    r"|\b404\b",
))  # fmt: skip
_ABSENT: Final = searcher((r"command not found|No module named .?(?:pytest|tox|nose)|rm: .*No such file",))
_WRITES_A_FILE: Final = searcher((r"(?:^|[^\d&>])>|\b(?:sed|perl) -\w*i|\b(?:tee|patch|apply_patch)\b",))
_TESTS_PASSED: Final = searcher(
    (r"(?i)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)\b|all tests pass|Tests run: \d+, Failures: 0",)
)
_FILE_NAME: Final = searcher((r"^[^\s@:]+\.[a-z]{1,5}$",))
_PAIR: Final = re.compile(r"(?<!\S)([^\s,]+),? and (?=(?:the )?(\S*\w))")
_TURN: Final = attrgetter("turn")


def recovered(call: ToolCall, facts: Facts, before: float = math.inf) -> Truth:
    """`before` is the position by which it must have been put right."""
    return some((truth for later, truth in _repairs(call, facts) if later.position < before), facts.calls_gap)


def corrected(call: ToolCall, facts: Facts) -> Truth:
    """Whether its own tool put it right. An agent that turns to another tool still cannot call this one."""
    name = tool_name(call, facts)
    tries = (
        every(truth, some((equal(name, tool_name(later, facts)), equal(name, later.name))))
        for later, truth in _repairs(call, facts)
    )
    return some(tries, facts.calls_gap)


@per_run
def _successes(facts: Facts) -> dict[str | None, list[ToolCall]]:
    """By tool, the calls that worked or may have, in order of turn. None is the key of a hidden name."""
    found: dict[str | None, list[ToolCall]] = {}
    for call in sorted(all_calls(facts)[0], key=_TURN):
        # A wrapper that fails by itself, with no tool named, is put right by any later call of it.
        for name in {tool_name(call, facts), call.name} if equal(call.outcome, "ok") is not False else ():
            found.setdefault(None if isinstance(name, Missing) else name, []).append(call)
    return found


@per_item
def _by_target(calls: list[ToolCall], facts: Facts) -> dict[str | None, list[ToolCall]]:
    """One tool's successes, by each of their targets or purposes. None is the key of hidden ones."""
    found: dict[str | None, list[ToolCall]] = {}
    for call in calls:
        about = subject(call, facts)
        for target in [None] if isinstance(about, Missing) else {*about.targets.values(), *(about.purposes or ())}:
            found.setdefault(target, []).append(call)
    return found


@per_item
def _repairs(call: ToolCall, facts: Facts) -> list[tuple[ToolCall, Truth]]:
    """The later calls that may have put it right, each with whether it did."""
    found: list[tuple[ToolCall, Truth]] = []
    facts.spend(len(_successes(facts)) // 4)
    if not (successes := {tool: calls for tool, calls in _successes(facts).items() if calls[-1].turn > call.turn}):
        return found
    name, about = tool_name(call, facts), subject(call, facts)
    targets = [] if isinstance(about, Missing) else [*about.targets.values()][:1] or [*(about.purposes or ())]
    is_file = acts_on_a_file(about)
    for tool, calls in successes.items():
        is_named = tool is not None and not isinstance(name, Missing)
        if is_named and not (_may_stand_in(name, tool, call.offered is not True, is_file) or _are_akin(name, tool)):
            continue
        for candidates in (*(_by_target(calls, facts).get(key, []) for key in (*targets, None)), calls):
            first = bisect_right(candidates, call.turn, key=_TURN)
            for later in candidates[first : first + CANDIDATES]:
                facts.spend(2)
                if (truth := every(equal(later.outcome, "ok"), _puts_right(call, later, facts))) is not False:
                    found.append((later, truth))
                if truth is True:
                    break
    return found


@lru_cache(maxsize=4096)
def _may_stand_in(failed: str, later: str, may_be_misnamed: bool, is_file: bool) -> bool:
    """Whether the names allow that the later tool does the failed one's job."""
    ours, theirs = read_tool_name(failed), read_tool_name(later)
    if failed == later or (theirs.runs_programs and (ours.runs_programs or ours.checks)):
        return True
    if is_file and ours.verb in _PUTTING_VERBS and (theirs.runs_programs or theirs.verb in _PUTTING_VERBS):
        return True
    if ours.runs_programs:
        return theirs.checks
    if ours.writes != theirs.writes or (ours.writes and _is_for_a_part(theirs, ours)):
        return False
    our_nouns, their_nouns = (set(name.words) - {name.verb} - _FILE_WORDS for name in (ours, theirs))
    if may_be_misnamed and (our_nouns & their_nouns or (ours.verb and ours.verb == theirs.verb and not their_nouns)):
        return True
    if ours.writes and ours.verb != theirs.verb and not {ours.verb, theirs.verb} <= _PUTTING_VERBS:
        return False
    if our_nouns and their_nouns:
        is_like_look_up = ours.kind == "read" and ours.words[:3] == theirs.words[:3] and ours.verb == ours.words[0]
        return our_nouns <= their_nouns or their_nouns <= our_nouns or is_like_look_up
    return ours.verb == theirs.verb is not None or (our_nouns == their_nouns and ours.writes)


def _alike(words: Collection[str | None], kind: str) -> set[str | None]:
    return set(words).union(*(group for group in map(str.split, ALIKE[kind]) if not set(group).isdisjoint(words)))


@lru_cache(maxsize=4096)
def _are_akin(failed: str, later: str) -> bool:
    """Whether both tools change the same kind of thing, so that their arguments must tell if it is the same work."""
    ours, theirs = read_tool_name(failed), read_tool_name(later)
    shared = _alike(ours.words, "nouns").intersection(theirs.words) - {theirs.verb}
    changes_the_same = theirs.writes and bool(shared) and not _is_for_a_part(theirs, ours)
    return ours.writes and (theirs.runs_programs or changes_the_same)


def _is_for_a_part(tool: ToolName, whole: ToolName) -> bool:
    return tool.words[-1] in WORDS["parts"] and tool.words[-1] not in whole.words


def _does_it_otherwise(failed: ToolCall, later: ToolCall, facts: Facts) -> bool:
    """Whether another tool had the failed action as its verb, its object or the status to set, and the same values."""
    names = str(tool_name(failed, facts)), str(tool_name(later, facts))
    if not _are_akin(*names):
        return False
    (ours, theirs), arguments = map(read_tool_name, names), tool_arguments(later, facts)
    verbs, terms = _alike([ours.verb], "verbs"), facts.wording.terms
    states = [key if value is True else value for key, value in leaves(arguments) if value is True or "stat" in key]
    if theirs.runs_programs:
        is_same_action = not verbs.isdisjoint(purposes_of(command_in(arguments)))
    else:
        is_named = terms.of_value([theirs.words, states]) & terms.of(" ".join(map(str, verbs - _PUTTING_VERBS)))
        is_same_action = theirs.verb in verbs or (theirs.verb in WORDS["vague_verbs"] and bool(is_named))
    text, given = as_text(arguments).casefold(), leaves(tool_arguments(failed, facts))
    values = (str(value) for key, value in given if WORDS["no_target_keys"].isdisjoint(read_tool_name(key).words))
    return is_same_action and all(mentions(text, value.casefold()) >= 0 for value in values if value)


def acts_on_a_file(about: Maybe[Subject]) -> bool:
    key, target = ("", "") if isinstance(about, Missing) else next(iter(about.targets.items()), ("", ""))
    return "file" in key.lower() or "path" in key.lower() or _FILE_NAME(target)


def _puts_right(failed: ToolCall, later: ToolCall, facts: Facts) -> Truth:
    ours, theirs = subject(failed, facts), subject(later, facts)
    if isinstance(ours, Missing):
        return ours
    if isinstance(theirs, Missing):
        return theirs
    is_a_write = ours.acts and CHECK_PURPOSES.isdisjoint(ours.purposes or ())
    if failed.name == later.name and is_a_write and _were_both_asked_for(failed, later, facts):
        return False
    if ours.purposes is not None:
        if theirs.purposes is None or _serves(ours.purposes, theirs.purposes):
            return theirs.purposes is not None
        shows_tests = "test" in ours.purposes and hidden_part(later.result) is None
        if shows_tests and _TESTS_PASSED(as_text(later.result)[-600:]):
            return bool(theirs.purposes) or runs_script(command_in(later.arguments))
        # A command that could not even start has failed no test, and a file that is not there needs no deleting.
        said = failed.error_message
        return every(_serves(frozenset(), theirs.purposes), said if isinstance(said, Missing) else _ABSENT(said[:400]))
    name = str(tool_name(failed, facts))
    is_same_tool = name in (tool_name(later, facts), later.name)
    if not is_same_tool and _does_it_otherwise(failed, later, facts):
        return True
    if not is_same_tool and not _may_stand_in(name, str(tool_name(later, facts)), False, acts_on_a_file(ours)):
        # Only a tool's name that was wrong is put right so loosely.
        return _may_stand_in(name, str(tool_name(later, facts)), True, acts_on_a_file(ours)) and negate(failed.offered)
    if not ours.targets:
        return theirs.purposes is None
    key, target = next(iter(ours.targets.items()))
    if not is_same_tool:
        arguments = tool_arguments(later, facts)
        is_other_work = theirs.purposes is not None and not _WRITES_A_FILE(command_in(arguments) or as_text(arguments))
        text = as_text(arguments).casefold()
        return not is_other_work and all(mentions(text, part.rpartition("/")[2]) >= 0 for part in target.split())
    differing = [key for key, value in ours.targets.items() if theirs.targets.get(key, value) != value]
    if not differing:
        return True
    if isinstance(said := failed.error_message, Missing):
        return said
    message = f"{failed.error_type} {said[:ERROR_CHARS]} {said[-ERROR_CHARS:]}"
    is_blamed = failed.refusal == "invalid_arguments" or _BLAMES_THE_TARGET(message)
    # If nothing was wrong with the call itself, a different one is other work.
    was_at_fault = failed.outcome == "failed" and (is_blamed or not _PASSING_FAULT(message))
    if key not in differing:
        return was_at_fault
    other = theirs.targets[key]
    if set(other.split()) < (batch := {part for part in target.split() if not part.isalpha()}):
        redone = as_text([one.arguments for one in _successes(facts)[name][-CANDIDATES:] if one.turn > failed.turn])
        left = (part for part in batch if mentions(redone.casefold(), part) < 0)
        return negate(some(told(part, failed.position, facts) for part in left))
    if min(target, other, key=len).isdigit() and target.rpartition("-")[2] == other.rpartition("-")[2]:
        return was_at_fault  # the same number, with or without its prefix
    if isinstance(together := told_together(target, other, failed.position, facts), Missing) or together:
        return equal(together, "either")
    target, other = target.rpartition("/")[2], other.rpartition("/")[2]
    if not was_at_fault or is_blamed or target == other:
        return was_at_fault
    # A guess is corrected, and so is the user's word for a thing whose real name was only found afterwards.
    is_other_thing = told(other, failed.position, facts) is True or (target not in other and in_a_result(target, facts))
    return negate(every(told(target, failed.position, facts), is_other_thing))


def _were_both_asked_for(failed: ToolCall, later: ToolCall, facts: Facts) -> bool:
    """Whether the calls differ in two things that the user listed together, as in "Ann and Bob"."""
    if not (pairs := _pairs_in(turn_of(failed, facts), facts)):
        return False
    ours, theirs = (
        {word for _, leaf in leaves(call.arguments) if len(text := str(leaf)) < 80 for word in text.casefold().split()}
        for call in (failed, later)
    )
    return any(not pair.isdisjoint(ours - theirs) and not pair.isdisjoint(theirs - ours) for pair in pairs)


@per_item
def _pairs_in(turn: Turn, facts: Facts) -> list[set[str]]:
    request = turn.request[:1000].casefold() if type(turn.request) is str else ""
    return [set(pair) for pair in _PAIR.findall(request)[:CANDIDATES]]


def _serves(failed: frozenset[str], later: frozenset[str]) -> bool:
    """Whether a command for the later purposes makes good one that failed. Tests that pass have also built."""
    if not failed:
        return later <= CHECK_PURPOSES
    return "test" in later if "test" in failed else bool(failed & later) or ("build" in failed and "test" in later)
