"""Reading a rubric file, with what it extends and its packs, into one list of buckets and parameters."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from classifier.config.validation import explain
from classifier.config.yamlfile import Location, YamlDocument, read_yaml
from classifier.model.errors import UsageError, did_you_mean
from classifier.rubric.loading.shipped import SHIPPED
from classifier.rubric.loading.spec import BucketSpec, PackFile, RubricFile, Scope
from classifier.rubric.values import keys, leaves
from classifier.rubric.wording import Language

DEFAULT = SHIPPED / "default.yaml"
File = TypeVar("File", bound=PackFile)


class Place(NamedTuple):
    document: YamlDocument
    location: Location = ()

    def at(self, *steps: str | int) -> "Place":
        return Place(self.document, (*self.location, *steps))

    def relative(self, path: str) -> Path:
        return Path(self.document.source).parent / path

    @property
    def shipped(self) -> bool:
        return Path(self.document.source).is_relative_to(SHIPPED)

    def __str__(self) -> str:
        return self.document.where(self.location) if self.document.lines else self.document.source


@dataclass(frozen=True)
class BucketDraft:
    spec: BucketSpec
    pack: str | None
    origin: Place
    changed_at: dict[str, Place] = field(default_factory=dict)
    invalid_keys: frozenset[str] = frozenset()
    """Keys that were given wrongly, and so are not also reported as lacking."""

    def place(self, key: str) -> Place:
        return self.changed_at.get(key, self.origin).at(key)


@dataclass
class Draft:
    name: str = "default"
    buckets: dict[str, BucketDraft] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    parameter_places: dict[str, Place] = field(default_factory=dict)
    phrases: list[dict[str, Language]] = field(default_factory=list)
    scopes: list[tuple[Scope, Place]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    known_names: set[str] = field(default_factory=set)
    """Every bucket and pack met, dropped ones too."""
    read_parameters: set[str] = field(default_factory=set)
    """Every parameter that a condition or detector met so far reads, dropped ones too."""

    def complain(self, place: Place, problem: str) -> None:
        self.problems.append(f"{place}: {problem}")

    def select(self, names: list[str], place: Place) -> set[str]:
        """The buckets that a list of bucket and pack names stands for."""
        for number, name in enumerate(names):
            if name not in self.known_names:
                self.complain(place.at(number), f"no bucket or pack {name!r}{did_you_mean(name, self.known_names)}")
        return {name for name, bucket in self.buckets.items() if name in names or bucket.pack in names}

    def set_parameters(self, values: dict[str, Any], place: Place) -> None:
        self.parameters.update(values)
        self.parameter_places.update({name: place.at(name) for name in values})


@cache
def _shipped(path: Path) -> YamlDocument:
    return read_yaml(path)


def default_parameters() -> dict[str, Any]:
    return dict(_shipped(DEFAULT).data["parameters"])


def read_draft(path: Path | None) -> Draft:
    draft = Draft()
    draft.set_parameters(default_parameters(), Place(_shipped(DEFAULT), ("parameters",)))
    for phrases in sorted((SHIPPED / "phrases").glob("*.yaml")):
        draft.phrases.append({code: Language.model_validate(lists) for code, lists in _shipped(phrases).data.items()})
    _add_rubric(draft, path or DEFAULT, ())
    return draft


def _add_rubric(draft: Draft, path: Path, extended_by: tuple[Path, ...]) -> None:
    file, place, invalid = _read(path, RubricFile, draft)
    if file.extends is not None and path != DEFAULT:
        base = DEFAULT if file.extends == "default" else place.relative(file.extends)
        if base.resolve() in (*extended_by, path.resolve()):
            draft.complain(place.at("extends"), "the rubric extends itself")
        elif not base.is_file():
            draft.complain(place.at("extends"), f"no file {str(base)!r}{did_you_mean(file.extends, ['default'])}")
        else:
            _add_rubric(draft, base, (*extended_by, path.resolve()))
    draft.name = file.name or path.stem
    if file.packs is not None:
        _choose_packs(draft, file.packs, place.at("packs"))
    _add_contents(draft, file, place, None, invalid)
    for name in draft.select(file.drop, place.at("drop")):
        del draft.buckets[name]
    for number, name in enumerate(file.order):
        if name not in draft.buckets:
            draft.complain(place.at("order", number), f"no bucket {name!r}{did_you_mean(name, draft.buckets)}")
    draft.buckets = {name: draft.buckets[name] for name in (*file.order, *draft.buckets) if name in draft.buckets}
    draft.scopes += [(scope, place.at("scopes", number)) for number, scope in enumerate(file.scopes)]
    draft.read_parameters.update(_parameters_in([scope.when for scope in file.scopes]))


def _choose_packs(draft: Draft, packs: list[str], place: Place) -> None:
    shipped = {path.stem: path for path in (SHIPPED / "packs").glob("*.yaml")}
    paths = {number: shipped.get(pack) or place.relative(pack) for number, pack in enumerate(packs)}
    kept = {None, *(path.stem for path in paths.values())}
    draft.buckets = {name: bucket for name, bucket in draft.buckets.items() if bucket.pack in kept}
    present = {bucket.pack for bucket in draft.buckets.values()}
    for number, path in paths.items():
        if not path.is_file():
            draft.complain(place.at(number), f"no pack {packs[number]!r}{did_you_mean(packs[number], shipped)}")
        elif path.stem in shipped and path != shipped[path.stem]:
            draft.complain(place.at(number), f"a shipped pack is already named {path.stem!r}: rename the file")
        elif path.stem not in present:
            draft.known_names.add(path.stem)
            pack, origin, invalid = _read(path, PackFile, draft)
            _add_contents(draft, pack, origin, path.stem, invalid)
    if not present:  # shipped packs interleave, causes before symptoms
        order = (*_shipped(DEFAULT).data["order"], *draft.buckets)
        draft.buckets = {name: draft.buckets[name] for name in order if name in draft.buckets}


def _add_contents(draft: Draft, file: PackFile, place: Place, pack: str | None, invalid: list[Location]) -> None:
    draft.set_parameters(file.parameters, place.at("parameters"))
    if file.phrases:
        draft.phrases.append(file.phrases)
    seen = set()
    for number, spec in enumerate(file.buckets):
        if ("buckets", number) in invalid:
            continue
        here = place.at("buckets", number)
        if spec.id in seen:
            draft.complain(here, f"the bucket {spec.id!r} is given twice in this file")
        seen.add(spec.id)
        wrong = frozenset(str(at[2]) for at in invalid if at[:2] == ("buckets", number))
        base = draft.buckets.get(spec.id)
        draft.buckets[spec.id] = _overridden(base, spec, here) if base else BucketDraft(spec, pack, here, {}, wrong)
        draft.known_names.add(spec.id)
        draft.read_parameters.update(spec.uses, _parameters_in([spec.scope, spec.applies_when, spec.rule]))
    for number, spec in enumerate(file.buckets):
        if spec.before is not None:
            _move(draft, spec.id, spec.before, place.at("buckets", number, "before"))


def _overridden(base: BucketDraft, change: BucketSpec, place: Place) -> BucketDraft:
    values = {key: getattr(change, key) for key in sorted(change.model_fields_set)}
    if "alert" in values:
        values["alert"] = base.spec.alert.model_copy(update=change.alert.model_dump(exclude_unset=True))
    if values.keys() & {"rule", "detector"}:
        values = {"rule": None, "detector": None, **values}
    changed_at = {**base.changed_at, **dict.fromkeys(values, place)}
    return replace(base, spec=base.spec.model_copy(update=values), changed_at=changed_at)


def _move(draft: Draft, name: str, before: str, place: Place) -> None:
    order = [other for other in draft.buckets if other != name]
    if before not in order:
        draft.complain(place, f"no bucket {before!r}{did_you_mean(before, order)}")
        return
    order.insert(order.index(before), name)
    draft.buckets = {other: draft.buckets[other] for other in order}


def _read(path: Path, model: type[File], draft: Draft) -> tuple[File, Place, list[Location]]:
    """What is valid of a file. Wrong keys are reported and left out, so that the rest can still be checked."""
    document = _shipped(path) if path.is_relative_to(SHIPPED) else read_yaml(path)
    if not isinstance(document.data, dict):
        raise UsageError(f"{document.where(())}: a rubric is a mapping of keys to values. `rubric init` writes one.")
    data = {key: value for key, value in document.data.items() if value is not None or key == "extends"}
    try:
        return model.model_validate(data), Place(document), []
    except ValidationError as error:
        problems = list(explain(error, model))
    invalid: list[Location] = []
    for location, problem in problems:
        draft.complain(Place(document, location), problem)
        if location[0] != "buckets" or len(location) == 1:
            data.pop(str(location[0]), None)
        elif location[2:3] in ((), ("id",)):
            invalid.append(location[:2])
        else:
            invalid.append(location[:3])
    if "buckets" in data:
        data["buckets"] = [
            {"id": "invalid"}
            if ("buckets", number) in invalid
            else {key: value for key, value in bucket.items() if ("buckets", number, key) not in invalid}
            for number, bucket in enumerate(data["buckets"])
        ]
    return model.model_validate(data), Place(document), invalid


def _parameters_in(conditions: list[Any]) -> list[str]:
    words = [*keys(conditions), *(value for _, value in leaves(conditions) if isinstance(value, str))]
    return [word[1:] for word in words if word.startswith("$")]
