"""Tells of raw traces that look like an agent's but gave no run, since every rate leaves them out."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from classifier.analysis.commonest import Commonest
from classifier.model.prose import plural
from classifier.model.reasons import SKIPPED

_SCOPES_SHOWN = 5


class SkippedTraces:
    def __init__(self) -> None:
        self.by_reason: Counter[str] = Counter()
        self._scopes: defaultdict[str, Commonest] = defaultdict(Commonest)
        self._first: dict[str, str] = {}

    def add(self, reason: str, scopes: Sequence[str], where: str) -> None:
        self.by_reason[reason] += 1
        self._first.setdefault(reason, where)
        for scope in scopes:
            self._scopes[reason].add(scope)

    def notes(self, any_run: bool) -> list[str]:
        """Traces that are plainly no agent's are mentioned only when there is nothing else."""
        notes = []
        for reason, traces in self.by_reason.most_common():
            meaning, cure = SKIPPED[reason]
            if cure or not any_run:
                scopes = ", ".join(filter(None, self._scopes[reason].top(_SCOPES_SHOWN)))
                facts = f"{reason}; first in {self._first[reason]}" + (f"; scopes: {scopes}" if scopes else "")
                like = f" that look{'s' * (traces == 1)} like an agent's" if cure else ""
                notes.append(
                    f"{plural(traces, 'trace')}{like} gave no run ({facts}). {meaning}. {cure and cure + '.'}".strip()
                )
        return notes
