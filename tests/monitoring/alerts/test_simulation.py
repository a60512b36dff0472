"""The simulation gives what the real PromQL gives, and the alerts meet their targets in it."""

import numpy as np
import pytest

from classifier.stats import alerting
from tests.monitoring.alerts.simulation import DAY, HOUR, TRAFFIC, TURNS, Rules, Traffic, false_pages, hours_to_page
from tests.monitoring.promtool import AGENT, run_rule_test, series


@pytest.mark.full
@pytest.mark.server
def test_promql_starts_each_rise_at_the_step_that_the_simulation_does(tmp_path):
    chance, steps, inputs, first = np.random.default_rng(1), DAY + 12 * HOUR, [], []
    cases = [(runs, turns, rate) for runs, turns in ((200, 1), (2000, 1.3), (5000, 3)) for rate in (0.02, 0.25, 1)]
    for number, (runs_a_day, turns, rate) in enumerate(cases):
        runs, (failures,) = Traffic(runs_a_day, turns).draw(chance, steps, [0.02], (DAY + 4 * HOUR, rate))
        labels = AGENT | {"agent": str(number)}
        inputs += [
            series("agent_runs_total", np.cumsum(failures), outcome="flagged", **labels),
            series("agent_runs_total", np.cumsum(runs - failures), outcome="clean", **labels),
            series("agent_bucket_failures_total", np.cumsum(failures), bucket="b", **labels),
            series("agent_bucket_measurements_total", np.cumsum(runs), bucket="b", status="observed", **labels),
        ]
        for signal in ("bucket", "runs"):
            starts = Rules(runs).rises(failures, signal)[:1]
            first += [{"labels": f'{{agent="{number}",signal="{signal}"}}', "value": 300 * int(s)} for s in starts]
    assert 8 < len(first) <= 12
    expr = "min by (agent, signal) (min_over_time(timestamp(agent:rise)[3d:5m]))"
    check = {"expr": expr, "eval_time": f"{5 * (steps - 1)}m", "exp_samples": first}
    run_rule_test(tmp_path, [], inputs, check, interval="5m")


@pytest.mark.server
def test_promql_and_python_agree_on_small_counts(tmp_path):
    counts = [(k, n, k0, 400) for k, n in ((3, 3), (4, 4), (5, 6), (6, 9), (9, 40), (14, 40)) for k0 in (0, 8, 60)]
    inputs = []
    for number, (k, n, k0, n0) in enumerate(counts):
        labels = AGENT | {"bucket": str(number)}
        for name, before, now, own in (("failures", k0, k, {}), ("measurements", n0, n, {"status": "observed"})):
            inputs.append(series(f"agent_bucket_{name}_total", [before] * 72 + [before + now], **labels, **own))
    inputs.append(series("agent_runs_total", range(73), **AGENT, outcome="clean"))
    burst = float(Rules(np.arange(73) > 0).burst[-1])
    rose = [
        {"labels": f'{{bucket="{number}"}}', "value": 1}
        for number, each in enumerate(counts)
        if any(alerting.rose(*each, length, burst) for length in (0.25, 1, 5))
    ]
    assert 4 < len(rose) < 14
    check = {"expr": "group by (bucket) (agent:rise)", "eval_time": "360m", "exp_samples": rose}
    run_rule_test(tmp_path, [], inputs, check, interval="5m")


@pytest.mark.parametrize(("rate", "hours"), [(1, 1), (0.25, 5), (0.1, 30)])
def test_a_rise_at_200_random_runs_a_day_usually_pages_in_time(rate, hours):
    assert np.mean(hours_to_page(Traffic(200), rate, 60) <= hours) > 0.6


def test_an_outage_of_an_agent_with_a_dozen_conversations_a_day_pages():
    assert np.median(hours_to_page(Traffic(50, 4), 1, 30)) < 36


def test_a_sample_of_steady_traffic_seldom_pages():
    assert false_pages(Traffic(200, 1.3), agents=30) <= 1


@pytest.mark.full
@pytest.mark.parametrize("turns", TURNS)
@pytest.mark.parametrize("name", TRAFFIC)
def test_steady_traffic_pages_at_most_once_in_100_agent_weeks(name, turns):
    assert false_pages(Traffic(TRAFFIC[name], turns), agents=50 if TRAFFIC[name] > 5000 else 200) <= 1
