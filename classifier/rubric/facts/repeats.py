"""What happens again in a later turn of a conversation: a call's failure, or the user's request."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Final

from classifier.model.missing import Maybe, Missing
from classifier.model.run import ToolCall
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.facts.loops import without_noise
from classifier.rubric.facts.tools import does_work, request_key, subject
from classifier.rubric.facts.turns import (
    POSITION,
    Turn,
    all_turns,
    closes_with,
    closing_words,
    history_gap,
    new_request,
    turn_of,
)
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.patterns import utf8
from classifier.rubric.values import as_text, hidden_part
from classifier.rubric.wording.reader import part_to_read
from classifier.rubric.wording.users import Sentence, mostly_repeats

TURNS_COMPARED: Final = 3
"""How many turns back a request is looked for."""
ERROR_CHARS: Final = 2000
OPENING_CHARS: Final = 200

_ERROR_FRAME: Final = frozenset({b"error", b"exception", b"tool", b"message"})
_ONLY_WORDS: Final = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256)).lower()


@per_run
def _like_calls(facts: Facts) -> dict[object, list[ToolCall]]:
    """The calls by request or, for a tool with any hidden arguments, by its name. None is for a hidden name."""
    calls = [call for turn in all_turns(facts) for call in turn.calls]
    troubled = {call.name for call in calls if call.outcome != "ok"}  # no other tool has a failure to compare
    calls = [call for call in calls if call.name in troubled or isinstance(call.name, Missing)]
    hidden = {call.name for call in calls if type(request_key(call, facts)) is int}
    found: dict[object, list[ToolCall]] = {}
    for call in calls:
        key = None if isinstance(call.name, Missing) else call.name if call.name in hidden else request_key(call, facts)
        like = found.setdefault(key, [])
        if not (like and _is_a_retry(call, like[-1], facts)):
            like.append(call)
    return found


def _is_a_retry(call: ToolCall, last: ToolCall, facts: Facts) -> bool:
    """Whether it failed just as the last one did in its turn, and so adds nothing to compare with."""
    same = call.outcome == last.outcome == "failed" and request_key(call, facts) == request_key(last, facts)
    return same and turn_of(call, facts) is turn_of(last, facts) and _error_words(call) == _error_words(last)


def failed_before(call: ToolCall, facts: Facts) -> Truth:
    """The same call got the same error in an earlier turn, and has not worked since."""
    if equal(call.outcome, "failed") is False or call.agent < 0:
        return False
    if (turn := turn_of(call, facts)).index == 0:
        return some((), history_gap(facts))
    if isinstance(call.name, Missing):
        return call.name
    by_tool = _like_calls(facts)
    unnamed = first_gap(*(other.name for other in by_tool.get(None, ()) if isinstance(other.name, Missing)))
    found: Truth = False
    unbroken: Truth = True if unnamed is None else unnamed
    like = by_tool.get(call.name) or by_tool.get(request_key(call, facts), [])
    for index in reversed(range(bisect_left(like, call.position, key=POSITION))):
        earlier = like[index]
        facts.spend(2)
        if (same := equal(call.arguments, earlier.arguments)) is False:
            continue
        alike = _fails_alike(call, earlier)
        if earlier.position < turn.position:
            found = some((found, every(same, alike, unbroken)))
        unbroken = every(unbroken, negate(every(same, equal(earlier.outcome, "ok"), negate(alike))))
        if found is True or unbroken is False:
            break
    return some((found,), first_gap(unnamed, history_gap(facts)))


def _fails_alike(call: ToolCall, earlier: ToolCall) -> Truth:
    """Whether the earlier call got the same error. Its words decide, since a history may not mark a failure."""
    if equal(earlier.outcome, "failed") is False:
        return False
    ours, theirs = _error_words(call), _error_words(earlier)
    if isinstance(ours, Missing):
        return ours
    if isinstance(theirs, Missing):
        return theirs
    if not (ours and theirs):
        return equal(earlier.outcome, "failed")
    # A framework wraps the error in words of its own for the model, so one text need only hold the other.
    return ours <= theirs or theirs <= ours


def _error_words(call: ToolCall) -> Maybe[frozenset[bytes]]:
    said = call.error_message if call.outcome == "failed" else call.result
    if (hidden := hidden_part(said)) is not None:
        return hidden
    text = without_noise(utf8(as_text(said)[:ERROR_CHARS]))
    return frozenset(text.translate(_ONLY_WORDS).split()) - _ERROR_FRAME


def repeats_request(turn: Turn, facts: Facts) -> Truth:
    """The user says that they are asking again, or asks in much the same words, and no call has done it."""
    text, gap = new_request(turn, facts), history_gap(facts)
    if isinstance(text, Missing):
        return text
    if not text:
        return False
    if turn.index == 0 or gap is not None:
        return some((), gap)
    facts.spend(100)
    earlier = all_turns(facts)[max(turn.index - TURNS_COMPARED, 0) : turn.index]
    insists = facts.says("insists", text)
    if isinstance(insists, Missing):
        return insists
    if insists:
        return negate(_is_done(facts.wording.terms.of(text), earlier, facts))
    if isinstance(requests := _requests(text, facts), Missing):
        return requests
    return some([_is_reworded(requests, earlier[back:], facts) for back in range(len(earlier))])


def _requests(said: Maybe[str], facts: Facts) -> Maybe[list[Sentence]]:
    return said if isinstance(said, Missing) else facts.text(part_to_read("requests", said)).sentences


def _is_reworded(requests: list[Sentence], since: list[Turn], facts: Facts) -> Truth:
    """Whether the first of these turns asked for the same, and they have left it undone."""
    if isinstance(before := _requests(since[0].request, facts), Missing):
        return any(one.is_request for one in requests) and before
    facts.spend(len(requests) * len(before))
    if not mostly_repeats(requests, before, loosely=True):
        return False
    unmet = _leaves_unmet(since[0], facts)
    if len(since) == 1 and mostly_repeats(requests, before, loosely=False):
        # After the agent's question, saying it again is an answer.
        unmet = some((unmet, negate(closes_with("asks_for_input", since[0], facts))))
    elif len(since) > 1:
        unmet = every(unmet, _leaves_unmet(since[-1], facts))
    return every(unmet, negate(some(_writes(since, facts))))


def _leaves_unmet(turn: Turn, facts: Facts) -> Truth:
    """The reply opens with a refusal or a failure, or only announces a step."""
    words = closing_words(turn, facts)
    if not isinstance(words, str):
        return some((), words)
    opening = words[:OPENING_CHARS]
    return some(
        (facts.says("admits_failure", opening), facts.says("declines", opening), facts.says("announces_step", words))
    )


def _writes(turns: list[Turn], facts: Facts) -> Iterator[Truth]:
    for turn in turns:
        facts.spend(len(turn.calls))
        yield from (every(equal(call.outcome, "ok"), does_work(call, facts)) for call in turn.calls)


def _is_done(terms: frozenset[str], turns: list[Turn], facts: Facts) -> Truth:
    """A call that worked has the action that the terms name, and all of their ids."""
    ids = {term for term in terms if not term.isalpha()}

    def does_it(call: ToolCall) -> Truth:
        facts.spend(20)
        about = subject(call, facts)
        return about if isinstance(about, Missing) else bool(about.action & terms) and ids <= about.ids

    return some(every(equal(call.outcome, "ok"), does_it(call)) for turn in turns for call in turn.calls)
