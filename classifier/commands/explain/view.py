"""An explanation, for people."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from classifier.analysis.render.document import Line, Report, Section, Tone
from classifier.analysis.render.phrases import titled
from classifier.commands.explain import ExplainedRun, Explanation, Feedback
from classifier.commands.explain.steps import Step
from classifier.commands.explain.verdicts import BucketVerdict, Clause, ScopeVerdict
from classifier.model.prose import plural
from classifier.model.reasons import REASONS
from classifier.rubric.loading.shipped import SHIPPED
from classifier.tally.selection import as_text

MAX_STEPS = 80
_AT_EACH_END, _ROUND_EVIDENCE, _STEPS_NAMED = 15, 4, 6
_KINDS = {"model_call": "model", "tool_call": "tool", "sub_agent": "sub-agent", "message": ""}
_IN_WORDS = {
    "offered": "the model was not given this tool",
    "refusal": "turned down as {}",
    "written_calls": "writes calls as text, which nothing ran: {}",
}
_PARTS = {
    "waive": "a scope waives it",
    "skip": "a scope skips it",
    "scopes": "it depends on a scope that the run may or may not be in",
}
Named = list[tuple[str, BucketVerdict]]


def explanation_document(explanation: Explanation, every_step: bool) -> Report:
    rubric = f"rubric {explanation.rubric['name']} ({explanation.rubric['version']})"
    lines = [Line("; ".join(filter(None, [f"From {explanation.source}", explanation.stack, rubric])), "muted")]
    lines += [Line("Trace:", "muted", explanation.link)] * bool(explanation.link)
    lines += [Line(note, "warn") for note in explanation.notes]
    document = Report(f"Trace {explanation.trace_id}", lines)
    for number, run in enumerate(explanation.runs, 1):
        if len(explanation.runs) > 1:
            document.sections.append(Section(f"Run {number} of {len(explanation.runs)}: {run.id}", major=True))
        (document.sections[-1].lines if document.sections else lines).extend(_summary(run))
        document.sections += [section for section in _sections(run, every_step) if section.lines]
    document.sections[-1].lines.append(Line(f"Files under shipped/ are in {SHIPPED}", "muted"))
    return document


def _summary(run: ExplainedRun) -> Iterator[Line]:
    record = run.record
    named = {"task_id": record["task_id"], "conversation_id": record["conversation_id"], "at": record["started_at"]}
    labels = {**record["labels"], **record["attributes"], **named}
    if shown := "  ".join(f"{name}={as_text(value)}" for name, value in labels.items() if value is not None):
        yield Line(shown, "muted")
    if record["fired"]:
        fired = (name + " (primary)" * (name == record["primary_bucket"]) for name in record["fired"])
        yield Line(f"Outcome: flagged, for {', '.join(fired)}", "bad")
    elif record["outcome"] == "clean":
        yield Line("Outcome: clean", "good")
    else:
        yield Line("Outcome: inconclusive. Nothing fired, but some buckets could not be measured.", "warn")
    if record["incomplete_reason"]:
        yield Line(f"The trace is incomplete ({record['incomplete_reason']}), so steps may be lacking.", "warn")


def _sections(run: ExplainedRun, every_step: bool) -> Iterator[Section]:
    def having(verdict: str) -> Named:
        return [(name, bucket) for name, bucket in run.buckets.items() if bucket.verdict == verdict]

    yield Section("Earlier turns", list(_steps([step for step in run.steps if step.position < 0], every_step)))
    yield Section("Steps", [*_steps([step for step in run.steps if step.position >= 0], every_step), *_ending(run)])
    yield Section("Feedback", [line for one in run.feedback for line in _feedback(one)])
    yield Section("Scopes", [line for scope in run.scopes for line in _scope(scope)])
    yield Section("Fired", [line for name, bucket in having("fires") for line in _fired(name, bucket)])
    yield Section("Could not be measured", list(_unavailable(having("unavailable"))))
    yield Section("Did not fire", list(_briefly(having("quiet"))))
    yield Section("Does not apply", list(_not_applicable(having("not_applicable"))))


def _steps(steps: Sequence[Step], every_step: bool) -> Iterator[Line]:
    """The steps' lines. A long run is cut to its start, its end and the steps round its evidence."""
    kept = set(range(len(steps)))
    if len(steps) > MAX_STEPS and not every_step:
        cited = [index for index, step in enumerate(steps) if step.evidence_of]
        kept = {index + offset for index in cited for offset in range(-_ROUND_EVIDENCE, _ROUND_EVIDENCE + 1)}
        kept |= {*range(_AT_EACH_END), *range(len(steps) - _AT_EACH_END, len(steps))}
    is_team = len({step.agent for step in steps if step.agent}) > 1
    for is_kept, group in groupby(enumerate(steps), lambda pair: pair[0] in kept):
        if is_kept:
            yield from (line for _, step in group for line in _step(step, is_team))
        else:
            yield Line(f"... {plural(len(list(group)), 'step')}, which --full shows", "muted")


def _step(step: Step, is_team: bool) -> Iterator[Line]:
    content, margin = dict(step.content), "| " * step.depth
    holder = f"[{step.agent}]" if is_team and step.agent else None
    head = " ".join(filter(None, [holder, _KINDS.get(step.kind, step.kind), step.name]))
    facts = [step.outcome, step.error_type]
    if tokens := [f"{content.pop(key):,} {side}" for side in ("in", "out") if (key := f"{side}put_tokens") in content]:
        facts.append(f"tokens {' and '.join(tokens)}")
    head += f" ({', '.join(filter(None, facts))})" if any(facts) else ""
    if step.kind == "message" and "text" in content:
        head += f": {content.pop('text')}"
    cited = f"  <- {', '.join(step.evidence_of)}" if step.evidence_of else ""
    tone: Tone = "bad" if cited else "warn" if step.outcome == "failed" else "plain"
    yield Line(f"{step.position:>3} {margin}{head}{cited}", tone)
    for key, value in content.items():
        yield Line(f"   {margin}{_IN_WORDS.get(key, key + ': {}').format(as_text(value))}", "muted", indented=True)
    if step.decided_by not in (None, "result"):
        yield Line(f"   {margin}outcome by the rule {step.decided_by}", "muted", indented=True)
    names = {"outcome": "finish reason"} if step.kind == "model_call" else {}
    if unknown := _by_reason({names.get(key, key): why for key, why in step.missing.items() if key not in _IN_WORDS}):
        yield Line(f"   {margin}unknown: {unknown}", "muted", indented=True)


def _by_reason(missing: dict[str, str]) -> str:
    reasons = dict.fromkeys(missing.values())
    return "; ".join(f"{', '.join(key for key in missing if missing[key] == reason)} ({reason})" for reason in reasons)


def _ending(run: ExplainedRun) -> Iterator[Line]:
    rule = f", by the rule {run.ending_decided_by}" if run.ending_decided_by else ""
    yield Line(f"Ending: {run.ending or 'unknown'}{rule}")
    if run.answer is not None:
        yield Line(f"Answer: {run.answer or '(empty)'}")
    judge = run.record["judge"]
    if judge["reason"] != "no_judge_expected":
        said = f"no verdict ({judge['reason']})" if judge["reason"] else "passed" if judge["success"] else "failed"
        yield Line(f"Judge: {said}" + (f", by the evaluator {judge['name']!r}" if judge["name"] else ""))
    if run.missing:
        yield Line(f"Not all in sight: {_by_reason(run.missing)}", "warn")


def _feedback(given: Feedback) -> Iterator[Line]:
    at = f" at {given.evaluated_at}" if given.evaluated_at else ""
    yield Line(f"{given.evaluator}: {given.verdict}{at}", "bad" if given.verdict == "fail" else "plain")
    if given.comment:
        yield Line(f"comment: {given.comment}", indented=True)


def _scope(scope: ScopeVerdict) -> Iterator[Line]:
    effects = [f"sets {name} = {value}" for name, value in scope.parameters.items()]
    buckets = {"waives": scope.waive, "skips": scope.skip}
    effects += [f"{verb} {', '.join(names)}" for verb, names in buckets.items() if names]
    state = {True: "is in", False: "is not in", None: "may or may not be in"}[scope.holds]
    does = f", which {'; '.join(effects)}" if effects else ""
    yield Line(f"The run {state} the scope at {_place(scope.file, scope.line)}{does}")
    yield from (Line(_clause(clause), "muted", indented=True) for clause in scope.clauses)


def _fired(name: str, bucket: BucketVerdict) -> Iterator[Line]:
    marks = [bucket.severity, *["in shadow, so it flags no run"] * bucket.shadow]
    yield Line(f"{titled(name, bucket.title)} ({'; '.join(marks)})", "warn" if bucket.shadow else "bad")
    details = (f"{one['tool']}: {one['detail']}" if one["tool"] else one["detail"] for one in bucket.evidence)
    yield from (Line(f"Why: {detail}", indented=True) for detail in dict.fromkeys(details))
    yield from (Line(text, indented=True) for text in _own_words(bucket))
    for clause in bucket.clauses:
        yield Line(_clause(clause), indented=True)
        if clause.parameters and "`" in clause.meaning:
            yield Line(f"  The field's meaning: {clause.meaning}", "muted", indented=True)
        for one in clause.parameters:
            yield Line(f"  {one.name} = {one.value}  [{_place(one.file, one.line)}]", "muted", indented=True)
    yield Line(f"Fix: {bucket.fix}", indented=True)


def _unavailable(buckets: Named) -> Iterator[Line]:
    for reason in dict.fromkeys(bucket.reason for _, bucket in buckets):
        alike = [(name, bucket) for name, bucket in buckets if bucket.reason == reason]
        first = alike[0][1]
        yield Line(f"{first.meaning} ({reason})." if reason in REASONS else f"{reason}.", "warn")
        if first.cure:
            yield Line(f"Cure: {first.cure}.", "warn")
        for line in _briefly(alike):
            yield Line(line.text, line.tone, indented=True)


def _briefly(buckets: Named) -> Iterator[Line]:
    """A line for each clause, beside the bucket's name."""
    names = [_marked(name, bucket) for name, bucket in buckets]
    width = max(map(len, names), default=0)
    for name, (_, bucket) in zip(names, buckets, strict=True):
        for number, text in enumerate(_account(bucket)):
            yield Line(f"{'' if number else name:{width}}  {text}")


def _not_applicable(buckets: Named) -> Iterator[Line]:
    """Why each bucket does not apply. Those that share a precondition share its lines."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, bucket in buckets:
        why = f"{bucket.meaning} ({bucket.reason})" if bucket.meaning else str(bucket.reason)
        groups.setdefault((why, *_account(bucket)), []).append(_marked(name, bucket))
    for (why, *account), names in groups.items():
        yield Line(f"{', '.join(names)}: {why}")
        yield from (Line(text, "muted", indented=True) for text in account)


def _marked(name: str, bucket: BucketVerdict) -> str:
    return name + " (shadow)" * bucket.shadow


def _account(bucket: BucketVerdict) -> list[str]:
    return [*_own_words(bucket), *(_clause(clause, bucket.reason) for clause in bucket.clauses)]


def _own_words(bucket: BucketVerdict) -> Iterable[str]:
    """What decided, where its clauses do not say it."""
    place = f"  [{_place(bucket.file, bucket.line)}]"
    if bucket.decided_by in _PARTS:
        return [_PARTS[bucket.decided_by] + place]
    if bucket.clauses:
        return []
    what = f"the Python detector {bucket.detector}" if bucket.decided_by == "detector" else f"its `{bucket.decided_by}`"
    did = {"fires": "found it", "quiet": "found nothing"}.get(bucket.verdict, "read a value that is missing")
    did = f"raised {bucket.error}" if bucket.error else "ran out of time" if bucket.reason == "rule_timeout" else did
    return [f"{what} {did}{place}"]


def _clause(clause: Clause, known_reason: str | None = None) -> str:
    steps = ", ".join(map(str, clause.steps[:_STEPS_NAMED])) + ", ..." * (len(clause.steps) > _STEPS_NAMED)
    at = f" at step{'s' * (len(clause.steps) > 1)} {steps}" if steps else ""
    result = {True: "is met", False: "is not met", None: "cannot be told"}[clause.holds]
    reason = f" ({clause.reason})" if clause.reason not in (None, known_reason) else ""
    found = f": {clause.found}" if clause.found else ""
    return f"`{clause.text}` {result}{at}{found}{reason}  [{_place(clause.file, clause.line)}]"


def _place(file: str, line: int | None) -> str:
    name = f"shipped{file.removeprefix(str(SHIPPED))}" if file.startswith(f"{SHIPPED}{os.sep}") else file
    return name if line is None else f"{name}:{line}"
