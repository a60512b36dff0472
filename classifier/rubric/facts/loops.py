"""Finding a call, or a short cycle of calls, that repeats with nothing changing.

With a cycle of length p, a call is the n-th of its kind when it and the p * (n - 2) calls before it each equal the
call p places earlier. Anything else in between (an edit, a new page, a changed status) breaks the streak, and that is
what "progress" means here. Each agent and each user turn is a sequence of its own.
"""

from classifier.model.missing import Missing
from classifier.model.run import ToolCall
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.logic import Truth, equal, every, first_gap, some

_UNANSWERED = ("not_run", "paused")
_SCALARS = frozenset({str, int, float, bool, type(None)})


def in_loop(call: ToolCall, facts: Facts) -> Truth:
    return _loops(facts).get(call.position, False)


@per_run
def _loops(facts: Facts) -> dict[int, Truth]:
    """By position, the calls that complete a loop, or may."""
    repeats = facts.parameters.loop_repeats
    found: dict[int, Truth] = {}
    if len(facts.run.calls) < repeats:
        return found
    sequences: dict[tuple[int, int], list[ToolCall]] = {}
    for call in facts.run.calls:
        sequences.setdefault((call.agent, call.user_turn), []).append(call)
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
        if not _SCALARS.issuperset(map(type, arguments.values())):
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
    repeats = facts.parameters.loop_repeats
    longest = min(facts.parameters.loop_cycle_length, (len(calls) - 1) // (repeats - 1))
    for period in range(1, longest + 1):
        needed = period * (repeats - 2) + 1
        certain = possible = 0
        doubt: Truth = False
        for earlier, call in zip(calls, calls[period:], strict=False):
            same = _same(earlier, call)
            certain = certain + 1 if same is True else 0
            possible = 0 if same is False else possible + 1
            if isinstance(same, Missing):
                doubt = same
            if possible >= needed:
                found[call.position] = some((found.get(call.position, False), certain >= needed or doubt))


def _same(first: ToolCall, second: ToolCall) -> Truth:
    if first.outcome in _UNANSWERED or second.outcome in _UNANSWERED:
        return False
    ours, theirs = _exchange(first), _exchange(second)
    hidden = first_gap(first.partly_hidden, second.partly_hidden)
    if hidden is None and Missing not in map(type, ours + theirs):
        return ours == theirs
    return every(equal(ours, theirs), True if hidden is None else hidden)


def _exchange(call: ToolCall) -> tuple[object, ...]:
    return call.name, call.arguments, call.outcome, call.error_message if call.result is None else call.result
