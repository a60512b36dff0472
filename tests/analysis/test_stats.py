"""Our intervals and tests against scipy's and statsmodels'."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from scipy import optimize
from scipy import stats as reference
from statsmodels.regression.linear_model import OLS
from statsmodels.stats import proportion
from statsmodels.stats.contingency_tables import mcnemar

from classifier.analysis.compare.trials import Cell, estimate
from classifier.stats.proportions import Difference, Pairs, TwoSamples, critical_value, upper_tail, wilson

TABLES = [
    (0, 140, 5, 140),
    (58, 140, 29, 140),
    (9, 22, 3, 20),
    (1, 3, 2, 2),
    (100, 100_000, 1, 20),
    (480, 999, 530, 1001),
]
PAIRS = [(5, 0, 140), (12, 41, 140), (0, 0, 60), (3, 3, 10), (10, 0, 10), (260, 200, 5000)]


@pytest.mark.parametrize(("failures", "runs"), [(0, 1), (0, 140), (5, 140), (9, 22), (22, 22), (31_000, 10**6)])
def test_wilson_interval(failures, runs):
    assert wilson(failures, runs) == pytest.approx(proportion.proportion_confint(failures, runs, method="wilson"))


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 30, 399])
def test_students_t(freedom):
    for z in (0, 0.5, 2, 6):
        assert upper_tail(z, freedom) == pytest.approx(reference.t.sf(z, freedom), abs=1e-12)
    assert critical_value(0.001, freedom) == pytest.approx(reference.t.isf(0.001, freedom))


@pytest.mark.parametrize("table", [*TABLES, (30_000, 10**6, 30_600, 10**6)])
def test_fishers_exact_test(table):
    a, n, b, m = table
    tails = [reference.fisher_exact([[a, n - a], [b, m - b]], side).pvalue for side in ("less", "greater")]
    assert TwoSamples(*table).exact_p() == pytest.approx(min(1, 2 * min(tails)), rel=1e-6)


@pytest.mark.parametrize("table", TABLES)
def test_the_unpaired_interval_ends_where_the_score_test_rejects(table):
    a, n, b, m = table

    def z(change):
        def misfit(rate):
            return -reference.binom.logpmf(a, n, rate) - reference.binom.logpmf(b, m, rate + change)

        rate = likeliest(misfit, max(0, -change), min(1, 1 - change))
        return (b / m - a / n - change) / math.sqrt(rate * (1 - rate) / n + (rate + change) * (1 - rate - change) / m)

    assert [z(end) for end in Difference(TwoSamples(*table)).interval(0.025)] == pytest.approx([1.96, -1.96], abs=1e-3)


def test_the_unpaired_score_test_is_pearsons_chi_square():
    table = TwoSamples(58, 140, 29, 140)
    expected = reference.chi2_contingency([[58, 82], [29, 111]], correction=False).statistic
    assert table.change**2 / table.variance_if(0) == pytest.approx(expected)


def test_the_unpaired_interval_is_near_newcombes():
    expected = proportion.confint_proportions_2indep(29, 140, 58, 140, method="newcomb")
    assert Difference(TwoSamples(58, 140, 29, 140)).interval(0.025) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("table", PAIRS)
def test_mcnemars_exact_test(table):
    assert Pairs(*table).exact_p() == pytest.approx(mcnemar([[0, table[0]], [table[1], 0]], exact=True).pvalue)


@pytest.mark.parametrize("table", PAIRS)
def test_the_paired_interval_ends_where_the_score_test_rejects(table):
    b, c, n = table

    def z(change):
        def misfit(improved):
            return -reference.multinomial.logpmf(
                [b, c, n - b - c], n, [improved + change, improved, 1 - 2 * improved - change]
            )

        improved = likeliest(misfit, max(0, -change), (1 - change) / 2)
        return ((b - c) / n - change) / math.sqrt((2 * improved + change - change**2) / n)

    ends = [end for end in Difference(Pairs(*table)).interval(0.025) if abs(end) < 1]
    assert [abs(z(end)) for end in ends] == pytest.approx([1.96] * len(ends), abs=1e-3)
    assert ends


def likeliest(misfit, low, high):
    return optimize.minimize_scalar(misfit, bounds=(low, high), method="bounded", options={"xatol": 1e-12}).x


def test_one_trial_a_task_gives_the_textbook_tables():
    paired = Counter({Cell(0, 1, 1, 1): 12, Cell(1, 1, 0, 1): 41, Cell(1, 1, 1, 1): 17, Cell(0, 1, 0, 1): 70})
    table = estimate(paired).difference.table
    assert (table.worsened, table.improved, table.pairs) == pytest.approx((12, 41, 140))
    apart = Counter({Cell(1, 1, 0, 0): 58, Cell(0, 1, 0, 0): 82, Cell(0, 0, 1, 1): 29, Cell(0, 0, 0, 1): 111})
    assert estimate(apart).difference == Difference(TwoSamples(58, 140, 29, 140))


@pytest.mark.parametrize("paired", [False, True])
def test_repeated_trials_have_the_variance_of_a_cluster_robust_regression(paired):
    chance = random.Random(3)
    cells, rows = Counter(), []
    for task in range(200):
        sides = [[int(chance.random() < odds) for _ in range(6)] for odds in (chance.random(), chance.random())]
        before, after = ((sum(side), 6) for side in sides)
        cells.update([Cell(*before, *after)] if paired else [Cell(*before, 0, 0), Cell(0, 0, *after)])
        rows += [(y, arm, task if paired else 2 * task + arm) for arm, side in enumerate(sides) for y in side]
    failed, arm, cluster = np.array(rows).T
    fit = OLS(failed, np.c_[np.ones(len(arm)), arm]).fit(cov_type="cluster", cov_kwds={"groups": cluster})
    table = estimate(cells).difference.table
    assert table.change == pytest.approx(fit.params[1])
    assert math.sqrt(table.variance_if(table.change)) == pytest.approx(fit.bse[1], rel=0.01)
