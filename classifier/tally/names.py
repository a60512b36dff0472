"""Names that come from users' data, in bounded number and length."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

OVERFLOW = "__overflow__"
MAX_LABEL_LENGTH = 128
_KEPT = 1000
_FEW_SETS = 4

LabelSet = tuple[str, ...]
_Counts = TypeVar("_Counts")


def label_value(text: str) -> str:
    """Valid UTF-8 of bounded length. A checksum keeps long values with a common start apart."""
    if len(text) <= MAX_LABEL_LENGTH and text.isascii():
        return text
    encoded = text.encode(errors="replace")
    if len(text) <= MAX_LABEL_LENGTH:
        return encoded.decode()
    return f"{encoded.decode()[: MAX_LABEL_LENGTH - 9]}~{zlib.crc32(encoded):08x}"


class CappedNames:
    """Turns names from traces into label values. Past `limit` different names, new ones become OVERFLOW."""

    def __init__(self, limit: float) -> None:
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


class LabelSets(Generic[_Counts]):
    """Counts for a bounded number of label sets, shared out so that an id in one agent's labels costs only that agent
    its detail. A set is dropped once it has been idle for `idle` seconds.

    A label set starts with environment, service and agent. An agent gets a further one while it has fewer than are
    free. The last tenth is kept for agents that have few, and is not for new agents of a service that holds half.
    Past the limit, `spare` more sets tell only agents apart. Then every label is OVERFLOW.
    """

    def __init__(self, new: Callable[[LabelSet], _Counts], limit: int, idle: float, spare: int = 0) -> None:
        self._new, self._limit, self._idle, self._spare = new, limit, idle, spare
        self.sets: dict[LabelSet, _Counts] = {}
        self._last_seen: dict[LabelSet, float] = {}
        self._held: Counter[LabelSet] = Counter()
        """How many sets start with these labels."""
        self._next_expiry = 0.0

    def find(self, labels: Mapping[str, Any], names: Iterable[str], now: float) -> _Counts:
        key = tuple([str(labels.get(name) or "") for name in names])
        if (counts := self.sets.get(key)) is None:
            key = self._admit(tuple(map(label_value, key)), now)
            counts = self.sets[key]
        self._last_seen[key] = now
        return counts

    def _admit(self, key: LabelSet, now: float) -> LabelSet:
        """The set under which these labels count, which is made if need be."""
        if key not in self.sets:
            self.expire(now)
            key = self._fit(key)
        if key not in self.sets:
            self.sets[key] = self._new(key)
            self._held.update(((), key[:2], key[:3]))
        return key

    def expire(self, now: float) -> None:
        # Nothing can be due before the oldest set is, so a flood of new names does not scan the table each time.
        if now >= self._next_expiry:
            self._last_seen = {key: seen for key, seen in self._last_seen.items() if now < seen + self._idle}
            self.sets = {key: self.sets[key] for key in self._last_seen}
            self._held = Counter(key[:length] for key in self.sets for length in (0, 2, 3))
            self._next_expiry = min(self._last_seen.values(), default=now) + self._idle

    def __len__(self) -> int:
        """Leaves out the set whose labels are all OVERFLOW."""
        return len(self.sets) - self._held[(OVERFLOW,) * 3]

    def _fit(self, labels: LabelSet) -> LabelSet:
        """A new label set, with OVERFLOW for the labels that there is no room to tell apart."""
        free, reserved, kept = self._limit - self._held[()], self._limit // 10, len(labels)
        if of_agent := self._held[labels[:3]]:
            kept = len(labels) if of_agent < free - (reserved if of_agent >= _FEW_SETS else 0) else 3
        elif free <= reserved and self._held[labels[:2]] > self._limit // 2:
            kept = 2
        for most, fewer in ((self._limit, 3), (self._limit + self._spare, 0)):
            if len(self) >= most and _cut(labels, kept) not in self.sets:
                kept = min(kept, fewer)
        return _cut(labels, kept)


def _cut(labels: LabelSet, kept: int) -> LabelSet:
    return labels[:kept] + (OVERFLOW,) * (len(labels) - kept)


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
