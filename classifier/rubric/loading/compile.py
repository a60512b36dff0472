"""From a draft's buckets to rules, under one set of parameters."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from classifier.config.textfile import read_text
from classifier.config.validation import explain
from classifier.model.bucket import Bucket
from classifier.model.errors import UsageError
from classifier.model.run import Run
from classifier.rubric.engine.rules import Rule, without_finding
from classifier.rubric.language.compiler import Compiler
from classifier.rubric.language.condition import NEVER, Condition
from classifier.rubric.language.python_rules import Deadline, Detector
from classifier.rubric.loading.bucket_draft import BucketDraft, Place
from classifier.rubric.loading.draft import Draft, shipped_parameters
from classifier.rubric.loading.spec import IDENTIFIER, CaseRun
from classifier.rubric.parameters import Parameters
from classifier.rubric.patterns import searcher


class Host(NamedTuple):
    """What a rubric needs from the program that loads it, so that it has no reader, clock or signal of its own."""

    build_case: Callable[[CaseRun], Run]
    """The run that a case writes out in shorthand."""
    read_file: Callable[[Path], Sequence[Run]]
    """The runs in a case's trace file. Raises UsageError or Rejected."""
    deadline: Deadline
    conventions: Sequence[Any] = ()
    """The user's own conventions, as data. They can change a verdict, so they are part of the rubric's version."""


def values_at(place: Place, parameters: Parameters) -> dict[str, Any]:
    return dict(parameters) if place.shipped else parameters.for_own_rules()


class Builder:
    """Compiles parameters and rules. It notes a problem in the draft and goes on, so that the next is found too."""

    def __init__(self, draft: Draft, host: Host) -> None:
        self.draft = draft
        self.host = host
        self.detectors: dict[str, Detector] = {}
        self._corpora: dict[str, list[str]] = {}

    def parameters(self, *changes: tuple[Mapping[str, Any], Place]) -> Parameters:
        """The rubric's parameters, with the changes that scopes or cases make. The later one wins."""
        values, places = dict(self.draft.parameters), dict(self.draft.parameter_places)
        for change in changes:
            given, given_at = self.draft.keyed(*change)
            values, places = values | given, places | given_at
        if isinstance(values["corpus_index"], str):
            values["corpus_index"] = self._corpus(values["corpus_index"], places["corpus_index"])
        try:
            return Parameters.model_validate(values)
        except ValidationError as error:
            for (name, *rest), problem in explain(error, Parameters):
                self.draft.complain(places[str(name)].at(*rest), problem)
                values[str(name)] = shipped_parameters()[0][str(name)]
        return Parameters.model_validate(values)

    def _corpus(self, name: str, place: Place) -> list[str] | None:
        path = place.relative(name)
        try:
            if str(path) not in self._corpora:
                self._corpora[str(path)] = [line.strip() for line in read_text(path).splitlines() if line.strip()]
        except UsageError as error:
            self.draft.complain(place, f"corpus_index: {error}")
        return self._corpora.get(str(path))

    def condition(self, node: Any, place: Place, parameters: Parameters, is_rule: bool = False) -> Condition:
        compiler = Compiler(values_at(place, parameters))
        condition = compiler.rule(node, ()) if is_rule else compiler.precondition(node, ())
        for location, problem in compiler.problems:
            self.draft.complain(place.at(*location), problem)
        return condition

    def rule(self, bucket: BucketDraft, parameters: Parameters, scoped: bool = True) -> Rule:
        spec, preconditions, read = bucket.spec, [], []
        for part, place, tests, otherwise in bucket.preconditions():
            if part == "scope" and not scoped:
                continue
            if not searcher((IDENTIFIER,))(otherwise):
                self.draft.complain(place.at("otherwise"), "a reason is a code such as `no_refund`")
            condition = self.condition(tests, place, parameters)
            preconditions.append((condition, without_finding("not_applicable", otherwise, spec.shadow)))
            read += condition.fields() if part != "scope" else []  # what a scope reads is not among the bucket's needs
        condition = self._rule_or_detector(bucket, parameters)
        read += condition.fields()
        summary = Bucket(
            id=spec.id,
            pack=bucket.pack,
            description=(spec.description or "").strip(),
            severity=spec.severity or "minor",
            fix=(spec.fix or "").strip(),
            shadow=spec.shadow,
            route="none" if spec.shadow else spec.alert.route,
            ceiling=spec.alert.ceiling,
            team=spec.alert.team,
            needs=tuple(sorted({need for field in read for need in field.needs})),
            title=(spec.title or "").strip() or spec.id.replace("_", " ").capitalize(),
        )
        quiet = without_finding("observed", None, spec.shadow)
        return Rule(summary, preconditions, condition, condition.test, quiet, any(field.second_pass for field in read))

    def _rule_or_detector(self, bucket: BucketDraft, parameters: Parameters) -> Condition:
        spec = bucket.spec
        if spec.rule is not None:
            return self.condition(spec.rule, bucket.place("rule"), parameters, is_rule=True)
        if spec.detector is not None:
            try:
                if spec.id not in self.detectors:
                    folder = bucket.place("detector").relative("")
                    self.detectors[spec.id] = Detector(spec.detector, folder, self.host.deadline)
                return self.detectors[spec.id].condition
            except ValueError as error:
                self.draft.complain(bucket.place("detector"), str(error))
        return NEVER
