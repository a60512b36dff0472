"""The alerts on silent agents and failing feedback, under promtool with the default windows."""

from itertools import accumulate

import pytest

from tests.monitoring.promtool import AGENT, HOUR, fired, firing, run_rule_test, series

pytestmark = pytest.mark.server

SILENT, FEEDBACK = "AgentStoppedSending", "AgentFailingFeedbackRising"


def counter(name, *each_hour, **labels):
    steps = (count / HOUR for count in each_hour for _ in range(HOUR))
    return series(name, [int(total + 1e-6) for total in accumulate(steps, initial=0)], **AGENT | labels)


def runs(*each_hour, **labels):
    return counter("agent_runs_total", *each_hour, outcome="clean", **labels)


def feedback(failed, passed, evaluator="thumbs", outcome="clean"):
    counts = {"fail": failed, "pass": passed}
    labels = {"evaluator": evaluator, "outcome": outcome}
    return [counter("agent_feedback_total", *each, verdict=name, **labels) for name, each in counts.items() if each]


def worker(hours, ready=1, delay=0):
    minutes = hours * HOUR + 1
    return [series("classifier_ready", [ready] * minutes), series("classifier_delay_seconds", [delay] * minutes)]


STOPS = runs(100, 100, 100, 0, 0)
BUSY = runs(*[600] * 5)
CASES = {
    "steady": ([BUSY, *feedback([10] * 5, [90] * 5), *worker(5)], []),
    "it stops": ([STOPS, runs(*[100] * 5, agent="other"), *worker(5)], [SILENT]),
    "its series go away": ([runs(100, 100, 100), *worker(5)], [SILENT]),
    "it moves to another worker": ([STOPS, runs(0, 0, 0, 100, 100, instance="w2"), *worker(5)], []),
    "a rare agent pauses": ([runs(2, 3, 2, 0, 0), *worker(5)], []),
    "the worker is not ready": ([STOPS, *worker(5, ready=0)], []),
    "the worker is behind": ([STOPS, *worker(5, delay=9000)], []),
    "failing feedback rises": ([BUSY, *feedback([5, 5, 5, 40, 40], [95, 95, 95, 60, 60])], [FEEDBACK]),
    "the first failures": ([BUSY, *feedback([0, 0, 0, 40, 40], [100, 100, 100, 60, 60])], [FEEDBACK]),
    "more feedback, as good": ([BUSY, *feedback([5, 5, 5, 50, 50], [95, 95, 95, 950, 950])], []),
    "3 of 4": ([BUSY, *feedback([1, 1, 1, 3, 3], [99, 99, 99, 1, 1])], []),
    "a harsher evaluator joins": (
        [BUSY, *feedback([5] * 5, [95] * 5), *feedback([0, 0, 0, 200, 200], [0, 0, 0, 200, 200], "judge")],
        [],
    ),
    "thumbs-down alone, steady": ([BUSY, *feedback([10] * 5, [])], []),
    "thumbs-down alone, rising": ([BUSY, *feedback([10, 10, 10, 90, 90], [])], [FEEDBACK]),
    "unmatched feedback": ([BUSY, *feedback([5, 5, 5, 40, 40], [95, 95, 95, 60, 60], outcome="unmatched")], []),
}


@pytest.mark.parametrize("case", CASES)
def test_exactly_these_fire(tmp_path, case):
    inputs, names = CASES[case]
    run_rule_test(tmp_path, [], inputs, fired(5 * HOUR, *[(name,) for name in names], by=("alertname",)))


@pytest.mark.full
def test_an_agent_that_sleeps_every_night_is_not_silent_once_a_night_has_been_seen(tmp_path):
    day = [0] * 8 + [100] * 10 + [0] * 6
    checks = [firing(hour * HOUR) for hour in range(25, 56, 2)]
    run_rule_test(tmp_path, [], [runs(*day, *day, *[0] * 11), *worker(59)], *checks, firing(58 * HOUR, SILENT))


def test_a_quiet_agent_is_silent_after_a_longer_window_and_not_once_it_is_back(tmp_path):
    inputs = [runs(*[4] * 8, *[0] * 7, 4), *worker(16)]
    run_rule_test(tmp_path, [], inputs, firing(12 * HOUR), firing(14 * HOUR, SILENT), firing(16 * HOUR))
