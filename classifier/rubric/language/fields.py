"""What a field is, and the kinds of thing that have fields."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from classifier.rubric.facts.context import Facts

Getter = Callable[[Any, Facts], Any]
FieldType = Literal["flag", "number", "name", "text", "json", "attributes", "items"]
"""`name` is text that is safe to put in a record; `text` and `json` are trace content."""

Subject = Literal[
    "run", "call", "argument", "model_call", "message", "sub_agent", "retrieval", "document", "citation", "chunk",
    "action", "check", "turn", "evaluation",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Field:
    kind: FieldType
    get: Getter
    """For `items`, gives the items in sight and why there may be more."""
    meaning: str
    needs: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    of: Subject | None = None
    """What the items are."""
    side: Literal["earlier", "later"] | None = None
    """The items are those of `get` that come before or after the step in hand."""
    step: Callable[[Facts], Any] | None = None
    """The step that evidence points at when this field of the run decides."""
    second_pass: bool = False
    shown: Getter | None = None
    """What evidence may say in place of `get`, for a name that can hold content."""
