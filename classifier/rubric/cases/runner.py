"""Running a bucket's cases."""

from classifier.model.errors import Rejected, UsageError
from classifier.model.run import Run
from classifier.rubric.cases.hiding import hide
from classifier.rubric.engine.rules import verdict_of
from classifier.rubric.facts.checkpoints import mark_recurrence
from classifier.rubric.facts.context import Facts
from classifier.rubric.host import Host
from classifier.rubric.loading.compile import Builder
from classifier.rubric.loading.draft import BucketDraft, Place, default_parameters
from classifier.rubric.loading.spec import Case
from classifier.rubric.parameters import Parameters
from classifier.rubric.wording import Wording

REQUIRED_CASES = {
    "fires": "one that fires",
    "quiet": "a near miss that stays quiet",
    "unavailable": "one with its evidence removed, which is unavailable",
}


def run_cases(bucket: BucketDraft, builder: Builder, wording: Wording) -> None:
    """Reports each failing case to the draft. Cases ignore `--set`, and shipped ones see the shipped defaults."""
    draft, cases, place = builder.draft, bucket.spec.cases, bucket.place("cases")
    values = {**draft.parameters, **(default_parameters() if place.shipped else {})}
    usual = builder.parameters(values, draft.parameter_places)
    usual_rule = builder.rule(bucket, usual, scoped=False)
    first_firing = next((case for case in cases if case.expect == "fires" and (case.run or case.file)), None)
    for number, case in enumerate(cases):
        here, source = place.at(number), case if case.run or case.file else first_firing
        if source is None or (case.run and case.file):
            draft.complain(here, f"{bucket.spec.id}: the case {case.name!r} needs either `run` or `file`")
            continue
        parameters, rule = usual, usual_rule
        if own := {**source.parameters, **case.parameters}:
            places = {**draft.parameter_places, **{name: here.at("parameters", name) for name in own}}
            parameters = builder.parameters({**values, **own}, places)
            rule = builder.rule(bucket, parameters, scoped=False)
        try:
            facts = _facts(case, _run_of(source, here, builder.host), parameters, wording)
        except (UsageError, Rejected) as error:
            draft.complain(here, f"{bucket.spec.id}: {error}")
            continue
        measurement = rule.measure(facts)
        verdict, reason = verdict_of(measurement), measurement["reason"]
        # A rule that breaks is unavailable too, but proves nothing about hidden evidence.
        if verdict != case.expect or reason in ("rule_error", "rule_timeout"):
            error_text = "".join(f": {type(error).__name__}: {error}" for error in facts.errors.values())
            got = f"{verdict} ({reason}{error_text})" if reason else verdict
            draft.complain(here, f"{bucket.spec.id}: the case {case.name!r} expects {case.expect}, but got {got}")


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
    if len(runs) != 1:
        raise UsageError(f"{path} holds {len(runs)} runs, and a case needs one")
    return runs[0]
