"""From a draft's buckets to rules, under one set of parameters."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from classifier.config.textfile import read_text
from classifier.config.validation import explain
from classifier.model.bucket import Bucket
from classifier.model.errors import UsageError
from classifier.rubric.engine.rules import Rule, without_finding
from classifier.rubric.host import Host
from classifier.rubric.language.compiler import Compiler
from classifier.rubric.language.condition import Condition, Test
from classifier.rubric.loading.bucket_draft import BucketDraft, Place
from classifier.rubric.loading.draft import Draft, default_parameters
from classifier.rubric.loading.spec import IDENTIFIER
from classifier.rubric.parameters import Parameters
from classifier.rubric.patterns import searcher
from classifier.rubric.plugins.python_rules import Detector


def values_at(place: Place, parameters: Parameters) -> dict[str, Any]:
    return dict(parameters) if place.shipped else parameters.for_own_rules()


class Builder:
    """Compiles parameters and rules. It notes a problem in the draft and goes on, so that the next is found too."""

    def __init__(self, draft: Draft, host: Host) -> None:
        self.draft = draft
        self.host = host
        self.detectors: dict[str, Detector] = {}
        self._corpora: dict[str, list[str]] = {}

    def parameters(self, values: Mapping[str, Any], places: Mapping[str, Place]) -> Parameters:
        values = dict(values)
        if isinstance(values["corpus_index"], str):
            values["corpus_index"] = self._corpus(values["corpus_index"], places["corpus_index"])
        try:
            return Parameters.model_validate(values)
        except ValidationError as error:
            for (name, *rest), problem in explain(error, Parameters):
                self.draft.complain(places[str(name)].at(*rest), problem)
                values[str(name)] = default_parameters()[str(name)]
        return Parameters.model_validate(values)

    def _corpus(self, name: str, place: Place) -> list[str] | None:
        path = place.relative(name)
        try:
            if str(path) not in self._corpora:
                self._corpora[str(path)] = [line.strip() for line in read_text(path).splitlines() if line.strip()]
        except UsageError as error:
            self.draft.complain(place, f"corpus_index: {error}")
        return self._corpora.get(str(path))

    def precondition(self, node: Any, place: Place, parameters: Parameters) -> Test:
        compiler = Compiler(values_at(place, parameters))
        test = compiler.precondition(node, ()).test
        self._collect(compiler, place)
        return test

    def rule(self, bucket: BucketDraft, parameters: Parameters, scoped: bool = True) -> Rule:
        spec, compiler = bucket.spec, Compiler(values_at(bucket.place("applies_when"), parameters))
        preconditions, gates = [], []
        if spec.scope is not None and scoped:
            preconditions.append((self.precondition(spec.scope, bucket.place("scope"), parameters), "out_of_scope"))
            gates.append(repr((spec.scope, bucket.place("scope").shipped)))
        for number, node in enumerate(spec.applies_when):
            place = bucket.place("applies_when").at(number)
            otherwise = str(node.get("otherwise", "precondition_absent"))
            if not searcher((IDENTIFIER,))(otherwise):
                self.draft.complain(place.at("otherwise"), "a reason is a code such as `no_refund`")
            tests = {key: value for key, value in node.items() if key != "otherwise"}
            preconditions.append((compiler.precondition(tests, ()).test, otherwise))
            gates.append(repr((tests, place.shipped)))
            self._collect(compiler, place)
        compiler.parameters = values_at(bucket.place("rule"), parameters)
        condition = self._condition(bucket, compiler)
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
            needs=tuple(sorted(compiler.needs)),
            title=(spec.title or "").strip() or spec.id.replace("_", " ").capitalize(),
        )
        exclusions = [(test, without_finding("not_applicable", reason, spec.shadow)) for test, reason in preconditions]
        quiet = without_finding("observed", None, spec.shadow)
        return Rule(summary, exclusions, condition, quiet, compiler.second_pass, next(iter(gates), None))

    def _condition(self, bucket: BucketDraft, compiler: Compiler) -> Condition:
        spec = bucket.spec
        if spec.rule is not None:
            condition = compiler.rule(spec.rule, ())
            self._collect(compiler, bucket.place("rule"))
            return condition
        if spec.detector is not None:
            try:
                if spec.id not in self.detectors:
                    folder = bucket.place("detector").relative("")
                    self.detectors[spec.id] = Detector(spec.detector, folder, self.host.deadline)
                return self.detectors[spec.id].condition
            except ValueError as error:
                self.draft.complain(bucket.place("detector"), str(error))
        return Condition(lambda item, facts: False)

    def _collect(self, compiler: Compiler, place: Place) -> None:
        for location, problem in compiler.problems:
            self.draft.complain(place.at(*location), problem)
        compiler.problems.clear()
