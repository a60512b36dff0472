"""The bucket alerts under promtool, with the default windows."""

import random
import shlex
from functools import partial
from urllib.parse import quote_plus

import pytest

from classifier.monitoring.generated.links import Links
from tests.monitoring.promtool import (
    AGENT,
    HOUR,
    Spell,
    alert,
    as_agents,
    fired,
    firing,
    process,
    run_rule_test,
    traffic,
    unscraped,
)
from tests.monitoring.samples import bucket

pytestmark = pytest.mark.server

RISING, CEILING, BLIND, UNMEASURED = (f"AgentBucket{end}" for end in ("Rising", "OverCeiling", "Blind", "Unmeasured"))
PERSISTENT = "AgentBucketPersistent"
BUCKETS = [
    bucket("leak", "critical", team="privacy"),
    bucket("loop"),
    bucket("cut", "minor"),
    bucket("claim", "critical", route="ticket"),
    bucket("capped", ceiling=0.1),
    bucket("trial", shadow=True, ceiling=0.1),
    bucket("muted", route="none", ceiling=0.1),
]
BEFORE = Spell(3 * HOUR)


@pytest.fixture
def check(tmp_path):
    return partial(run_rule_test, tmp_path, BUCKETS)


def commands(arguments):
    names = {"breakdown": "breakdown", "examples": "runs"}
    return {name: f"trace-classifier {command} kafka: {arguments} --since 6h" for name, command in names.items()}


def sampled(bucket, kept, before_sampling):
    """The plain counters of the spells that were kept, and the weighted ones of the true spells."""
    weighted = traffic(bucket, *before_sampling)[:2]
    for each in weighted:
        each["series"] = each["series"].replace("agent_bucket_", "agent_weighted_")
    return traffic(bucket, *kept) + weighted


QUIET = {
    "steady": traffic("capped", Spell(5 * HOUR)),
    "idle": traffic("capped", BEFORE, Spell(2 * HOUR, runs_an_hour=0)),
    "gone": traffic("capped", BEFORE),
    "restarting": traffic("capped", Spell(5 * HOUR), restarts=(100, 200, 210, 220, 230, 240)),
    "2 of 4": traffic("capped", BEFORE, Spell(HOUR, runs_an_hour=0), Spell(HOUR, runs_an_hour=4, failing=0.5)),
    "4 of 4": traffic("capped", BEFORE, Spell(HOUR, runs_an_hour=0), Spell(HOUR, runs_an_hour=4, failing=1)),
    "4 failures from none": traffic("loop", Spell(3 * HOUR, 6000, 0), Spell(2 * HOUR, 24, 2 / 24)),
    "twice the baseline by chance": traffic("loop", Spell(3 * HOUR, 100), Spell(2 * HOUR, 100, 0.05)),
    "certain but slight": traffic("loop", Spell(3 * HOUR, 1e6), Spell(2 * HOUR, 1e6, 0.026)),
    "ten times the traffic": traffic("capped", BEFORE, Spell(2 * HOUR, 6000)),
    "falling": traffic("loop", Spell(3 * HOUR, failing=0.3), Spell(2 * HOUR)),
    "steady partial coverage": traffic("loop", Spell(5 * HOUR, unavailable=0.6)),
    "a slight dip in coverage": traffic("loop", BEFORE, Spell(2 * HOUR, unavailable=0.1)),
    "a sampler that keeps all failures is switched on": sampled(
        "capped", [Spell(3 * HOUR, 6000), Spell(2 * HOUR, 708, 120 / 708)], [Spell(5 * HOUR, 6000)]
    ),
    "shadow": traffic("trial", BEFORE, Spell(HOUR, failing=0.9), Spell(HOUR, failing=0, unavailable=1)),
    "route none": traffic("muted", BEFORE, Spell(HOUR, failing=0.9), Spell(HOUR, failing=0, unavailable=1)),
}


def test_quiet(check):
    check(as_agents(QUIET), fired(5 * HOUR, by=("agent", "alertname")))


@pytest.mark.full
def test_quiet_on_a_day_of_random_failures_at_a_steady_rate(check):
    def noisy(seed):
        chance = random.Random(seed)
        return [Spell(3, 100, sum(chance.random() < 0.02 for _ in range(5)) / 5) for _ in range(24 * 20)]

    inputs = [series for seed in range(5) for series in traffic("capped", *noisy(seed), agent=f"agent {seed}")]
    check(inputs, fired(24 * HOUR))


def test_a_rise_fires_once_with_everything_that_the_person_on_call_needs(check):
    labels = AGENT | {
        "bucket": "leak",
        "category": "failures",
        "severity": "critical",
        "route": "page",
        "team": "privacy",
    }
    annotations = {
        "summary": "leak rose to 25% for refunds in support",
        "description": "About leak.",
        "rate": "25% (15m), 25% (1h), 6.25% (5h)",
        "coverage": "80% (15m), 80% (1d), 80% (1h), 80% (5h)",
        "baseline": "0% (15m), 0% (1h)",
        "fix": "Mend leak.",
        "runbook_url": "runbook#agentbucketrising",
        **commands("--bucket leak --where service_name=support --where agent=refunds --where environment=prod"),
    }
    check(
        traffic("leak", Spell(3 * HOUR, 600, 0, 0.2), Spell(HOUR, 600, 0.2, 0.2), Spell(6 * HOUR, 600, 0, 0.2)),
        firing(3 * HOUR + 20, RISING),
        alert(4 * HOUR, RISING, labels, annotations),
        firing(6 * HOUR),
        fired(10 * HOUR, (RISING, "leak")),
    )


def test_one_bucket_rises_while_the_overall_failure_rate_holds_still(check):
    check(
        traffic("leak", BEFORE, Spell(HOUR, failing=0.18))
        + traffic("loop", Spell(3 * HOUR, failing=0.18), Spell(HOUR, failing=0.02)),
        fired(4 * HOUR, (PERSISTENT, "leak"), (RISING, "leak")),
    )


def test_a_release_is_held_to_the_baseline_of_the_one_before(check):
    old = traffic("loop", BEFORE, version="1", model="a", cohort="x")
    new = traffic("loop", Spell(HOUR, failing=0.2), start=3 * HOUR, version="2", model="b", cohort="y", instance="w2")
    check(old + new, fired(4 * HOUR, (RISING, "loop")))


def test_six_failures_in_six_runs_are_a_rise(check):
    spells = BEFORE, Spell(HOUR, runs_an_hour=0), Spell(HOUR, runs_an_hour=6, failing=1)
    check(traffic("loop", *spells), fired(5 * HOUR, (RISING, "loop")))


def test_a_high_rate_can_still_rise(check):
    check(traffic("loop", Spell(3 * HOUR, failing=0.75), Spell(HOUR, failing=1)), fired(4 * HOUR, (RISING, "loop")))


@pytest.mark.full
def test_the_long_window_covers_a_quiet_agent(check):
    check(traffic("loop", Spell(16 * HOUR, 6), Spell(12 * HOUR, 6, 0.6)), fired(28 * HOUR, (RISING, "loop")))


@pytest.mark.full
def test_the_long_window_does_not_keep_a_finished_incident_firing(check):
    check(
        traffic("capped", Spell(15 * HOUR), Spell(2 * HOUR, failing=0.9), Spell(14 * HOUR)),
        firing(19 * HOUR),
        fired(31 * HOUR, (RISING, "capped"), (CEILING, "capped")),
    )


def test_failures_that_a_series_has_when_first_seen_are_not_lost(check):
    burst = traffic("capped", Spell(20, runs_an_hour=0), start=10, first=(7, 20))
    check(burst, fired(30, (CEILING, "capped")))


def test_a_missed_scrape_does_not_make_an_old_series_look_new(check):
    inputs = traffic("capped", Spell(5 * HOUR, 0), first=(900, 1000))
    inputs = unscraped(inputs + process(5 * HOUR), 3 * HOUR, 3 * HOUR + 15)
    counted = 'max_over_time(timestamp(agent:step{signal="bucket",count="failures"})[5h:5m])'
    check(inputs, {"expr": f"max({counted})", "eval_time": "300m", "exp_samples": [{"labels": "{}", "value": 0}]})


def test_the_ceiling_needs_no_baseline(check):
    check(traffic("capped", Spell(HOUR, failing=0.3)), firing(20, CEILING), fired(HOUR, (CEILING, "capped")))


def test_the_ceiling_catches_a_rate_that_stays_just_over_it(check):
    check(traffic("capped", Spell(5 * HOUR, 100, 0.12)), fired(5 * HOUR, (CEILING, "capped")))


def test_content_switched_off_is_one_blind_alert_and_no_recovery(check):
    spells = (Spell(3 * HOUR, failing=0.1), Spell(2 * HOUR, failing=0, unavailable=1))
    annotations = {
        "summary": "Coverage fell for refunds in support",
        "coverage": "claim 0%, cut 0%, loop 0%",
        "rate": "no data",
        "reasons": "content_not_captured",
        "fix": "Run `trace-classifier doctor`: it says what evidence this agent's traces lack and how to turn it on.",
        "runbook_url": "runbook#agentbucketblind",
    }
    check(
        traffic("loop", *spells) + traffic("cut", *spells) + traffic("claim", *spells),
        firing(3 * HOUR + 20, PERSISTENT, BLIND),
        alert(5 * HOUR, BLIND, AGENT | {"category": "coverage", "severity": "major", "route": "page"}, annotations),
        {"expr": 'agent:rate{signal="bucket",window="1h"}', "eval_time": "300m", "exp_samples": []},
        fired(5 * HOUR, (PERSISTENT, "claim"), (BLIND,)),
    )


def test_a_rate_lifted_only_by_lost_coverage_is_blind_and_not_rising(check):
    spells = (Spell(3 * HOUR, failing=0.05), Spell(2 * HOUR, failing=0.05, unavailable=0.9))
    check(traffic("capped", *spells), fired(5 * HOUR, (BLIND,)))


def test_a_true_rise_is_not_hidden_by_lost_coverage(check):
    check(
        traffic("loop", BEFORE, Spell(2 * HOUR, failing=0.3, unavailable=0.5)),
        fired(5 * HOUR, (BLIND,), (RISING, "loop")),
    )


def test_low_coverage_that_falls_to_none_is_blind(check):
    check(traffic("loop", Spell(3 * HOUR, 600, 0, 0.85), Spell(2 * HOUR, 600, 0, 1)), fired(5 * HOUR, (BLIND,)))


@pytest.mark.full
def test_a_quiet_agent_can_go_blind(check):
    check(traffic("loop", Spell(16 * HOUR, 6, 0), Spell(12 * HOUR, 6, 0, 1)), fired(28 * HOUR, (BLIND,)))


@pytest.mark.full
def test_the_blind_alert_ends_when_the_evidence_is_back(check):
    check(
        traffic("loop", Spell(15 * HOUR), Spell(4 * HOUR, failing=0, unavailable=1), Spell(3 * HOUR)),
        firing(21 * HOUR),
        fired(22 * HOUR, (BLIND,)),
    )


def test_buckets_that_were_never_measurable_are_one_ticket(check):
    dark = Spell(3 * HOUR, failing=0, unavailable=1)
    check(
        traffic("loop", dark) + traffic("cut", dark) + traffic("claim", dark),
        fired(3 * HOUR, (UNMEASURED, "ticket"), by=("alertname", "route")),
    )


def test_a_bucket_that_waits_for_a_later_judge_is_no_ticket(check):
    waiting = traffic("loop", Spell(3 * HOUR, failing=0, unavailable=1))
    for each in waiting:
        each["series"] = each["series"].replace("content_not_captured", "verdict_pending")
    check(waiting, fired(3 * HOUR))


def test_a_rubrics_text_and_an_agents_name_stay_text(tmp_path):
    text = '{{ $labels }} {{{ "}} \\ `%s` yes: #\n second line ünï 🙂 {'
    name = "x\"} or vector(1) # \\ %s {{ 1 }} it's $(id) `id` &a=b\n"
    quoted = "'" + name.replace("'", "'\\''") + "'"
    assert shlex.split(quoted) == [name]
    buckets = [bucket("a.b", description=text, fix=text, team=text), bucket("1e3", team="on"), bucket("a+", team="on")]
    labels = AGENT | {"agent": name, "bucket": "a.b", "category": "failures", "severity": "major", "route": "page"}
    annotations = {
        "summary": f"a.b rose to 50% for {name} in support",
        "description": text,
        "rate": "50% (15m), 50% (1h), 12.5% (5h)",
        "coverage": "100% (15m), 100% (1d), 100% (1h), 100% (5h)",
        "baseline": "0% (15m), 0% (1h)",
        "fix": text,
        "runbook_url": "runbook#agentbucketrising",
        **commands(f"--bucket a.b --where service_name=support --where agent={quoted} --where environment="),
        "dashboard_url": "https://g.example/sub/d/trace-classifier?from=now-6h&to=now"
        f"&var-service_name=support&var-agent={quote_plus(name)}&var-bucket=a.b",
        "examples_url": "http://w.example/?environment=%28not+set%29"
        f"&service_name=support&agent={quote_plus(name)}&bucket=a.b",
    }
    del labels["environment"]
    links = Links("runbook", "https://g.example/sub/", "http://w.example")
    rise = traffic("a.b", Spell(3 * HOUR, failing=0), Spell(HOUR, failing=0.5), agent=name, environment="")
    dark = traffic("aa", Spell(4 * HOUR, failing=0, unavailable=1))
    expected = alert(4 * HOUR, RISING, labels | {"team": text}, annotations)
    run_rule_test(tmp_path, buckets, rise + dark, expected, fired(4 * HOUR, (RISING, "a.b")), links=links)


def test_under_a_sampler_a_true_rise_fires_and_the_ceiling_is_held_to_the_weighted_rate(check):
    kept = [Spell(3 * HOUR, 708, 120 / 708), Spell(HOUR, 2220, 1800 / 2220)]
    inputs = sampled("capped", kept, [Spell(3 * HOUR, 6000), Spell(HOUR, 6000, 0.3)])
    check(inputs, firing(3 * HOUR), fired(4 * HOUR, (RISING, "capped"), (CEILING, "capped")))


def test_weights_add_no_certainty_to_a_rate_just_over_the_ceiling(check):
    check(sampled("capped", [Spell(55, 100, 0.12)], [Spell(55, 10_000, 0.12)]), fired(55))
