"""Whether some words are about a call, as "your refund has been issued" is about `issue_refund`."""

from functools import lru_cache
from typing import Final, NamedTuple

from classifier.model.missing import Maybe, Missing
from classifier.model.run import ToolCall
from classifier.rubric.facts.context import Facts
from classifier.rubric.facts.tools import WRITE_VERBS, call_kind, name_words, tool_arguments, tool_name
from classifier.rubric.values import as_text, hidden_part, leaves
from classifier.rubric.wording.terms import Terms

VALUE_CHARS: Final = 2000

_VAGUE_VERBS: Final = frozenset(
    "add apply change create do edit execute initiate issue make mark modify perform place process put request run "  # noqa: SIM905
    "send set start submit update write".split()
)
"""These say little without their object."""
_CHECKS: Final = frozenset({"verify", "validate", "authenticate", "test", "tests"})
_ACTIONS: Final = (WRITE_VERBS | _CHECKS | {"refund", "return", "transfer", "schedule"}) - _VAGUE_VERBS


class Subject(NamedTuple):
    action: frozenset[str]
    """One of these terms is in any sentence that is about the call."""
    name: frozenset[str]
    ids: frozenset[str]
    """The terms of its arguments that hold a digit."""


def subject(call: ToolCall, facts: Facts) -> Maybe[Subject]:
    tool, kind, arguments = tool_name(call, facts), call_kind(call, facts), tool_arguments(call, facts)
    if isinstance(tool, Missing):
        return tool
    if isinstance(kind, Missing):
        return kind
    if (hidden := hidden_part(arguments)) is not None:
        return hidden
    terms = facts.wording.terms
    ids = frozenset(term for term in terms_of_value(arguments, facts) if not term.isalpha())
    return Subject(*_name_terms(tool[:200], kind == "write", terms), ids)


def terms_of_value(value: object, facts: Facts) -> frozenset[str]:
    text = " ".join(as_text(leaf) for _, leaf in leaves(value) if not isinstance(leaf, Missing))
    return facts.wording.terms.of(text[:VALUE_CHARS])


@lru_cache(maxsize=1024)
def _name_terms(tool: str, writes: bool, terms: Terms) -> tuple[frozenset[str], frozenset[str]]:
    """A telling verb is the action or, with none, any other word. A look-up has no action, unless it is a check."""
    words = name_words(tool)
    action = [word for word in words if word in (_ACTIONS if writes else _CHECKS)][:1]
    if writes and not action:
        action = [word for word in words if word not in _VAGUE_VERBS]
    return terms.of(" ".join(action)), terms.of(" ".join(words))
