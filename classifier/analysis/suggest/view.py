"""Suggestions for people, and as a rubric."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import yaml

from classifier.analysis.render.document import Line, Report, Section
from classifier.analysis.suggest import Sample, Suggestion
from classifier.analysis.suggest.search import Finding
from classifier.analysis.suggest.terms import condition_of, sentence_of
from classifier.model.prose import plural
from classifier.stats.proportions import wilson

_HEADER = """\
# Written by `trace-classifier rubric suggest`. A rule shows where failures are, not why: read its runs, then write its
# `fix` and `severity`, and remove `shadow`. The cases come from real traces, so read them before you commit this file.
"""
_EXAMPLES = 3


def rubric_text(suggestions: Mapping[str, Suggestion], extends: str, parameters: Mapping[str, Any]) -> str:
    buckets = [
        {
            "id": name,
            "description": sentence_of(one.finding.rule),
            "severity": "minor",
            "fix": f"Not known yet. Read some runs of {name}, and write their fix here.",
            "shadow": True,
            "rule": condition_of(one.finding.rule),
            "cases": one.cases,
        }
        for name, one in suggestions.items()
        if one.cases
    ]
    file: dict[str, Any] = {"format": 1, "extends": extends, **({"parameters": dict(parameters)} if parameters else {})}
    file["buckets"] = buckets
    return _HEADER + yaml.safe_dump(file, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)


def suggestions_document(
    sample: Sample, suggestions: Mapping[str, Suggestion], notes: Sequence[str], explain: Callable[[str], str]
) -> Report:
    """`explain` gives the command for a trace id."""
    labels, noun = sample.labels, "candidate run" if sample.against else "unexplained failure"
    others = plural(sample.others.total, "baseline run" if sample.against else "other run")
    lines = [Line(f"Tried {plural(sample.terms_tried, 'test')}, alone and together, against {others}.", "muted")]
    if (searched := labels.every.bit_count()) < sample.targets.total + sample.others.total:
        counted = f"{plural(labels.failed.bit_count(), noun)} and {searched - labels.failed.bit_count():,} others"
        notes = [f"That is past the limit, so a sample was searched, and is counted below: {counted}.", *notes]
    lines += [Line(note, "warn") for note in notes]
    if suggestions:
        lines.append(Line(f"A rule shows where {'the runs differ' if sample.against else 'failures are'}, not why."))
    else:
        lines.append(Line("No rule holds on runs that it was not found on, so nothing is suggested.", "warn"))
    if suggestions and not labels.passed and not sample.against:
        lines.append(Line("No run has a pass, so failures that nobody reported count against a rule.", "muted"))

    def examples(runs: int) -> list[Line]:
        return [Line(explain(one.trace_id), "muted", indented=True) for one in sample.having(runs, _EXAMPLES)]

    document = Report(f"{plural(len(suggestions), 'rule')} for {plural(sample.targets.total, noun)}", lines)
    left = labels.failed
    for number, (name, (finding, cases)) in enumerate(suggestions.items(), 1):
        lines = [Line(sentence_of(finding.rule)), *_figures(sample, finding), *examples(finding.runs & labels.failed)]
        lines += [Line("No case can show what it sees, so it is left out of the file.", "warn")] * (not cases)
        document.sections.append(Section(f"{number}. {name}", lines))
        left &= ~finding.runs
    rest = Line(f"{left.bit_count():,} of {plural(labels.failed.bit_count(), noun)} match no rule.")
    document.sections.append(Section("Still unexplained", [rest, *examples(0 if sample.against else left)]))
    return document


def _figures(sample: Sample, finding: Finding) -> Iterator[Line]:
    labels, runs, held_out = sample.labels, finding.runs, finding.held_out
    targets, others = (runs & labels.failed).bit_count(), (runs & ~labels.failed).bit_count()
    if sample.against:
        candidates, baselines = labels.failed.bit_count(), (labels.every & ~labels.failed).bit_count()
        fires = f"fires on {targets:,} of {candidates:,} candidate runs, and {others:,} of {baselines:,} baseline runs"
    else:
        passed = f", of which {(runs & labels.passed).bit_count():,} passed" * bool(labels.passed and others)
        fires = f"would explain {plural(targets, 'failure')}, and fires on {plural(others, 'other run')}{passed}"
    yield Line(f"It {fires}.")
    rated = labels.rated if labels.passed else labels.every
    hits, total = (held_out & labels.failed).bit_count(), (held_out & rated).bit_count()
    effect = labels.design_effect(held_out & rated)

    def shown(share: float) -> str:
        """As it would be without sampling."""
        return f"{share / (share + (1 - share) * labels.thinning):.0%}"

    low, high = map(shown, wilson(hits / effect, total / effect))
    what = "were the candidate's" if sample.against else "with a verdict failed" if labels.passed else "failed"
    yield Line(
        f"Held-out precision {shown(hits / total)} ({low} to {high}): {hits:,} of {total:,} runs {what}, "
        f"against {shown(labels.share_failed(rated & ~runs))} elsewhere."
    )
