"""`--by` and `--where`: finding a label in a record."""

import re
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import msgspec

from classifier.model.errors import UsageError, did_you_mean
from classifier.model.record import Labels
from classifier.tally.entries import EVIDENCE_DIMENSIONS, CountedRun
from classifier.tally.names import OVERFLOW, label_value

LabelValues = tuple[str | None, ...]
"""A record's value for each label of `--by`."""

FEEDBACK = "feedback"
_FIELDS: dict[str, Callable[[CountedRun], Any]] = {
    "task_id": lambda run: run.task,
    "conversation_id": lambda run: run.conversation,
    "ending": lambda run: run.ending,
    "outcome": lambda run: run.summary.outcome,
    "rubric": lambda run: run.summary.rubric and run.summary.rubric.name,
    "rubric_version": lambda run: run.summary.rubric and run.summary.rubric.version,
}
# A user's own attribute with the name of one of these, or of an evidence dimension, keeps its meaning.
_DERIVED: dict[str, Callable[[CountedRun], Any]] = {
    "primary_bucket": lambda run: run.summary.primary,
    FEEDBACK: lambda run: run.feedback,
    "unexplained": lambda run: run.unexplained,
}
_CHOICES = {FEEDBACK: ("fail", "pass", "unavailable"), "unexplained": ("true", "false")}
_RESULTS = frozenset({*_DERIVED, *EVIDENCE_DIMENSIONS, "outcome"})
_CUT_BY_METRICS = re.compile(r".{20,}~[0-9a-f]{8}", re.DOTALL)


class Selection:
    """Which records count, and in which groups. Values of one label are alternatives; labels must all hold.

    A run has every tool that it called and every error type that it met, so `--by tool` puts it in several groups.
    So it is with sub-agents. Where `bucket` fired and its evidence names any of these, only those count.
    """

    def __init__(self, by: Sequence[str] = (), where: Sequence[str] = (), bucket: str | None = None) -> None:
        self.by = tuple(dict.fromkeys(name.strip() for names in by for name in names.split(",")))
        self.notes: list[str] = []
        self._bucket = bucket
        self._wanted: dict[str, set[str]] = {}
        self._unwanted: dict[str, set[str]] = {}
        self._shortens = False
        for condition in where:
            self._add_condition(condition)
        self.names = names = {*self.by, *self._wanted, *self._unwanted}
        self._known = {*_FIELDS, *_RESULTS, *Labels.__annotations__}
        self._unseen = names - self._known
        self._bad_values = {
            name: value
            for name, values in (*self._wanted.items(), *self._unwanted.items())
            for value in values
            if name in _CHOICES and value.strip() not in ("", *_CHOICES[name])
        }
        self.goes_by_results = bool(names & _RESULTS) and not names & {"rubric", "rubric_version"}
        """Whether a replayed record, whose results may differ, must replace one in another group."""
        self.filters = bool(where)

    def _add_condition(self, condition: str) -> None:
        name, equals, value = condition.partition("=")
        label, wanted = name.strip("! "), not name.endswith("!")
        if not equals or not label:
            raise UsageError(f"--where {condition!r}: write LABEL=VALUE or LABEL!=VALUE.")
        if wanted and value == OVERFLOW:
            self.notes.append(f"{value} is how metrics count runs past their limit of labels, so any {label} is read.")
            return
        self._shortens |= bool(_CUT_BY_METRICS.fullmatch(value))
        (self._wanted if wanted else self._unwanted).setdefault(label, set()).update((value, value.strip()))

    def groups(self, run: CountedRun) -> list[LabelValues]:
        """The run's groups; none if `--where` leaves it out."""
        if self._unseen or self._bad_values:
            self._known.update(run.labels, run.attributes)
            self._unseen -= self._known
            self._bad_values = {name: value for name, value in self._bad_values.items() if name not in run.attributes}
        if self.filters and not self._wants(run):
            return []
        return list(product(*[self._values(run, name) for name in self.by]))

    def _wants(self, run: CountedRun) -> bool:
        return all(self._has(run, *wanted) for wanted in self._wanted.items()) and not any(
            self._has(run, *unwanted) for unwanted in self._unwanted.items()
        )

    def _has(self, run: CountedRun, name: str, choices: set[str]) -> bool:
        values = [value or "" for value in self._values(run, name)]
        if self._shortens:
            values += [label_value(value) for value in values]
        return not choices.isdisjoint(values)

    def _values(self, run: CountedRun, name: str) -> Sequence[str | None]:
        if name in run.labels:
            return [as_text(run.labels[name])]
        if name in _FIELDS:
            return [as_text(_FIELDS[name](run))]
        if name in run.attributes or name not in _RESULTS:
            return [as_text(run.attributes.get(name))]
        if name in _DERIVED:
            return [as_text(_DERIVED[name](run))]
        named = run.named_by(self._bucket or "", name)
        return sorted(named or run.used(name).union(*(run.named_by(each, name) for each in run.evidence))) or [None]

    def check_labels_exist(self) -> None:
        """Raises UsageError for a label that no record has, or a value that none can. Call it after reading them."""
        if self._unseen:
            name, known = min(self._unseen), sorted(self._known)
            raise UsageError(
                f"no record has the label {name!r}{did_you_mean(name, known)}. Choose from: {', '.join(known[:30])}."
            )
        for name, value in self._bad_values.items():
            raise UsageError(f"--where {name}={value}: choose from {', '.join(_CHOICES[name])}.")


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
