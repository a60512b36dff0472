"""The tallies behind the `agent_*` metrics, one for each label set. Not thread-safe."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from classifier.config.settings import MetricsSettings
from classifier.monitoring.metrics.catalogue import MAX_RUN_AGE, RELEASE_LABELS, RUN_LABELS
from classifier.tally.codes import CODES
from classifier.tally.counted_run import CountedRun
from classifier.tally.names import OVERFLOW, CappedNames, LabelRoom, LabelSet, label_set, label_value
from classifier.tally.stored import StoredFeedback
from classifier.tally.tally import Names, Tally, Totals


@dataclass(slots=True)
class LabelSetCounts:
    labels: LabelSet
    names: Names
    last_seen: float = 0.0
    tally: Tally = field(default_factory=Tally)
    last_failures: dict[str, tuple[str, float]] = field(default_factory=dict)
    """The trace id and time of each bucket's latest failure."""


class CountsByLabelSet:
    def __init__(self, settings: MetricsSettings) -> None:
        self.label_names = RUN_LABELS + (RELEASE_LABELS if settings.model_and_version_labels else ())
        self.overflow: LabelSet = (OVERFLOW,) * len(self.label_names)
        self.overflow_runs = 0
        self._settings = settings
        self._all = Tally()
        """Kept apart from the sets, so that it never falls when one expires."""
        self._unmatched = self._new_counts(("",) * len(self.label_names))
        """Feedback on runs that are not known. It has no labels, and takes no label set's place."""
        self._sets: dict[LabelSet, LabelSetCounts] = {}
        self._room = LabelRoom(settings.max_label_sets)
        self._next_expiry = 0.0

    def add(self, run: CountedRun, now: float) -> None:
        counts = self._find(run.labels, now)
        self.overflow_runs += OVERFLOW in counts.labels
        self._all.add([run])
        counts.tally.add([run])
        counts.tally.add_work(run, counts.names)
        counts.tally.add_costs(run)
        if run.ended is not None and not run.summary.incomplete:
            counts.tally.counts["age",] += min(max(now - run.ended, 0), MAX_RUN_AGE)
        for bucket in run.evidence:
            counts.last_failures[bucket] = (run.trace_id or "", now)

    def add_unmeasured(self, run: CountedRun, now: float) -> None:
        self._find(run.labels, now).tally.counts.update(code for code in run.codes if code in CODES.blocking_reasons)

    def add_feedback(self, feedback: StoredFeedback, now: float) -> None:
        counts = self._find(feedback.labels, now) if feedback.labels else self._unmatched
        counts.tally.add_evaluation(feedback, feedback.outcome or "unmatched", feedback.fired or (), counts.names)

    def rule_failures(self) -> dict[tuple[str, str], float]:
        """By bucket and reason."""
        totals = Totals(self._all)
        failed = [key for key in totals.keys("measured") if key[3] in ("rule_error", "rule_timeout")]
        return {(key[1], key[3]): totals.counts[key] for key in sorted(failed)}

    def copy(self, now: float) -> list[LabelSetCounts]:
        self._expire(now)
        return [
            replace(each, tally=Tally(each.tally.counts), last_failures=dict(each.last_failures))
            for each in (*self._sets.values(), self._unmatched)
        ]

    def __len__(self) -> int:
        return len(self._sets) - (self.overflow in self._sets)

    def _new_counts(self, labels: LabelSet) -> LabelSetCounts:
        limits = (self._settings.max_tools, self._settings.max_sub_agents, self._settings.max_evaluators)
        return LabelSetCounts(labels, Names(*map(CappedNames, limits)))

    def _find(self, labels: Mapping[str, Any], now: float) -> LabelSetCounts:
        raw = label_set(labels, self.label_names)
        counts = self._sets.get(raw) or self._admit(tuple(map(label_value, raw)), now)
        counts.last_seen = now
        return counts

    def _admit(self, labels: LabelSet, now: float) -> LabelSetCounts:
        if labels not in self._sets:
            self._expire(now)
            labels = self._room.fit(labels)
        if labels not in self._sets and len(self) >= self._settings.max_label_sets:
            labels = self.overflow
        if labels not in self._sets:
            self._sets[labels] = self._new_counts(labels)
            self._room.take(labels)
        return self._sets[labels]

    def _expire(self, now: float) -> None:
        # Nothing can be due before the oldest set is, so a flood of new names does not scan the table each time.
        if now >= self._next_expiry:
            idle = self._settings.idle_seconds
            self._sets = {key: c for key, c in self._sets.items() if now < c.last_seen + idle}
            self._room = LabelRoom(self._settings.max_label_sets, self._sets)
            self._next_expiry = min((c.last_seen for c in self._sets.values()), default=now) + idle
