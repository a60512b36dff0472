"""What the demo prints. Every figure, and every bucket that it names, comes from the records."""

from collections.abc import Mapping, Sequence
from math import ceil

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from classifier.analysis.arms import CountOptions, count
from classifier.analysis.breakdown.search import break_down
from classifier.analysis.render.phrases import percent
from classifier.analysis.report.distribution import BucketRate, Distribution, describe
from classifier.analysis.sources.store import stored
from classifier.commands.demo.chat import CHAT
from classifier.commands.demo.incident import STABLE
from classifier.commands.demo.scripts import AFTER_RELEASE, BEFORE_RELEASE, CONTENT_OFF, JUDGED, ScriptedAgent
from classifier.model.bucket import Bucket
from classifier.model.prose import plural
from classifier.model.record import SEVERITIES
from classifier.rubric import Rubric
from classifier.tally.counted_run import CountedRun
from classifier.tally.entries import Entry
from classifier.tally.selection import Selection
from classifier.tally.stored import StoredFeedback

SEVERITY_STYLES = {"critical": "red", "major": "yellow", "minor": "cyan"}
BAR_CELLS_PER_UNIT = 50
HIDDEN_SHOWN = 4


def print_findings(
    console: Console, entries: Sequence[Entry], source: str, rubric: Rubric, prompts: Mapping[str, str]
) -> None:
    """`prompts` are what the chat's user said, by trace id, since records hold no content."""
    buckets = {bucket.id: bucket for bucket in rubric.buckets}
    arms = count(entries, Selection(["agent", "version"]), for_comparing=False).arms

    def of(agent: ScriptedAgent) -> Distribution:
        return describe(arms[agent.name, agent.version], {}, buckets)

    console.width = min(console.width, 100)
    console.print(f"\n{plural(sum(arm.runs for arm in arms.values()), 'record')}, read back from {source}.")
    console.print("rate = failures / observed; coverage = observed / (observed + unavailable)", style="dim")
    _incident(console, entries, of(STABLE), buckets)
    _release(console, of(BEFORE_RELEASE), of(AFTER_RELEASE), buckets)
    _chat(console, entries, prompts)
    _judged(console, of(JUDGED))
    _content_off(console, of(CONTENT_OFF), buckets)
    console.print()


def _incident(console: Console, entries: Sequence[Entry], runs: Distribution, buckets: Mapping[str, Bucket]) -> None:
    worst, options = max(runs.fixes, key=lambda fix: fix.primary).bucket, CountOptions()
    with stored(entries, Selection(where=[f"agent={STABLE.name}"], bucket=worst), options.settler) as store:
        found = break_down(store, worst, buckets, options)
    _heading(console, f"1. An incident in {STABLE.name}, during a canary", f"{found.runs} runs in two hours")
    if found.began:
        console.print(
            f"{worst} rose from {percent(found.began.rate_before)} to {percent(found.began.rate_after)}.", end=" "
        )
    console.print("`breakdown` says where:\n")
    for row in found.findings:
        console.print(
            f"  [red]{f'{row.dimension}={row.value}':25}[/]{row.failures} of the {found.rate.failures} failures"
        )
    for row in found.set_aside:
        overall = f"{percent(row.rate or 0)} against {percent(row.others_rate or 0)}"
        same_hours = f"{percent(row.same_hours_rate or 0)} against {percent(row.others_same_hours_rate or 0)}"
        console.print(f"\n{row.dimension}={row.value} only looks worse ({overall}), because it ran later.")
        console.print(f"Over the same hours it fails {same_hours}.")


def _release(console: Console, before: Distribution, after: Distribution, buckets: Mapping[str, Bucket]) -> None:
    _heading(console, f"2. A release of {AFTER_RELEASE.name}", f"{before.runs} runs before it and {after.runs} after")
    table = _table(BEFORE_RELEASE.version, "coverage", "", AFTER_RELEASE.version, "coverage", "")
    earlier = {row.bucket: row for row in before.buckets}
    pairs = [(earlier[row.bucket], row) for row in after.buckets if row.failures or earlier[row.bucket].failures]
    for old, new in pairs:
        table.add_row(_name(new), *_figures(console, old), *_figures(console, new))
    console.print(table)
    console.print(f"The overall failure rate: [bold]{_flagged(before)}[/] before, [bold]{_flagged(after)}[/] after.")
    old, new = max(pairs, key=lambda pair: (pair[1].rate or 0) - (pair[0].rate or 0))
    console.print(
        Text.assemble(
            "Under that figure, ",
            _name(new),
            f" ({new.severity}) went from {percent(old.rate or 0)} to {percent(new.rate or 0)}.\n",
            f"Fix: {buckets[new.bucket].fix}",
        )
    )


def _chat(console: Console, entries: Sequence[Entry], prompts: Mapping[str, str]) -> None:
    records = {entry.trace_id: entry for entry in entries if isinstance(entry, CountedRun)}
    verdicts = {entry.trace_id: entry for entry in entries if isinstance(entry, StoredFeedback) and entry.run_id}
    _heading(console, f"3. {CHAT.name}, with one trace a turn", "a stuck conversation, and a late thumbs-down")
    table = Table(
        "conversation", "the user says", "found", box=box.SIMPLE_HEAD, header_style="dim", collapse_padding=True
    )
    for trace_id, prompt in prompts.items():
        record = records[trace_id]
        found = Text(record.summary.primary or record.summary.outcome, "yellow" if record.summary.primary else "")
        if late := verdicts.get(trace_id):
            found.append(f"; later, feedback: {late.verdict}", "red")
        table.add_row(str(record.conversation), prompt, found)
    console.print(table)
    console.print("Failing feedback on a clean run shows what the rubric misses.")


def _judged(console: Console, runs: Distribution) -> None:
    _heading(console, f"4. {JUDGED.name}, whose work a judge checks", plural(runs.runs, "run"))
    table = _table("rate", "coverage", "")
    for row in runs.buckets:
        if row.failures:
            table.add_row(_name(row), *_figures(console, row))
    console.print(table)
    judge = runs.judge
    console.print(f"The judge passed {judge.passed}, failed {judge.failed} and never saw {judge.not_reached}.")


def _content_off(console: Console, runs: Distribution, buckets: Mapping[str, Bucket]) -> None:
    _heading(console, f"5. {CONTENT_OFF.name}, with content capture off", plural(runs.runs, "run"))
    table = _table("rate", "coverage", "why")
    hidden = [row for row in runs.buckets if row.unavailable]
    hidden.sort(key=lambda row: (SEVERITIES.index(buckets[row.bucket].severity), row.coverage or 0))
    for row in hidden[:HIDDEN_SHOWN]:
        table.add_row(_name(row), *_figures(console, row)[:2], next(iter(row.unavailable_reasons)))
    if hidden[HIDDEN_SHOWN:]:
        table.add_row(Text(f"and {len(hidden) - HIDDEN_SHOWN} more", "dim"))
    console.print(table)
    outcomes = runs.outcomes
    console.print(
        f"{outcomes['flagged']} flagged, {outcomes['clean']} clean, [bold]{outcomes['inconclusive']} inconclusive[/]. "
        "A blind spot never counts as healthy."
    )


def _heading(console: Console, title: str, detail: str) -> None:
    console.print(Text.assemble("\n", (title, "bold"), (f"  {detail}", "dim")))


def _table(*headings: str) -> Table:
    table = Table("bucket", box=box.SIMPLE_HEAD, header_style="dim", collapse_padding=True)
    for heading in headings:
        table.add_column(heading, justify="left" if heading in ("", "why") else "right")
    return table


def _name(row: BucketRate) -> Text:
    return Text(row.bucket, SEVERITY_STYLES.get(row.severity or "", ""))


def _figures(console: Console, row: BucketRate) -> tuple[Text, Text, Text]:
    coverage = Text("-" if row.coverage is None else percent(row.coverage), "dim")
    if row.rate is None:
        return Text(row.status.replace("_", " "), "magenta"), coverage, Text()
    bar = ("#" if console.options.ascii_only else "█") * ceil(row.failures * BAR_CELLS_PER_UNIT / row.observed)
    return Text(percent(row.rate)), coverage, Text(bar, _name(row).style)


def _flagged(runs: Distribution) -> str:
    return percent(runs.outcomes["flagged"] / runs.runs)
