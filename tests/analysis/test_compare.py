import pytest

from classifier.analysis.compare.gate import decide
from classifier.analysis.compare.view import comparison_document
from classifier.analysis.render.text import as_text
from tests.analysis.making import EXCLUDED, HIDDEN, compared, failing, record, row, runs


def text_of(comparison):
    return as_text(comparison_document(decide(comparison, {}, 0.05), [], 10))


def mixed(loops, aborts, total=200):
    clean = {"tool_loop": False, "run_aborted": False}
    return runs(
        (loops, clean | {"tool_loop": True}, False),
        (aborts, clean | {"run_aborted": True}, False),
        (total - loops - aborts, clean, True),
    )


def test_the_same_pass_rate_with_another_mix_is_said_plainly():
    comparison = compared(mixed(50, 10), mixed(10, 50))
    assert [(each.bucket, each.finding) for each in comparison.buckets] == [
        ("run_aborted", "worse"),
        ("tool_loop", "better"),
    ]
    assert comparison.buckets[0].change == pytest.approx(0.2)
    assert "hides a shift in the failure mix: it is the same, while run_aborted rose and tool_loop fell" in text_of(
        comparison
    )


def test_a_worse_pass_rate_hides_nothing():
    comparison = compared(mixed(10, 10), mixed(10, 70))
    assert comparison.without_pass.finding == "worse"
    assert "shift" not in text_of(comparison)


def test_five_new_failures_are_shown_but_not_called_significant():
    comparison = compared(mixed(58, 0, 140), mixed(24, 5, 140))
    rise = row(comparison, "run_aborted")
    assert rise.finding == "no_clear_change"
    assert rise.interval[0] <= 0 < rise.interval[1]
    assert "run_aborted rose from 0 of 140 (0.0%) to 5 of 140 (3.6%): not significant" in text_of(comparison)
    assert "may hide a shift" in text_of(comparison)


def test_more_buckets_make_significance_harder_and_intervals_wider():
    others = {f"other_{index}": False for index in range(25)}
    alone = row(compared(failing(10, 200), failing(25, 200)), "tool_loop")
    among = row(compared(failing(10, 200, others=others), failing(25, 200, others=others)), "tool_loop")
    assert (alone.finding, among.finding) == ("worse", "no_clear_change")
    assert among.p_corrected == pytest.approx(26 * alone.p_value)
    assert among.interval[1] > alone.interval[1]


def trials(failures_by_task, each=40, prefix="task"):
    return [one for task, count in enumerate(failures_by_task) for one in failing(count, each, task=f"{prefix}{task}")]


@pytest.mark.parametrize("prefix", ["task", "another"])
def test_one_task_failing_all_its_trials_is_one_failure(prefix):
    assert (
        row(compared(trials([0] * 5), trials([40, 0, 0, 0, 0], prefix=prefix)), "tool_loop").finding
        == "no_clear_change"
    )
    assert row(compared(failing(0, 200), failing(40, 200)), "tool_loop").finding == "worse"


@pytest.mark.parametrize("prefix", ["task", "another"])
def test_a_rise_on_every_task_is_significant(prefix):
    comparison = compared(trials([0] * 10, 20), trials([6, 5, 7, 6, 4, 8, 6, 6, 5, 7], 20, prefix))
    assert row(comparison, "tool_loop").finding == "worse"


def test_trials_of_a_single_task_are_the_sample():
    comparison = compared(trials([0], 100), trials([30], 100))
    assert row(comparison, "tool_loop").finding == "worse"
    assert "that task alone" in comparison.warnings[0]


def test_missing_labels_are_not_comparable():
    comparison = compared(failing(9, 22, "recurrence"), runs((22, {"recurrence": "required_failure_label_missing"})))
    recurrence = row(comparison, "recurrence")
    assert (recurrence.finding, recurrence.change, recurrence.candidate.rate) == ("not_comparable", None, None)
    text = text_of(comparison)
    assert "recurrence is not comparable" in text
    assert "required_failure_label_missing 22" in text
    assert "fell" not in text


@pytest.mark.parametrize(
    ("failures", "hidden", "finding"),
    [
        (0, 300, "not_comparable"),
        (0, 30, "better"),
        (140, 300, "not_comparable"),
        (500, 300, "worse"),
        (200, 3, "no_clear_change"),
    ],
)
def test_a_gap_in_coverage_counts_only_where_it_could_change_the_finding(failures, hidden, finding):
    blinder = failing(failures, 1000 - hidden) + runs((hidden, {"tool_loop": HIDDEN}))
    assert row(compared(failing(200, 1000), blinder), "tool_loop").finding == finding
    mirrored = {"better": "worse", "worse": "better"}.get(finding, finding)
    assert row(compared(blinder, failing(200, 1000)), "tool_loop").finding == mirrored


def test_equally_low_coverage_is_comparable():
    baseline, candidate = (
        failing(n, 200) + runs((blind, {"tool_loop": HIDDEN})) for n, blind in ((10, 200), (60, 210))
    )
    assert row(compared(baseline, candidate), "tool_loop").finding == "worse"


def test_buckets_with_nothing_observed():
    buckets = {"hidden": HIDDEN, "excluded": EXCLUDED}
    comparison = compared(runs((5, buckets | {"dropped": False})), runs((5, buckets)))
    assert {each.bucket: each.finding for each in comparison.buckets} == {
        "hidden": "unavailable",
        "excluded": "not_applicable",
        "dropped": "not_comparable",
    }


def test_rubric_versions_that_differ_are_warned_of():
    assert compared(failing(1, 5), failing(1, 5)).warnings == []
    (warning,) = compared(failing(1, 5), failing(1, 5, version="bbb")).warnings
    assert "rubric versions differ (baseline: default aaa; candidate: default bbb)" in warning


def test_five_tasks_that_both_fail_at_half_marks_are_five_ties():
    baseline = [record({"true_tgc_fail": True}, False, 50, f"t{task}") for task in range(5)]
    candidate = [record({"true_tgc_fail": True}, False, 48 + 2 * task, f"t{task}") for task in range(5)]
    comparison = compared(baseline, candidate)
    assert {result: tasks for result, tasks in comparison.pairing.results.items() if tasks} == {"tie_both_failed": 5}
    assert "tie, both failed  failed at 50% (true_tgc_fail)  failed at 56% (true_tgc_fail)  t4" in text_of(comparison)


@pytest.mark.parametrize(
    ("before", "after", "result"),
    [
        ([True], [False], "baseline_wins"),
        ([False], [True], "candidate_wins"),
        ([True], [True], "tie_both_passed"),
        ([True], ["not_reached"], "baseline_wins"),
        ([False], ["not_reached"], "tie_both_failed"),
        ([True], ["broken"], "undecided"),
        (["broken"], [False], "undecided"),
        ([None], [None], "undecided"),
        ([True, True], [False, "broken"], "baseline_wins"),
        ([True, False], [False, False], "mixed"),
    ],
)
def test_who_wins_a_task(before, after, result):
    arms = ([record({}, verdict, task="t") for verdict in verdicts] for verdicts in (before, after))
    assert [pair.result for pair in compared(*arms).pairing.tasks] == [result]


def test_tasks_of_one_arm_only_are_counted_and_warned_of():
    comparison = compared(trials([0] * 5, 1), trials([0] * 3, 1))
    assert (comparison.pairing.shared_tasks, comparison.pairing.only_in_baseline) == (3, 2)
    assert "2 tasks only in the baseline" in comparison.warnings[0]
