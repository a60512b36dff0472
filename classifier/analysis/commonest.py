"""Counting names that come from users' data, in bounded memory."""

from collections import Counter

_KEPT = 1000


class Commonest:
    """Exact for up to twice `_KEPT` names. Beyond that the rarer half is forgotten from time to time."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.names = 0
        """How many different names were added, or more once some were forgotten."""

    def add(self, name: str) -> None:
        if name not in self.counts:
            self.names += 1
            if len(self.counts) == 2 * _KEPT:
                self.counts = Counter(dict(self.counts.most_common(_KEPT)))
        self.counts[name] += 1

    def top(self, limit: int) -> dict[str, int]:
        return dict(self.counts.most_common(limit))
