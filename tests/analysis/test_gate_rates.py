"""How often the gate is wrong, on seeded simulations."""

import pytest

from tests.analysis.simulation import Release, outcomes


@pytest.mark.parametrize(
    "release",
    [Release(100), Release(60, named=True), Release(12, 30, named=True, drift=True)],
    ids=["independent runs", "paired tasks", "few tasks with many trials"],
)
def test_equally_good_arms_seldom_fail(release):
    assert outcomes(release, 150)["fail"] <= 0.04


def test_without_their_task_ids_those_trials_would_raise_false_alarms(monkeypatch):
    monkeypatch.setattr("classifier.analysis.compare.measures._trials", lambda *_: ())
    assert outcomes(Release(12, 30, named=True, drift=True), 30)["fail"] > 0.5


def test_ten_points_of_harm_are_caught():
    assert outcomes(Release(300, harm=0.10), 60)["fail"] >= 0.9


def test_harm_at_the_tolerance_seldom_passes():
    assert outcomes(Release(500, harm=0.05), 100)["pass"] <= 0.05


def test_equally_good_arms_pass_given_enough_runs():
    assert outcomes(Release(2000), 30)["pass"] >= 0.85
