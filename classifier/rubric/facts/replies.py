"""What the agent told the user before its final answer."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from classifier.model.missing import Maybe, Missing
from classifier.model.run import Message, ModelCall, ToolCall
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.facts.flow import all_messages
from classifier.rubric.logic import Truth, equal, every, negate, some


@per_run
def _own_replies(facts: Facts) -> list[ModelCall]:
    return [call for call in facts.run.model_calls if call.agent == 0 and not call.failed]


def last_words(facts: Facts) -> Maybe[str | None]:
    if facts.lost is not None:
        return facts.lost
    texts = (reply.text for reply in reversed(_own_replies(facts)))
    return next((text for text in texts if isinstance(text, Missing) or text.strip()), None)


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
