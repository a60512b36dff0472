"""What the agent told the user: in closing, and before that."""

from collections.abc import Sequence

from classifier.model.missing import Maybe, Missing
from classifier.model.run import ModelCall, ToolCall
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.facts.ending import ending
from classifier.rubric.facts.tools import call_kind
from classifier.rubric.logic import Truth, equal, every, negate, some
from classifier.rubric.values import hidden_part, leaves


@per_run
def own_replies(facts: Facts) -> list[ModelCall]:
    return [call for call in facts.run.model_calls if call.agent == 0 and not call.failed]


def last_words(facts: Facts) -> Maybe[str | None]:
    if facts.lost is not None:
        return facts.lost
    texts = (reply.text for reply in reversed(own_replies(facts)))
    return next((text for text in texts if isinstance(text, Missing) or text.strip()), None)


def _sent_messages(calls: Sequence[ToolCall], facts: Facts) -> list[tuple[ToolCall, Truth]]:
    """The top agent's calls of `message_tools` since the user last spoke, each with whether it went out."""
    own = [call for call in calls if call.agent == 0]
    return [
        (call, sent)
        for call in own
        if call.user_turn == own[-1].user_turn and (is_message := facts.tools.is_message(call.name)) is not False
        if (sent := every(is_message, equal(call.outcome, "ok"))) is not False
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
    replies = own_replies(facts)
    return facts.lost if facts.lost is not None else replies[-1].text if replies else None


def is_plain_answer(facts: Facts) -> Truth:
    return answers_plainly(closing_words(facts), facts.run.calls, facts)


def answers_plainly(words: Maybe[str | None], calls: Sequence[ToolCall], facts: Facts) -> Truth:
    """The calls tried to change nothing, and the words state facts without speaking of the agent's work."""
    if isinstance(words, Missing):
        return words
    if not words or not facts.text(words).is_plain_answer:
        return False
    return negate(some((equal(call_kind(call, facts), "write") for call in calls), facts.calls_gap))
