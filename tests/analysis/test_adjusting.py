"""Sampling weights, and turns of one conversation."""

import random
from collections import Counter

import pytest

from classifier.stats.proportions import wilson
from classifier.stats.ratios import RateSums
from tests.analysis.making import EXCLUDED, HIDDEN, bucket, compared, failing, gated, record, row, runs, save


def sampled(failures, total):
    """Every failure is kept, and a tenth of the rest."""
    kept = runs((failures, {"tool_loop": True}, False), sampling_weight=1)
    return kept + runs(((total - failures) // 10, {"tool_loop": False}, True), sampling_weight=10)


def talks(failed, total, turns=10):
    return [one for n in range(total) for one in runs((turns, {"tool_loop": n < failed}), conversation_id=f"c{n}")]


@pytest.fixture
def group(cli, tmp_path):
    return lambda records, *flags: cli("report", save(tmp_path / "r", records), "--format", "json", *flags).json()[
        "groups"
    ][0]


def test_rates_are_weighted_and_counts_are_not(group):
    found = group(sampled(80, 5000) + runs((50, {"tool_loop": HIDDEN}), sampling_weight=100))
    (loop,) = found["buckets"]
    assert (loop["failures"], loop["observed"], found["weighted_runs"]) == (80, 572, 10000)
    assert (loop["rate"], loop["coverage"], found["judge"]["pass_rate"]) == pytest.approx((0.016, 0.5, 0.984))
    assert 0.01 < loop["interval"][0] < 0.016 < loop["interval"][1] < 0.025
    assert (*loop["bounds"], found["primary_shares"]["tool_loop"]) == pytest.approx((0.008, 0.508, 0.008))


def test_equal_weights_add_no_certainty(group):
    plain, heavy = (group(failing(5, 50, sampling_weight=weight))["buckets"][0] for weight in (None, 100))
    assert heavy["interval"] == pytest.approx(plain["interval"], abs=0.005)


def test_turning_sampling_on_is_no_regression_and_a_saved_baseline_keeps_its_weights(cli, tmp_path):
    whole = runs((32, {"tool_loop": True}, False), (1968, {"tool_loop": False}, True))
    assert gated(whole, sampled(80, 5000), bucket("tool_loop", ceiling=0.05)).result == "pass"
    (tmp_path / "saved").write_text(
        cli("report", save(tmp_path / "old", sampled(80, 5000)), "--format", "baseline").out
    )
    done = cli("gate", save(tmp_path / "new", sampled(200, 5000)), "--baseline", tmp_path / "saved")
    assert (done.code, "rose from 80 of 572 (1.6% weighted) to 200 of 680 (4.0% weighted)" in done.out) == (1, True)


def coverage_of(truth, draw, repeats=300):
    chance, covered = random.Random(1), 0
    for _ in range(repeats):
        sums = RateSums()
        for unit, times in Counter(draw(chance)).items():
            sums.add_unit(list(unit), times)
        low, high = wilson(sums.ratio * sums.effective_runs(), sums.effective_runs())
        covered += low <= truth <= high
    return covered / repeats


@pytest.mark.parametrize("thinly_sampled", [0, 0.2, 1])
def test_weighted_intervals_hold_wherever_the_failures_fall(thinly_sampled):
    def draw(chance):
        for _ in range(2000):
            failed = chance.random() < 0.02
            weight = 1 if failed and chance.random() >= thinly_sampled else 10
            if chance.random() < 1 / weight:
                yield ((failed, weight, 1),)

    assert coverage_of(0.02, draw) >= 0.93


@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_intervals_hold_when_turns_are_alike(rate):
    def draw(chance):
        for _ in range(60):
            odds = chance.betavariate(rate, 1 - rate)
            yield tuple((chance.random() < odds, 1, 1) for _ in range(chance.randint(1, 12)))

    assert coverage_of(rate, draw) >= 0.93


def test_a_few_stuck_conversations_are_a_few_failures(group):
    assert row(compared(failing(0, 400), failing(30, 400)), "tool_loop").finding == "worse"
    assert row(compared(talks(0, 40), talks(3, 40)), "tool_loop").finding == "no_clear_change"
    assert row(compared(talks(0, 40), talks(15, 40)), "tool_loop").finding == "worse"
    assert gated(talks(0, 35), talks(0, 35)).result == "undecided"
    assert group(talks(3, 40))["buckets"][0]["interval"] == pytest.approx(wilson(3, 40), abs=0.01)


def test_per_conversation_any_turn_decides(group):
    turns = {"a": [False, True, HIDDEN], "b": [False, HIDDEN], "c": [EXCLUDED, False], None: [True, False]}
    usage = {"input_tokens": 10, "output_tokens": 1}
    records = [
        record({"tool_loop": state}, state is not True, conversation_id=name, usage=usage)
        for name, states in turns.items()
        for state in states
    ]
    found = group(records, "--per", "conversation")
    assert [found["buckets"][0][key] for key in ("failures", "observed", "unavailable")] == [2, 4, 1]
    assert (found["runs"], found["outcomes"]) == (5, {"flagged": 2, "clean": 2, "inconclusive": 1})
    assert (found["judge"]["failed"], found["costs"][0]["tokens"]["total"]) == (2, 44)
    assert records[1]["trace_id"] in found["fixes"][0]["examples"]


def test_a_baseline_knows_what_it_counted(cli, tmp_path):
    old, new = save(tmp_path / "old", talks(0, 40, 2)), save(tmp_path / "new", talks(15, 40, 2))
    (tmp_path / "saved").write_text(cli("report", old, "--per", "conversation", "--format", "baseline").out)
    assert (
        "0 of 40 (0.0%) to 15 of 40" in cli("gate", new, "--baseline", tmp_path / "saved", "--per", "conversation").out
    )
    done = cli("gate", new, "--baseline", tmp_path / "saved")
    assert (done.code, "Give --per conversation" in done.err) == (2, True)
