"""The default rubric on real models' judged runs."""

import pytest

from tests.rubric.public_runs import measure
from tests.support.paths import public


@pytest.mark.slow
def test_most_failures_get_a_cause_and_few_passes_a_finding():
    sets, _ = measure(public("tau-bench").parent)
    total = sets["All"]
    assert total["explained"] >= 0.65 * total["failed"] > 0
    assert total["noisy"] <= 0.05 * total["passed"]
    assert total["critical"] <= 0.005 * total["passed"]
