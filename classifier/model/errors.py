"""The errors that are shown to people, as one line and with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UsageError(Exception):
    """A wrong flag, setting or surrounding. The message names the cause and the remedy."""

    exit_code = 2


class Rejected(Exception):
    """Input that cannot be read. `reason` is a short code, fit for a metric label; `detail` holds no content."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    """A suffix for an error message, or "" when nothing is close."""
    close = get_close_matches(str(word), list(choices), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""
