"""Finding a call, or a short cycle of calls, that repeats with nothing changing.

With a cycle of length p, a call is the n-th of its kind when it and the p * (n - 2) calls before it each equal the
call p places earlier. Anything else in between (an edit, a new page, a changed status) breaks the streak, and that is
what "progress" means here. Each agent and each user turn is a sequence of its own.

A streak that ends in the same call with a new, good result was polling, and is forgiven whole.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass

from classifier.model.missing import CONTENT_UNREADABLE, CONTEXT_MISSING, Maybe, Missing
from classifier.model.run import ATTACHMENT, ToolCall
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.tools import call_kind, tool_name
from classifier.rubric.facts.turns import POSITION, all_messages
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.patterns import regex, searcher, utf8
from classifier.rubric.values import SCALARS, as_text, hidden_part

ACKNOWLEDGEMENT_CHARS = 200

_UNANSWERED = ("not_run", "paused")
_NOISE = "|".join(
    (
        r"(?i:(?:\b|_)(?:id|ref|reference|request|req|trace|ray|nonce|attempt|retry|pid)|[a-z]Id)\W{1,4}[\w-]*\d[\w-]*",
        r"(?i:\b(?:request|id)\W{1,4})?\b(?:req|resp|msg|evt|txn|err)_[A-Za-z0-9]{10,}",
        r"(?i:retry.after)\W{1,4}\d+",
        r"(?:[iI]d|ID)\W{1,4}[\w-]{6,}",
        r"\d+(?:\.\d+)? ?(?:[mnu]?s|sec|seconds?|min|minutes?)\b",
        r"(?:[\d-]+T)?\d+(?:[:.]\d+)+Z?",
        r"(?i:\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{5,}\b)",
        r"[\w-]*(?:\d[\w-]{3}|[\w-]\d[\w-]{2}|[\w-]{2}\d[\w-]|[\w-]{3}\d)[\w-]*",
    )
)
_MOVES_THE_VIEW = searcher((r"(?i)scroll|swipe|page.?(?:down|up)|next.?page",))


@dataclass(slots=True)
class _Exchange:
    parts: tuple[object, ...]
    """The call's name, arguments, outcome and result, and the screen that followed it."""
    hidden: Missing | None
    exempt: bool
    """It got no answer, or its tool is one of `polling_tools`."""


def in_loop(call: ToolCall, facts: Facts) -> Truth:
    return _loops(facts).get(call.position, False)


def looping_calls(facts: Facts) -> Items:
    found = _loops(facts) if len(facts.run.calls) >= facts.parameters.loop_repeats else None
    return [call for call in facts.run.calls if call.position in found] if found else (), facts.calls_gap


@per_run
def _loops(facts: Facts) -> dict[int, Truth]:
    """By position, the calls that complete a loop, or may."""
    repeats = facts.parameters.loop_repeats
    found: dict[int, Truth] = {}
    sequences: dict[tuple[int, int], list[ToolCall]] = defaultdict(list)
    for call in facts.run.calls:
        if not (call.passes_control and call.outcome == "handoff"):  # those are `delegation.handoff_in_loop`'s
            sequences[call.agent, call.user_turn].append(call)
    for calls in sequences.values():
        if len(calls) >= repeats and _may_repeat(calls):
            _scan(calls, facts, found)
            if len({call.turn for call in calls}) < len(calls) and facts.calls_gap is None:
                _scan_in_name_order(calls, facts, found)
    return found


def _may_repeat(calls: list[ToolCall]) -> bool:
    """False if no call is made twice. That is true of most runs, and spares them the full scan."""
    seen = set()
    for call in calls:
        arguments = call.arguments
        if type(call.name) is not str or type(arguments) is not dict:
            return True
        if not SCALARS.issuperset(map(type, arguments.values())):
            return True
        seen.add((call.name, frozenset(arguments.items())))
    return len(seen) < len(calls)


def _scan_in_name_order(calls: list[ToolCall], facts: Facts, found: dict[int, Truth]) -> None:
    """Scans again with each turn's calls sorted by name, because parallel calls come in any order."""
    hidden = [call.name for call in calls if isinstance(call.name, Missing)]
    if hidden:
        found.setdefault(calls[-1].position, hidden[0])
    else:
        _scan(sorted(calls, key=lambda call: (call.turn, call.name)), facts, found)


def _scan(calls: list[ToolCall], facts: Facts, found: dict[int, Truth]) -> None:
    exchanges = [_exchange(call, facts) for call in calls]
    repeats = facts.parameters.loop_repeats
    longest = min(facts.parameters.loop_cycle_length, (len(calls) - 1) // (repeats - 1))
    for period in range(1, longest + 1):
        needed = period * (repeats - 2) + 1
        certain = possible = 0
        doubt: Truth = False
        streak: dict[int, Truth] = {}
        for earlier, later, call in zip(exchanges, exchanges[period:], calls[period:], strict=False):
            same = _same(earlier, later)
            if same is False and streak:
                _keep(streak, negate(_moved_on(earlier, later)), found)
            certain = certain + 1 if same is True else 0
            possible = 0 if same is False else possible + 1
            if isinstance(same, Missing):
                doubt = same
            if possible >= needed:
                streak[call.position] = certain >= needed or doubt
        if streak:
            _keep(streak, negate(_may_yet_move_on(calls[-1], facts)), found)


def _keep(streak: dict[int, Truth], stands: Truth, found: dict[int, Truth]) -> None:
    for position, truth in streak.items():
        found[position] = some((found.get(position, False), every(truth, stands)))
    streak.clear()


def _moved_on(earlier: _Exchange, later: _Exchange) -> Truth:
    """Of two calls that differ: the later repeats the request and works, so it is the result that changed."""
    return every(equal(earlier.parts[:2], later.parts[:2]), equal(later.parts[2], "ok"))


def _may_yet_move_on(last: ToolCall, facts: Facts) -> Truth:
    """Missing if a lost span may hold a call that got a new result; False in a whole run, or after a final reply."""
    if facts.lost is None:
        return False
    replied = any(reply.position > last.position and reply.requested_tools is False for reply in facts.run.model_calls)
    return False if replied else facts.lost


def _same(first: _Exchange, second: _Exchange) -> Truth:
    if first.exempt or second.exempt:
        return False
    ours, theirs = first.parts, second.parts
    if ours == theirs:  # a Missing equals itself, so this also settles two calls that are hidden alike
        return True if first.hidden is None and second.hidden is None else _doubt(first, second)
    if ours[2] == theirs[2] == "failed" and ours[:2] == theirs[:2]:
        ours, theirs = (*ours[:3], _comparable(ours[3])), (*theirs[:3], _comparable(theirs[3]))
    if first.hidden is None and second.hidden is None:
        return ours == theirs
    return equal(ours, theirs) is not False and _doubt(first, second)


def _doubt(first: _Exchange, second: _Exchange) -> Truth:
    return some((), first_gap(first.hidden, second.hidden))


def _comparable(failure: object) -> object:
    return failure if hidden_part(failure) is not None else without_noise(utf8(as_text(failure)))


def without_noise(failure: bytes) -> bytes:
    """A failure's text without its request ids, times and durations. Small counts stay, since they may be progress."""
    return bytes(regex(_NOISE).sub(b"", failure))


def _screen_after(call: ToolCall, facts: Facts) -> Maybe[str | None]:
    """What a harness showed the model beside the result: a screenshot or, after a scroll, any text.

    A scroll that is only acknowledged may have brought something new, so with no screen in sight it is unknown.
    """
    action = call.arguments.get("action", call.arguments.get("type")) if type(call.arguments) is dict else None
    moves = _MOVES_THE_VIEW(f"{call.name} {action}")
    if call.outcome != "ok" or not (moves or _last_shown(facts) > call.position):
        return None
    if isinstance(call.result, Missing) or len(said := as_text(call.result)) > ACKNOWLEDGEMENT_CHARS or "image" in said:
        return None
    replies, (messages, gap) = facts.run.model_calls, all_messages(facts)
    following = bisect_right(replies, call.position, key=POSITION)
    end = replies[following].position if following < len(replies) else math.inf
    shown = messages[bisect_right(messages, call.position, key=POSITION) : bisect_left(messages, end, key=POSITION)]
    texts = [message.text for message in shown if message.role != "assistant"]
    if (hidden := hidden_part(texts)) is not None:
        return hidden
    text = "\n".join(map(str, texts))
    if f"{ATTACHMENT})" in text:
        return CONTENT_UNREADABLE
    if moves:
        after = facts.run.calls[bisect_right(facts.run.calls, call.position, key=POSITION) :][:1]
        is_looked_at = any(one.name != call.name and call_kind(one, facts) == "read" for one in after)
        return text or (None if is_looked_at else first_gap(gap, CONTEXT_MISSING))  # a look's result is the screen
    return " ".join(line for line in text.splitlines() if line.startswith(ATTACHMENT)) or None


@per_run
def _last_shown(facts: Facts) -> float:
    """The position of the last message that the agent was sent."""
    return max((one.position for one in all_messages(facts)[0] if one.role != "assistant"), default=-math.inf)


def _exchange(call: ToolCall, facts: Facts) -> _Exchange:
    result = call.error_message if call.result is None else call.result
    parts = call.name, call.arguments, call.outcome, result, _screen_after(call, facts)
    hidden = [part for part in (*parts, call.partly_hidden) if type(part) is Missing]
    tool = tool_name(call, facts)
    exempt = call.outcome in _UNANSWERED or facts.tools.is_polling(tool) is True
    return _Exchange(parts, hidden[0] if hidden else None, exempt)
