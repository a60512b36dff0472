import gc
import tracemalloc
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from prometheus_client import generate_latest
from prometheus_client.openmetrics import exposition as openmetrics
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from classifier.config.settings import MetricsSettings
from classifier.model.record import encode_record
from classifier.monitoring.metrics import catalogue
from classifier.rubric.values import clean_text
from classifier.tally.entries import decode_entry
from classifier.tally.history import History
from classifier.tally.names import MAX_LABEL_LENGTH
from classifier.tally.timeline import MAX_SLICES, totals
from classifier.tally.verdicts import Settler
from tests.monitoring.programs import succeeds
from tests.monitoring.samples import PARAMETERS, Clock, bucket, feedback, new_metrics, record

USED = {
    "tools": {"refund": {"calls": 4, "failures": 2, "unknown": 1, "error_types": {}}},
    "agents": {"lead": {"turns": 1, "failed_turns": 0}, "billing": {"turns": 2, "failed_turns": 1}},
    "usage": {"input_tokens": 100, "output_tokens": 7},
    "duration_seconds": 1.5,
}
OPENMETRICS = "application/openmetrics-text;version=1.0.0"


def samples(metrics, name, **labels):
    families = text_string_to_metric_families(metrics.scrape(OPENMETRICS)[0].decode())
    return [s for family in families for s in family.samples if s.name == name and labels.items() <= s.labels.items()]


def total(metrics, name, **labels):
    found = samples(metrics, name, **labels)
    assert found, f"no series {name}{labels}"
    return sum(sample.value for sample in found)


def agents(metrics):
    return {sample.labels["agent"] for sample in samples(metrics, "agent_runs_total")}


def test_counters_equal_the_records_totals():
    metrics = new_metrics()
    metrics.count_records(
        [
            record({"leak": True, "loop": True}, success=False),
            record({"loop": True}, success=False),
            record({"leak": "content_not_captured", "loop": None}),
            record(success=True),
        ]
    )
    labels = {"environment": "prod", "service_name": "support", "agent": "refunds", "cohort": ""}
    assert [(s.labels, s.value) for s in samples(metrics, "agent_runs_total")] == [
        (labels | {"outcome": "flagged"}, 2),
        (labels | {"outcome": "clean"}, 1),
        (labels | {"outcome": "inconclusive"}, 1),
    ]
    assert total(metrics, "agent_bucket_failures_total", bucket="leak", severity="critical") == 1
    assert total(metrics, "agent_bucket_failures_total", bucket="loop", severity="major") == 2
    assert total(metrics, "agent_primary_bucket_total", bucket="loop") == 1
    assert total(metrics, "agent_bucket_measurements_total") == 12
    assert total(metrics, "agent_bucket_measurements_total", bucket="leak", status="observed", reason="") == 3
    assert total(metrics, "agent_bucket_measurements_total", status="unavailable", reason="content_not_captured") == 1
    assert total(metrics, "agent_bucket_measurements_total", status="not_applicable", reason="waived") == 1
    assert total(metrics, "agent_judge_verdicts_total", verdict="fail") == 2
    assert total(metrics, "agent_judge_verdicts_total", verdict="pass") == 1


def test_a_failure_series_is_there_before_its_first_failure():
    metrics = new_metrics()
    metrics.count_records([record()])
    assert total(metrics, "agent_bucket_failures_total", bucket="leak") == 0


def test_a_shadow_bucket_is_counted_but_is_never_primary():
    metrics = new_metrics()
    metrics.count_records([record({"trial": True})])
    assert total(metrics, "agent_bucket_failures_total", bucket="trial") == 1
    assert total(metrics, "agent_runs_total", outcome="clean") == 1
    assert not samples(metrics, "agent_primary_bucket_total", bucket="trial")


def test_the_exemplar_is_the_latest_failing_trace():
    metrics = new_metrics()
    metrics.count_records([record({"leak": True}, trace_id="a1"), record({"leak": True}, trace_id="b2"), record()])
    leak, loop, _ = samples(metrics, "agent_bucket_failures_total")
    assert leak.exemplar.labels == {"trace_id": "b2"}
    assert loop.exemplar is None


def test_model_and_version_are_labels_only_when_asked_for():
    for asked, sets in ((False, 1), (True, 2)):
        metrics = new_metrics(model_and_version_labels=asked)
        metrics.count_records([record(version="1"), record(version="2")])
        assert total(metrics, "classifier_label_sets") == sets


def test_runs_past_the_cap_are_counted_under_the_overflow_value():
    metrics = new_metrics(max_label_sets=2)
    metrics.count_records(record(agent=name) for name in "abcdea")
    assert agents(metrics) == {"a", "b", "__overflow__"}
    assert total(metrics, "agent_runs_total") == 6
    assert total(metrics, "agent_runs_total", agent="a") == 2
    assert total(metrics, "classifier_overflow_runs_total") == 3


@pytest.mark.parametrize("label", ["cohort", "agent"])
def test_an_id_in_one_agents_labels_overflows_only_there(label):
    metrics = new_metrics()
    metrics.count_records(record(**{"service_name": "noisy", label: f"user-{n}"}) for n in range(2000))
    metrics.count_records(record(agent=f"quiet-{n}", cohort=cohort) for n in range(20) for cohort in "ab")
    overflown = [s.labels for s in samples(metrics, "agent_runs_total") if "__overflow__" in s.labels.values()]
    assert {each["service_name"] for each in overflown} == {"noisy"}
    assert {each["agent"] for each in overflown} == {"refunds" if label == "cohort" else "__overflow__"}
    assert total(metrics, "agent_runs_total", agent="quiet-19", cohort="b") == 1
    assert total(metrics, "agent_runs_total", service_name="noisy") == 2000
    assert total(metrics, "classifier_label_sets") <= 500
    assert total(metrics, "classifier_overflow_runs_total") > 1500
    on_the_page = [each.origin for each in metrics.history.snapshot().timelines]
    assert {each.service_name for each in on_the_page if "__overflow__" in each} == {"noisy"}


def test_an_idle_set_expires_and_frees_its_place():
    clock = Clock()
    metrics = new_metrics(clock, max_label_sets=2, idle_seconds=100)
    metrics.count_records([record(agent="idle"), record(agent="busy")])
    clock.now += 60
    metrics.count_records([record(agent="busy")])
    clock.now += 60
    metrics.count_records([record(agent="new")])
    assert agents(metrics) == {"busy", "new"}
    clock.now += 100
    assert agents(metrics) == set()


def test_memory_does_not_grow_with_agent_names_reasons_or_time():
    clock = Clock()
    metrics = new_metrics(clock, (bucket("leak"), bucket("chatty")), max_label_sets=20, idle_seconds=1e9)

    def count(numbers):
        for n in numbers:
            clock.now += 1
            one = record({"leak": True}, agent=f"agent {n}")
            one["buckets"]["chatty"] = {"value": None, "measurement_status": "unavailable", "reason": f"reason {n}"}
            metrics.count_records([one])
        metrics.history.flush()
        gc.collect()  # empties Python's own lists of freed tuples

    tracemalloc.start()
    count(range(2000))
    before, _ = tracemalloc.get_traced_memory()
    count(range(2000, 12_000))
    grown = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    assert grown < 100_000
    assert total(metrics, "agent_bucket_measurements_total", bucket="chatty") == 12_000
    snapshot = metrics.history.snapshot()
    assert max(len(timeline.times) for timeline in snapshot.timelines) <= MAX_SLICES * snapshot.grid.detail
    assert totals(snapshot.timelines, 0, clock.now + 1).outcome("flagged").part == 12_000


@pytest.mark.parametrize(
    "name", ['quote " slash \\ line\nbreak', clean_text("lone \ud800 surrogate"), "x" * 100_000, "客服 🙂"]
)
def test_any_name_gives_one_valid_bounded_label(name):
    metrics = new_metrics()
    metrics.count_records([record({"leak": True}, agent=name, trace_id=name)] * 2 + [record(agent=name + "2")])
    assert sorted(total(metrics, "agent_runs_total", agent=label) for label in agents(metrics)) == [1, 2]
    assert max(map(len, agents(metrics))) <= MAX_LABEL_LENGTH


def test_rule_failures_are_counted_and_outlive_their_label_set():
    clock = Clock()
    metrics = new_metrics(clock, idle_seconds=1)
    metrics.count_records([record({"leak": "rule_error", "loop": "rule_timeout"}), record({"leak": "spans_missing"})])
    clock.now += 2
    assert [(s.labels, s.value) for s in samples(metrics, "classifier_rule_failures_total")] == [
        ({"bucket": "leak", "reason": "rule_error"}, 1),
        ({"bucket": "loop", "reason": "rule_timeout"}, 1),
    ]


def test_a_partition_that_was_given_up_leaves_no_lag():
    metrics = new_metrics()
    metrics.set_lag({0: 5, 1: 7})
    metrics.set_lag({1: 2})
    assert [(s.labels, s.value) for s in samples(metrics, "classifier_lag_messages")] == [({"partition": "1"}, 2)]


def test_exactly_the_catalogue_is_exported():
    families = text_string_to_metric_families(new_metrics().scrape(OPENMETRICS)[0].decode())
    exported = {f.name + "_total" * (f.type == "counter"): f.type for f in families}
    listed = {metric.name: metric.kind for metric in catalogue.AGENT_METRICS + catalogue.WORKER_METRICS}
    assert {name: kind for name, kind in exported.items() if not name.startswith("process_")} == listed


@pytest.mark.server
def test_promtool_finds_nothing_to_lint():
    metrics = new_metrics()
    metrics.count_records([record({"leak": True}, fields=USED)])
    assert succeeds("promtool", "check", "metrics", input=metrics.scrape()[0].decode()) == ""


def test_a_new_rubric_keeps_the_counters_and_changes_the_buckets():
    metrics = new_metrics()
    metrics.count_records([record({"leak": True, "loop": True})])
    leak, loop, _ = metrics.rubric.buckets
    metrics.use_rubric(
        SimpleNamespace(name="next", version="v2", buckets=[leak, replace(loop, id="added")], parameters=PARAMETERS)
    )
    assert total(metrics, "agent_bucket_failures_total", bucket="leak") == 1
    assert total(metrics, "agent_bucket_failures_total", bucket="added") == 0
    for name in ("agent_bucket_failures_total", "agent_bucket_measurements_total", "agent_primary_bucket_total"):
        assert not samples(metrics, name, bucket="loop")
    assert [s.labels for s in samples(metrics, "classifier_rubric_info")] == [
        {"rubric": "next", "rubric_version": "v2"}
    ]
    assert total(metrics, "classifier_rubric_reloads_total", result="failed") == 0


def test_the_rubric_is_stale_from_a_failed_reload_until_a_good_one():
    metrics = new_metrics()
    metrics.count_failed_reload()
    assert total(metrics, "classifier_rubric_stale") == total(metrics, "classifier_rubric_reloads_total") == 1
    metrics.use_rubric(metrics.rubric)
    assert total(metrics, "classifier_rubric_stale") == 0


def test_the_scrape_is_the_text_that_the_library_would_write():
    metrics = new_metrics(model_and_version_labels=True)
    name = 'a "%s" \\ %d\n客'
    used = USED | {"tools": {name: USED["tools"]["refund"]}, "sampling_weight": 2.5}
    judged = record(
        {"leak": True, "loop": name}, agent=name, trace_id=name, success=True, fields=used, evidence={"agent": name}
    )
    metrics.count_records([judged, record({"loop": None})])
    metrics.count_feedback([feedback("fail", judged, name), feedback("pass")])
    text = metrics.scrape(OPENMETRICS)[0].decode()
    families = [family for family in text_string_to_metric_families(text) if family.name.startswith("agent_")]
    assert all(family.samples for family in families)
    for family in families:
        family.samples = [
            s._replace(value=float(s.value), exemplar=s.exemplar and s.exemplar._replace(timestamp=Clock.now))
            for s in family.samples
        ]
    parsed = SimpleNamespace(collect=lambda: families)
    assert metrics.scrape()[0].startswith(generate_latest(parsed))
    assert text.startswith(openmetrics.generate_latest(parsed).decode().removesuffix("# EOF\n"))


def test_tools_are_counted_and_their_names_capped_for_each_agent():
    metrics = new_metrics(max_tools=2)
    many = {"tools": dict.fromkeys("abcd", USED["tools"]["refund"])}
    metrics.count_records([record(fields=many), record(fields=many), record(agent="other", fields=USED)])
    calls = {s.labels["tool"]: s.value for s in samples(metrics, "agent_tool_calls_total")}
    assert calls == {"a": 8, "b": 8, "__overflow__": 16, "refund": 4}
    assert total(metrics, "agent_tool_failures_total", tool="a") == 4
    assert total(metrics, "agent_tool_unknown_outcomes_total", tool="a") == 2


def test_tokens_and_seconds_go_to_the_primary_bucket_and_unknown_ones_are_not_zero():
    metrics = new_metrics()
    metrics.count_records([record({"leak": True, "loop": True}, fields=USED)] * 2 + [record(fields=USED)])
    metrics.count_records([record({"loop": True})])
    assert total(metrics, "agent_tokens_total", primary_bucket="leak", direction="input") == 200
    assert total(metrics, "agent_tokens_total", primary_bucket="", direction="output") == 7
    assert total(metrics, "agent_run_seconds_total", primary_bucket="leak") == 3
    assert not samples(metrics, "agent_tokens_total", primary_bucket="loop")


def test_weighted_counters_undo_a_sampler_and_the_plain_ones_do_not():
    metrics = new_metrics()
    kept_tenth = record({"loop": "spans_missing"}, success=True, fields={"sampling_weight": 10})
    metrics.count_records([record({"leak": True}, success=False)] * 16 + [kept_tenth] * 98)
    assert total(metrics, "agent_runs_total") == total(metrics, "agent_judge_verdicts_total") == 114
    assert total(metrics, "agent_weighted_runs_total") == total(metrics, "agent_weighted_verdicts_total") == 996
    assert (
        total(metrics, "agent_weighted_failures_total") == total(metrics, "agent_weighted_primary_bucket_total") == 16
    )
    assert total(metrics, "agent_weighted_measurements_total", bucket="leak", status="observed") == 996
    assert total(metrics, "agent_weighted_measurements_total", bucket="loop", status="unavailable") == 980


def test_feedback_takes_the_judged_runs_labels_and_outcome():
    metrics = new_metrics(max_evaluators=2)
    clean, flagged = record(trace_id="c1"), record({"loop": True})
    metrics.count_feedback([feedback("fail", clean), feedback("fail", flagged), feedback("pass", flagged)])
    metrics.count_feedback([feedback("fail"), *(feedback("unavailable", clean, name) for name in "abc")])
    name = "agent_feedback_total"
    assert total(metrics, name, agent="refunds", evaluator="thumbs", verdict="fail", outcome="clean") == 1
    assert total(metrics, name, agent="", verdict="fail", outcome="unmatched") == 1
    assert total(metrics, name, evaluator="__overflow__", verdict="unavailable") == 2
    assert total(metrics, "agent_bucket_feedback_total", bucket="loop", verdict="fail") == 1
    assert total(metrics, "agent_bucket_feedback_total") == 2
    assert not samples(metrics, "agent_runs_total")


def test_scopes_of_skipped_traces_are_capped():
    metrics = new_metrics()
    for number in range(catalogue.MAX_SCOPES + 5):
        metrics.count_skipped_agent_traces("unrecognised_spans", f'lib "{number}"\ud800', 2)
    assert len(samples(metrics, "classifier_skipped_agent_traces_total")) == catalogue.MAX_SCOPES + 1
    assert total(metrics, "classifier_skipped_agent_traces_total", scope="__overflow__") == 10


def test_a_quiet_agents_example_outlasts_the_ledger_and_many_agents_keep_one_each():
    history, quiet = History(MetricsSettings(), Settler(), ledger_bytes=100_000), record({"leak": True}, agent="quiet")
    busy = (record({"leak": True}, agent=f"busy {number % 150}") for number in range(900))
    for each in (quiet, *busy):
        history.add([decode_entry(encode_record(each))])
    snapshot = history.snapshot()
    examples = history.examples([each.origin for each in snapshot.timelines], 0, "leak", 1000)
    assert history._ledger.has_forgotten
    assert (len(examples), examples[-1].run.id) == (151, quiet["id"])
    assert history.find(quiet["id"]) == examples[-1]


def test_sub_agents_have_their_turns_and_findings_under_capped_names():
    metrics = new_metrics(max_sub_agents=2)
    extra = {"agents": {"lead": {"turns": 1}, "third": {"turns": 4}}}
    alone = {"agents": {"refunds": {"turns": 1, "failed_turns": 1}}}
    blamed = [(USED, "billing"), (extra, "third"), (alone, "refunds")]
    metrics.count_records([record({"loop": True}, evidence={"agent": name}, fields=each) for each, name in blamed])

    def by_agent(name, **labels):
        return {s.labels["sub_agent"]: s.value for s in samples(metrics, f"agent_sub_agent_{name}_total", **labels)}

    assert by_agent("turns") == {"lead": 2, "billing": 2, "__overflow__": 4}
    assert by_agent("failed_turns") == {"lead": 0, "billing": 1, "__overflow__": 0}
    assert by_agent("findings", bucket="loop") == {"billing": 1, "__overflow__": 1}


def test_the_age_of_runs_is_added_up_within_its_bounds():
    clock = Clock()
    metrics = new_metrics(clock)
    for age, complete in ((90, True), (-30, True), (86400, True), (3900, False)):
        ended = datetime.fromtimestamp(clock.now - age, UTC).isoformat()
        metrics.count_records([record(fields={"ended_at": ended, "complete": complete})])
    assert total(metrics, "agent_run_age_seconds_total") == 90 + catalogue.MAX_RUN_AGE


def test_an_incomplete_repeat_of_a_complete_record_is_not_counted():
    metrics, whole = new_metrics(), record({"loop": True})
    metrics.count_records([whole])
    metrics.count_records([record({"loop": "spans_missing"}, fields={"id": whole["id"], "complete": False})])
    assert (total(metrics, "agent_runs_total"), total(metrics, "agent_runs_total", outcome="flagged")) == (1, 1)
