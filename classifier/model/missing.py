"""The value for evidence that exists, or may, but cannot be seen."""

from functools import cache
from typing import NoReturn, TypeAlias, TypeVar, final


class MissingEvidence(Exception):
    """Raised when code uses a missing value as if it were there."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@final
class Missing:
    """Not known, and why. Something known to be absent is None, "" or an empty list instead."""

    __slots__ = ("reason",)

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __bool__(self) -> NoReturn:
        # `if value:` is how a blind spot turns into a healthy zero.
        raise MissingEvidence(self.reason)

    def __repr__(self) -> str:
        return f"Missing({self.reason!r})"


@cache
def missing(reason: str) -> Missing:
    """The one Missing for a reason, so that runs compare equal."""
    return Missing(reason)


T = TypeVar("T")
Maybe: TypeAlias = T | Missing

CONTENT_NOT_CAPTURED = missing("content_not_captured")
CONTENT_REDACTED = missing("content_redacted")
CONTENT_TRUNCATED = missing("content_truncated")
CONTENT_TOO_LARGE = missing("content_too_large")
CONTENT_UNREADABLE = missing("content_unreadable")
ATTRIBUTES_DROPPED = missing("attributes_dropped")
TOOL_DEFINITIONS_MISSING = missing("tool_definitions_missing")
FINISH_REASON_MISSING = missing("finish_reason_missing")
TOOL_OUTCOME_MISSING = missing("tool_outcome_missing")
ERROR_WITHHELD = missing("error_withheld")
ENDING_UNKNOWN = missing("ending_unknown")
CONTEXT_MISSING = missing("context_missing")
SPANS_MISSING = missing("spans_missing")
RETRIEVAL_DETAILS_MISSING = missing("retrieval_details_missing")
LANGUAGE_NOT_COVERED = missing("language_not_covered")
