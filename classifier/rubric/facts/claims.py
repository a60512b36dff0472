"""Which failed calls a turn's claim of success is about.

Any call that failed in the turn itself stands against its claim. One that failed in an earlier turn does so in two
cases. The claim names its action, and no call that worked accounts for those words. Or it was a write that the agent
has passed over in silence, doing no other work since, so that "all done" can mean nothing else.
"""

import math
from collections.abc import Iterator

from classifier.model.missing import CONTEXT_MISSING, Maybe, Missing
from classifier.model.run import ToolCall
from classifier.rubric.facts.calls import last_successes, recovered_by
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.flow import all_calls
from classifier.rubric.facts.subjects import Subject, subject, terms_of_value
from classifier.rubric.facts.tools import call_kind, does_work
from classifier.rubric.facts.turns import Turn, all_turns, closing_words, history_gap, own_turns, turn_of
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.values import as_text, hidden_part

_STATE_KEYS = ("status", "state")


@per_run
def _suspects(facts: Facts) -> list[ToolCall]:
    return [call for call in all_calls(facts)[0] if equal(call.outcome, "failed") is not False]


def claimed_failures(turn: Turn, facts: Facts) -> Items:
    """The calls include those whose outcome is unknown, so a rule must still ask whether each failed."""
    gap = history_gap(facts)
    if gap is None and not _suspects(facts):
        return (), None
    words = closing_words(turn, facts)
    if not isinstance(words, Missing) and (not words or facts.wording.claims_success(words) is False):
        return (), None
    so_far = [call for each in all_turns(facts)[: turn.index + 1] for call in each.calls]
    facts.spend(len(so_far) + turn.index)
    successes = last_successes(so_far, facts)
    worked = [call for call in so_far if equal(call.outcome, "ok") is not False]
    found = []
    for call in _last_tries(so_far, turn, facts):
        stands = negate(recovered_by(successes, call, facts))
        if stands is not False and turn_of(call, facts) is turn:
            stands = every(stands, _surely_in_this_turn(call, facts))
        elif stands is not False:
            hidden = words if isinstance(words, Missing) else history_gap(facts)
            stands = every(stands, _is_claimed(call, str(words), turn, worked, facts) if hidden is None else hidden)
        if stands is True:
            found.append(call)
        elif stands is not False:
            gap = first_gap(gap, stands)
    return found, gap


def _last_tries(calls: list[ToolCall], turn: Turn, facts: Facts) -> list[ToolCall]:
    """The calls that failed or may have. Of an earlier turn's, one that failed again later adds nothing."""
    kept, seen = [], set()
    for call in reversed(calls):
        if equal(call.outcome, "failed") is False:
            continue
        key = (call.name, as_text(call.arguments))
        if key not in seen or turn_of(call, facts) is turn:
            kept.append(call)
        if call.outcome == "failed" and call.partly_hidden is None and hidden_part([call.name, call.arguments]) is None:
            seen.add(key)
    return kept[::-1]


def _surely_in_this_turn(call: ToolCall, facts: Facts) -> Truth:
    """With messages out of sight, the user may have spoken after any reply that asked for no tool."""
    gap = own_turns(facts)[1]
    if gap is None or (gap is CONTEXT_MISSING and call.position >= 0):
        return True
    return call.position > _last_handing_back(facts) or gap


@per_run
def _last_handing_back(facts: Facts) -> float:
    """The position of the last reply, but for the final one, that may have asked for no tool."""
    own = [reply for reply in facts.run.model_calls if reply.agent == 0 and not reply.failed]
    return max((reply.position for reply in own[:-1] if reply.requested_tools is not True), default=-math.inf)


def _is_claimed(call: ToolCall, words: str, turn: Turn, worked: list[ToolCall], facts: Facts) -> Truth:
    about = subject(call, facts)
    if isinstance(about, Missing):
        return about
    if not about.action:
        return False
    facts.spend(20 * len(worked) + len(words) // 10)
    claimed = facts.wording.claimed_terms(words)
    if isinstance(claimed, Missing):
        return claimed
    others = [other for other in worked if other is not call]
    if about.action & claimed:
        shared = (about.action | about.ids) & claimed
        return negate(
            some(_accounts_for(other, about, shared, other.position > call.position, facts) for other in others)
        )
    other_work = some(_may_be_meant(other, claimed, other.turn >= call.turn, facts) for other in others)
    silence = every(equal(call_kind(call, facts), "write"), negate(other_work))
    return silence is not False and every(silence, negate(some(_remarks_since(call, turn, facts))))


def _accounts_for(other: ToolCall, failed: Subject, terms: frozenset[str], is_later: bool, facts: Facts) -> Truth:
    """A write accounts for its name and ids and, after the failure, its result. A look-up only for a status."""
    about: Maybe[Subject] = subject(other, facts)
    if isinstance(about, Missing):
        return about
    if is_later and about.action and about.ids & failed.ids and about.name & failed.name:
        return equal(other.outcome, "ok")  # a kindred tool did it another way
    result = other.result if is_later else None
    if not about.action and not isinstance(result, Missing):
        result = [result.get(key) for key in _STATE_KEYS] if isinstance(result, dict) else None
    known = about.ids | terms_of_value(result, facts) | (about.name if about.action else frozenset())
    return every(equal(other.outcome, "ok"), some((terms <= known,), hidden_part(result)))


def _may_be_meant(other: ToolCall, claimed: frozenset[str], is_later: bool, facts: Facts) -> Truth:
    about = subject(other, facts)
    if isinstance(about, Missing):
        return about
    is_meant = bool(about.action & claimed) or (is_later and does_work(other, facts))
    return every(equal(other.outcome, "ok"), is_meant)


def _remarks_since(call: ToolCall, turn: Turn, facts: Facts) -> Iterator[Truth]:
    """For each turn between, whether it admitted a failure or has made the claim already."""
    for earlier in all_turns(facts)[turn_of(call, facts).index : turn.index]:
        words = closing_words(earlier, facts)
        if isinstance(words, Missing):
            yield words
        elif words:
            facts.spend(len(words) // 10)
            yield some((facts.wording.admits_failure(words), facts.wording.claims_success(words)))
