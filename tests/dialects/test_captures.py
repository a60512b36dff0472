"""Single-agent runs recorded from real frameworks, against what each run really did."""

from dataclasses import replace
from functools import cache

import pytest
from msgspec import structs

from classifier.model.reasons import SKIPPED
from tests.dialects.recorded import (
    CORE,
    MORE_STACKS,
    cases,
    known_limit,
    mistakes,
    pipeline,
    read,
    records_of,
    unavailable,
)
from tests.support.command import classify
from tests.support.paths import CAPTURES, INDEPENDENT_CAPTURES, INTEGRATION_CAPTURES, public

CASES = cases(CAPTURES)


def with_known_limits(case):
    limit = known_limit(case)
    return pytest.param(case, id=case["file"], marks=[pytest.mark.xfail(strict=True, reason=limit)] if limit else [])


@cache
def records(path):
    return records_of(*read(path))


def true_ending(case):
    happened = case["what_happened"]
    if "step_budget_exhausted" in case["fires"]:
        return "budget"
    if "provider_error" in case["fires"]:
        return "provider_error"
    if "ABORTED" in happened:
        return "tool_error" if case["scenario"] in ("tool_crash", "unknown_tool") else "other_error"
    return "answered"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_capture_gives_one_record_and_nothing_wrong(case):
    (record,) = records(case["path"])
    assert record["trace_id"] == case["trace_id"]
    assert not mistakes(record, case["fires"], case["either"])
    assert record["ending"] in ({true_ending(case)} if case["content"] == "on" else {true_ending(case), "missing"})


@pytest.mark.parametrize(
    "case", list(map(with_known_limits, cases(INTEGRATION_CAPTURES) + cases(INDEPENDENT_CAPTURES)))
)
def test_a_further_capture_gives_one_record_and_nothing_wrong(case):
    (record,) = (record for record in records(case["path"]) if record["trace_id"] == case["trace_id"])
    assert not mistakes(record, case["fires"], case["either"])


def test_a_capture_that_gives_no_run_gives_a_warning():
    unread = [case for case in cases(INDEPENDENT_CAPTURES) if "no run" in (known_limit(case) or "")]
    reasons = {pipeline().runs(trace)[1] for case in unread for trace in read(case["path"])}
    assert reasons == {"unrecognised_spans", "no_model_span"}
    assert all(SKIPPED[reason].cure for reason in reasons)


def with_a_record(folder):
    return [case for case in cases(folder) if records(case["path"])]


def own_record(case):
    return next(record for record in records(case["path"]) if record["trace_id"] == case["trace_id"])


@pytest.mark.parametrize(
    ("folder", "content", "target"),
    [
        (CAPTURES, "on", 0.95),
        (CAPTURES, "off", 0.45),
        (INTEGRATION_CAPTURES, "on", 0.8),
        (INTEGRATION_CAPTURES, "off", 0.35),
        (INDEPENDENT_CAPTURES, "on", 0.8),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_recall(folder, content, target):
    chosen = [case for case in with_a_record(folder) if case["content"] == content]
    found = [name in own_record(case)["fired"] for case in chosen for name in case["fires"]]
    assert sum(found) / len(found) >= target


@pytest.mark.parametrize(
    ("folder", "target"),
    [(CAPTURES, 0.93), (INTEGRATION_CAPTURES, 0.8), (INDEPENDENT_CAPTURES, 0.8)],
    ids=["first", "more", "later"],
)
def test_coverage_with_content_on(folder, target):
    blind = [len(CORE & unavailable(own_record(case))) for case in with_a_record(folder) if case["content"] == "on"]
    assert 1 - sum(blind) / (len(blind) * len(CORE)) >= target


@pytest.mark.parametrize(
    "times", [lambda start: (0, 0), lambda start: (start, start - 10**9)], ids=["1970", "reversed"]
)
def test_with_content_wrong_times_make_nothing_wrong(times):
    def mistimed(span):
        start_ns, end_ns = times(span.start_ns)
        return structs.replace(span, start_ns=start_ns, end_ns=end_ns)

    for case in (case for case in CASES if case["content"] == "on" and case["scenario"] != "long_clean"):
        (trace,) = (trace for trace in read(case["path"]) if trace.trace_id == case["trace_id"])
        spans = sorted(map(mistimed, trace.spans), key=lambda span: (span.start_ns, span.span_id))
        (record,) = records_of(replace(trace, spans=spans))
        assert not mistakes(record, case["fires"], case["either"]), case["file"]


@pytest.mark.parametrize("case", [with_known_limits(case) for case in cases(MORE_STACKS)])
def test_other_stacks_give_one_record_and_nothing_wrong(case):
    (record,) = records(case["path"])
    assert not mistakes(record, case["fires"], case["either"])


@pytest.mark.parametrize(
    ("stack", "scenario"),
    [
        ("agent_framework", "bad_args"),
        ("crewai_oi", "budget"),
        ("crewai_oi", "unknown_tool"),
        ("langchain_langsmith", "loop"),
        ("openai_agents_openlit", "loop"),
        ("openai_agents_otel", "unknown_tool"),
        ("openai_agents_otel", "provider_error"),
        ("haystack_oi", "truncated"),
    ],
)
def test_other_stacks_show_their_faults(stack, scenario):
    (case,) = (case for case in cases(MORE_STACKS) if case["file"] == f"{stack}/{scenario}.on.pb.gz")
    assert set(case["fires"]) <= set(records(case["path"])[0]["fired"])


@pytest.mark.parametrize(("name", "runs"), [("otel-agentevals", 5), ("atif-harbor-golden", 3)])
def test_public_jaeger_tempo_and_atif_samples_give_one_record_a_run(name, runs):
    found = classify(public(name))
    assert len({record["trace_id"] for record in found}) == runs
    assert [(record["ending"], record["fired"]) for record in found] == [("answered", [])] * runs
