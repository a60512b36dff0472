"""Reading a rubric file, with what it extends and its packs, into one list of buckets and parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from classifier.config.validation import explain
from classifier.config.yamlfile import Location, YamlDocument, read_yaml
from classifier.model.errors import UsageError, did_you_mean
from classifier.rubric.loading.bucket_draft import BucketDraft, Place, overridden, own_cases
from classifier.rubric.loading.shipped import FIRST_CASE_COUNTS, FIRST_PACKS, FIRST_PARAMETERS, SHIPPED
from classifier.rubric.loading.spec import PackFile, RubricFile, Scope
from classifier.rubric.parameters import OWN, Parameters
from classifier.rubric.values import keys, leaves
from classifier.rubric.wording import Language

DEFAULT = SHIPPED / "default.yaml"
SHIPPED_PREFIX = "shipped."
File = TypeVar("File", bound=PackFile)


@dataclass
class Draft:
    name: str = "default"
    files: list[Path] = field(default_factory=list)
    buckets: dict[str, BucketDraft] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    parameter_places: dict[str, Place] = field(default_factory=dict)
    phrases: list[dict[str, Language]] = field(default_factory=list)
    has_own_phrases: bool = False
    scopes: list[tuple[Scope, Place]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    lacking_cases: dict[str, str] = field(default_factory=dict)
    """The problems that are only a case still to be written, each with its bucket."""
    known_names: set[str] = field(default_factory=set)
    """Every bucket and pack met, dropped ones too."""
    read_parameters: set[str] = field(default_factory=set)
    """Every parameter that a condition or detector met so far reads, dropped ones too."""
    read_by_own_rules: set[str] = field(default_factory=set)
    """Those of them that are read outside the shipped files."""
    own_parameters: set[str] = field(default_factory=set)
    """The rubric's own parameters that have the name of one that we shipped later."""
    warnings: list[str] = field(default_factory=list)

    def complain(self, place: Place, problem: str) -> None:
        self.problems.append(f"{place}: {problem}")

    def select(self, names: list[str], place: Place) -> set[str]:
        """The buckets that a list of bucket and pack names stands for."""
        for number, name in enumerate(names):
            if name not in self.known_names:
                self.complain(place.at(number), f"no bucket or pack {name!r}{did_you_mean(name, self.known_names)}")
        # A user's bucket may have the name of a pack that we shipped later.
        packs = {name for name in names if name in FIRST_PACKS or name not in self.buckets}
        return {
            name
            for name, bucket in self.buckets.items()
            if name in names or bucket.pack in (packs if bucket.origin.shipped else names)
        }

    def set_parameters(self, values: Mapping[str, Any], place: Place) -> None:
        values, places = self.keyed(values, place)
        self.parameters.update(values)
        self.parameter_places.update(places)

    def keyed(self, values: Mapping[str, Any], place: Place) -> tuple[dict[str, Any], dict[str, Place]]:
        """Values that were given at a place, and where each stands, under the names that `Parameters` has for them."""
        keys = {name: name if place.shipped else self._key(name) for name in values}
        return {keys[name]: values[name] for name in values}, {keys[name]: place.at(name) for name in values}

    def _key(self, name: str) -> str:
        if name in self.own_parameters:
            return OWN + name
        return name.removeprefix(SHIPPED_PREFIX) if name.removeprefix(SHIPPED_PREFIX) in self.own_parameters else name


@cache
def _shipped(path: Path) -> YamlDocument:
    return read_yaml(path)


def shipped_parameters() -> tuple[Mapping[str, Any], Place]:
    return _shipped(DEFAULT).data["parameters"], Place(_shipped(DEFAULT), ("parameters",))


@cache
def shipped_phrases() -> list[dict[str, Language]]:
    layers = (read_yaml(path).data for path in sorted((SHIPPED / "phrases").glob("*.yaml")))
    return [{code: Language.model_validate(lists) for code, lists in layer.items()} for layer in layers]


def read_draft(path: Path | None) -> Draft:
    draft = Draft()
    draft.set_parameters(*shipped_parameters())
    draft.phrases += shipped_phrases()
    _add_rubric(draft, path or DEFAULT, ())
    _separate_own_parameters(draft)
    return draft


def _separate_own_parameters(draft: Draft) -> None:
    """A parameter that a rubric both sets and reads is its own, even if a later release ships one of that name."""
    later = draft.read_by_own_rules & (Parameters.model_fields.keys() - FIRST_PARAMETERS)
    in_scopes = {name for scope, _ in draft.scopes for name in scope.parameters}
    draft.own_parameters = {name for name in later if not draft.parameter_places[name].shipped or name in in_scopes}
    for name in sorted(draft.own_parameters):
        value, place = draft.parameters[name], draft.parameter_places[name]
        draft.parameters[OWN + name], draft.parameter_places[OWN + name] = value, place
        if (for_shipped := SHIPPED_PREFIX + name) in draft.parameters:
            draft.parameters[name] = draft.parameters.pop(for_shipped)
            draft.parameter_places[name] = draft.parameter_places.pop(for_shipped)
        else:
            defaults, defaults_at = shipped_parameters()
            draft.set_parameters({name: defaults[name]}, defaults_at)
            draft.warnings.append(
                f"{place}: {name} is this rubric's own parameter, since its rules read it. "
                f"The shipped one of that name keeps its default, unless you set `{for_shipped}`."
            )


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
    _note_reads(draft, [scope.when for scope in file.scopes], place)


def _choose_packs(draft: Draft, packs: list[str], place: Place) -> None:
    shipped = {path.stem: path for path in (SHIPPED / "packs").glob("*.yaml")}
    own = {
        pack for pack in packs if pack not in shipped or (pack not in FIRST_PACKS and place.relative(pack).is_file())
    }
    paths = {number: place.relative(pack) if pack in own else shipped[pack] for number, pack in enumerate(packs)}
    kept = {None, *(path.stem for path in paths.values())}
    hidden = {place.relative(pack).stem for pack in own} - FIRST_PACKS  # the user's pack had the name first
    draft.buckets = {
        name: bucket
        for name, bucket in draft.buckets.items()
        if bucket.pack in kept and not (bucket.pack in hidden and bucket.origin.shipped)
    }
    present = {bucket.pack for bucket in draft.buckets.values()}
    for number, path in paths.items():
        if not path.is_file():
            draft.complain(place.at(number), f"no pack {packs[number]!r}{did_you_mean(packs[number], shipped)}")
        elif path.stem in FIRST_PACKS and path != shipped[path.stem]:
            draft.complain(place.at(number), f"a shipped pack is already named {path.stem!r}: rename the file")
        elif path.stem not in present:
            draft.known_names.add(path.stem)
            pack, origin, invalid = _read(path, PackFile, draft)
            _add_contents(draft, pack, origin, path.stem, invalid)
    if not present:  # shipped packs interleave, causes before symptoms
        ours = {name for name, bucket in draft.buckets.items() if bucket.origin.shipped or name in FIRST_CASE_COUNTS}
        order = (*(name for name in _shipped(DEFAULT).data["order"] if name in ours), *draft.buckets)
        draft.buckets = {name: draft.buckets[name] for name in order if name in draft.buckets}


def _add_contents(draft: Draft, file: PackFile, place: Place, pack: str | None, invalid: list[Location]) -> None:
    draft.set_parameters(file.parameters, place.at("parameters"))
    if file.phrases:
        draft.phrases.append(file.phrases)
        draft.has_own_phrases = True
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
        if base and spec.id not in FIRST_CASE_COUNTS and base.origin.shipped != place.shipped:
            # A user's whole bucket owes nothing to one of the same id that we shipped later.
            if place.shipped:
                continue
            if spec.is_whole():
                base = None
                del draft.buckets[spec.id]
        if base:
            draft.buckets[spec.id] = overridden(base, spec, here)
        else:
            draft.buckets[spec.id] = BucketDraft(spec, pack, here, {}, wrong, own_cases(spec, here, ()))
        draft.known_names.add(spec.id)
        _note_reads(draft, [spec.scope, spec.applies_when, spec.rule], place, spec.uses)
    for number, spec in enumerate(file.buckets):
        if spec.before is not None:
            _move(draft, spec.id, spec.before, place.at("buckets", number, "before"))


def _move(draft: Draft, name: str, before: str, place: Place) -> None:
    order = [other for other in draft.buckets if other != name]
    if before not in order:
        draft.complain(place, f"no bucket {before!r}{did_you_mean(before, order)}")
        return
    order.insert(order.index(before), name)
    draft.buckets = {other: draft.buckets[other] for other in order}


def _read(path: Path, model: type[File], draft: Draft) -> tuple[File, Place, list[Location]]:
    """What is valid of a file. Wrong keys are reported and left out, so that the rest can still be checked."""
    draft.files.append(path)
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


def _note_reads(draft: Draft, conditions: list[Any], place: Place, uses: Sequence[str] = ()) -> None:
    words = [*keys(conditions), *(value for _, value in leaves(conditions) if isinstance(value, str))]
    names = [*uses, *(word[1:] for word in words if word.startswith("$"))]
    draft.read_parameters.update(names)
    if not place.shipped:
        draft.read_by_own_rules.update(names)
