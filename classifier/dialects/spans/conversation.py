"""What was said in earlier turns and in this run, from the histories that the top agent's model calls were sent."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

from msgspec import Struct

from classifier.dialects import conventions
from classifier.dialects.builder import Event, History, in_sequence
from classifier.dialects.content.exchange import Exchange
from classifier.dialects.content.said import Said, is_summarised, is_trimmed
from classifier.dialects.content.values import Truncation
from classifier.dialects.content.written_calls import written_result
from classifier.dialects.conventions.listed import messages_at
from classifier.dialects.conventions.lookup import read
from classifier.dialects.spans.activity import Activity
from classifier.dialects.spans.turns import Turn
from classifier.model.missing import CONTEXT_MISSING, SPANS_MISSING, Maybe, Missing
from classifier.model.run import Message
from classifier.model.spans import Span

_SERVER_SIDE = ("previous_response_id", "previous_response.id", "previous_message_id", "previous_interaction_id")
_SERVER_SIDE_PARAMETER = re.compile(
    r"""["'](?:\w*previous_(?:response|message|interaction)_id|conversation)["']: ?["'{]"""
)


class Spoken(Struct):
    history: History
    opening: list[Message]
    """The messages that began the run."""
    heard: dict[Turn, list[Message]]
    """What the user said later, by the model call that it came before."""


def read_conversation(top: Activity, members: Sequence[Activity], in_a_conversation: bool) -> Spoken:
    """`members` are the agents that held control in the top one's place. The first was sent the conversation so far."""
    first = next((member for member in members if member.turns), top)
    spans = first.turns[0].step.spans if first.turns else top.agent.spans
    opening = first.turns[0].history() if first.turns else conventions.read_agent_input(spans)
    gap = None if top.whole else SPANS_MISSING
    instructions = _instructions([*spans, *top.agent.spans])
    if isinstance(opening, Missing):
        gap, opening = opening, conventions.read_agent_input(top.agent.spans)
    elif (
        is_trimmed(opening)
        or is_summarised([*instructions, *opening])
        or _is_kept_by_provider(spans)
        or (in_a_conversation and (not first.turns or _is_a_window(opening, top)))
    ):
        gap = CONTEXT_MISSING
    shown = [] if isinstance(opening, Missing) else opening
    history = _without_relays(shown, first)
    _add_marks(history, spans)
    own_ids = {placed.id for member in members for placed in member.calls if placed.turn is None}
    earlier, messages, hidden_calls = _opening(history, instructions, own_ids, top.truncation)
    if gap is None and (hidden_calls is not None or history != shown[: len(history)]):
        gap = CONTEXT_MISSING  # what other agents did in earlier turns is only told of
    request = next((said.text for said in reversed(history) if said.is_user_speaking), None)
    heard, told, user_turns = {}, {said.text for said in (*history, *instructions)}, 0
    for member in members:
        if member.agent.number:
            continue
        if member is not first and member.turns:
            heard[member.turns[0]] = opened = _given_to(member, first, told)
            user_turns += any(message.role == "user" for message in opened)
            if isinstance(hidden := member.turns[0].history(), Missing) and gap in (None, CONTEXT_MISSING):
                gap = hidden
        for placed in member.calls if user_turns else ():
            placed.call.user_turn += user_turns
        for previous, turn in () if member.is_regular else pairwise(member.turns):
            news = _new_user_messages(turn, previous)
            if isinstance(news, Missing):
                gap = news if gap is None or gap is CONTEXT_MISSING else gap
            elif news := _without_relays(news, member):
                # A history that leaves out a failed step ends with the request once more.
                is_new = previous.call.requested_tools is False
                news = [said for said in news if not member.giver or said.text != member.giver.end.answer]
                heard[turn] = [_heard(said, previous) for said in news if is_new or said.text != request]
    return Spoken(History(earlier, gap), messages, heard)


def _without_relays(messages: list[Said], activity: Activity) -> list[Said]:
    relays = activity.agent.tops[-1].stack.traits.relays if activity.agent.tops else ()
    if not relays:
        return messages
    return [said for said in messages if not (said.is_user_speaking and str(said.text).lstrip().startswith(relays))]


def _given_to(member: Activity, first: Activity, told: set[Maybe[str]]) -> list[Message]:
    """What is new in a later member's first prompt. `told` is what the run has already, and is added to.

    Words in the user's name are the user's only where the agent before has answered, the conversation stays with it or
    starts again, and they do not quote that answer. Any others are the framework's, and have the role `tool`.
    """
    history, giver = member.turns[0].history(), member.giver
    if isinstance(history, Missing):
        return []
    start = max((index for index, said in enumerate(history) if said.role == "assistant"), default=0)
    answer = giver.end.answer if giver and member.via == "edge" and member.name in (first.name, giver.name) else None
    news = [said for said in _without_relays(history[start:], member) if said.is_user_speaking]
    given = []
    for said in (*_instructions(member.turns[0].step.spans), *(one for one in history if one.role == "system"), *news):
        is_users = said.role == "user" and isinstance(answer, str) and answer != "" and answer not in str(said.text)
        if is_users and history[start].role == "assistant" and history[start].text == answer:
            given.append(Message(role="user", text=said.text))
        elif said.text not in told:
            given.append(Message(role="system" if said.role == "system" else "tool", text=said.text))
        told.add(said.text)
    return given


def _heard(said: Said, previous: Turn) -> Message:
    """A message in the user's name. Some harnesses send a call's result so."""
    is_result = (previous.executions or previous.call.requested_tools is True) and written_result(said.text) is not None
    return Message(role="tool" if is_result else "user", text=said.text)


def _instructions(spans: Sequence[Span]) -> list[Said]:
    found = next((said for span in spans if (said := messages_at(span, "instructions", "system")) is not None), [])
    return [Said("system", found)] if isinstance(found, Missing) else found


def _is_kept_by_provider(spans: Sequence[Span]) -> bool:
    for span in spans:
        if "previous_" in "".join(span.attributes) and any(key.endswith(_SERVER_SIDE) for key in span.attributes):
            return True
        parameters = str(read(span, "parameters") or "")
        if ("previous_" in parameters or "conversation" in parameters) and _SERVER_SIDE_PARAMETER.search(parameters):
            return True
    return False


def _is_a_window(history: list[Said], activity: Activity) -> bool:
    """Whether the agent's input or output shows that the user spoke before the first words sent to the model."""
    first = next((said.text for said in history if said.is_user_speaking), None)
    for whole in (conventions.read_agent_input(activity.agent.spans), activity.output()):
        spoken = [] if isinstance(whole, Missing) else [said.text for said in whole if said.is_user_speaking]
        if first in spoken and spoken[0] != first:
            return True
    return False


def _add_marks(history: list[Said], spans: Sequence[Span]) -> None:
    """A span may record its history twice, with a failed result marked in only one of them."""
    unmarked = {one.id: one for said in history for one in said.responses if one.id and one.flagged is None}
    for other in islice(conventions.read_histories(spans), 1, None) if unmarked else ():
        for response in (one for said in other for one in said.responses if one.flagged is not None):
            if response.id in unmarked:
                unmarked[response.id].flagged = response.flagged


def _opening(
    history: list[Said], instructions: list[Said], own_ids: set[str | None], truncation: Truncation
) -> tuple[list[Event], list[Message], Missing | None]:
    """Splits the first history into earlier turns and the user's last words, which began this run if they end it."""
    end = len(history)
    while end and (history[end - 1].is_user_speaking or history[end - 1].role == "system"):
        end -= 1
    has_prompt = any(said.role == "system" for said in history)
    prompt = [] if has_prompt else [Message(role="system", text=said.text) for said in instructions]
    latest = [Message(role=said.role, text=said.text) for said in history[end:]]
    if not end:
        return [], prompt + latest, None
    exchange = Exchange(truncation, skipped_ids=own_ids, needs_marks=True).read(history[:end])
    return in_sequence([*prompt, *exchange.steps]), latest, exchange.hidden_calls


def _new_user_messages(turn: Turn, previous: Turn) -> Maybe[list[Said]]:
    """What the user said between two model calls."""
    after = previous.followed_by(turn)
    if isinstance(after, Missing):
        return after
    return [] if previous.call.failed else [said for said in after if said.is_user_speaking]


def count_user_turns(activity: Activity) -> None:
    """A reply that asks for nothing gives the user the word. A user who cuts in shows only in the next history."""
    if not activity.calls:
        return
    pairs = [] if activity.is_regular else list(pairwise(activity.turns))
    cut_in = _cut_in(pairs) if pairs and _repeats_a_call(activity) else set()
    counts: dict[Turn | None, int] = {}
    spoken = 1
    for previous, turn in pairs:
        gave_the_word = previous.call.requested_tools is False and not (previous.call.failed or previous.executions)
        counts[turn] = spoken = spoken + (gave_the_word or turn in cut_in)
    for placed in activity.calls:
        placed.call.user_turn = counts.get(placed.turn, 1)


def _cut_in(pairs: list[tuple[Turn, Turn]]) -> set[Turn]:
    """The turns before which the user spoke unasked. Words after every single step are a harness's."""
    steps = [(previous, turn) for previous, turn in pairs if previous.call.requested_tools is not False]
    news = ((turn, _new_user_messages(turn, previous)) for previous, turn in steps)
    found = {turn for turn, said in news if not isinstance(said, Missing) and said}
    return set() if len(found) == len(steps) > 2 else found


def _repeats_a_call(activity: Activity) -> bool:
    """Whether some call was made three times over. Only then is it worth parsing every history."""
    calls = [placed.call for placed in activity.calls]
    if len(calls) - len({call.name for call in calls}) < 2:
        return False
    return max(Counter(f"{call.name}{call.arguments}{call.result}" for call in calls).values()) > 2
