"""`trace-classifier rubric`: tools for the rubric's owner. Each imports the heavy parts that only it uses."""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Literal

import typer
import yaml

from classifier.analysis.render.document import Line, Report, Section, printable
from classifier.analysis.render.text import print_text
from classifier.cli.options import FormatOption, Shared, TracesArgument, argument, option, shared_options
from classifier.model.bucket import Bucket
from classifier.model.errors import Rejected, UsageError
from classifier.model.prose import plural
from classifier.rubric.loading.shipped import SHIPPED
from classifier.rubric.loading.spec import BucketSpec, Expectation

app = typer.Typer(help="Find, write, test and compare buckets.", no_args_is_help=True)

RubricArgument = Annotated[Path | None, argument("FILE", "The same as --rubric.")]


@app.command("list")
@shared_options("rubric")
def list_buckets(
    shared: Shared,
    file: RubricArgument = None,
    output: Annotated[Literal["text", "json"], typer.Option("--format", help="Text, or JSON for programs.")] = "text",
) -> None:
    """Show each bucket's rule, severity, fix and the evidence that it needs."""
    from classifier.pipeline.rubrics import check_rubric

    settings = shared.start({"rubric": file} if file else None)
    checked = check_rubric(settings.rubric, settings.parameters, settings)
    loaded = checked.rubric_or_raise(drafts=True)
    buckets = [(bucket, checked.draft.buckets[bucket.id].spec) for bucket in loaded.buckets]
    if output == "json":
        listed = [asdict(bucket) | spec.definition() for bucket, spec in buckets]
        print(json.dumps({"name": loaded.name, "version": loaded.version, "buckets": listed}, indent=2, default=str))
        return
    order = Line(f"{plural(len(buckets), 'bucket')}, in the order that picks the primary one", "muted")
    print_text(Report(f"Rubric {loaded.name} ({loaded.version})", [order], [_section(*pair) for pair in buckets]))


def _section(bucket: Bucket, spec: BucketSpec) -> Section:
    traits = [bucket.severity, f"pack {bucket.pack}" if bucket.pack else "", f"alert: {bucket.route}"]
    traits += ["shadow" if bucket.shadow else "", "" if bucket.ceiling is None else f"ceiling {bucket.ceiling:g}"]
    needs = "whatever the detector reads" if spec.detector else ", ".join(bucket.needs) or "only the spans"
    rule = yaml.safe_dump(spec.definition(), sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)
    lines = [Line(f"{bucket.title}. {bucket.description}"), Line(f"Fix: {bucket.fix}"), Line(f"Needs: {needs}")]
    lines += [Line(text, "muted") for text in rule.splitlines()]
    return Section(f"{bucket.id} ({', '.join(filter(None, traits))})", lines)


@app.command()
def init(
    file: Annotated[Path | None, argument("FILE", "Where to write it; stdout if unset.")] = None,
) -> None:
    """Write a commented starter rubric."""
    starter = (SHIPPED / "starter.yaml").read_text(encoding="utf-8")
    if file is None or str(file) == "-":
        sys.stdout.write(starter)
        return
    try:
        with file.open("x", encoding="utf-8") as new:
            new.write(starter)
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}. Name a new file in a folder that exists.") from None
    print(f"Wrote {file}. Test it with: trace-classifier rubric check {file}", file=sys.stderr)


@app.command()
@shared_options("rubric")
def check(shared: Shared, file: RubricArgument = None) -> None:
    """Run every case, and report every problem with its file and line. Exits 1 if there is one."""
    from classifier.pipeline.rubrics import check_rubric

    settings = shared.start({"rubric": file} if file else None)
    try:
        checked = check_rubric(settings.rubric, settings.parameters, settings)
    except UsageError as error:
        if settings.rubric is None or not settings.rubric.is_file():
            raise
        print(f"error: {printable(str(error))}")
        raise typer.Exit(1) from None
    for kind, messages in (("error", checked.problems), ("warning", checked.warnings)):
        for message in messages:
            print(f"{kind}: {printable(message)}")
    if checked.problems:
        print(f"The rubric does not load: {plural(len(checked.problems), 'error')}.", file=sys.stderr)
        raise typer.Exit(1)
    cases = sum(len(bucket.spec.cases) for bucket in checked.draft.buckets.values())
    summary = f"{plural(len(checked.rubric.buckets), 'bucket')}, {plural(cases, 'case')}, all as expected"
    print(f"{printable(checked.rubric.name)} ({checked.rubric.version}): {summary}")


@app.command("add-case")
@shared_options("time", "kafka")
def add_case(
    shared: Shared,
    bucket: Annotated[str, argument("BUCKET", "The bucket that the case is for.")],
    trace_id: Annotated[str, argument("TRACE_ID", "A trace, named as for `explain`.")],
    sources: TracesArgument,
    expect: Annotated[Expectation, typer.Option(help="What the bucket should say of this run.")],
    name: Annotated[str | None, option("TEXT", "What the case shows, in a few words.")] = None,
    rubric: Annotated[Path | None, option("FILE", "The rubric to add it to; rubric.yaml if unset.")] = None,
) -> None:
    """Save a real trace beside your rubric, and add it to a bucket's cases."""
    from classifier.cli.traces import Traces
    from classifier.commands import add_case as command
    from classifier.commands.finding import Wanted
    from classifier.pipeline import Pipeline
    from classifier.pipeline.rubrics import check_rubric

    settings = shared.start({"rubric": rubric})
    path = settings.rubric or Path("rubric.yaml")
    # The rubric may not load until it has this case, so the search goes by the default.
    pipeline = Pipeline(settings.model_copy(update={"rubric": None, "parameters": {}}))
    with Traces(sources, pipeline, shared.window()) as traces:
        found = traces.find(wanted := Wanted(trace_id, pipeline))
    case = {"name": name or f"trace {trace_id}", "expect": expect}
    try:
        saved = command.add_case(path, bucket, found, wanted.span_id, case, settings)
    except Rejected as error:
        raise UsageError(f"the trace {trace_id} cannot be read: {error}") from None
    print(f"Added the case to {bucket} in {path}.")
    print(f"Saved the trace as {saved}. It holds the run's content, so read it before you commit it.")
    problems = check_rubric(path, settings.parameters, settings).problems
    for problem in problems:
        print(f"error: {printable(problem)}")
    if problems:
        print(f"The rubric will not load until that is mended. Test it with: trace-classifier rubric check {path}")


@app.command()
@shared_options("time", "rubric", "kafka")
def audit(shared: Shared, sources: TracesArgument) -> None:
    """Test the rubric on your own traces. Exits 1 if hiding evidence flips a verdict, or a rule breaks."""
    from classifier.cli.traces import Traces
    from classifier.commands.audit import Findings, describe
    from classifier.pipeline import Pipeline

    pipeline, findings = Pipeline(shared.start()), Findings()
    with Traces(sources, pipeline, shared.window()) as traces:
        for trace, runs in traces.runs("Auditing"):
            findings.add(trace, runs, pipeline)
    if findings.runs:
        print_text(describe(findings, pipeline.rubric))
    traces.finish(f"audited {plural(findings.runs, 'run')}" if findings.runs else "the input holds no run to audit")
    if findings.flips or findings.breaks or not findings.runs:
        raise typer.Exit(1)


@app.command()
@shared_options("time", "kafka")
def diff(
    shared: Shared,
    old: Annotated[str, argument("OLD", "A rubric file, or `default` for the shipped rubric.")],
    new: Annotated[str, argument("NEW", "The same.")],
    sources: TracesArgument,
    style: FormatOption = "text",
) -> None:
    """Say which runs change verdict or primary bucket between two rubrics."""
    from classifier.cli.reporting import show
    from classifier.cli.traces import Traces
    from classifier.commands.diff import Changes
    from classifier.pipeline import Pipeline

    settings, changes = shared.start(), Changes()
    paths = [None if name == "default" else Path(name) for name in (old, new)]
    before, after = (Pipeline(settings.model_copy(update={"rubric": path})) for path in paths)
    with Traces(sources, after, shared.window()) as traces:
        for _, runs in traces.runs("Classifying"):
            for records in zip(before.records(runs), after.records(runs), strict=True):
                changes.add(*records)

    def explain(trace_id: str, bucket: str | None) -> str:
        having = paths[bucket is None or any(one.id == bucket for one in after.rubric.buckets)]
        return replace(shared, rubric=having).command_line(["explain", trace_id, *sources], {"--bucket": bucket})

    stamps = [{"name": one.rubric.name, "version": one.rubric.version} for one in (before, after)]
    names = f"From {old} ({stamps[0]['version']}) to {new} ({stamps[1]['version']})"
    if changes.runs or style == "json":
        body = {"old": stamps[0], "new": stamps[1], **changes.as_json()}
        show(style, "rubric-diff", body, lambda: changes.document(names, explain))
    traces.finish(f"compared {plural(changes.runs, 'run')}" if changes.runs else "the input holds no run to compare")
    if not changes.runs:
        raise typer.Exit(1)


@app.command()
@shared_options("where", "time", "rubric", "kafka")
def suggest(
    shared: Shared,
    sources: TracesArgument,
    output: Annotated[Path | None, option("FILE", "Write the rules here, as a rubric with new shadow buckets.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the --output file.")] = False,
    against: Annotated[
        list[str] | None, option("SOURCE", "Find what the runs do that this baseline's did not. Repeatable.")
    ] = None,
    against_where: Annotated[
        list[str] | None, option("LABEL=VALUE", "Selects the baseline's runs, in place of --where. Repeatable.")
    ] = None,
) -> None:
    """Find short rules for the failed runs that no bucket explains, and test them on runs held out."""
    from classifier.cli.suggest import run_suggest

    run_suggest(shared, sources, output, force, against or [], against_where or [])
