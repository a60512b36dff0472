"""One bucket while a rubric is being read: its keys, where each was given, and the cases that it has gathered."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from classifier.config.yamlfile import Location, YamlDocument
from classifier.rubric.loading.shipped import FIRST_CASE_COUNTS, SHIPPED
from classifier.rubric.loading.spec import REQUIRED_CASES, BucketSpec, Case


class Place(NamedTuple):
    document: YamlDocument
    location: Location = ()

    def at(self, *steps: str | int) -> "Place":
        return Place(self.document, (*self.location, *steps))

    def relative(self, path: str) -> Path:
        return Path(self.document.source).parent / path

    @property
    def shipped(self) -> bool:
        return self.document.source.startswith(f"{SHIPPED}{os.sep}")

    def __str__(self) -> str:
        return self.document.where(self.location) if self.document.lines else self.document.source


class CaseDraft(NamedTuple):
    case: Case
    place: Place
    source: "CaseDraft | None" = None
    """For a case with no run of its own, the case whose run it uses."""
    binding: bool = True
    """Its failure is an error. Otherwise it is a warning, since a rubric that once loaded must go on loading."""


@dataclass(frozen=True)
class BucketDraft:
    spec: BucketSpec
    pack: str | None
    origin: Place
    changed_at: dict[str, Place] = field(default_factory=dict)
    invalid_keys: frozenset[str] = frozenset()
    """Keys that were given wrongly, and so are not also reported as lacking."""
    cases: tuple[CaseDraft, ...] = ()
    """Those that it inherits, then its own."""

    @property
    def as_shipped(self) -> bool:
        return self.origin.shipped and not self.changed_at

    def place(self, key: str) -> Place:
        return self.changed_at.get(key, self.origin).at(key)

    def preconditions(self) -> Iterator[tuple[Literal["scope", "applies_when"], Place, Any, str]]:
        """Each one's key, place and condition, and the reason that is recorded when it is false."""
        if self.spec.scope is not None:
            yield "scope", self.place("scope"), self.spec.scope, "out_of_scope"
        for number, node in enumerate(self.spec.applies_when):
            tests = {key: value for key, value in node.items() if key != "otherwise"}
            otherwise = str(node.get("otherwise", "precondition_absent"))
            yield "applies_when", self.place("applies_when").at(number), tests, otherwise


def overridden(base: BucketDraft, change: BucketSpec, place: Place) -> BucketDraft:
    values = {key: getattr(change, key) for key in sorted(change.model_fields_set)}
    if "alert" in values:
        values["alert"] = base.spec.alert.model_copy(update=change.alert.model_dump(exclude_unset=True))
    if values.keys() & {"rule", "detector"}:
        values = {"rule": None, "detector": None, **values}
    changed_at = {**base.changed_at, **dict.fromkeys(values, place)}
    inherited = base.cases
    if {case.expect for case in change.cases} >= REQUIRED_CASES.keys():
        redefined = not values.keys().isdisjoint(("rule", "detector", "applies_when"))
        inherited = () if redefined else tuple(case._replace(binding=False) for case in inherited)
    cases = (*inherited, *own_cases(change, place, inherited))
    values["cases"] = [one.case for one in cases]
    return replace(base, spec=base.spec.model_copy(update=values), changed_at=changed_at, cases=cases)


def own_cases(spec: BucketSpec, place: Place, inherited: tuple[CaseDraft, ...]) -> tuple[CaseDraft, ...]:
    binding = FIRST_CASE_COUNTS.get(spec.id, len(spec.cases)) if place.shipped else len(spec.cases)
    own = [CaseDraft(case, place.at("cases", n), None, n < binding) for n, case in enumerate(spec.cases)]
    firing = next((one for one in (*own, *inherited) if one.case.expect == "fires" and one.case.has_run), None)
    return tuple(one if one.case.has_run else one._replace(source=firing) for one in own)
