"""The counts behind the `agent_*` metrics, by label set. Not thread-safe."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from classifier.config.settings.metrics import MetricsSettings
from classifier.model.feedback import FeedbackRecord
from classifier.model.record import Record
from classifier.monitoring.metrics.catalogue import OVERFLOW, RELEASE_LABELS, RUN_LABELS
from classifier.monitoring.metrics.keys import (
    CappedNames,
    Key,
    LabelRoom,
    LabelSet,
    Tally,
    add_costs,
    add_run,
    add_tools,
    feedback_keys,
    label_value,
)

_RULE_FAILURES = ("rule_error", "rule_timeout")


@dataclass(slots=True)
class LabelSetCounts:
    """What one label set has seen."""

    tools: CappedNames
    evaluators: CappedNames
    overflows: bool = False
    last_seen: float = 0.0
    tally: Tally = field(default_factory=Counter)
    last_failures: dict[str, tuple[str, float]] = field(default_factory=dict)
    """The trace id and time of each bucket's latest failure."""


@dataclass(frozen=True, slots=True)
class LabelSetCopy:
    labels: LabelSet
    tally: dict[Key, int]
    last_failures: dict[str, tuple[str, float]]


class CountsByLabelSet:
    def __init__(self, settings: MetricsSettings) -> None:
        self.label_names = RUN_LABELS + (RELEASE_LABELS if settings.model_and_version_labels else ())
        self.overflow: LabelSet = (OVERFLOW,) * len(self.label_names)
        self.overflow_runs = 0
        self.rule_failures: Counter[tuple[str, str]] = Counter()
        """By bucket and reason. Kept apart from the sets, so that it never falls when one expires."""
        self._settings = settings
        self.unmatched = self._new_counts()
        """Feedback on runs that are not known. It has no labels, and takes no label set's place."""
        self._sets: dict[LabelSet, LabelSetCounts] = {}
        self._room = LabelRoom(settings.max_label_sets)
        self._next_expiry = 0.0

    def add(self, record: Record, keys: Sequence[Key], fired: Sequence[str], now: float) -> None:
        counts = self._find(record["labels"], now)
        self.overflow_runs += counts.overflows
        add_run(counts.tally, keys, record.get("sampling_weight", 1))
        add_tools(counts.tally, record, counts.tools)
        add_costs(counts.tally, record)
        for bucket in fired:
            counts.last_failures[bucket] = (record["trace_id"], now)
        self.rule_failures.update([(key[1], key[3]) for key in keys if key[-1] in _RULE_FAILURES and len(key) == 4])

    def add_feedback(self, feedback: FeedbackRecord, now: float) -> None:
        counts = self._find(feedback["labels"], now) if feedback["labels"] else self.unmatched
        counts.tally.update(feedback_keys(feedback, counts.evaluators))

    def copy(self, now: float) -> list[LabelSetCopy]:
        self._expire(now)
        copies = [LabelSetCopy(labels, dict(c.tally), dict(c.last_failures)) for labels, c in self._sets.items()]
        # Its series differ from those of runs with no labels by their outcome.
        return [*copies, LabelSetCopy(("",) * len(self.label_names), dict(self.unmatched.tally), {})]

    def __len__(self) -> int:
        return len(self._sets) - (self.overflow in self._sets)

    def _new_counts(self) -> LabelSetCounts:
        return LabelSetCounts(CappedNames(self._settings.max_tools), CappedNames(self._settings.max_evaluators))

    def _find(self, labels: Mapping[str, Any], now: float) -> LabelSetCounts:
        raw = tuple([labels[name] or "" for name in self.label_names])
        counts = self._sets.get(raw) or self._admit(raw, now)
        counts.last_seen = now
        return counts

    def _admit(self, raw: LabelSet, now: float) -> LabelSetCounts:
        label_set = tuple(map(label_value, raw))
        if label_set not in self._sets:
            self._expire(now)
            label_set = self._room.fit(label_set)
        if label_set not in self._sets and len(self) >= self._settings.max_label_sets:
            label_set = self.overflow
        if label_set not in self._sets:
            self._sets[label_set] = self._new_counts()
            self._sets[label_set].overflows = OVERFLOW in label_set
            self._room.take(label_set)
        return self._sets[label_set]

    def _expire(self, now: float) -> None:
        # Nothing can be due before the oldest set is, so a flood of new names does not scan the table each time.
        if now >= self._next_expiry:
            idle = self._settings.idle_seconds
            self._sets = {key: c for key, c in self._sets.items() if now < c.last_seen + idle}
            self._room = LabelRoom(self._settings.max_label_sets, self._sets)
            self._next_expiry = min((c.last_seen for c in self._sets.values()), default=now) + idle
