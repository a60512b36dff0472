"""A run's labels, from its attributes."""

from collections.abc import Mapping, Sequence
from typing import Any

from classifier.model.run import Run


def set_labels(run: Run, conversation_keys: Sequence[str]) -> None:
    attributes = run.attributes
    run.environment = read_label(attributes, "deployment.environment.name", "deployment.environment")
    run.service_name = read_label(attributes, "service.name")
    run.version = read_label(attributes, "gen_ai.agent.version", "service.version")
    run.agent_name = read_label(attributes, "gen_ai.agent.name")
    run.conversation_id = read_label(attributes, *conversation_keys)


def read_label(attributes: Mapping[str, Any], *keys: str) -> str | None:
    """The first of the keys that holds text or a number."""
    for key in filter(attributes.__contains__, keys):
        value = attributes[key]
        if type(value) is str and value:
            return value
        if type(value) in (int, float) and abs(value) < 2**64:
            return str(value)
    return None
