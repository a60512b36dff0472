"""Loading a rubric: every check, every case, and then the rubric or all of its problems."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

from classifier.config.yamlfile import YamlDocument
from classifier.model.errors import Rejected, UsageError, did_you_mean
from classifier.model.run import Run
from classifier.rubric.engine.plans import Variant
from classifier.rubric.engine.rubric import Rubric
from classifier.rubric.engine.rules import Rule, verdict_of
from classifier.rubric.facts.checkpoints import mark_recurrence
from classifier.rubric.facts.context import Facts
from classifier.rubric.hiding import hide
from classifier.rubric.loading.bucket_draft import BucketDraft, CaseDraft, Place
from classifier.rubric.loading.compile import Builder, Host
from classifier.rubric.loading.draft import Draft, read_draft, shipped_parameters, shipped_phrases
from classifier.rubric.loading.spec import REQUIRED_CASES, Case
from classifier.rubric.parameters import OWN, Parameters
from classifier.rubric.wording import Wording

ENGINE_REVISION = 4
"""Part of every rubric's version. Raise it in a release whose facts or dialects can change a verdict."""


@dataclass(frozen=True)
class Checked:
    rubric: Rubric
    """Not to be used if there are problems."""
    draft: Draft
    problems: list[str]
    warnings: list[str]

    def rubric_or_raise(self, drafts: bool = False) -> Rubric:
        """With `drafts`, a bucket that only lacks cases is let through, to be tried."""
        problems = [one for one in self.problems if not (drafts and one in self.draft.lacking_cases)]
        if len(problems) == 1:
            raise UsageError(problems[0])
        if problems:
            raise UsageError("\n  ".join([f"the rubric has {len(problems)} problems:", *problems]))
        return self.rubric


def check_rubric(
    path: Path | None, parameters: Mapping[str, Any], aliases: Mapping[str, str], host: Host, every_case: bool = True
) -> Checked:
    """Raises UsageError only for a file that cannot be read at all.

    Without `every_case`, a bucket that is as it was shipped is not checked again: its cases cannot have changed.
    """
    draft = read_draft(path)
    builder = Builder(draft, host)
    wording = Wording(draft.phrases) if draft.has_own_phrases else _shipped_wording()
    for bucket in draft.buckets.values():
        if every_case or draft.has_own_phrases or not bucket.as_shipped:
            _check_bucket(bucket, builder, wording)
    if not draft.buckets and not draft.problems:
        draft.problems.append(f"{path}:1: the rubric has no buckets, so every run would be clean")

    draft.set_parameters(dict(parameters), Place(YamlDocument("--set, or `parameters` in the settings")))
    base = builder.parameters()
    scopes = [builder.condition(scope.when, place.at("when"), base) for scope, place in draft.scopes]
    exclusions = [
        dict.fromkeys(draft.select(scope.skip, place.at("skip")), "out_of_scope")
        | dict.fromkeys(draft.select(scope.waive, place.at("waive")), "waived")
        for scope, place in draft.scopes
    ]

    def variant_for(matched: tuple[bool, ...]) -> Variant:
        changes = ((scope.parameters, place.at("parameters")) for scope, place in compress(draft.scopes, matched))
        excluded = {name: reason for reasons in compress(exclusions, matched) for name, reason in reasons.items()}
        scoped = builder.parameters(*changes)
        rules = {name: builder.rule(bucket, scoped) for name, bucket in draft.buckets.items()}
        rules |= {name: rules[name].excluded(reason) for name, reason in excluded.items()}
        return Variant(scoped, list(rules.values()))

    alone = [variant_for(tuple(n == other for other in range(len(scopes)))).parameters for n in range(len(scopes))]
    version = _version(draft, builder, [base, *alone], aliases)
    rubric = Rubric(draft.name, version, wording, aliases, scopes, variant_for)
    _check_parameter_names(draft)
    return Checked(rubric, draft, sorted(set(draft.problems), key=_by_line), [*draft.warnings, *_same_fixes(draft)])


@cache
def _shipped_wording() -> Wording:
    """Rubrics share it, so that one which is reloaded does not compile every pattern again."""
    return Wording(shipped_phrases())


def _check_bucket(bucket: BucketDraft, builder: Builder, wording: Wording) -> None:
    draft, spec = builder.draft, bucket.spec
    problems_before = len(draft.problems)
    if (spec.model_fields_set | bucket.invalid_keys).isdisjoint(("rule", "detector", "cases")):
        hint = did_you_mean(spec.id, draft.buckets.keys() - {spec.id})
        draft.complain(
            bucket.origin,
            f"there is no bucket {spec.id!r} in the rubric's packs to change{hint}; a new one needs a rule",
        )
        return
    if bucket.invalid_keys.isdisjoint(("rule", "detector")) and (spec.rule is None) == (spec.detector is None):
        draft.complain(bucket.origin, f"{spec.id}: give either `rule` or `detector`")
    builder.rule(bucket, builder.parameters(), scoped=False)
    # A rule that did not compile would only fail its cases as well.
    if len(draft.problems) == problems_before and bucket.invalid_keys.isdisjoint(("rule", "applies_when")):
        _run_cases(bucket, builder, wording)
    for key in ("description", "severity", "fix"):
        if not (getattr(spec, key) or "").strip() and key not in bucket.invalid_keys:
            draft.complain(bucket.place(key), f"{spec.id}: `{key}` is required")
    for expect, words in REQUIRED_CASES.items():
        if "cases" not in bucket.invalid_keys and all(case.expect != expect for case in spec.cases):
            draft.complain(bucket.place("cases"), f"{spec.id}: lacks a case with `expect: {expect}`: {words}")
            draft.lacking_cases[draft.problems[-1]] = spec.id


def _check_parameter_names(draft: Draft) -> None:
    """A parameter that nothing reads is most likely a misspelt one."""
    known = {*Parameters.model_fields, *draft.read_parameters, *(OWN + name for name in draft.own_parameters)}
    given = list(draft.parameter_places.items())
    for scope, place in draft.scopes:
        given += draft.keyed(scope.parameters, place.at("parameters"))[1].items()
    for bucket in draft.buckets.values():
        for one in bucket.cases:
            given += draft.keyed(one.case.parameters, one.place.at("parameters"))[1].items()
    for name, place in given:
        if name not in known:
            draft.complain(place, f"no rule reads the parameter {name!r}{did_you_mean(name, known)}")


def _same_fixes(draft: Draft) -> list[str]:
    first: dict[str, str] = {}
    warnings = []
    # Shipped buckets first, so that the warning points at the user's line.
    for name, bucket in sorted(draft.buckets.items(), key=lambda item: not item[1].place("fix").shipped):
        fix = " ".join((bucket.spec.fix or "").casefold().split()).rstrip(".")
        if fix and first.setdefault(fix, name) != name:
            warnings.append(f"{bucket.place('fix')}: {name} has the same fix as {first[fix]}: are they one bucket?")
    return warnings


def _by_line(problem: str) -> tuple[str, int, str]:
    file, _, line = problem.partition(": ")[0].rpartition(":")
    return file, int(line) if line.isdecimal() else 0, problem


def _version(draft: Draft, builder: Builder, parameters: list[Parameters], aliases: Mapping[str, str]) -> str:
    deciding = {"id", "severity", "scope", "applies_when", "rule", "shadow"}
    content = [
        ENGINE_REVISION,
        [bucket.spec.model_dump(include=deciding) for bucket in draft.buckets.values()],
        {name: detector.fingerprint for name, detector in builder.detectors.items()},
        [one.model_dump() for one in parameters],
        [scope.model_dump(exclude={"parameters"}) for scope, _ in draft.scopes],
        [{code: language.model_dump() for code, language in layer.items()} for layer in draft.phrases],
        dict(aliases),
        *builder.host.conventions,
    ]
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=repr).encode()).hexdigest()[:12]


def _run_cases(bucket: BucketDraft, builder: Builder, wording: Wording) -> None:
    """Reports each failing case to the draft. Cases ignore `--set`, and shipped ones see the shipped defaults."""
    draft = builder.draft
    usual: dict[bool, tuple[Parameters, Rule]] = {}
    for one in bucket.cases:
        case, source, shipped = one.case, one.source or one, one.place.shipped
        if not source.case.has_run or (case.run and case.file):
            draft.complain(one.place, f"{bucket.spec.id}: the case {case.name!r} needs either `run` or `file`")
            continue
        if source.case.parameters or case.parameters:
            parameters, rule = _rule_for(bucket, builder, shipped, source, one)
        else:
            parameters, rule = usual[shipped] = usual.get(shipped) or _rule_for(bucket, builder, shipped)
        try:
            facts = _facts(case, _run_of(source.case, source.place, builder.host), parameters, wording)
        except (UsageError, Rejected) as error:
            draft.complain(one.place, f"{bucket.spec.id}: {error}")
            continue
        measurement = rule.measure(facts)
        verdict, reason = verdict_of(measurement), measurement["reason"]
        # A rule that breaks is unavailable too, but proves nothing about hidden evidence.
        if verdict != case.expect or reason in ("rule_error", "rule_timeout"):
            error_text = "".join(f": {type(error).__name__}: {error}" for error in facts.errors.values())
            got = f"{verdict} ({reason}{error_text})" if reason else verdict
            problem = f"{one.place}: {bucket.spec.id}: the case {case.name!r} expects {case.expect}, but got {got}"
            (draft.problems if one.binding else draft.warnings).append(problem)


def _rule_for(bucket: BucketDraft, builder: Builder, shipped: bool, *cases: CaseDraft) -> tuple[Parameters, Rule]:
    changes = ((one.case.parameters, one.place.at("parameters")) for one in cases)
    parameters = builder.parameters(*([shipped_parameters()] if shipped else []), *changes)
    return parameters, builder.rule(bucket, parameters, scoped=False)


def _facts(case: Case, run: Run, parameters: Parameters, wording: Wording) -> Facts:
    whole = Facts(run, parameters, wording, {})
    for kind in case.hide:
        run = hide(run, kind, whole)
    facts = Facts(run, parameters, wording, {})
    mark_recurrence([(facts, None)])
    return facts


def _run_of(case: Case, place: Place, host: Host) -> Run:
    if case.run:
        return host.build_case(case.run)
    path = place.relative(case.file or "")
    runs = host.read_file(path)
    runs = [run for run in runs if case.span_id in (None, run.span_id)]
    if len(runs) != 1:
        which = f" with the span id {case.span_id}" if case.span_id else ""
        raise UsageError(f"{path} holds {len(runs)} runs{which}, and a case needs one")
    return runs[0]
