import pytest

from classifier.model.errors import UsageError
from tests.analysis.making import EXCLUDED, HIDDEN, bucket, failing, gated, record, runs

CLEAN = {"tool_loop": False}


def findings(decision):
    """The result, and the reason of every check that did not pass."""
    return decision.result, {
        check.bucket: check.reason for check in decision.checks if check.bucket and check.result != "pass"
    }


def with_other(*groups, total=1000):
    """A clean bucket on every run, and another that applies only to the given groups of runs."""
    records = runs(*[(count, CLEAN | {"other": state}) for count, state in groups])
    return records + runs((total - len(records), CLEAN | {"other": EXCLUDED}))


def test_a_bucket_that_rose_fails():
    assert findings(gated(failing(5, 200), failing(40, 200))) == ("fail", {"tool_loop": "significantly_worse"})


def test_a_significant_rise_fails_even_within_the_tolerance():
    assert gated(failing(0, 1000), failing(25, 1000)).result == "fail"


@pytest.mark.parametrize("without_pass", [False, "not_reached"])
def test_a_worse_pass_rate_fails(without_pass):
    decision = gated(runs((200, CLEAN, True)), runs((160, CLEAN, True), (40, CLEAN, without_pass)))
    assert decision.exit_code == 1
    assert "pass rate is significantly worse" in decision.checks[0].detail


@pytest.mark.parametrize("blind", ["broken", None])
def test_a_judge_that_broke_or_went_away_is_undecided(blind):
    decision = gated(runs((200, CLEAN, True)), runs((20, CLEAN, True), (180, CLEAN, blind)))
    assert (decision.exit_code, decision.checks[0].reason) == (3, "coverage_lost")


@pytest.mark.parametrize("by_task", [False, True])
def test_verdicts_that_went_away_from_some_runs_are_no_gain(by_task):
    def arm(verdicts):
        judged = [
            record({"tool_loop": False}, verdict, task=f"task-{number}" if by_task else None)
            for number, verdict in enumerate(verdicts)
        ]
        return judged + runs((50 * by_task, {"tool_loop": False}))

    decision = gated(arm([True] * 70 + [False] * 30), arm([True] * 60 + [None] * 40))
    without_pass = decision.comparison.without_pass
    assert (decision.result, without_pass.finding) == ("undecided", "not_comparable")
    assert without_pass.candidate.unavailable_reasons == {"verdict_absent": 40}


def test_a_ceiling_fails_whatever_the_baseline():
    arms = failing(30, 1000), failing(30, 1000)
    assert findings(gated(*arms, bucket("tool_loop", ceiling=0.02))) == ("fail", {"tool_loop": "over_ceiling"})
    assert gated(*arms, bucket("tool_loop", ceiling=0.03)).result == "pass"
    assert gated([], failing(1, 1000), bucket("tool_loop", ceiling=0)).result == "fail"


@pytest.mark.parametrize(
    ("failures", "total", "tolerance", "result"),
    [
        (0, 10, 0.05, "undecided"),
        (0, 10, 0.5, "undecided"),
        (0, 100, 0.05, "pass"),
        (15, 300, 0.05, "pass"),
        (120, 300, 0.05, "undecided"),
        (120, 300, 0.1, "pass"),
        (800, 2000, 0.05, "pass"),
    ],
)
def test_equal_rates_pass_only_when_the_sample_rules_out_harm(failures, total, tolerance, result):
    assert gated(failing(failures, total), failing(failures, total), tolerance=tolerance).result == result


def test_tasks_with_the_same_results_pass_on_a_smaller_sample():
    def arm(tasks):
        return [record({"tool_loop": task % 5 < 2}, task % 5 >= 2, task=f"t{task}") for task in range(tasks)]

    assert gated(arm(140), arm(140)).result == "pass"
    assert gated(arm(40), arm(40)).result == "undecided"


def test_many_trials_of_a_few_tasks_do_not_make_a_sample():
    baseline, candidate = ([record(CLEAN, task=f"t{run % 5}") for run in range(1000)] for _ in range(2))
    assert findings(gated(baseline, candidate)) == ("undecided", {"tool_loop": "too_few_samples"})


def test_the_very_same_runs_pass_with_a_warning():
    records = failing(120, 300)
    decision = gated(records, records[::-1])
    assert decision.result == "pass"
    assert "same run ids" in decision.comparison.warnings[0]
    assert gated(records[:20], records[:20]).result == "undecided"


def test_the_same_runs_under_another_rubric_point_to_rubric_diff():
    records = failing(120, 300)
    again = [each | {"rubric": {"name": "default", "version": "bbb"}} for each in records]
    assert "`rubric diff" in gated(records, again).comparison.warnings[1]


def test_a_clear_improvement_passes():
    assert gated(failing(60, 100), failing(20, 100)).result == "pass"


@pytest.mark.parametrize(
    ("before", "after", "result", "reason"),
    [
        ([(9, True), (13, False)], [(22, HIDDEN)], "undecided", "coverage_lost"),
        ([(1000, False)], [(600, False), (400, HIDDEN)], "undecided", "coverage_lost"),
        ([(1000, False)], [], "undecided", "coverage_lost"),
        ([(1000, False)], [(995, False), (5, HIDDEN)], "pass", None),
        ([(22, HIDDEN)], [(9, True), (13, False)], "undecided", "not_comparable"),
        ([(1000, HIDDEN)], [(1000, False)], "pass", None),
        ([(1000, HIDDEN)], [(1000, HIDDEN)], "pass", "unavailable"),
        ([(2, True), (998, HIDDEN)], [(1000, HIDDEN)], "pass", "few_runs"),
        ([(1000, HIDDEN)], [(2, True), (998, HIDDEN)], "pass", "few_runs"),
        ([], [], "pass", "not_applicable"),
        ([(1, True), (9, False)], [(1, True), (7, False)], "pass", "few_runs"),
        ([(3, False)], [], "pass", "few_runs"),
        ([(10, False)], [(4, True), (6, False)], "undecided", "too_few_samples"),
        ([(20, False)], [(15, True), (5, False)], "fail", "significantly_worse"),
    ],
)
def test_a_bucket_that_is_hidden_or_applies_to_few_runs(before, after, result, reason):
    assert findings(gated(with_other(*before), with_other(*after))) == (result, {"other": reason} if reason else {})


def test_a_bucket_dropped_from_the_rubric_is_lost_coverage_until_it_is_ignored():
    arms = with_other((1000, False)), failing(0, 1000)
    assert findings(gated(*arms)) == ("undecided", {"other": "coverage_lost"})
    assert findings(gated(*arms, ignored=["other"])) == ("pass", {"other": "ignored"})
    with pytest.raises(UsageError, match="did you mean 'other'"):
        gated(*arms, ignored=["othr"])


def test_a_shadow_bucket_is_shown_and_never_fails():
    baseline, candidate = (with_other((1000, {"value": value, "shadow": True})) for value in (False, True))
    decision = gated(baseline, candidate, bucket("other", ceiling=0.01))
    assert findings(decision) == ("pass", {"other": "shadow"})
    assert any("other (shadow) rose from 0 of 1,000" in check.detail for check in decision.checks)


def test_harm_outranks_doubt():
    assert gated(with_other((1000, False)), failing(200, 1000)).result == "fail"


@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [([], []), (failing(0, 500), []), ([], failing(0, 500)), (runs((500, {"a": HIDDEN})), runs((500, {"a": HIDDEN})))],
)
def test_measuring_nothing_is_no_pass(baseline, candidate):
    decision = gated(baseline, candidate)
    assert (decision.exit_code, decision.checks[0].reason) == (3, "nothing_measured")


@pytest.mark.parametrize("tasks", [False, True])
@pytest.mark.parametrize("weight", [1, 4])
def test_a_bucket_that_explains_judge_failures_is_compared_over_passed_runs_too(tasks, weight):
    def arm(missing, other):
        states = [True] * missing + [False] * other
        states += [{"measurement_status": "not_applicable", "reason": "judge_did_not_fail"}] * (400 - len(states))
        return [
            record({"missing_action": state}, isinstance(state, dict), task=f"t{n}" * tasks, sampling_weight=weight)
            for n, state in enumerate(states)
        ]

    others_fixed = gated(arm(30, 90), arm(30, 0))
    assert (others_fixed.result, others_fixed.comparison.buckets[0].candidate.rate) == ("pass", 0.075)
    assert gated(arm(30, 90), arm(0, 0)).result == "pass"
    assert findings(gated(arm(30, 90), arm(90, 30))) == ("fail", {"missing_action": "significantly_worse"})
    assert gated(arm(30, 30), arm(30, 30), bucket("missing_action", ceiling=0.4)).result == "fail"
