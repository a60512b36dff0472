"""One worker with default settings, on a real broker: slow steps, retries, and feedback at any time.

The messages are stamped with the times at which they would have come, so nothing has to be waited for.
"""

import json
import time
from types import SimpleNamespace

import pytest

from tests.assemble.feeding import classified, key_of
from tests.support.command import run_command
from tests.worker.harness import Site
from tests.worker.traces import linked_verdict, message, pairs, response_verdict, run_spans, trace_id, verdict, vote

pytestmark = pytest.mark.server
MINUTE = 60
APPROVAL, BUILD, TOO_SLOW, RETRIED, AWAITED, VOTED, THUMB_NOW, THUMB_LATER, ANSWERED, FAILING, QUIET = map(
    trace_id, range(11)
)
USERS = 520
"""More than `metrics.max_label_sets`."""


def halves(trace, **options):
    *children, root = run_spans(trace, tools=3, fails=True, **options)
    return message(*children[:4]), message(*children[4:], root)


def whole(trace, **options):
    return message(*run_spans(trace, **options))


def backlog():
    """Each message, after how many seconds ago it came."""
    for trace, minutes, agent in [(APPROVAL, 25, "helper"), (BUILD, 60, "helper"), (TOO_SLOW, 70, "slow")]:
        yield from zip(((minutes + 20) * MINUTE, 20 * MINUTE), halves(trace, agent=agent), strict=True)
    yield from zip((1000 - 12, 1000), halves(RETRIED), strict=True)
    *steps, root = run_spans(ANSWERED)
    steps[-1].attributes.extend(pairs({"gen_ai.response.id": "resp-1"}))
    yield from [(1000, message(*steps, root)), (900, response_verdict("resp-1"))]
    yield from ((1000, whole(trace, agent="thumbed")) for trace in (THUMB_NOW, THUMB_LATER))
    yield from [(995, vote(THUMB_NOW, 0, up=False)), (700, vote(THUMB_LATER, 0, up=False))]
    yield 1000, whole(VOTED, agent="voted")
    yield from ((900 - 100 * turn, vote(VOTED, 100 * turn, up=turn != 1)) for turn in range(3))
    yield 1000, whole(FAILING, tools=1000, fails=True)
    for user in range(USERS):
        yield 600, whole(trace_id(1000 + user), agent="leaky", tools=0, root={"agent.cohort": f"user-{user}"})
    yield from [
        (8 * MINUTE, verdict(AWAITED, name="early", service="live")),
        (8 * MINUTE, linked_verdict(trace_id(99), AWAITED)),
    ]
    yield 40, whole(QUIET, agent="quiet", root={"agent.cohort": "control"})


@pytest.fixture(scope="module")
def seen(broker, tmp_path_factory):
    site, now = Site(broker.bootstrap_servers, tmp_path_factory.mktemp("defaults"), 3), time.time()
    try:
        for ago, value in sorted(backlog(), key=lambda each: -each[0]):
            site.send(key_of(value).decode(), value, timestamp_ms=int((now - ago) * 1000))
        site.producer.flush()
        # Only the one run that is sent live has a short grace.
        worker = site.start({}, assembly__services="{live: {grace_seconds: 1}}")
        site.records(USERS + 10)
        site.send(AWAITED, message(*run_spans(AWAITED), service="live"))
        records, feedback = site.records(USERS + 11), site.feedback_records(8)
        worker.reaches("agent_feedback_total", 8)
        yield SimpleNamespace(
            site=site,
            worker=worker,
            records=lambda trace: [each for each in records if each["trace_id"] == trace],
            feedback=lambda trace: [each for each in feedback if each["trace_id"] == trace],
        )
    finally:
        site.close()


@pytest.mark.parametrize("trace", [APPROVAL, BUILD, RETRIED], ids=["25 minutes", "an hour", "a retried batch"])
def test_a_run_is_whole_despite_a_slow_step_or_a_retry(seen, trace):
    (record,) = seen.records(trace)
    assert ([record], record["complete"], record["usage"]["tool_calls"]) == (classified(*halves(trace)), True, 3)


def test_a_step_of_over_an_hour_lowers_its_agents_coverage_and_the_log_names_the_setting(seen):
    assert [record["complete"] for record in seen.records(TOO_SLOW)] == [False]
    assert seen.worker.metric("agent_bucket_measurements_total", agent="slow", status="unavailable") > 0
    assert seen.worker.metric("agent_bucket_measurements_total", agent="slow", status="observed") == 0
    assert seen.worker.metric("agent_runs_total") == USERS + 11
    assert "assembly.idle_seconds" in seen.worker.log
    assert "assembly.grace_seconds" not in seen.worker.log


def test_feedback_minutes_ahead_of_its_run_is_matched(seen):
    assert [one["run_id"] for one in seen.feedback(AWAITED)] == [seen.records(AWAITED)[0]["id"]] * 2


def test_feedback_that_names_only_a_response_is_matched(seen):
    assert [one["run_id"] for one in seen.feedback(ANSWERED)] == [seen.records(ANSWERED)[0]["id"]]


def test_the_last_of_a_users_votes_stands_in_the_report(seen):
    assert [one["verdict"] for one in seen.feedback(VOTED)] == ["pass", "fail", "pass"]
    arguments = ("report", "kafka:", "--where", "feedback=fail", "--by", "agent", "--format", "json")
    groups = json.dumps(json.loads(run_command(*arguments, env=seen.site.environment()).stdout)["groups"])
    assert ("thumbed" in groups, "voted" in groups) == (True, False)


@pytest.mark.parametrize("trace", [THUMB_NOW, THUMB_LATER], ids=["within the grace", "later"])
def test_a_thumb_is_feedback_and_changes_no_record(seen, trace):
    assert seen.records(trace) == (expected := classified(whole(trace, agent="thumbed")))
    assert [(one["verdict"], one["outcome"]) for one in seen.feedback(trace)] == [("fail", expected[0]["outcome"])]


def test_a_user_id_in_one_agents_cohort_overflows_only_that_agent(seen):
    metric = seen.worker.metric
    assert metric("agent_runs_total", agent="quiet", cohort="control") == 1
    assert metric("agent_runs_total", agent="leaky") == USERS
    assert metric("agent_runs_total", agent="leaky", cohort="__overflow__") > 0
    assert metric("agent_runs_total", agent="__overflow__") == 0


def test_a_thousand_failed_calls_time_no_rule_out(seen):
    (record,) = seen.records(FAILING)
    assert (record["usage"]["tool_calls"], record["outcome"]) == (1000, "flagged")
    assert not [name for name, each in record["buckets"].items() if each["reason"] in ("rule_timeout", "rule_error")]
