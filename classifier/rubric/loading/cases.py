"""Running a bucket's cases."""

from classifier.model.errors import Rejected, UsageError
from classifier.model.run import Run
from classifier.rubric.engine.rules import Rule, verdict_of
from classifier.rubric.facts.checkpoints import mark_recurrence
from classifier.rubric.facts.context import Facts
from classifier.rubric.hiding import hide
from classifier.rubric.loading.bucket_draft import BucketDraft, CaseDraft, Place
from classifier.rubric.loading.compile import Builder, Host
from classifier.rubric.loading.draft import shipped_parameters
from classifier.rubric.loading.spec import Case
from classifier.rubric.parameters import Parameters
from classifier.rubric.wording import Wording


def run_cases(bucket: BucketDraft, builder: Builder, wording: Wording) -> None:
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
