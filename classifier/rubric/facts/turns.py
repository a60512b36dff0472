"""A conversation as messages, calls and turns. A turn is what the user said, and all that the agent did until the
user spoke again.

A transcript holds every turn as its own. A trace holds one, and has the earlier ones in its history. Both give the
same list here, so a rule that reads it cannot tell them apart.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import takewhile
from operator import attrgetter
from typing import Any

from msgspec import Struct

from classifier.model.missing import CONTEXT_MISSING, Maybe, Missing, missing
from classifier.model.run import Message, Step, ToolCall
from classifier.model.tools import read_tool_name
from classifier.rubric.facts import ending
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.tools import tool_name
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.wording.phrases import PhraseKind

POSITION = attrgetter("position")
_PEOPLE = frozenset({"human", "agent", "operator", "supervisor", "representative", "help", "support"})


def own_calls(facts: Facts) -> Items:
    return facts.run.calls, facts.calls_gap


def model_calls(facts: Facts) -> Items:
    # No agent runs without a model, so a run that shows none was not traced that deep.
    return facts.run.model_calls, facts.lost if facts.run.model_calls else missing("model_calls_missing")


def all_messages(facts: Facts) -> Items:
    said = facts.run.conversation
    return said.messages, facts.lost if said.gap is None else said.gap


def own_messages(facts: Facts) -> Items:
    messages, gap = all_messages(facts)
    return [message for message in messages if message.position >= 0], gap


@per_run
def all_calls(facts: Facts) -> Items:
    """The run's calls after those of earlier conversation turns."""
    earlier = facts.run.conversation
    return [*earlier.earlier_calls, *facts.run.calls], first_gap(facts.calls_gap, earlier.gap)


@per_run
def user_messages(facts: Facts) -> list[Message]:
    return [message for message in facts.run.conversation.messages if message.role == "user"]


def previous_user_message(step: Any, facts: Facts) -> Maybe[str | None]:
    if facts.lost is not None:
        return facts.lost
    messages = user_messages(facts)
    before = bisect_left(messages, step.position, key=POSITION)
    return messages[before - 1].text if before else facts.run.conversation.gap


class Turn(Struct, eq=False):
    position: int
    """Of the user's message, so it is negative for a turn that began in an earlier run."""
    request: Maybe[str] = ""
    index: int = 0
    calls: list[ToolCall] = []
    last_reply: Message | None = None
    closes_run: bool = False
    """The run's last model call is in it."""
    span_id: str | None = None


@per_run
def all_turns(facts: Facts) -> list[Turn]:
    """The turns, at least one. Work before the user's first words is a turn with no request; a greeting is none."""
    calls = all_calls(facts)[0]
    turns = _from_messages(_spoken(facts)[0])
    if len(turns) > 1 and not (calls and calls[0].agent >= 0 and calls[0].position < turns[1].position):
        del turns[0]
    else:
        turns[0].position = min((step.position for step in (*calls[:1], *turns[1:2])), default=0)
    if len(turns) == 1:
        turns[0].calls += calls
    else:
        for index, turn in enumerate(turns):
            turn.index = index
        for call in calls:
            _at(turns, call.position).calls.append(call)
    last = ending.last_model_call(facts)
    closing = _at(turns, last.position) if last and len(turns) > 1 else turns[-1]
    closing.closes_run, closing.span_id = True, last.span_id if last else closing.span_id
    for turn in turns[: closing.index]:
        turn.calls = [call for call in turn.calls if call.agent >= 0]  # less those of a simulated user
    return turns


@per_run
def _spoken(facts: Facts) -> Items:
    """The messages, less what a harness says in the user's name between a call's result and the next reply."""
    messages, gap = all_messages(facts)
    replies = facts.run.model_calls
    for message in reversed(messages):
        if not replies or message.position <= replies[0].position:
            return messages, gap  # as in a trace, where the user has spoken before the run begins
        if message.role == "user":
            break
    else:
        return messages, gap
    own = [reply for reply in replies if reply.agent == 0]
    to_the_user: dict[int, Truth] = {}
    for call in facts.run.calls:
        if (reaches := facts.tools.may_reach_the_user(call.name)) is not False:
            to_the_user[call.turn] = some((to_the_user.get(call.turn, False), reaches))
    kept = []
    for message in messages:
        before = bisect_right(own, message.position - 1, key=POSITION) if message.role == "user" else 0
        reply = own[before - 1] if before else None
        is_harness = every(reply.requested_tools, negate(to_the_user.get(reply.turn, False))) if reply else False
        if isinstance(is_harness, Missing):
            gap = is_harness
        if is_harness is False:
            kept.append(message)
    return kept, gap


def _from_messages(messages: Sequence[Message]) -> list[Turn]:
    turns = [Turn(0)]
    unanswered_at = None
    for message in messages:
        # Any reply takes a position, even one with no text.
        follows = unanswered_at is not None and message.position <= unanswered_at + 1
        unanswered_at = message.position if message.role == "user" or follows else None
        if message.role == "user" and follows:
            said = turns[-1].request, message.text
            hidden = next((text for text in said if isinstance(text, Missing)), None)
            turns[-1].request = "\n".join(map(str, said)) if hidden is None else hidden
        elif message.role == "user":
            turns.append(Turn(message.position, message.text, span_id=message.span_id))
        elif message.role == "assistant":
            turns[-1].last_reply, turns[-1].span_id, unanswered_at = message, message.span_id, None
    return turns


def _at(turns: list[Turn], position: int) -> Turn:
    return turns[bisect_right(turns, position, 1, key=POSITION) - 1]


def turn_of(step: Step, facts: Facts) -> Turn:
    return _at(all_turns(facts), step.position)


def steps_of(turn: Turn, facts: Facts) -> tuple[Step | None, Step | None]:
    """The user's message that opens the turn, and the reply that closes it, where they are in sight."""
    asked = next((said for said in all_messages(facts)[0] if said.position == turn.position), None)
    return asked, (ending.last_model_call(facts) if turn.closes_run else None) or turn.last_reply


def history_gap(facts: Facts) -> Missing | None:
    """Why something that was said or done, in any turn, may be out of sight."""
    return first_gap(_spoken(facts)[1], facts.calls_gap)


@per_run
def own_turns(facts: Facts) -> Items:
    """The turns that this run took part in. A history that lacks its start still shows them all."""
    turns, gap = all_turns(facts), _spoken(facts)[1]
    if gap is CONTEXT_MISSING and turns[-1].position >= 0 and turns[-1].request != "":
        gap = facts.lost
    return [turn for turn in turns if turn.position >= 0 or turn.closes_run], gap


def has_earlier_turn(facts: Facts) -> Truth:
    return len(all_turns(facts)) > 1 or some((), _spoken(facts)[1])


def new_request(turn: Turn, facts: Facts) -> Maybe[str | None]:
    """The user's request; None in a run that resumes a turn, since the run that began it was measured on it."""
    return turn.request if turn.position >= 0 else None


def closing_words(turn: Turn, facts: Facts) -> Maybe[str | None]:
    if turn.closes_run:
        return ending.closing_words(facts)
    if facts.lost is not None:
        return facts.lost
    own, reply = [call for call in turn.calls if call.agent == 0], turn.last_reply
    if reply and not (own and own[-1].position > reply.position):
        return reply.text
    return ending.sent_words(own, facts)


def claiming_turns(facts: Facts) -> Items:
    """The run's turns whose closing words claim success, or may."""
    turns, gap = own_turns(facts)
    return [turn for turn in turns if facts.says("claims_success", closing_words(turn, facts)) is not False], gap


def closes_with(kind: PhraseKind, turn: Turn, facts: Facts) -> Truth:
    """Whether the turn's closing words say this."""
    words = closing_words(turn, facts)
    facts.spend(len(words) // 10 if isinstance(words, str) else 0)
    return facts.says(kind, words)


def is_plain_answer(turn: Turn, facts: Facts) -> Truth:
    return ending.answers_plainly(closing_words(turn, facts), turn.calls, facts)


def is_answered(turn: Turn, facts: Facts) -> Truth:
    words = closing_words(turn, facts)
    spoke = words if isinstance(words, Missing) else bool(words)
    return every(spoke, equal(ending.ending(facts), "answered")) if turn.closes_run else spoke


def handed_off(turn: Turn, facts: Facts) -> Truth:
    by_call = (
        every(is_one, negate(equal(call.outcome, "failed")), negate(_only_looks(call, facts)))
        for call in turn.calls
        if (is_one := facts.tools.reaches_a_person(tool_name(call, facts))) is not False
    )
    return some((*by_call, turn.closes_run and equal(ending.ending(facts), "handoff")), facts.calls_gap)


def _only_looks(call: ToolCall, facts: Facts) -> bool:
    """Whether the tool only reads. `get_support_hours` is named for support, but reaches nobody."""
    name = read_tool_name(tool_name(call, facts))
    return name.kind == "read" and _PEOPLE.isdisjoint(name.words[-1:])


def addressed(call: ToolCall, facts: Facts) -> Truth:
    """Whether an earlier turn admitted or worked round the failed call, so that a later claim is about other work."""
    if facts.lost is not None:
        return facts.lost
    facts.spend(len(facts.run.model_calls))
    later = [reply for reply in ending.own_replies(facts)[:-1] if reply.position > call.position]
    # Most runs never hand the turn back, which settles it without their conversation.
    handed_back, gap = some(negate(reply.requested_tools) for reply in later), _spoken(facts)[1]
    if handed_back is False or gap is not None:
        return every(handed_back, some((), gap))
    found: Truth = False
    unclaimed: Truth = True
    for turn in takewhile(lambda turn: not turn.closes_run, all_turns(facts)[turn_of(call, facts).index :]):
        unclaimed = every(unclaimed, negate(closes_with("claims_success", turn, facts)))
        another_way = some((equal(one.outcome, "ok") for one in turn.calls if one.turn >= call.turn), facts.calls_gap)
        found = some((found, every(unclaimed, some((closes_with("admits_failure", turn, facts), another_way)))))
        if found is True or unclaimed is False:
            break
    return every(handed_back, found)
