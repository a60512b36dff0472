"""The run's messages and calls, after those of earlier conversation turns."""

from bisect import bisect_left
from operator import attrgetter
from typing import Any

from classifier.model.missing import Maybe, missing
from classifier.model.run import Message
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.logic import first_gap

POSITION = attrgetter("position")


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
