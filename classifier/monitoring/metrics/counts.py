"""Counts of records by label set, in plain dicts so that a record costs microseconds. Not thread-safe."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from classifier.model.record import Record
from classifier.monitoring.metrics.catalogue import MAX_LABEL_LENGTH, MAX_REASONS, OVERFLOW

LabelSet = tuple[str, ...]
_RULE_FAILURES = frozenset({"rule_error", "rule_timeout"})


@dataclass(slots=True)
class LabelSetCounts:
    """What one label set has seen."""

    last_seen: float = 0.0
    outcomes: dict[str, int] = field(default_factory=dict)
    measurements: dict[tuple[str, str, str | None], int] = field(default_factory=dict)
    """By bucket, status and reason."""
    failures: dict[str, int] = field(default_factory=dict)
    last_failures: dict[str, tuple[str, float]] = field(default_factory=dict)
    """The trace id and time of each bucket's latest failure."""
    primaries: dict[str, int] = field(default_factory=dict)
    verdicts: dict[bool, int] = field(default_factory=dict)

    def copy(self) -> "LabelSetCounts":
        return replace(self, **{name: getattr(self, name).copy() for name in _TABLES})


_TABLES = ("outcomes", "measurements", "failures", "last_failures", "primaries", "verdicts")


def label_value(text: str) -> str:
    """Valid UTF-8 of bounded length. A checksum keeps long values with a common start apart."""
    encoded = text.encode(errors="replace")
    if len(text) <= MAX_LABEL_LENGTH:
        return encoded.decode()
    return f"{encoded.decode()[: MAX_LABEL_LENGTH - 9]}~{zlib.crc32(encoded):08x}"


class CountsByLabelSet:
    def __init__(self, label_names: Sequence[str], max_sets: int, idle_seconds: float) -> None:
        self.label_names = tuple(label_names)
        self.overflow: LabelSet = (OVERFLOW,) * len(label_names)
        self.overflow_runs = 0
        self.rule_failures: Counter[tuple[str, str]] = Counter()
        """By bucket and reason. Kept apart from the sets, so that it never falls when one expires."""
        self._max_sets = max_sets
        self._idle_seconds = idle_seconds
        self._sets: dict[LabelSet, LabelSetCounts] = {}
        self._reasons: set[str] = set()
        self._next_expiry = 0.0

    def add(self, record: Record, now: float) -> list[str]:
        """Count the record, and return the buckets that fired on it, shadow ones too."""
        labels: Any = record["labels"]
        label_set = tuple([labels[name] or "" for name in self.label_names])
        counts = self._sets.get(label_set) or self._admit(label_set, now)
        counts.last_seen = now
        counts.outcomes[record["outcome"]] = counts.outcomes.get(record["outcome"], 0) + 1

        fired = []
        measurements = counts.measurements
        for bucket, measurement in record["buckets"].items():
            reason = measurement["reason"]
            try:
                measurements[bucket, measurement["measurement_status"], reason] += 1
            except KeyError:
                key = (bucket, measurement["measurement_status"], self._bounded(reason))
                measurements[key] = measurements.get(key, 0) + 1
            if measurement["value"]:
                fired.append(bucket)
                counts.failures[bucket] = counts.failures.get(bucket, 0) + 1
                counts.last_failures[bucket] = (record["trace_id"], now)
            elif reason in _RULE_FAILURES:
                self.rule_failures[bucket, reason] += 1

        if (primary := record["primary_bucket"]) is not None:
            counts.primaries[primary] = counts.primaries.get(primary, 0) + 1
        if (success := record["judge"]["success"]) is not None:
            counts.verdicts[success] = counts.verdicts.get(success, 0) + 1
        return fired

    def snapshot(self, now: float) -> dict[LabelSet, LabelSetCounts]:
        self._expire(now)
        return {label_set: counts.copy() for label_set, counts in self._sets.items()}

    def __len__(self) -> int:
        return len(self._sets) - (self.overflow in self._sets)

    def _admit(self, raw: LabelSet, now: float) -> LabelSetCounts:
        label_set = tuple(map(label_value, raw))
        if label_set not in self._sets:
            self._expire(now)
            if len(self) >= self._max_sets:
                label_set = self.overflow
                self.overflow_runs += 1
        if label_set not in self._sets:
            self._sets[label_set] = LabelSetCounts()
        return self._sets[label_set]

    def _expire(self, now: float) -> None:
        # Nothing can be due before the oldest set is, so a flood of new names does not scan the table each time.
        if now >= self._next_expiry:
            self._sets = {key: c for key, c in self._sets.items() if now < c.last_seen + self._idle_seconds}
            self._next_expiry = min((c.last_seen for c in self._sets.values()), default=now) + self._idle_seconds

    def _bounded(self, reason: str | None) -> str | None:
        """The reason as a label, or OVERFLOW past MAX_REASONS, since a team's own detector can give any reason."""
        if reason is None:
            return None
        reason = label_value(reason)
        if len(self._reasons) < MAX_REASONS:
            self._reasons.add(reason)
        return reason if reason in self._reasons else OVERFLOW
