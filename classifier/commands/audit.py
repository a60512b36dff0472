"""Testing a rubric on real traces: for verdicts that rest on missing evidence, and for buckets that say little.

Each kind of evidence is hidden in turn. A verdict may become unavailable; any other change is a flip.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from classifier.analysis.render.document import Line, Parts, Report, Row, Table, section
from classifier.analysis.render.phrases import percent
from classifier.dialects.stacks import identify_stack
from classifier.model.bucket import JUDGE_SYMPTOMS
from classifier.model.prose import plural
from classifier.model.rates import Counts
from classifier.model.reasons import CURED_BY_CONTENT, REASONS
from classifier.model.run import Run
from classifier.model.spans import Trace
from classifier.pipeline import Pipeline
from classifier.rubric import Rubric
from classifier.rubric.engine.rubric import MeasuredRun
from classifier.rubric.engine.rules import verdict_of
from classifier.rubric.facts.judge import judge_success
from classifier.rubric.hiding import EvidenceKind, hide

HIDDEN_IN_TURN: list[EvidenceKind] = ["content", "tool_definitions", "finish_reasons", "judge", "labels", "root_span"]
ENOUGH_EXAMPLES = 10
TOGETHER_SHARE = 0.9
TOGETHER_LEAST = 5


class Flip(NamedTuple):
    bucket: str
    hidden: EvidenceKind
    before: str
    after: str


def find_flips(trace: Trace, measured: Sequence[MeasuredRun], pipeline: Pipeline) -> Iterator[tuple[Flip, Run]]:
    originals = {one.facts.run.span_id: one for one in measured}
    for kind in HIDDEN_IN_TURN:
        for hidden in pipeline.rubric.measure(_without(kind, trace, measured, pipeline)):
            # Without its root, a sub-agent becomes a run of its own, which has no original.
            if (original := originals.get(hidden.facts.run.span_id)) is None:
                continue
            for bucket, measurement in hidden.measurements.items():
                before, after = verdict_of(original.measurements[bucket]), verdict_of(measurement)
                if after not in (before, "unavailable"):
                    yield Flip(bucket, kind, before, after), original.facts.run


def _without(kind: EvidenceKind, trace: Trace, measured: Sequence[MeasuredRun], pipeline: Pipeline) -> list[Run]:
    parents = {span.parent_id for span in trace.spans}
    roots = [span for span in trace.spans if span.parent_id is None]
    if kind != "root_span" or not roots:
        return [hide(one.facts.run, kind, one.facts) for one in measured]
    # The span is really taken out, so that the reading of the trace is tested too. One with no child leaves no mark.
    kept = [span for span in trace.spans if span.parent_id is not None or span.span_id not in parents]
    return pipeline.runs(replace(trace, spans=kept))[0]


class Instrumentation(NamedTuple):
    """Runs that share their instrumentation, and so their blind spots."""

    service: str
    stack: str
    content_switch: str


class Findings:
    def __init__(self) -> None:
        self.runs = self.judge_failures = self.unexplained = 0
        self.flips: Counter[Flip] = Counter()
        self.breaks: Counter[tuple[str, str]] = Counter()
        """By bucket and reason, the runs on which a rule raised or timed out."""
        self.examples: dict[object, str] = {}
        """For each flip and break, where it was first seen."""
        self.verdicts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.observed: Counter[tuple[Instrumentation, str]] = Counter()
        self.unavailable: defaultdict[tuple[Instrumentation, str], Counter[str]] = defaultdict(Counter)
        self.pairs: Counter[tuple[str, str]] = Counter()

    def add(self, trace: Trace, runs: Sequence[Run], pipeline: Pipeline) -> None:
        measured = pipeline.rubric.measure(runs)
        stack = identify_stack(trace, pipeline.conventions)
        for one in measured:
            service = one.facts.run.service_name or "unknown"
            self._add_run(one, Instrumentation(service, stack.name, stack.content_switch))
        if any(each["reason"] == "rule_timeout" for one in measured for each in one.measurements.values()):
            return  # it would only time out again for each kind of evidence
        for flip, run in find_flips(trace, measured, pipeline):
            self.flips[flip] += 1
            self.examples.setdefault(flip, f"trace {run.trace_id}")

    def _add_run(self, measured: MeasuredRun, source: Instrumentation) -> None:
        self.runs += 1
        for bucket, measurement in measured.measurements.items():
            verdict, reason = verdict_of(measurement), measurement["reason"] or ""
            self.verdicts[bucket][verdict] += 1
            if verdict == "unavailable":
                self.unavailable[source, bucket][reason] += 1
            elif verdict != "not_applicable":
                self.observed[source, bucket] += 1
            if reason in ("rule_error", "rule_timeout"):
                error = measured.facts.errors.get(bucket)
                cause = f": {type(error).__name__}: {str(error)[:200]}" if error else ""
                self.breaks[bucket, reason] += 1
                self.examples.setdefault((bucket, reason), f"trace {measured.facts.run.trace_id}{cause}")
        fired = {name: one for name, one in measured.measurements.items() if one["value"]}
        self.pairs.update(combinations(fired, 2))
        if judge_success(measured.facts) is False:
            self.judge_failures += 1
            self.unexplained += all(name in JUDGE_SYMPTOMS or "shadow" in one for name, one in fired.items())


def describe(findings: Findings, rubric: Rubric) -> Report:
    idle = [bucket for bucket, counts in findings.verdicts.items() if counts["not_applicable"] == findings.runs]
    found = {
        "Flips": _flips(findings),
        "Rules that broke": _breaks(findings),
        "Never observed, or on under half of the runs": _blind_spots(findings),
        "Nearly always fire together": _pairs(findings),
        f"Too few examples (fewer than {ENOUGH_EXAMPLES} firings)": _thin(findings),
        "Never applied": [Line(", ".join(idle))] if idle else [],
        "Judge failures": [Line(_unexplained(findings))],
    }
    sections = [section(title, list(parts) or [Line("None.", "muted")]) for title, parts in found.items()]
    title = f"Audit of rubric {rubric.name} ({rubric.version}) on {plural(findings.runs, 'run')}"
    return Report(title, [Line(f"Hidden in turn: {', '.join(HIDDEN_IN_TURN)}", "muted")], sections)


def _flips(findings: Findings) -> Parts:
    if not findings.flips:
        return [Line("No verdict flipped.", "good")]
    rows = [
        Row([flip.bucket, flip.hidden, f"{flip.before} -> {flip.after}", f"{runs:,}", findings.examples[flip]], "bad")
        for flip, runs in findings.flips.most_common()
    ]
    advice = Line("These verdicts flipped instead of becoming unavailable: the rule reads missing evidence as a value.")
    return [advice, Table(["bucket", "hidden", "flip", "runs", "example"], "lllrl", rows)]


def _breaks(findings: Findings) -> Parts:
    for (bucket, reason), runs in findings.breaks.most_common():
        yield Line(f"{bucket}: {reason} on {plural(runs, 'run')}, such as {findings.examples[bucket, reason]}", "bad")


def _blind_spots(findings: Findings) -> Parts:
    """By source and commonest reason, the buckets that are mostly unavailable, each with its coverage.

    "Never" alone would miss most: with content off, one run with no tool call settles nearly every bucket.
    """
    blind: defaultdict[tuple[Instrumentation, str], list[str]] = defaultdict(list)
    for (source, bucket), reasons in findings.unavailable.items():
        counts = Counts(observed=findings.observed[source, bucket], unavailable=reasons)
        if counts.observed < counts.hidden:
            coverage = percent(counts.coverage) if counts.coverage else "never"
            blind[source, reasons.most_common(1)[0][0]].append(f"{bucket} ({coverage})")
    for (source, reason), buckets in sorted(blind.items()):
        cure = REASONS[reason].cure if reason in REASONS else "see the detector that gives this reason"
        yield Line(f"{source.service} ({source.stack}), {reason}: {', '.join(buckets)}", "warn")
        yield Line(f"  Cure: {cure}" + f": {source.content_switch}" * (reason in CURED_BY_CONTENT))


def _pairs(findings: Findings) -> Parts:
    for (first, second), both in findings.pairs.most_common():
        either = findings.verdicts[first]["fires"] + findings.verdicts[second]["fires"] - both
        if both >= TOGETHER_LEAST and both >= TOGETHER_SHARE * either:
            yield Line(f"{first} and {second}: both on {both:,} of the {either:,} runs on which either fired", "warn")


def _thin(findings: Findings) -> Parts:
    rows = [
        Row([bucket, f"{counts['fires']:,}", f"{observed:,}"])
        for bucket, counts in findings.verdicts.items()
        if counts["fires"] < ENOUGH_EXAMPLES and (observed := counts["fires"] + counts["quiet"])
    ]
    return [Table(["bucket", "fired", "observed"], "lrr", rows)] if rows else []


def _unexplained(findings: Findings) -> str:
    if not findings.judge_failures:
        return "The judge failed no run, or there is no judge."
    share = percent(findings.unexplained / findings.judge_failures)
    failures = plural(findings.judge_failures, "judge failure")
    return f"Unexplained by any cause: {findings.unexplained:,} of {failures} ({share})."
