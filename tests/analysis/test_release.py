"""Releases of 200 paired tasks, under the gate's defaults and through the installed command."""

import json
import re

import pytest

from tests.analysis.incidents import at
from tests.analysis.making import EXCLUDED, HIDDEN, bucket, compared, failing, gated, record, save
from tests.support.command import run_process

QUIET = {f"bucket_{number}": False for number in range(20)}


def tasks(leaks=(), loops=(), total=200, calls=1, refusing=(), hour=0, pending=False):
    """`pii_poison` is critical. Every tenth task fails its judge."""
    records = []
    for number in range(total):
        buckets = QUIET | {"pii_poison": number in leaks, "tool_loop": number in loops}
        usage = {"tool_calls": 0 if number in refusing else calls, "input_tokens": 1000 * calls + number}
        fields = {"ending": "answered", "refused": number in refusing, "usage": usage}
        verdict = "pending" if pending else number % 10 > 0
        records.append(record(buckets, verdict, task=f"t{number:03}", started_at=at(hour + number / total), **fields))
    return records


@pytest.fixture
def gate(tmp_path):
    def run(candidate, *flags, baseline=None):
        old, new = save(tmp_path / "old", baseline or tasks()), save(tmp_path / "new", candidate)
        return run_process("gate", new, "--baseline", old, *flags)

    return run


def test_an_unchanged_agent_passes_with_no_warning_about_the_hour(gate):
    done = gate(tasks(leaks=range(1, 5), hour=9), baseline=tasks(leaks=range(4)))
    assert (done.returncode, "Warning" in done.stdout) == (0, False)


def test_refusing_every_task_fails_unless_it_is_ignored(gate):
    candidate = tasks(refusing=range(200))
    done = gate(candidate)
    assert (done.returncode, "Refusals rose from 0.0% to 100.0%" in done.stdout) == (1, True)
    done = gate(candidate, "--ignore", "refusals", "--ignore", "answers_without_call")
    assert (done.returncode, "Not checked\n  Refusals rose from 0.0% to 100.0%" in done.stdout) == (0, True)


def unread(refusing, reason):
    """Tasks on which no answer can be read but a refusal."""
    return [
        record(QUIET | {"gave_up": False if n < refusing else reason}, task=f"t{n}", refused=n < refusing or None)
        | {"duration_seconds": 1}
        for n in range(200)
    ]


@pytest.mark.parametrize(
    ("before", "after", "reason", "finding"),
    [
        (0, 200, "language_not_covered", "rose"),
        (4, 44, "language_not_covered", "rose"),
        (4, 7, "language_not_covered", "no_clear_change"),
        (0, 0, "language_not_covered", "unavailable"),
        (0, 40, HIDDEN, "unavailable"),
    ],
)
def test_refusals_are_counted_among_answers_in_no_known_language(before, after, reason, finding):
    decision = gated(unread(before, reason), unread(after, reason))
    assert [shift.finding for shift in decision.comparison.shifts if shift.name == "refusals"] == [finding]
    assert (decision.result == "fail") == (finding == "rose")


def test_a_part_of_the_task_list_gets_no_warning_about_the_hour():
    (warning,) = compared(tasks(), tasks(total=60, hour=9)).warnings
    assert "different tasks" in warning


@pytest.mark.parametrize(
    ("candidate", "options", "result"),
    [
        (tasks(calls=0), {}, "fail"),
        (tasks(refusing=range(30)), {"ignored": ["answers_without_call"]}, "fail"),
        (tasks(refusing=range(30)), {"shift_limits": {"refusals": 0.2, "answers_without_call": 0.2}}, "pass"),
        (tasks(refusing=range(4)), {}, "pass"),
        (tasks(calls=5), {}, "pass"),
    ],
    ids=["no calls", "some refusals", "refusals that are allowed", "a few refusals", "five times the cost"],
)
def test_only_a_large_rise_in_doing_nothing_fails_unasked(candidate, options, result):
    assert gated(tasks(), candidate, **options).result == result


def test_a_critical_bucket_that_goes_from_0_to_8_tasks_fails(gate):
    done = gate(tasks(leaks=range(8)))
    assert (done.returncode, "New in tasks: t000, t001" in done.stdout) == (1, True)


def test_a_critical_bucket_that_goes_from_0_to_2_is_no_pass_and_its_runs_are_named(gate):
    candidate = tasks(leaks=(7, 42))
    done = gate(candidate)
    assert done.returncode == 3
    assert all(words in done.stdout for words in (candidate[7]["trace_id"], candidate[42]["trace_id"], "t007, t042"))
    assert re.search(r"Next: About \d+ more tasks in each arm", done.stdout)
    assert gated(tasks(), tasks(loops=(7, 42))).result == "pass"


def test_one_run_over_a_ceiling_of_zero_fails_and_is_named(gate, tmp_path):
    rubric = tmp_path / "rubric.yaml"
    rubric.write_text("name: strict\nextends: default\nbuckets: [{id: tool_loop, alert: {ceiling: 0}}]\n")
    candidate = tasks(loops=[5])
    done = gate(candidate, "--rubric", rubric, baseline=tasks(loops=[5]))
    assert (done.returncode, candidate[5]["trace_id"] in done.stdout) == (1, True)


@pytest.mark.parametrize("baseline", [tasks(), tasks(pending=True)], ids=["judged", "pending too"])
def test_verdicts_that_are_all_pending_are_undecided(gate, baseline):
    done = gate(tasks(pending=True), "--format", "json", baseline=baseline)
    (step,) = json.loads(done.stdout)["next_steps"]
    assert (done.returncode, "feedback beside the records (for the pass rate)" in step) == (3, True)


def test_a_few_verdicts_among_pending_ones_are_undecided_unless_the_pass_rate_is_ignored():
    arms = [tasks()[:4] + tasks(pending=True)[4:] for _ in range(2)]
    assert (gated(*arms).result, gated(*arms, ignored=["pass_rate"]).result) == ("undecided", "pass")


@pytest.mark.parametrize(("judge", "result"), [("broken", "undecided"), ("unseen", "pass")])
def test_a_broken_judge_is_undecided_but_one_that_may_not_exist_is_not(judge, result):
    assert gated(*(failing(0, 200, judge=judge) for _ in range(2))).result == result


@pytest.mark.parametrize(
    ("before", "after", "runs", "then"), [(40, 40, 100, "pass"), (0, 0, 10, "pass"), (5, 12, 100, "fail")]
)
def test_the_runs_that_undecided_asks_for_settle_it_and_half_as_many_do_not(before, after, runs, then):
    def grown(more):
        times = 1 + more / runs
        return gated(*(failing(round(failures * times), round(runs * times)) for failures in (before, after)))

    more = grown(0).checks[0].more_needed
    assert (grown(more / 2).result, grown(more * 1.15).result) == ("undecided", then)


def test_undecided_names_the_evidence_that_is_missing_once_for_each_cause():
    def arm(a, b, c):
        return failing(0, 200, others={"a": a, "b": b, "c": c})

    content, gone = gated(arm(False, False, False), arm(HIDDEN, HIDDEN, EXCLUDED)).next_steps
    assert content.endswith("Turn content capture on (for a, b).")
    assert gone.endswith("--ignore what no longer applies (for c).")


def test_a_critical_bucket_that_doubled_comes_before_those_that_went_from_0_to_1():
    def arm(leaks, new):
        def buckets(n):
            return {"a": n < new, "a_rare": n < new if n < 4 else EXCLUDED, "leak": n < leaks}

        return [record(buckets(number), task=f"t{number}") for number in range(200)]

    found = compared(arm(3, 0), arm(6, 1), bucket("a"), bucket("a_rare", "critical"), bucket("leak", "critical"))
    assert [row.bucket for row in found.buckets] == ["leak", "a_rare", "a"]
    assert found.conclusions[0].startswith("leak rose from 3 of 200")


def test_no_interval_reaches_past_the_harm_that_is_ruled_out(cli, tmp_path):
    arms = (save(tmp_path / name, failing(45, 400, others=QUIET)) for name in ("old", "new"))
    text = cli("compare", *arms).out
    assert "Harm beyond 5 points is ruled out on all" in text
    ends = [float(end) for end in re.findall(r" to \+([\d.]+)", text)]
    assert (len(ends), max(ends) <= 5) == (21, True)
