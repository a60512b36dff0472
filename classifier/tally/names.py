"""Names that come from users' data, in bounded number and length."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

OVERFLOW = "__overflow__"
MAX_LABEL_LENGTH = 128
_KEPT = 1000
_FEW_SETS = 4

LabelSet = tuple[str, ...]


def label_value(text: str) -> str:
    """Valid UTF-8 of bounded length. A checksum keeps long values with a common start apart."""
    if len(text) <= MAX_LABEL_LENGTH and text.isascii():
        return text
    encoded = text.encode(errors="replace")
    if len(text) <= MAX_LABEL_LENGTH:
        return encoded.decode()
    return f"{encoded.decode()[: MAX_LABEL_LENGTH - 9]}~{zlib.crc32(encoded):08x}"


def label_set(labels: Mapping[str, Any], names: Iterable[str]) -> LabelSet:
    return tuple([str(labels.get(name) or "") for name in names])


class CappedNames:
    """Turns names from traces into label values. Past `limit` different names, new ones become OVERFLOW."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._names: set[str] = set()

    def __call__(self, name: str) -> str:
        if name in self._names:
            return name
        name = label_value(name)
        if len(self._names) < self._limit:
            self._names.add(name)
        return name if name in self._names else OVERFLOW

    def __contains__(self, name: str) -> bool:
        return label_value(name) in self._names


class LabelRoom:
    """Shares a limited number of label sets out, so that an id in one agent's labels costs only that agent its detail.

    A label set starts with environment, service and agent. An agent gets a further one while it has fewer than are
    free. The last tenth is kept for agents that have few, and is not for new agents of a service that holds half.
    """

    def __init__(self, limit: int, in_use: Iterable[LabelSet] = ()) -> None:
        self._limit = limit
        self._held: Counter[LabelSet] = Counter()
        """How many sets start with these labels."""
        for labels in in_use:
            self.take(labels)

    def fit(self, labels: LabelSet) -> LabelSet:
        """A new label set, with OVERFLOW for the labels that there is no room to tell apart."""
        free, reserved, kept = self._limit - self._held[()], self._limit // 10, len(labels)
        if free <= reserved and self._held[labels[:2]] > self._limit // 2:
            kept = 2
        of_agent = self._held[labels[:3]]
        if of_agent:
            kept = len(labels) if of_agent < free - (reserved if of_agent >= _FEW_SETS else 0) else 3
        return labels[:kept] + (OVERFLOW,) * (len(labels) - kept)

    def take(self, labels: LabelSet) -> None:
        self._held.update(((), labels[:2], labels[:3]))


class Commonest:
    """Exact for up to twice `_KEPT` names. Beyond that the rarer half is forgotten from time to time."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self.names = 0
        """How many different names were added, or more once some were forgotten."""

    def add(self, name: str) -> None:
        if name not in self._counts:
            self.names += 1
            if len(self._counts) == 2 * _KEPT:
                self._counts = self.top(_KEPT)
        self._counts[name] = self._counts.get(name, 0) + 1

    def top(self, limit: int) -> dict[str, int]:
        return dict(Counter(self._counts).most_common(limit))
