"""What the demo prints. Every figure, and every bucket that it names, comes from the records."""

from collections.abc import Mapping, Sequence
from math import ceil

from classifier.analysis.arms import count
from classifier.analysis.breakdown import break_down
from classifier.analysis.render.document import Line, Report, Row, Section, Table
from classifier.analysis.render.phrases import percent, rate
from classifier.analysis.report.distribution import BucketRate, Distribution, describe
from classifier.analysis.sources.store import stored
from classifier.commands.demo.agents import AGENTS
from classifier.model.prose import plural
from classifier.model.record import SEVERITIES
from classifier.rubric import Rubric
from classifier.tally.entries import CountedRun, Entry
from classifier.tally.selection import Selection

_BAR_CELLS_PER_UNIT, _HIDDEN_SHOWN = 50, 4


class Findings:
    def __init__(self, entries: Sequence[Entry], rubric: Rubric) -> None:
        self._entries = entries
        self._buckets = {bucket.id: bucket for bucket in rubric.buckets}
        self._arms = count(entries, Selection(["agent", "version"]), for_comparing=False).arms

    def document(self, source: str, prompts: Mapping[str, str]) -> Report:
        """`prompts` are what the chat's user said, by trace id, since records hold no content."""
        parts = [
            self._breakdown("orders", "an incident during a canary"),
            self._release(),
            self._chat(prompts),
            self._judged(),
            self._content_off(),
            self._breakdown("team", "a lead with three workers"),
            self._unknown_failure(),
        ]
        for number, section in enumerate(parts, 1):
            section.title = f"{number}. {section.title}"
        title = f"{plural(sum(arm.runs for arm in self._arms.values()), 'record')}, read back from {source}"
        key = Line("rate = failures / observed; coverage = observed / (observed + unavailable)", "muted")
        return Report(title, [key], parts)

    def _of(self, key: str) -> Distribution:
        return describe(self._arms[AGENTS[key].name, AGENTS[key].version], {}, self._buckets)

    def _runs(self, key: str) -> list[CountedRun]:
        with stored(self._entries, Selection(where=[f"agent={AGENTS[key].name}"])) as store:
            return list(store.runs(0))

    def _breakdown(self, key: str, title: str) -> Section:
        worst, name = max(self._of(key).fixes, key=lambda fix: fix.primary).bucket, AGENTS[key].name
        with stored(self._entries, Selection(where=[f"agent={name}"], bucket=worst)) as store:
            found = break_down(store, worst, self._buckets)
        began, failures = found.began, found.rate.failures
        change = began and f"rose from {percent(began.rate_before)} to {percent(began.rate_after)}"
        lines = [Line(f"{worst} {change or f'fired on {failures} of {found.runs} runs'}. `breakdown` says where:")]
        for row in found.findings:
            place = f"{row.dimension}={row.value}"
            lines.append(Line(f"{place:25}{row.failures} of the {failures} failures", "bad", indented=True))
        for row in found.set_aside:
            overall = f"{percent(row.rate or 0)} against {percent(row.others_rate or 0)}"
            same_hours = f"{percent(row.same_hours_rate or 0)} against {percent(row.others_same_hours_rate or 0)}"
            lines.append(Line(f"{row.dimension}={row.value} only looks worse ({overall}), because it ran later."))
            lines.append(Line(f"Over the same hours it fails {same_hours}."))
        return Section(f"{name}: {title}", lines)

    def _release(self) -> Section:
        keys = "before_release", "after_release"
        before, after = map(self._of, keys)
        earlier = {row.bucket: row for row in before.buckets}
        pairs = [(earlier[row.bucket], row) for row in after.buckets if row.failures or earlier[row.bucket].failures]
        rows = [Row([new.bucket, *_figures(old), *_figures(new)]) for old, new in pairs]
        columns = ["bucket", *(name for key in keys for name in (AGENTS[key].version, "coverage", ""))]
        old, new = max(pairs, key=lambda pair: (pair[1].rate or 0) - (pair[0].rate or 0))
        rates = [percent(runs.outcomes["flagged"] / runs.runs) for runs in (before, after)]
        rise = f"{new.bucket} ({new.severity}) went from {percent(old.rate or 0)} to {percent(new.rate or 0)}"
        lines = [
            Line(f"The overall failure rate: {rates[0]} before, {rates[1]} after."),
            Line(f"Under that figure, {rise}.", "bad"),
            Line(f"Fix: {self._buckets[new.bucket].fix}"),
        ]
        title = f"{AGENTS[keys[1]].name}: a release, with {before.runs} runs before it and {after.runs} after"
        return Section(title, lines, Table(columns, "lrrlrrl", rows))

    def _chat(self, prompts: Mapping[str, str]) -> Section:
        runs, rows = {run.trace_id: run for run in self._runs("chat")}, []
        for trace_id, prompt in prompts.items():
            run = runs[trace_id]
            found = f"{run.summary.primary or run.summary.outcome}" + f"; later, feedback: {run.feedback}" * run.failed
            rows.append(Row([str(run.conversation), prompt, found], "warn" if run.summary.primary else "plain"))
        title = f"{AGENTS['chat'].name}: a stuck conversation with one trace a turn, and a late thumbs-down"
        return Section(title, table=Table(["conversation", "the user says", "found"], "lll", rows))

    def _judged(self) -> Section:
        runs = self._of("judged")
        judge = runs.judge
        rows = [Row([row.bucket, *_figures(row)]) for row in runs.buckets if row.failures]
        said = f"The judge passed {judge.passed}, failed {judge.failed} and never saw {judge.not_reached}."
        table = Table(["bucket", "rate", "coverage", ""], "lrrl", rows)
        return Section(f"{AGENTS['judged'].name}: work that a judge checks", [Line(said)], table)

    def _content_off(self) -> Section:
        runs = self._of("content_off")
        hidden = [row for row in runs.buckets if row.unavailable]
        hidden.sort(key=lambda row: (SEVERITIES.index(self._buckets[row.bucket].severity), row.coverage or 0))
        rows = [Row([row.bucket, *_figures(row)[:2], next(iter(row.unavailable_reasons))]) for row in hidden]
        if rows[_HIDDEN_SHOWN:]:
            rows[_HIDDEN_SHOWN:] = [Row([f"and {len(rows) - _HIDDEN_SHOWN} more", "", "", ""], "muted")]
        outcomes = ", ".join(f"{runs.outcomes[name]} {name}" for name in ("flagged", "clean", "inconclusive"))
        lines = [Line(f"{outcomes}. What cannot be measured never counts as healthy.")]
        table = Table(["bucket", "rate", "coverage", "why"], "lrrl", rows)
        return Section(f"{AGENTS['content_off'].name}: content capture is off", lines, table)

    def _unknown_failure(self) -> Section:
        runs = self._runs("unknown_failure")
        failed, unexplained = sum(run.failed for run in runs), sum(run.unexplained for run in runs)
        said = f"Users thumbed down {failed} of {len(runs)} runs, and no bucket explains {unexplained} of those."
        lines = [Line(said, "warn"), Line("`rubric suggest` looks in their traces for a rule.")]
        return Section(f"{AGENTS['unknown_failure'].name}: a failure that no shipped bucket knows", lines)


def _figures(row: BucketRate) -> list[str]:
    """Its rate, its coverage and a bar."""
    coverage = "-" if row.coverage is None else percent(row.coverage)
    return [rate(row), coverage, "#" * ceil(row.failures * _BAR_CELLS_PER_UNIT / (row.observed or 1))]
