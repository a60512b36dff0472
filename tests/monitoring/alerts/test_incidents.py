"""What happens to someone on call, under promtool with the default windows."""

from functools import partial

import pytest

from tests.monitoring.promtool import (
    AGENT,
    HOUR,
    Spell,
    annotated,
    as_agents,
    calls,
    counter,
    fired,
    firing,
    outcomes,
    process,
    run_rule_test,
    series,
    traffic,
    unscraped,
)
from tests.monitoring.samples import bucket

pytestmark = pytest.mark.server

FAILING, TOOL = "AgentFailing", "AgentToolFailing"
RISING, CEILING, PERSISTENT = (f"AgentBucket{end}" for end in ("Rising", "OverCeiling", "Persistent"))
BUCKETS = [
    bucket("loop"),
    bucket("tool_error", "minor", route="ticket"),
    bucket("muted", route="none"),
    bucket("claim", "critical", route="ticket"),
    bucket("allowed", "critical", ceiling=0.3),
    bucket("never", "critical", ceiling=0),
]
PAGE = AGENT | {"category": "failures", "severity": "critical", "route": "page"}
DAY = 24 * HOUR


@pytest.fixture
def check(tmp_path):
    return partial(run_rule_test, tmp_path, BUCKETS)


def agent(name, *spells, **options):
    """An agent whose failures are all in one bucket."""
    minutes = sum(spell.minutes for spell in spells)
    return traffic(name, *spells, **options) + outcomes(*spells, **options) + process(minutes)


@pytest.mark.parametrize("start", [181, pytest.param(183, marks=pytest.mark.full)])
def test_a_tool_that_raises_on_every_call_pages_within_15_minutes_and_is_named(check, start):
    spells = Spell(start, 176), Spell(HOUR, 176, 1)
    summary = "100% of runs are failing for refunds in support; lookup_order fails on 100% of its calls"
    command = "breakdown kafka: --bucket tool_error --where service_name=support --where agent=refunds"
    check(
        agent("tool_error", *spells) + calls("lookup_order", *spells) + calls("search", Spell(start + HOUR, 176)),
        firing(start),
        firing(start + 11, FAILING, among=FAILING),  # evaluation, the worker and Alertmanager add under four
        annotated(
            start + 30,
            FAILING,
            PAGE,
            summary=summary,
            buckets="tool_error 100%",
            breakdown=f"trace-classifier {command} --where environment=prod --since 6h",
        ),
        fired(start + HOUR, (FAILING,), (RISING,), (TOOL, "lookup_order"), by=("alertname", "tool")),
        step="1m",
    )


def test_an_outage_pages_whatever_its_buckets_route_and_in_a_new_installs_first_hour(check):
    check(agent("muted", Spell(30), Spell(20, failing=1)), fired(42, (FAILING,)))


def test_a_tool_whose_failures_the_agent_survives_is_a_ticket_and_unknown_outcomes_are_no_successes(check):
    spells = Spell(3 * HOUR), Spell(HOUR, failing=0.15)
    unknown = counter("agent_tool_unknown_outcomes_total", spells, lambda spell: 0.8, tool="search")
    inputs = [*agent("loop", Spell(4 * HOUR)), *calls("search", *spells), unknown]
    check(inputs, fired(4 * HOUR, (TOOL, "ticket"), by=("alertname", "route")))


def test_a_new_tool_that_never_works_is_named_though_it_has_no_baseline(check):
    new = calls("lookup_order", Spell(2 * HOUR, 0), Spell(HOUR, failing=1))
    summary = "100% of runs are failing for refunds in support; lookup_order fails on 100% of its calls"
    inputs = agent("muted", Spell(2 * HOUR), Spell(HOUR, failing=1)) + new
    check(inputs, annotated(150, FAILING, PAGE, summary=summary), firing(150, FAILING, TOOL))


def test_an_agent_that_always_fails_half_its_runs_does_not_page(check):
    check(agent("tool_error", Spell(5 * HOUR, failing=0.5)), fired(5 * HOUR))


@pytest.mark.full
@pytest.mark.parametrize("runs_an_hour", [600, 200 / 24])
def test_an_outage_fires_first_and_ends_last_so_that_its_buckets_never_notify(check, runs_an_hour):
    spells = [Spell(hours * HOUR, runs_an_hour, failing) for hours, failing in ((26, 0.02), (3, 1), (28, 0.02))]
    alerts = 'ALERTS{{alertstate="firing",alertname="{}"}}'.format
    alone = f"count_over_time(({alerts(RISING)} unless on () {alerts(FAILING)})[57h:5m])"
    check(
        agent("loop", *spells),
        {"expr": alone, "eval_time": f"{57 * HOUR}m", "exp_samples": []},
        firing(31 * HOUR),
        fired(57 * HOUR, (FAILING,), (RISING, "loop")),
    )


def test_a_second_outage_pages_soon_after_the_first(check):
    spells = [Spell(minutes, failing=share) for minutes, share in ((180, 0.02), (30, 1), (90, 0.02), (20, 1))]
    check(agent("muted", *spells), firing(200, FAILING), firing(295), firing(310, FAILING))


def test_a_critical_bucket_that_fires_from_its_first_day_is_a_ticket_unless_its_ceiling_allows_it(check):
    day = Spell(8 * HOUR, 31, 57 / 248)
    inputs = agent("claim", day) + traffic("allowed", day) + traffic("loop", day)
    check(inputs, fired(8 * HOUR, (PERSISTENT, "claim", "ticket"), by=("alertname", "bucket", "route")))


@pytest.mark.full
def test_a_critical_bucket_keeps_firing_at_two_runs_a_day_but_not_at_two_in_all(check):
    rare = traffic("claim", Spell(2 * HOUR, 1, 1), Spell(80 * HOUR, 2, 0), agent="rare")
    check(traffic("claim", Spell(82 * HOUR, 2, 1 / 24)) + rare, fired(82 * HOUR, ("refunds",), by=("agent",)))


ONCE = {
    "among many": traffic("never", Spell(20, failing=0), Spell(1, 60, 1), Spell(70, failing=0)),
    "on an agent's first run": traffic("never", Spell(70, 0), start=21, first=(1, 1)),
    "while scrapes failed": unscraped(traffic("never", Spell(5, 0), Spell(1, 60, 1), Spell(85, 0)), 3, 21),
}


@pytest.mark.parametrize("case", ONCE)
def test_a_ceiling_of_zero_alerts_on_one_run_within_10_minutes(check, case):
    labels = PAGE | {"bucket": "never", "ceiling": "0"}
    summary = "never fired for refunds in support, which it never should"
    check(ONCE[case], firing(20), annotated(22, CEILING, labels, summary=summary), firing(90))


def test_a_new_severity_does_not_count_old_failures_again(check):
    spells = Spell(10, failing=0.9), Spell(5 * HOUR, failing=0)
    inputs = []
    for name in ("loop", "never"):
        failures, *measured = traffic(name, *spells)
        values = failures["values"].split()
        old = series("agent_bucket_failures_total", [*values[:240], "stale"], **AGENT, bucket=name, severity="minor")
        new = series("agent_bucket_failures_total", [None] * 240 + values[240:], **AGENT, bucket=name, severity="major")
        inputs += [old, new, *measured]
    check(inputs, *[firing(minute, among=f"{RISING}|{CEILING}") for minute in (240, 255, 270)])


@pytest.mark.full
@pytest.mark.parametrize(("days_before", "hours_by_rate"), [(1, {1: 1, 0.25: 5}), (7, {0.1: 30})], ids=["day", "week"])
def test_200_runs_a_day_that_go_from_2_percent_page_in_time(check, days_before, hours_by_rate):
    start, quiet = days_before * DAY + 6 * HOUR + 1, 200 / 24
    cases, checks = {}, [fired(start)]
    for rate, hours in hours_by_rate.items():
        spells = Spell(start, quiet), Spell(hours * HOUR, quiet, rate)
        cases[str(rate)] = traffic("loop", *spells) + outcomes(*spells)
        paging = f'group(ALERTS{{alertstate="firing",route="page",agent="{rate}"}})'
        due = f"{start + hours * HOUR - 6}m"
        checks.append({"expr": paging, "eval_time": due, "exp_samples": [{"labels": "{}", "value": 1}]})
    check(as_agents(cases), *checks)


@pytest.mark.parametrize("gap", [None, "stale", "down"])
def test_a_rise_after_two_hours_of_failed_scrapes_pages_as_with_no_gap(check, gap):
    inputs = agent("loop", Spell(8 * HOUR), Spell(HOUR, failing=0.3))
    inputs.append(series("classifier_lost_messages_total", [0] * 10 + [5] * 530))
    if gap:
        inputs = unscraped(inputs, 6 * HOUR - 10, 8 * HOUR - 10, stale=gap == "stale")
    among = f"{RISING}|{FAILING}|ClassifierInputLost"
    check(inputs, *[firing(8 * HOUR + m, among=among) for m in (-10, 0, 10)], firing(8 * HOUR + 20, RISING, FAILING))


def test_a_new_prometheus_does_not_take_an_old_workers_lifetime_for_the_last_minutes(check):
    old = traffic("allowed", Spell(HOUR, failing=0), start=30, first=(900, 1000))
    started = series("process_start_time_seconds", [None] * 30 + [-86400] * 60)
    check([*old, started, series("classifier_build_info", [None] * 30 + [1] * 60)], fired(90))


def backlog(minutes, failing_after):
    """Three hours wait in Kafka, the second of them an outage, and are read in so many minutes."""
    reading = [Spell(minutes // 3, 600 * 180 / minutes, share) for share in (0.02, 1, 0.02)]
    return [Spell(3 * HOUR), Spell(3 * HOUR, 0), *reading, Spell(2 * HOUR, failing=failing_after)]


@pytest.mark.parametrize(("failing_after", "alerts"), [(0.02, []), (1, [(FAILING,), (RISING, "loop")])])
class TestABacklogPagesOnlyForWhatGoesOn:
    def test_read_slowly(self, check, failing_after, alerts):
        delay = series("classifier_delay_seconds", [0] * 360 + list(range(10800, 0, -360)) + [0] * 120)
        check([*agent("loop", *backlog(30, failing_after)), delay], fired(510, *alerts))

    def test_read_between_two_scrapes_or_held_before_kafka(self, check, failing_after, alerts):
        spells = backlog(3, failing_after)
        age = counter("agent_run_age_seconds_total", spells, lambda spell: 5400 if spell.minutes == 1 else 30)
        check([*agent("loop", *spells), age], fired(480, *alerts))


def test_an_agent_whose_clock_is_hours_behind_still_pages(check):
    spells = Spell(3 * HOUR), Spell(HOUR, failing=1)
    age = counter("agent_run_age_seconds_total", spells, lambda spell: 7200)
    check([*agent("muted", *spells), age], firing(3 * HOUR + 10, FAILING))


def test_runs_that_start_to_come_late_and_stay_late_count_again_after_an_hour(check):
    spells = Spell(4 * HOUR), Spell(2 * HOUR, failing=1)
    age = counter("agent_run_age_seconds_total", spells, lambda spell: 1800 if spell.failing == 1 else 30)
    check([*agent("muted", *spells), age], firing(5 * HOUR), firing(5 * HOUR + 20, FAILING))


@pytest.mark.parametrize(
    ("shares", "clause"),
    [
        ({"billing": 0.9, "search": 0.1}, ", mostly in its sub-agent billing"),
        ({"billing": 0.5, "search": 0.5}, ""),
        ({"refunds": 1}, ""),
    ],
)
def test_an_alert_names_the_worker_that_stands_out(check, shares, clause):
    spells = Spell(3 * HOUR, failing=0), Spell(HOUR, failing=0.4)
    findings = [
        counter(
            "agent_sub_agent_findings_total", spells, lambda s, x=share: s.failing * x, bucket="loop", sub_agent=who
        )
        for who, share in shares.items()
    ]
    labels = PAGE | {"bucket": "loop", "severity": "major"}
    check(
        agent("loop", *spells) + findings,
        annotated(4 * HOUR, RISING, labels, summary=f"loop rose to 40% for refunds in support{clause}"),
        annotated(4 * HOUR, FAILING, PAGE, summary=f"40% of runs are failing for refunds in support{clause}"),
    )
