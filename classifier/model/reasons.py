"""Why a measurement has no value. The list is open: a rubric may give reasons of its own for not applying."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from classifier.model.tables import table_beside


class Reason(NamedTuple):
    meaning: str
    cure: str = ""


_TABLE = {group: {code: Reason(**own[code]) for code in own} for group, own in table_beside(__file__).items()}
UNAVAILABLE: dict[str, Reason] = _TABLE["unavailable"]
NOT_APPLICABLE: dict[str, Reason] = _TABLE["not_applicable"]
SKIPPED: dict[str, Reason] = _TABLE["skipped"]
"""Why a trace gave no run. Those with a cure look like an agent's, so users are told of them."""

REASONS = UNAVAILABLE | NOT_APPLICABLE
CURED_BY_CONTENT = ("content_not_captured", "content_redacted")
"""Their cures end where a stack's own switch for content capture can be added."""

_MAX_SCOPES = 1000


class SkippedTraces:
    """The tally of traces that gave no run."""

    def __init__(self) -> None:
        self.by_reason: Counter[str] = Counter()
        self.by_scope: Counter[tuple[str, str]] = Counter()
        """Those that look like an agent's, by reason and instrumentation scope. An unknown scope is empty."""
        self.first: dict[str, str] = {}
        """For each reason, where its first trace was."""

    def add(self, reason: str, scopes: Sequence[str] = (), where: str = "") -> None:
        self.by_reason[reason] += 1
        self.first.setdefault(reason, where)
        if reason in SKIPPED and SKIPPED[reason].cure:
            for scope in scopes or ("",):
                has_room = (reason, scope) in self.by_scope or len(self.by_scope) < _MAX_SCOPES
                self.by_scope[reason, scope if has_room else ""] += 1

    def scopes(self, reason: str) -> list[str]:
        """The named ones, commonest first."""
        return [scope for (own, scope), _ in self.by_scope.most_common() if own == reason and scope]
