"""The `agent.*` attributes that users set, and how their values are read. Every stage reads them through here."""

from collections.abc import Mapping
from typing import Any

COHORT = "agent.cohort"
TASK_ID = "agent.task.id"
UNATTENDED = "agent.unattended"
JUDGE_REQUIRED = "agent.judge.required"
CITATIONS_REQUIRED = "agent.citations.required"
EXPECTED_IDS = "agent.retrieval.expected_ids"
CHECKPOINT_INDEX = "agent.checkpoint.index"
FAILURE_LABEL = "agent.failure.label"
PRIOR_LABELS = "agent.checkpoint.prior_labels"
ROLE = "agent.role"
REFERENCE = "agent.reference."
"""Followed by a key of a transcript's `reference`, such as `actions` or `answer`."""


def spellings(name: str, aliases: Mapping[str, str]) -> tuple[str, ...]:
    """The keys that an attribute may be set under: the user's alias, which wins, and then our name."""
    return (aliases[name], name) if name in aliases else (name,)


def read_attribute(attributes: Mapping[str, Any], name: str, aliases: Mapping[str, str]) -> Any:
    """An attribute's value, by its alias or our name; None when neither is set."""
    value = attributes.get(aliases[name]) if name in aliases else None
    return attributes.get(name) if value is None else value


def with_aliases(attributes: Mapping[str, Any], aliases: Mapping[str, str]) -> Mapping[str, Any]:
    """The attributes, with each aliased one under our name too."""
    found = {ours: attributes[theirs] for ours, theirs in aliases.items() if theirs in attributes}
    return {**attributes, **found} if found else attributes


def as_flag(value: object) -> bool:
    """A boolean attribute, also from its text, since attributes that are set by the environment are always text."""
    return value.strip().lower() in ("true", "1", "yes", "on") if isinstance(value, str) else value == 1
