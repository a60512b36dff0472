"""A comparison and a release decision, for people."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from classifier.analysis.compare import phrases
from classifier.analysis.compare.changes import Change, ChangeKind
from classifier.analysis.compare.comparison import ArmSummary, Comparison
from classifier.analysis.compare.gate import Decision, GateResult
from classifier.analysis.compare.measures import Attempts, Pairing, TaskResult
from classifier.analysis.compare.phrases import blind_spots, figure, shift_sentence, why_unmeasured
from classifier.analysis.render.document import Line, Mark, Parts, Report, Row, RowChart, Section, Table, Tone, section
from classifier.analysis.render.phrases import advice, example_line, naming, percent, points, share_of_runs, titled
from classifier.analysis.report.distribution import JudgeSummary, Rate
from classifier.analysis.report.view import SHARES_CHART, axis_end
from classifier.model.prose import plural

_TONES: dict[ChangeKind, Tone] = {"worse": "bad", "better": "good", "not_comparable": "warn", "unavailable": "muted"}
_RESULTS: dict[TaskResult, str] = {
    "baseline_wins": "baseline wins",
    "candidate_wins": "candidate wins",
    "tie_both_failed": "tie, both failed",
    "tie_both_passed": "tie, both passed",
    "mixed": "mixed trials",
    "undecided": "undecided",
}
_SHOWN_OF_A_KIND = 5
_UNCHECKED = ("few_runs", "ignored", "shadow")
_GATE: dict[GateResult, Tone] = {"fail": "bad", "undecided": "warn", "not_checked": "muted", "pass": "muted"}
_SHIFTS, _CHANGES = "Change that no bucket covers", "Changes, largest harm first"


def comparison_document(decision: Decision, notes: Sequence[str], tasks_shown: int) -> Report:
    """`compare`'s report. The decision and its causes come first, so that a phone shows them without scrolling."""
    comparison, tone = decision.comparison, _GATE[decision.result]
    causes = [check for check in decision.checks if check.result == decision.result != "pass"]
    lines = [Line(check.detail, tone) for check in causes[:_SHOWN_OF_A_KIND]]
    if len(causes) > _SHOWN_OF_A_KIND:
        lines.append(Line(f"{len(causes) - _SHOWN_OF_A_KIND} more, which `gate` lists.", "muted"))
    lines = lines or [Line(f"{_harm(decision)} is ruled out on all that could be checked.", "good")]
    lines += [*_next_steps(decision), *_arms(comparison, notes)]
    sections = [
        section("What got worse", _worse(decision)),
        section("Findings", [*map(Line, comparison.conclusions), _ruled_out(decision)]),
        section(_SHIFTS, [*_shifts(comparison), _shifts_table(comparison)]),
        section("Coverage audit", _audit(comparison)),
        section("Judge", _judges(comparison)),
        section(_CHANGES, _changes(decision)),
    ]
    if comparison.pairing and _was_judged(comparison.pairing):
        sections += [_results(comparison.pairing), _tasks(comparison.pairing, tasks_shown)]
    return Report(f"The gate's decision: {decision.result.upper()}", lines, sections)


def gate_document(decision: Decision, notes: Sequence[str], with_tables: bool) -> Report:
    """`gate`'s report. What holds the release up comes first, so that a log shows the cause."""
    comparison = decision.comparison
    checks = [check for check in decision.checks if check.reason not in ("not_applicable", "not_in_baseline")]
    lines = {kind: [Line(one.detail, tone) for one in checks if one.result == kind] for kind, tone in _GATE.items()}
    no_shift = [Line(check.detail, "muted") for check in checks if check.reason == "no_shift"]
    sections = [
        section("Failed", lines["fail"]),
        section("Undecided", lines["undecided"] + _next_steps(decision)),
        section("What got worse", _worse(decision)),
        section(_SHIFTS, [*_shifts(comparison), *[_shifts_table(comparison)] * with_tables]),
        section("Not checked", [*lines["not_checked"], *_new_buckets(comparison)]),
        section("Passed", [_ruled_out(decision)] * bool(decision.harm_ruled_out) + no_shift),
        section(_CHANGES, _changes(decision) if with_tables else [], folded=True),
    ]
    scope = " on all that could be checked" if lines["not_checked"] else ""
    claims = {"pass": f". {_harm(decision)} is ruled out{scope}.", "undecided": ". Harm is not ruled out."}
    title = f"Gate: {decision.result.upper()}{claims.get(decision.result, '')}"
    return Report(title, _arms(comparison, notes), sections)


def _harm(decision: Decision) -> str:
    return f"Harm beyond {decision.tolerance * 100:g} point{'s' * (decision.tolerance != 0.01)}"


def _ruled_out(decision: Decision) -> Line:
    return Line(f"{_harm(decision)} is ruled out for: {', '.join(decision.harm_ruled_out) or 'no bucket'}.", "muted")


def _next_steps(decision: Decision) -> list[Line]:
    return [Line(f"Next: {step}") for step in decision.next_steps if decision.result == "undecided"]


def _new_buckets(comparison: Comparison) -> Iterator[Line]:
    if rows := [row for row in comparison.buckets if not row.in_baseline and not row.shadow]:
        names = ", ".join(sorted(map(phrases.name, rows)))
        lead = "Not in the baseline, whose rubric did not have them"
        yield Line(f"{lead}: {names}. Save it again to gate on them.", "muted")
    for row in rows:
        if row.candidate.failures:
            yield Line(f"{row.bucket} is at {share_of_runs(row.candidate)}.", "warn", indented=True)


def _worse(decision: Decision) -> Parts:
    """Names the runs of each bucket that is worse, over its ceiling, or critical and risen."""
    failed = {check.bucket for check in decision.checks if check.result == "fail"}
    for row in decision.comparison.buckets:
        is_sure = row.finding == "worse" or row.bucket in failed
        if is_sure or row.is_critical_rise:
            facts = [row.severity, row.change and f"{points(row.change)} points", not is_sure and "may be chance"]
            title = f"{titled(phrases.name(row), row.title)} ({', '.join(str(fact) for fact in facts if fact)})"
            yield Line(title, "bad" if is_sure else "warn")
            yield from advice(row.fix, row.evidence, row.example_runs)
            if row.new_in_tasks:
                yield Line(f"New in tasks: {', '.join(row.new_in_tasks)}", indented=True)


def _arms(comparison: Comparison, notes: Sequence[str]) -> list[Line]:
    def describe(role: str, side: ArmSummary) -> Line:
        tasks = f" of {plural(side.tasks, 'task')}" if side.tasks else ""
        turns = f" in {plural(side.conversations, 'conversation')}" if side.conversations else ""
        sampled = f", sampled from about {side.weighted_runs:,.0f}" if side.weighted_runs else ""
        return Line(f"{role}: {plural(side.runs, comparison.per)}{turns}{tasks}{sampled}, from {side.name}", "muted")

    warnings = [Line(f"Warning: {text}", "warn") for text in (*notes, *comparison.warnings)]
    return [describe("Baseline", comparison.baseline), describe("Candidate", comparison.candidate), *warnings]


def _audit(comparison: Comparison) -> Parts:
    rows = [row for row in comparison.rows if row.in_baseline]
    if unlike := [row for row in rows if row.finding == "not_comparable"]:
        yield from (Line(f"{phrases.name(row)} is not comparable: {blind_spots(row)}.", "warn") for row in unlike)
    else:
        yield Line("No difference in coverage is large enough to change a finding.")
    blind = [phrases.name(row) for row in rows if row.finding == "unavailable"]
    yield from naming("Unavailable, and measured in neither arm", blind)


def _judges(comparison: Comparison) -> Parts:
    if comparison.without_pass.finding != "not_applicable":
        columns = ["arm", "pass rate", "mean partial score", "passed", "failed", "judge not reached", "unavailable"]
        rows = [_judge("baseline", comparison.baseline.judge), _judge("candidate", comparison.candidate.judge)]
        yield Table(columns, "lrrrrrr", rows, SHARES_CHART)


def _judge(role: str, judge: JudgeSummary) -> Row:
    score = "-" if judge.mean_partial_score is None else f"{judge.mean_partial_score:.1f}%"
    counts = [f"{runs:,}" for runs in (judge.passed, judge.failed, judge.not_reached, judge.unavailable)]
    if judge.pass_rate is None:
        return Row([role, "unavailable", score, *counts])
    return Row([role, percent(judge.pass_rate), score, *counts], mark=Mark(judge.pass_rate, judge.interval))


def _changes(decision: Decision) -> Parts:
    comparison = decision.comparison
    applying = [row for row in comparison.rows if row.finding != "not_applicable"]
    if not (shown := [row for row in applying if row.in_baseline or row.candidate.observed]):
        return
    if comparison.tests:
        yield Line(_method(comparison), "muted")
    if any(row.among_failures for row in shown):
        yield Line("Buckets that say why a judge failed a run count passed runs as quiet here.", "muted")
    idle = [phrases.name(row) for row in comparison.buckets if row.finding == "not_applicable"]
    yield from naming("Not applicable to any run", idle)
    reach = axis_end(max((abs(end) for row in shown for end in row.harm_bounds or ()), default=1))
    ticks = (f"-{reach * 100:.0f} better", "0", f"+{reach * 100:.0f} worse")
    chart = RowChart("changes", -reach, reach, ticks, "Dot: the change in points. Line: its interval.")
    columns = ["bucket", "baseline", "candidate", "change", "interval", "coverage", "finding"]
    unchecked = {check.bucket for check in decision.checks if check.reason in _UNCHECKED and not check.shift}
    yield Table(columns, "lrrrrrl", [_change(row, row.bucket in unchecked) for row in shown], chart)


def _method(comparison: Comparison) -> str:
    method = (
        "Changes are in points. Each end of an interval is a one-sided 95% limit, and the gate holds the upper one to "
        f"the tolerance. Findings are stricter, being corrected for {plural(comparison.tests, 'measure')}."
    )
    before, after = comparison.baseline, comparison.candidate
    if any(row.paired for row in comparison.rows):
        method += " Both pair the runs of each task."
    elif before.tasks or after.tasks:
        method += " Both allow for repeated trials."
    if before.conversations or after.conversations:
        method += " They allow for turns of one conversation."
    if before.weighted_runs or after.weighted_runs:
        method += " Rates are weighted for sampling."
    return method


def _change(row: Change, is_unchecked: bool) -> Row:
    change, mark = ["-", "-"], None
    if (limits := row.harm_bounds) and row.finding != "not_comparable":
        change = [points(row.change or 0), f"{points(limits[0])} to {points(limits[1])}"]
        mark = Mark(row.change or 0, limits)
    finding = "sample too small" if row.small_sample and row.finding == "no_clear_change" else row.finding
    name = "runs without a pass" if row.bucket is None else phrases.name(row)
    coverage = f"{_coverage(row.baseline)} / {_coverage(row.candidate)}"
    cells = [name, share_of_runs(row.baseline), share_of_runs(row.candidate), *change, coverage]
    cells.append(finding.replace("_", " ") + ", not checked" * is_unchecked)
    return Row(cells, _TONES.get(row.finding, "plain"), mark, row.title)


def _coverage(figures: Rate) -> str:
    if not figures.coverage:
        return "-" if figures.coverage is None else "none"
    return "100%" if figures.coverage == 1 else percent(figures.coverage)


def _was_judged(pairing: Pairing) -> bool:
    arms = (arm for pair in pairing.tasks for arm in (pair.baseline, pair.candidate))
    has_verdicts = any(arm.passed or arm.failed or arm.not_reached or arm.unavailable for arm in arms)
    return has_verdicts or pairing.results["undecided"] < pairing.shared_tasks


def _results(pairing: Pairing) -> Section:
    rows = [
        Row([words, f"{pairing.results[result]:,}"], mark=Mark(pairing.results[result] / pairing.shared_tasks))
        for result, words in _RESULTS.items()
        if result != "mixed" or pairing.results[result]
    ]
    lines = [Line("A win is a pass against a run without one. A partial score wins nothing.", "muted")]
    table = Table(["result", "tasks"], "lr", rows, SHARES_CHART)
    return Section(f"Paired by task: {plural(pairing.shared_tasks, 'task')} in both arms", lines, table)


def _tasks(pairing: Pairing, limit: int) -> Section:
    rows, lines = [], []
    for result, words in _RESULTS.items():
        if result != "tie_both_passed":
            pairs = [pair for pair in pairing.tasks if pair.result == result][:limit]
            rows += [Row([words, _attempts(pair.baseline), _attempts(pair.candidate), pair.task_id]) for pair in pairs]
            if pairing.results[result] > len(pairs):
                lines.append(Line(f"{words}: the first {len(pairs):,} of {pairing.results[result]:,}.", "muted"))
    table = Table(["result", "baseline", "candidate", "task"], "lwww", rows)
    return section("Tasks that an arm did not pass", [*lines, table], folded=len(rows) > 20)


def _attempts(attempts: Attempts) -> str:
    verdicts = {
        "passed": attempts.passed,
        "failed": attempts.failed,
        "judge not reached": attempts.not_reached,
        "verdict unavailable": attempts.unavailable,
    }
    text = ", ".join(f"{runs} {word}" if attempts.trials > 1 else word for word, runs in verdicts.items() if runs)
    text = text or "no judge"
    if attempts.mean_partial_score is not None and attempts.passed < attempts.trials:
        text += f" at {attempts.mean_partial_score:.3g}%"
    return f"{text} ({', '.join(attempts.buckets)})" if attempts.buckets else text


def _shifts(comparison: Comparison) -> Iterator[Line]:
    clear = [shift for shift in comparison.shifts if shift.is_clear]
    for name, group in groupby(clear, attrgetter("name")):
        found = list(group)
        for place, shift in enumerate(found[:_SHOWN_OF_A_KIND]):
            yield Line(shift_sentence(shift, comparison.per), "warn")
            yield from map(example_line, shift.examples[: 1 if place else 2])
        if len(found) > _SHOWN_OF_A_KIND:
            yield Line(f"{len(found) - _SHOWN_OF_A_KIND:,} more of {name}, which the JSON lists.", "muted")
    if clear:
        gated = "A large rise in refusals or in answers without a call fails the gate"
        yield Line(f"{gated}, as does a shift that `gate --fail-on-shift` names.", "muted")
    level = [shift.name for shift in comparison.shifts if shift.finding == "no_clear_change"]
    yield from naming("No clear shift in", level, "plain")
    unlike = [shift for shift in comparison.shifts if shift.finding == "not_comparable"]
    yield from (Line(f"{shift.name} is {why_unmeasured(shift)}.", "warn") for shift in unlike)
    blind = [shift.name for shift in comparison.shifts if shift.finding == "unavailable"]
    yield from naming("Unavailable, since an arm does not hold the figures", blind)


def _shifts_table(comparison: Comparison) -> Table:
    rows = []
    for shift in comparison.shifts:
        if shift.value is None and shift.baseline is not None and shift.candidate is not None:
            cells = [shift.name, figure(shift, shift.baseline), figure(shift, shift.candidate)]
            rows.append(Row([*cells, shift.finding.replace("_", " ")], "warn" if shift.is_clear else "plain"))
    return Table([f"mean a {comparison.per}", "baseline", "candidate", "finding"], "lrrl", rows)
