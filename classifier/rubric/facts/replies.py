"""What the agent told the user: in closing, and before that."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from classifier.model.missing import Maybe, Missing
from classifier.model.run import Message, ModelCall, ToolCall
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.facts.ending import ending
from classifier.rubric.facts.flow import all_messages
from classifier.rubric.facts.tools import call_kind
from classifier.rubric.logic import Truth, equal, every, negate, some
from classifier.rubric.patterns import name_matcher
from classifier.rubric.values import hidden_part, leaves


@per_run
def _own_replies(facts: Facts) -> list[ModelCall]:
    return [call for call in facts.run.model_calls if call.agent == 0 and not call.failed]


def last_words(facts: Facts) -> Maybe[str | None]:
    if facts.lost is not None:
        return facts.lost
    texts = (reply.text for reply in reversed(_own_replies(facts)))
    return next((text for text in texts if isinstance(text, Missing) or text.strip()), None)


def _sent_messages(calls: Sequence[ToolCall], facts: Facts) -> list[tuple[ToolCall, Truth]]:
    """The top agent's calls of `message_tools` since the user last spoke, each with whether it went out."""
    own = [call for call in calls if call.agent == 0]
    is_message = name_matcher(facts.parameters.message_tools)
    return [
        (call, sent)
        for call in own
        if (isinstance(call.name, Missing) or is_message(call.name)) and call.user_turn == own[-1].user_turn
        if (sent := every(call.name if isinstance(call.name, Missing) else True, equal(call.outcome, "ok")))
        is not False
    ]


def replied_by_tool(facts: Facts) -> Truth:
    if facts.lost is not None:
        return facts.lost  # the user may have spoken again after the last call in sight
    return some((truth for _, truth in _sent_messages(facts.run.calls, facts)), facts.calls_gap)


def sent_words(calls: Sequence[ToolCall], facts: Facts) -> Maybe[str | None]:
    """The last reply that these calls sent through one of `message_tools`, if any."""
    if not (sent := _sent_messages(calls, facts)):
        return None
    call, went_out = sent[-1]
    gap = went_out if isinstance(went_out, Missing) else hidden_part(call.arguments)
    texts = (leaf for _, leaf in leaves(call.arguments) if isinstance(leaf, str))
    return max(texts, key=len, default=None) if gap is None else gap


@per_run
def closing_words(facts: Facts) -> Maybe[str | None]:
    """What the agent finished with: its answer, a reply sent through a tool, or the words beside its last call."""
    answer = facts.run.answer
    if isinstance(answer, Missing) or answer:
        return answer
    finished = equal(ending(facts), "answered")
    if finished is not True:
        return None if finished is False else finished
    if (sent := sent_words(facts.run.calls, facts)) is not None:
        return sent
    replies = _own_replies(facts)
    return facts.lost if facts.lost is not None else replies[-1].text if replies else None


def is_plain_answer(facts: Facts) -> Truth:
    return answers_plainly(closing_words(facts), facts.run.calls, facts)


def answers_plainly(words: Maybe[str | None], calls: Sequence[ToolCall], facts: Facts) -> Truth:
    """The calls tried to change nothing, and the words state facts without speaking of the agent's work."""
    if isinstance(words, Missing):
        return words
    if not words or not facts.wording.is_plain_answer(words):
        return False
    return negate(some((equal(call_kind(call, facts), "write") for call in calls), facts.calls_gap))


@per_run
def _turn_endings(facts: Facts) -> list[Message]:
    """The messages that the user answered, without the final answer."""
    last = _own_replies(facts)[-1].position
    spoken = [message for message in all_messages(facts)[0] if message.role in ("user", "assistant")]
    return [
        message
        for message, following in pairwise(spoken)
        if (message.role, following.role) == ("assistant", "user") and following.position < last
    ]


def addressed(call: ToolCall, facts: Facts) -> Truth:
    """Whether an earlier turn admitted or worked round the failed call, so that a later claim is about other work."""
    if facts.lost is not None:
        return facts.lost
    replies = _own_replies(facts)
    later = replies[bisect_right(replies, call.position, key=lambda reply: reply.position) : -1]
    facts.spend(len(later))
    # Most runs never hand the turn back, which settles it without their conversation.
    handed_back = some(negate(reply.requested_tools) for reply in later)
    if handed_back is False:
        return False
    gap = all_messages(facts)[1]
    return every(handed_back, _addressed_before_a_claim(call, facts) if gap is None else gap)


def _addressed_before_a_claim(call: ToolCall, facts: Facts) -> Truth:
    endings = _turn_endings(facts)
    found: Truth = False
    unclaimed: Truth = True
    for message in endings[bisect_left(endings, call.position, key=lambda message: message.position) :]:
        text = message.text
        facts.spend(len(facts.run.calls) + (0 if isinstance(text, Missing) else len(text) // 10))
        unclaimed = every(unclaimed, text if isinstance(text, Missing) else negate(facts.wording.claims_success(text)))
        if unclaimed is False:
            break
        admitted = text if isinstance(text, Missing) else facts.wording.admits_failure(text)
        since = (other for other in facts.run.calls if other.turn >= call.turn and other.position < message.position)
        another_way = some((equal(other.outcome, "ok") for other in since), facts.calls_gap)
        found = some((found, every(unclaimed, some((admitted, another_way)))))
        if found is True:
            break
    return found
