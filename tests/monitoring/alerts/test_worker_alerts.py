"""The worker's alerts under promtool."""

from functools import partial

import pytest

from tests.monitoring.promtool import alerts_for, fired, firing, run_rule_test, series, unscraped
from tests.monitoring.samples import BUCKETS

pytestmark = pytest.mark.server

MINUTES = 40
WELL = {
    "build_info": [1] * MINUTES,
    "healthy": [1] * MINUTES,
    "ready": [1] * MINUTES,
    "messages_total": range(0, 100 * MINUTES, 100),
    "lag_messages": [3] * MINUTES,
    "delay_seconds": [1] * MINUTES,
    "lost_messages_total": [0] * MINUTES,
    "overflow_runs_total": [0] * MINUTES,
    "late_spans_total": [0] * MINUTES,
    "rubric_stale": [0] * MINUTES,
}


def turns(before, after):
    return [before] * 10 + [after] * (MINUTES - 10)


def worker(labels=None, **changes):
    return [
        series(f"classifier_{name}", values, **(labels or {}) if name in changes else {})
        for name, values in (WELL | changes).items()
    ]


def rule_failing(bucket):
    return worker({"bucket": bucket, "reason": "rule_error"}, rule_failures_total=turns(None, 1))


def restarted(values):
    return [*values[:10], None, None, None, *values[: MINUTES - 13]]


CASES = {
    "steady": (worker(), []),
    "idle": (worker(messages_total=[500] * MINUTES, lag_messages=[0] * MINUTES, delay_seconds=[0] * MINUTES), []),
    "restarting": (worker(**{name: restarted(values) for name, values in WELL.items()}), []),
    "a short spell without the broker": (worker(ready=[1] * 10 + [0] * 3 + [1] * 27), []),
    "a shadow rule failing": (rule_failing("trial"), []),
    "gone": (worker(**{name: values[:10] for name, values in WELL.items()}), ["Absent"]),
    "stuck": (worker(healthy=turns(1, 0)), ["Stalled"]),
    "no broker": (worker(ready=turns(1, 0)), ["Stalled"]),
    "lag and no progress": (worker(messages_total=[100] * MINUTES), ["Stalled"]),
    "a short backlog": (worker(delay_seconds=[0] * 10 + [900] * 5 + [0] * 25), ["CatchingUp"]),
    "a lasting backlog": (worker(delay_seconds=turns(0, 900)), ["CatchingUp", "Lagging"]),
    "one dead letter": (worker({"reason": "not_otlp"}, dead_letters_total=turns(None, 1)), ["DeadLetters"]),
    "late spans": (worker(late_spans_total=turns(0, 12)), ["LateSpans"]),
    "a bad rubric": (worker(rubric_stale=turns(0, 1)), ["RubricReloadFailed"]),
    "a bad rubric, mended at once": (worker(rubric_stale=[0] * 10 + [1] * 2 + [0] * 28), []),
    "web traces": (worker({"reason": "no_agent_span"}, skipped_traces_total=range(MINUTES)), []),
    "unknown spans": (
        worker({"reason": "unrecognised_spans", "scope": "acme"}, skipped_agent_traces_total=turns(None, 1)),
        ["SkippingAgentTraces"],
    ),
    "retention": (worker(lost_messages_total=turns(0, 5)), ["InputLost"]),
    "too many names": (worker(overflow_runs_total=turns(0, 5)), ["LabelOverflow"]),
    "a rule failing": (rule_failing("leak"), ["RuleFailing"]),
}
worker_fired = partial(fired, MINUTES - 1, by=("alertname",), among="Classifier.*")


@pytest.mark.parametrize("case", CASES)
def test_exactly_these_fire(tmp_path, case):
    inputs, names = CASES[case]
    run_rule_test(tmp_path, BUCKETS, inputs, worker_fired(*[(f"Classifier{name}",) for name in names]))


def test_every_alert_has_a_case():
    shown = {f"Classifier{name}" for _, names in CASES.values() for name in names}
    assert shown == {alert["alert"] for alert in alerts_for(BUCKETS) if alert["labels"]["category"] == "worker"}


@pytest.mark.parametrize(("away", "letter_after"), [(0, 0), (0, 2), (3, 0), (3, 20), (70, 0)])
def test_a_restart_hides_no_dead_letter(tmp_path, away, letter_after):
    """The count is 1 before the restart, and 1 again after it."""

    def lives(name, first, second, late=0, **labels):
        gap = ["stale", *[None] * (away + late - 1)] if away + late else []
        return series(name, [*[first] * 70, *gap, *[second] * 20], **labels)

    inputs = [
        series("classifier_build_info", [1] * 70 + [None] * away + [1] * 40),
        lives("process_start_time_seconds", 0, 60 * (70 + away)),
        lives("classifier_dead_letters_total", 1, 1, letter_after, reason="not_otlp"),
    ]
    letters, again = "ClassifierDeadLetters", 70 + away + letter_after
    checks = firing(again - 1, among=letters), firing(again + 1, letters, among=letters)
    run_rule_test(tmp_path, BUCKETS, inputs, *checks, step="1m")


@pytest.mark.parametrize(("lost_later", "alerts"), [(5, []), (9, ["ClassifierInputLost"])])
def test_after_failed_scrapes_only_a_new_loss_pages(tmp_path, lost_later, alerts):
    inputs = [series("classifier_build_info", [1] * 220), series("process_start_time_seconds", [0] * 220)]
    inputs.append(series("classifier_lost_messages_total", [5] * 100 + [lost_later] * 120))
    run_rule_test(tmp_path, BUCKETS, unscraped(inputs, 80, 200), firing(210, *alerts, among="ClassifierInputLost"))
