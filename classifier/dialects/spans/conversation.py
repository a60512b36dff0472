"""What was said in earlier turns and in this run, from the histories that the top agent's model calls were sent."""

from collections.abc import Sequence
from itertools import pairwise

from classifier.dialects import conventions
from classifier.dialects.content.exchange import Exchange
from classifier.dialects.content.said import Said
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.conventions import listed
from classifier.dialects.conventions.lookup import read
from classifier.dialects.spans.activity import Activity
from classifier.dialects.spans.turns import Turn
from classifier.model.missing import CONTEXT_MISSING, SPANS_MISSING, Maybe, Missing
from classifier.model.run import Conversation, Message, ToolCall
from classifier.model.spans import Span

_SERVER_SIDE = (
    "previous_response_id",
    "previous_response.id",
    "previous_message_id",
    '"conversation": "',
    '"conversation": {',
)
_SUMMARIES = ("Here is a summary of the conversation", "Summary of the conversation", "## Conversation Summary")


def read_conversation(activities: Sequence[Activity], in_a_conversation: bool) -> Conversation:
    """`activities` are those of the top agent, which a handoff makes several."""
    top = activities[0]
    turns = [turn for activity in activities for turn in activity.turns]
    spans = turns[0].step.spans if turns else top.agent.spans
    opening = turns[0].history() if turns else conventions.read_agent_input(spans)
    gap = None if top.whole else SPANS_MISSING
    if isinstance(opening, Missing):
        gap, opening = opening, conventions.read_agent_input(top.agent.spans)
    elif (in_a_conversation and not turns) or _is_partial(opening, spans):
        gap = CONTEXT_MISSING
    history = [] if isinstance(opening, Missing) else opening
    own_ids = {placed.id for activity in activities for placed in activity.calls if placed.turn is None}
    messages, earlier_calls = _opening(history, _instructions([*spans, *top.agent.spans]), own_ids, top.truncation)
    for index, turn in enumerate(turns):
        if index:
            news = _new_user_messages(turn, turns[index - 1])
            if isinstance(news, Missing):
                gap = news if gap is None else gap
            else:
                messages += [Message(position=turn.call.position - 1, role="user", text=said.text) for said in news]
        if turn.call.has_text is not False:
            call = turn.call
            messages.append(Message(position=call.position, role="assistant", text=call.text, span_id=call.span_id))
    return Conversation(messages=messages, earlier_calls=earlier_calls, gap=gap)


def _instructions(spans: Sequence[Span]) -> list[Said]:
    found = next((said for span in spans if (said := listed.instructions(span)) is not None), [])
    return [Said("system", found)] if isinstance(found, Missing) else found


def _is_partial(history: list[Said], spans: Sequence[Span]) -> bool:
    """Trimmed, summarised, or kept by the provider."""
    spoken = [said for said in history if said.role != "system"]
    if not spoken or not spoken[0].is_user_speaking:
        return True
    if any(isinstance(said.text, str) and said.text.startswith(_SUMMARIES) for said in history[:2]):
        return True
    asked = {request.id for said in history for request in said.requests}
    if any(response.id and response.id not in asked for said in history for response in said.responses):
        return True
    for span in spans:
        parameters = str(read(span, "parameters") or "").replace('"previous_response_id": null', "")
        if any(mark in parameters or any(key.endswith(mark) for key in span.attributes) for mark in _SERVER_SIDE):
            return True
    return False


def _opening(
    history: list[Said], instructions: list[Said], own_ids: set[str | None], truncation: Truncation
) -> tuple[list[Message], list[ToolCall]]:
    """The user's last words, when they end the history, began this run. All before them is an earlier turn."""
    end = len(history)
    while end and (history[end - 1].is_user_speaking or history[end - 1].role == "system"):
        end -= 1
    exchange = Exchange(truncation, skipped_ids=own_ids, needs_marks=True).read(history[:end])
    earlier, calls, size = exchange.messages, exchange.calls, 1 + exchange.position
    for message in earlier:
        message.position -= size
    turns = 1 + max((call.turn for call in calls), default=0)
    for call in calls:
        call.position, call.turn, call.user_turn = call.position - size, call.turn - turns, 0
    if any(said.role == "system" for said in history):
        instructions = []
    first = [Message(position=-size if end else 0, role="system", text=said.text) for said in instructions]
    latest = [Message(position=int(said.role == "user"), role=said.role, text=said.text) for said in history[end:]]
    return [*first, *earlier, *latest], calls


def _new_user_messages(turn: Turn, previous: Turn) -> Maybe[list[Said]]:
    """What the user said between two model calls."""
    after = previous.followed_by(turn)
    if isinstance(after, Missing):
        return after
    return [] if previous.call.failed else [said for said in after if said.is_user_speaking]


def count_user_turns(activity: Activity) -> None:
    """A reply that asks for nothing gives the user the word. A user who cuts in shows only in the next history."""
    pairs = list(pairwise(activity.turns))
    cut_in = _cut_in(pairs) if _repeats_a_call(activity) else set()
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
    """Only then is it worth parsing every history."""
    if len(activity.calls) < 3:
        return False
    seen: dict[str, int] = {}
    for placed in activity.calls:
        key = f"{placed.call.name}{placed.call.arguments}{placed.call.result}"
        seen[key] = seen.get(key, 0) + 1
    return max(seen.values()) > 2
