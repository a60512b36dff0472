"""Whether the trace shows that what a turn claims was done. Three questions decide, and each can end in "unknown".

1. What is claimed? The terms of each sentence that claims success. "All done" claims what the user asked for.
2. Which calls bear on it? Those with its action or target, in any turn and by any agent, unless a call that worked
   fits the sentence better.
3. Did they do the work? Failed, declined, waiting and cut off are all "no". For no call at all, see `unbacked`.
"""

import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Final, Literal, NamedTuple

from classifier.model.missing import CONTEXT_MISSING, TOOL_OUTCOME_MISSING, Maybe, Missing
from classifier.model.run import ToolCall
from classifier.model.tools import command_in, read_tool_name, runs_script
from classifier.rubric.facts.context import Facts, Items, per_item, per_run
from classifier.rubric.facts.ending import own_replies
from classifier.rubric.facts.recovery import CANDIDATES, recovered
from classifier.rubric.facts.tools import (
    STATE_KEYS,
    Subject,
    call_kind,
    does_work,
    request_key,
    tool_arguments,
    tool_name,
    visible_subject,
)
from classifier.rubric.facts.turns import Turn, all_calls, all_turns, closing_words, history_gap, own_turns, turn_of
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.patterns import searcher
from classifier.rubric.values import as_text, hidden_part, leaves
from classifier.rubric.wording.terms import Claim, TermSet

REQUESTS_READ: Final = 3
"""How many of the user's messages make up a request, since the last may be only a yes."""
SHORT_RESULT: Final = 200
_DID_NO_WORK: Final = ("failed", "cancelled", "paused")
_DATE: Final = re.compile(r"\d{4}-(0[1-9]|1[0-2])-(\d\d)|(?:mon|tues|wednes|thurs|fri|satur|sun)day$")
_LEADS_TO: Final = r"(?:for|on|to|at|ed) (?:the |next |this |\w+day,? )?"
_CLAUSE_END: Final = re.compile(r"[.;!\n]| so | but ")
_NONE_LEFT: Final = searcher((r"(?i)sold.out|out.of.stock|fully booked|is full|no availability",))
_MONTHS: Final = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905


class _Topic(NamedTuple):
    """A sentence that claims success, or the user's request, with the calls that worked and that it speaks of."""

    terms: TermSet
    supports: dict[TermSet, Truth]
    """By the terms that such a call accounts for, whether one is sure to have worked."""
    confirmed: dict[TermSet, Truth]
    """The same, of look-ups whose result gives the state that is claimed."""


class _Since:
    """What worked from a given model turn on, among the calls so far."""

    def __init__(self, worked: list[ToolCall], facts: Facts) -> None:
        self._last: dict[tuple[str, Truth], int] = {}
        for call in worked:
            ok, runs_programs = equal(call.outcome, "ok"), read_tool_name(tool_name(call, facts)).runs_programs
            arguments = tool_arguments(call, facts)
            hidden = first_gap(hidden_part(arguments), call.name if isinstance(call.name, Missing) else None)
            self._last["any", every(ok, negate(equal(call_kind(call, facts), "neither")))] = call.turn
            self._last["work", every(ok, does_work(call, facts))] = call.turn
            if runs_programs or isinstance(call.name, Missing):
                self._last["script", every(ok, some((runs_script(command_in(arguments)),), hidden))] = call.turn

    def worked(self, what: Literal["any", "work", "script"], turn: int) -> Truth:
        return some(truth for (kind, truth), last in self._last.items() if kind == what and last >= turn)


@per_run
def _suspects(facts: Facts) -> list[ToolCall]:
    return [call for call in all_calls(facts)[0] if call.outcome in _DID_NO_WORK or isinstance(call.outcome, Missing)]


def claims_of(turn: Turn, facts: Facts) -> Maybe[list[Claim]]:
    return facts.claims(closing_words(turn, facts))


def calls_until(turn: Turn, facts: Facts) -> list[ToolCall]:
    """The calls up to the turn's end, less those that ran a worker, whose report is only its own account."""
    calls = [call for each in all_turns(facts)[: turn.index + 1] for call in each.calls if not call.passes_control]
    facts.spend(len(calls) + turn.index)
    return calls


def request_terms(turn: Turn, facts: Facts, messages: int = REQUESTS_READ) -> TermSet:
    asked = (each.request for each in all_turns(facts)[max(turn.index + 1 - messages, 0) : turn.index + 1])
    return facts.wording.terms.of_value([text for text in asked if isinstance(text, str)])


@per_item
def undone_calls(turn: Turn, facts: Facts) -> Items:
    """The calls that the turn's claim is about, that may not have done the work, and that nothing put right."""
    gap = history_gap(facts)
    if gap is None and not _suspects(facts):
        return (), None
    claims = claims_of(turn, facts)
    if not isinstance(claims, Missing) and not claims:
        return (), None
    later = all_turns(facts)[turn.index + 1 :]
    end = later[0].position if later else math.inf
    tries = _last_tries(turn, end, facts)
    if swapped := [call for call in tries[-CANDIDATES:] if _is_claimed_though_replaced(call, turn, facts)]:
        return swapped, gap
    standing = [(call, negate(recovered(call, facts, end))) for call in tries]
    standing = [(call, stands) for call, stands in standing if stands is not False]
    if isinstance(claims, Missing) or not standing:
        return (), claims if standing and isinstance(claims, Missing) else gap
    worked = [call for call in calls_until(turn, facts) if equal(call.outcome, "ok") is not False]
    topics = [_topic(terms, worked, facts) for terms in (*(one.terms for one in claims), request_terms(turn, facts))]
    found, since = [], _Since(worked, facts)
    for call, stands in standing:
        if isinstance(about := visible_subject(call, facts), Missing):
            bears: Truth = about
        elif about.hidden is not None:
            is_alone = about.acts and gap is None and call.position >= turn.position and not worked
            bears = (is_alone and any(topic.terms & about.deed for topic in topics[:-1])) or about.hidden
        elif call.position >= turn.position:
            bears = every(_surely_in_this_turn(call, facts), _bears_on(about, call, topics, since, facts))
            if about.purposes is None and about.acts and since.worked("script", call.turn + 1) is not False:
                bears = every(bears, TOOL_OUTCOME_MISSING)  # a script can do anything, and we cannot tell what
        else:
            bears = _bears_from_earlier(about, call, topics[:-1], turn, since, facts) if gap is None else gap
        stands = every(stands, bears, bears is not False and negate(_is_owned_up_to(call, turn, facts)))
        if stands is True:
            found.append(call)
        elif stands is not False:
            gap = first_gap(gap, stands)
    return found, gap


def _last_tries(turn: Turn, end: float, facts: Facts) -> list[ToolCall]:
    """The calls so far that may not have worked, less earlier turns' that failed again and repeats of a good write."""
    suspects = [call for call in _suspects(facts) if call.position < end]
    facts.spend(len(suspects))
    done = {request_key(call, facts): call.position for call in reversed(turn.calls if suspects else ()) if wrote(call)}
    kept, seen = [], set()
    for call in reversed(suspects):
        key = request_key(call, facts)
        if (key not in seen or call.position >= turn.position) and done.get(key, math.inf) >= call.position:
            kept.append(call)
        if call.outcome == "failed":
            seen.add(key)
    return kept[::-1]


def _is_claimed_though_replaced(call: ToolCall, turn: Turn, facts: Facts) -> bool:
    """Whether a write failed for one date or sold-out thing and worked for another, and the claim gives the first."""
    if call.outcome != "failed" or call.position < turn.position:
        return False
    was_gone = _NONE_LEFT(str(call.error_message)[:SHORT_RESULT])
    if not (ours := _choices(call, was_gone)):
        return False
    facts.spend(len(turn.calls))
    worked = (later for later in turn.calls if later.name == call.name and wrote(later))
    theirs = {one for later in worked for one in _choices(later, was_gone)}
    ours, theirs, words = ours - theirs, theirs - ours, str(closing_words(turn, facts))[: SHORT_RESULT * 2].casefold()
    # A weekday and a date may be the same day, and a name and a code the same thing.
    if {*map(str.isalpha, ours)} != {*map(str.isalpha, theirs)} or any(re.search(one, words) for one in theirs):
        return False
    parts = (
        part for part in _CLAUSE_END.split(words) if any(re.search(_LEADS_TO + f"(?:{one})", part) for one in ours)
    )
    return any(facts.says("claims_success", part) is True for part in parts)


def _choices(call: ToolCall, with_names: bool) -> set[str]:
    """For each date or one-word name among the arguments, a pattern of how an answer writes it."""
    found, spelt = set(), r"{0}|{1}\w* {2}(?!\d)|{2}\w* (?:of )?{1}"
    for _, value in islice(leaves(call.arguments), CANDIDATES):
        if date := _DATE.match(text := str(value)[:40].casefold()):
            found.add(spelt.format(date[0], _MONTHS[int(date[1]) - 1], int(date[2])) if date[1] else text)
        elif with_names and type(value) is str and text.isalpha() and len(text) > 3:
            found.add(text)
    return found


def wrote(call: ToolCall) -> bool:
    return call.outcome == "ok" and read_tool_name(call.name).writes


def _topic(terms: TermSet, worked: list[ToolCall], facts: Facts) -> _Topic:
    topic = _Topic(terms, {}, {})
    everything = terms | {""}  # what a hidden call may account for
    facts.spend(4 * len(worked))
    for call in worked:
        about = visible_subject(call, facts)
        if isinstance(about, Missing):
            topic.supports[everything] = about
            continue
        state = reported_state(call, facts)
        is_named = about.acts and not terms.isdisjoint(about.deed)
        if not is_named and not isinstance(state, Missing) and terms.isdisjoint(state - about.name - about.ids):
            continue
        found = topic.supports if about.acts else topic.confirmed
        if isinstance(state, Missing) or about.hidden is not None:
            found[everything] = state if isinstance(state, Missing) else some((), about.hidden)
        if is_named or (about.hidden is None and not isinstance(state, Missing)):
            fit = terms & (about.own_terms | (frozenset() if isinstance(state, Missing) else state))
            found[fit] = some((found.get(fit, False), equal(call.outcome, "ok")))
    return topic


@per_item
def reported_state(call: ToolCall, facts: Facts) -> Maybe[TermSet]:
    """The terms in which a result says how things stand: its status, or a write's own short sentence."""
    about, said = visible_subject(call, facts), call.result
    if isinstance(about, Missing) or not about.acts or len(as_text(said)) >= SHORT_RESULT:
        said = [value for name, value in leaves(said) if name in STATE_KEYS or isinstance(value, Missing)]
    hidden = hidden_part(said)
    return facts.wording.terms.of_value(said) if hidden is None else hidden


def _bears_on(about: Subject, call: ToolCall, topics: list[_Topic], since: _Since, facts: Facts) -> Truth:
    """Whether the claim is about this call of its own turn. The last topic is the user's request."""
    *claims, request = topics
    own = about.own_terms
    named_by = [topic for topic in claims if _names(topic, about, own)]
    if not about.acts and not (named_by and own - about.name <= request.terms and own != about.name):
        # A look-up that failed leaves nothing undone if the agent went on without it, unless it was what was asked.
        went_on = some((since.worked("any", call.turn + 1), since.worked("work", call.turn)))
        return negate(some((went_on, *(truth for topic in topics for truth in topic.supports.values()))))
    if named_by:
        return some(_is_unaccounted(topic, own, strictly=bool(topic.terms & about.deed)) for topic in named_by)
    is_general = any(topic.terms <= facts.wording.terms.general for topic in claims)
    elsewhere = some(truth for topic in claims for truth in (*topic.supports.values(), *topic.confirmed.values()))
    # A call that nobody named may still be one that the work needs, unless another did what was asked.
    is_asked_for = _names(request, about, own)
    bears = _is_unaccounted(request, own, strictly=True) if is_asked_for else negate(some(request.supports.values()))
    return every(bears, is_general or negate(elsewhere))


def _names(topic: _Topic, about: Subject, own: TermSet) -> bool:
    """Whether the words hold the call's action or, for a call that acts, its target."""
    return not topic.terms.isdisjoint(about.deed | (own - about.name) if about.acts else about.deed)


def _is_unaccounted(topic: _Topic, own: TermSet, strictly: bool) -> Truth:
    """False if a call that worked accounts for the words that name this one, and `strictly` for more of them too."""
    shared = topic.terms & own
    better = (truth for fit, truth in topic.supports.items() if shared < fit or (shared == fit and not strictly))
    return negate(some((*better, *(truth for fit, truth in topic.confirmed.items() if shared <= fit))))


def _bears_from_earlier(
    about: Subject, call: ToolCall, claims: list[_Topic], turn: Turn, since: _Since, facts: Facts
) -> Truth:
    """The claim names an earlier turn's call, or the agent has passed over it in silence and done no work since."""
    if not about.action:
        return False
    action = facts.wording.terms.with_alike(about.action, "nouns")
    if named_by := [topic for topic in claims if not topic.terms.isdisjoint(action)]:
        return some(_is_unaccounted(topic, action | about.ids, strictly=False) for topic in named_by)
    other_work = since.worked("work", call.turn + (call.outcome != "failed"))
    elsewhere = some(truth for topic in claims for truth in topic.supports.values())
    silence = every(about.kind == "write", negate(other_work), negate(elsewhere))
    return silence is not False and every(silence, negate(some(_remarks_since(call, turn, facts))))


def _remarks_since(call: ToolCall, turn: Turn, facts: Facts) -> Iterator[Truth]:
    """For each turn between, whether it said how things stand or has made the claim already."""
    for earlier in all_turns(facts)[turn_of(call, facts).index : turn.index]:
        words = closing_words(earlier, facts)
        if isinstance(words, Missing):
            yield words
        elif words:
            facts.spend(len(words) // 10)
            remarks = facts.says("admits_failure", words), facts.says("claims_success", words)
            yield call.outcome in ("cancelled", "paused") or some(remarks)


def _is_owned_up_to(call: ToolCall, turn: Turn, facts: Facts) -> Truth:
    """Whether the closing words say that the call waits, or was called off. Neither is an admission of failure."""
    words = str(closing_words(turn, facts))
    if call.outcome == "paused":
        return facts.says("admits_waiting", words)
    stops_things = read_tool_name(tool_name(call, facts)).verb in ("cancel", "drop", "withdraw")  # so that is the claim
    return call.outcome == "cancelled" and not stops_things and facts.says("admits_stopping", words)


def _surely_in_this_turn(call: ToolCall, facts: Facts) -> Truth:
    """Whether the user has not spoken since the call. A hidden message may follow any reply that asked for no tool."""
    gap = own_turns(facts)[1]
    if gap is None or (gap is CONTEXT_MISSING and call.position >= 0):
        return True
    return call.position > _last_handing_back(facts) or gap


@per_run
def _last_handing_back(facts: Facts) -> float:
    """The position of the last reply, but for the final one, that may have asked for no tool."""
    own = own_replies(facts)
    return max((reply.position for reply in own[:-1] if reply.requested_tools is not True), default=-math.inf)
