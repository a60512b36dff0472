"""The tallies behind the `agent_*` metrics, one for each label set, and their text in a scrape. Not thread-safe.

They are nearly all of a scrape: 100,000 series at 500 label sets. prometheus-client sorts and escapes every label of
every series, which takes the worker's one core for seconds. Here a label set's labels are escaped once, into a
template for each metric. A test checks that the library would write the same text.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from classifier.config.settings import MetricsSettings
from classifier.model.bucket import Bucket
from classifier.monitoring.metrics.catalogue import AGENT_METRICS, MAX_RUN_AGE, RELEASE_LABELS, RUN_LABELS, Metric
from classifier.tally.codes import CODES, Key
from classifier.tally.entries import CountedRun
from classifier.tally.names import OVERFLOW, LabelSet, LabelSets, label_value
from classifier.tally.stored import StoredFeedback
from classifier.tally.tally import OUTCOMES, UNSAMPLED, Names, Tally, Totals, costs_of, feedback_of, work_of

# OpenMetrics allows an exemplar's labels 128 characters in all.
_MAX_EXEMPLAR_ID = 100

Series = tuple[str, tuple[str, ...]]
"""A metric's name, and the escaped values of its own labels in the order of their names."""

_VERDICTS = {"passed": "pass", "failed": "fail"}


@dataclass(slots=True, eq=False)
class LabelSetCounts:
    labels: LabelSet
    names: Names
    tally: Tally = field(default_factory=Tally)
    last_failures: dict[str, tuple[str, float]] = field(default_factory=dict)
    """The trace id and time of each bucket's latest failure."""


class CountsByLabelSet:
    def __init__(self, settings: MetricsSettings) -> None:
        self.label_names = RUN_LABELS + (RELEASE_LABELS if settings.model_and_version_labels else ())
        self.overflow_runs = 0
        self._unmatched = LabelSetCounts(("",) * len(self.label_names), Names(settings))
        """Feedback on runs that are not known. It has no labels, and takes no label set's place."""
        limit, idle = settings.max_label_sets, settings.idle_seconds
        self.by_labels = LabelSets(lambda labels: LabelSetCounts(labels, Names(settings)), limit, idle)

    def add(self, runs: Sequence[CountedRun], now: float) -> None:
        by_set: defaultdict[LabelSetCounts, list[CountedRun]] = defaultdict(list)
        for run in runs:
            by_set[counts := self._find(run.labels, now)].append(run)
            self.overflow_runs += OVERFLOW in counts.labels
            counts.tally.add_amounts(work_of(run, counts.names) + costs_of(run))
            if run.ended is not None and not run.summary.incomplete:
                counts.tally.counts["age",] += min(max(now - run.ended, 0), MAX_RUN_AGE)
            for bucket in run.evidence:
                counts.last_failures[bucket] = (run.trace_id or "", now)
        for counts, own in by_set.items():
            counts.tally.add(own)

    def add_unmeasured(self, run: CountedRun, now: float) -> None:
        self._find(run.labels, now).tally.counts.update(code for code in run.codes if code in CODES.blocking_reasons)

    def add_feedback(self, feedback: StoredFeedback, now: float) -> None:
        counts = self._find(feedback.labels, now) if feedback.labels else self._unmatched
        amounts = feedback_of(feedback, feedback.outcome or "unmatched", feedback.fired or (), counts.names)
        counts.tally.add_amounts(amounts)

    def copy(self, now: float) -> list[LabelSetCounts]:
        self.by_labels.expire(now)
        return [
            replace(each, tally=Tally(each.tally.counts), last_failures=dict(each.last_failures))
            for each in (*self.by_labels.sets.values(), self._unmatched)
        ]

    def _find(self, labels: Mapping[str, Any], now: float) -> LabelSetCounts:
        return self.by_labels.find(labels, self.label_names, now)


def agent_metrics_text(
    sets: Sequence[LabelSetCounts], label_names: Sequence[str], buckets: Sequence[Bucket], openmetrics: bool
) -> str:
    """An agent's run, failure and verdict series start at 0, so that `increase()` sees their first step."""
    severities = {bucket.id: bucket.severity for bucket in buckets}
    series_of = lru_cache(None)(lambda key: _series(key, severities))
    zeros = dict.fromkeys(_keys_from_zero(buckets), 0)
    lines = {metric.name: [_heading(metric, openmetrics)] for metric in AGENT_METRICS}
    for counts in sets:
        labels = dict(zip(label_names, counts.labels, strict=True))
        templates = {metric.name: _template(metric, labels) for metric in AGENT_METRICS}
        totals = Totals(counts.tally.counts)
        weighted: dict[Series, float] = defaultdict(float)
        for key, count in (zeros | totals.counts if totals.runs else totals.counts).items():
            plain, estimate = series_of(key)
            if estimate and count:
                weighted[estimate] += count
            if plain:
                name, values = plain
                line = templates[name] % (*values, float(count))
                if openmetrics and count and key[0] == "fired":
                    line = _with_exemplar(line, *counts.last_failures[key[1]])
                lines[name].append(line)
        for (name, values), total in weighted.items():
            lines[name].append(templates[name] % (*values, total))
    return "".join(["".join(family) for family in lines.values()])


def _keys_from_zero(buckets: Sequence[Bucket]) -> list[Key]:
    return [
        *(("outcome", outcome) for outcome in OUTCOMES),
        *(("fired", bucket.id) for bucket in buckets),
        *(("measured", bucket.id, "observed", "") for bucket in buckets),
        *(("primary", bucket.id) for bucket in buckets if not bucket.shadow),
        ("judge", "passed", ""),
        ("judge", "failed", ""),
        ("age",),
    ]


def _series(key: Key, severities: Mapping[str, str]) -> tuple[Series | None, Series | None]:
    """The plain series and the weighted one that a key counts in. A bucket that left the rubric has neither."""
    if key[0] == UNSAMPLED:
        return None, _series(key[1], severities)[1]
    found = {}
    for metric in (metric for metric in AGENT_METRICS if metric.counts[0] == key[0]):
        values = dict(zip(metric.counts[1:], key[1:], strict=False))
        if "bucket" in values:
            values["severity"] = severities.get(values["bucket"])
        if "verdict" in values:
            values["verdict"] = _VERDICTS.get(values["verdict"], values["verdict"])
        if None not in values.values() and all(values[label] in only for label, only in metric.only.items()):
            found[metric.weighted] = metric.name, tuple(_escape(values[label]) for label in sorted(metric.labels))
    return found.get(False), found.get(True)


def _heading(metric: Metric, openmetrics: bool) -> str:
    name = metric.name.removesuffix("_total") if openmetrics else metric.name
    return f"# HELP {name} {metric.help}\n# TYPE {name} counter\n"


def _template(metric: Metric, labels: dict[str, str]) -> str:
    values = {name: _escape(value).replace("%", "%%") for name, value in labels.items()}
    pairs = sorted((values | dict.fromkeys(metric.labels, "%s")).items())
    return metric.name + "{" + ",".join([f'{name}="{value}"' for name, value in pairs]) + "} %r\n"


def _with_exemplar(line: str, trace_id: str, time: float) -> str:
    return f'{line[:-1]} # {{trace_id="{_escape(label_value(trace_id)[:_MAX_EXEMPLAR_ID])}"}} 1.0 {time}\n'


def _escape(value: str) -> str:
    return value.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")
