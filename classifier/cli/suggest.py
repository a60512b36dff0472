"""`trace-classifier rubric suggest`: choosing the two sets of runs, and writing the file."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from classifier.analysis.render.document import Line, Report, Section
from classifier.analysis.render.text import print_text
from classifier.analysis.suggest import MAX_OTHERS, MAX_TARGETS, Sample, Side, Suggestion
from classifier.analysis.suggest.search import MIN_FAILURES
from classifier.analysis.suggest.view import rubric_text, suggestions_document
from classifier.cli.options import Shared
from classifier.cli.traces import Traces
from classifier.config.settings import Settings
from classifier.files.output import writing
from classifier.model.errors import UsageError
from classifier.model.prose import plural
from classifier.pipeline import Pipeline
from classifier.pipeline.rubrics import check_rubric
from classifier.rubric.loading.draft import read_draft
from classifier.tally.codes import CODES
from classifier.tally.selection import Selection


def run_suggest(
    shared: Shared, sources: list[str], output: Path | None, force: bool, against: list[str], against_where: list[str]
) -> None:
    settings, selection, notes = shared.start(), Selection(where=shared.where or ()), list[str]()
    pipeline, compares = Pipeline(settings), bool(against or against_where)
    with ExitStack() as stack:
        traces = baseline = stack.enter_context(Traces(sources, pipeline, shared.window()))
        if against and against != sources:
            baseline = stack.enter_context(Traces(against, pipeline, shared.window()))
        if output:
            _check_output(output, force, [*read_draft(settings.rubric).files, *traces.paths, *baseline.paths])
        targets, others = Side(MAX_TARGETS, traces.runs), Side(MAX_OTHERS, baseline.runs)
        if compares:
            for run in traces.counted(selection):
                targets.add(run)
            for run in baseline.counted(Selection(where=against_where or shared.where or ())):
                others.add(run)
        else:
            notes = _split_by_verdict(traces, selection, pipeline, targets, others)
        if targets.total >= MIN_FAILURES and others.total:
            sample = Sample(targets, others, pipeline.rubric, compares)
            found = sample.suggestions()
            document = suggestions_document(
                sample, found, notes, lambda trace_id: shared.command_line(["explain", trace_id, *sources], {})
            )
        else:
            found, document = {}, _too_few(targets.total, others.total, compares, notes)
    if output and any(one.cases for one in found.values()):
        document.sections.append(_write(output, found, settings, shared, sources))
    elif output or found:
        document.lines.append(Line(f"{output} is not written." if output else "--output FILE saves them.", "muted"))
    print_text(document)
    try:
        traces.finish(f"read {plural(targets.total + others.total, 'run')} to search")
    finally:
        if baseline is not traces and baseline.notes():
            baseline.finish("read the baseline")


def _split_by_verdict(
    traces: Traces, selection: Selection, pipeline: Pipeline, targets: Side, others: Side
) -> list[str]:
    """Adds the unexplained failures to `targets` and the healthy runs to `others`, and gives notes on the rest.

    A run that a bucket explains is on neither side, failed or not, so that it cannot count against a rule.
    """
    trials = {bucket.id for bucket in pipeline.rubric.buckets if bucket.shadow and bucket.pack is None}
    explained = on_trial = 0
    for run in traces.counted(selection):
        if not trials.isdisjoint(run.evidence):
            on_trial += run.unexplained
        elif run.unexplained:
            targets.add(run)
        elif run.failed:
            explained += 1
        elif CODES.findings.isdisjoint(run.codes):
            others.add(run, passed=run.feedback == "pass" or run.summary.verdict == "passed")
    notes = [f"Buckets already explain {plural(explained, 'failure')}."] * bool(explained)
    return notes + [f"Your shadow buckets fire on {plural(on_trial, 'failure')}, left out here."] * bool(on_trial)


def _too_few(targets: int, others: int, compares: bool, notes: list[str]) -> Report:
    if compares:
        why = f"There are {plural(targets, 'candidate run')} and {plural(others, 'baseline run')}."
    elif targets < MIN_FAILURES:
        why = f"It takes {MIN_FAILURES} unexplained failures to try a rule, and there are {targets}."
        why += " A run has failed when its judge or its feedback says so; --against needs neither." * (not notes)
    else:
        why = "Every run that was read has failed. Give the others too, since a rule must set the failed ones apart."
    return Report("Nothing is suggested", [Line(text) for text in (*notes, why)])


def _check_output(output: Path, force: bool, inputs: list[Path | None]) -> None:
    """Refuses a wrong --output before the search, which may take minutes."""
    if any(one and os.path.realpath(one) == os.path.realpath(output) for one in inputs):
        raise UsageError(f"--output {output} is a file that this command reads. Name another.")
    if str(output) == "-" or output.is_dir() or not output.parent.is_dir():
        raise UsageError(f"--output {output}: name a file in a folder that exists.")
    if os.path.lexists(output) and not force:
        raise UsageError(f"--output {output} exists. Name another file, or give --force to overwrite it.")


def _write(
    output: Path, found: Mapping[str, Suggestion], settings: Settings, shared: Shared, sources: list[str]
) -> Section:
    base = settings.rubric and os.path.join(".", os.path.relpath(settings.rubric.resolve(), output.parent.resolve()))
    with writing(output, "--output"):
        output.write_text(rubric_text(found, base or "default", settings.parameters), encoding="utf-8")
    note = "Its new buckets are in shadow. Their cases come from real traces, so read them before you commit it."
    problems = check_rubric(output, {}, settings, every_case=False).problems
    lines = [Line(note), *(Line(f"error: {problem}", "bad") for problem in problems)]
    words = ["rubric", "diff", str(settings.rubric or "default"), str(output), *sources]
    command = replace(shared, rubric=None, assignments=None).command_line(words, {"--since": shared.since})
    return Section(f"Wrote {output}", [*lines, Line(command, "muted", indented=True)])
