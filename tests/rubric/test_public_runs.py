"""The default rubric on real models' judged runs."""

import pytest

from tests.rubric.public_runs import measure, measure_without_verdicts
from tests.support.paths import public

pytestmark = pytest.mark.full


def test_most_failures_get_a_cause_and_few_passes_a_finding():
    sets, _ = measure(public("tau-bench").parent)
    total = sets["All"]
    assert total["explained"] >= 0.65 * total["failed"] > 0
    assert total["noisy"] <= 0.05 * total["passed"]
    assert total["critical"] <= 0.005 * total["passed"]


def test_with_no_verdict_failures_are_still_found_and_few_passes_get_a_finding():
    total = measure_without_verdicts(public("judged").parent)["All"]
    assert total["found"] >= 0.46 * total["failed"] > 0
    assert total["noisy"] <= 0.085 * total["passed"]
    assert total["critical"] <= 0.002 * total["passed"]
