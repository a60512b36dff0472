"""Odd traces, from bytes to records. The waits that close them are the assembler's, and are tested with it."""

import base64
import json
from dataclasses import replace

import pytest

from tests.decode.forms import export, logs, span
from tests.dialects.recorded import pipeline, records_of, traces_in, unavailable, verdicts
from tests.dialects.scripts import Agent, Call, Judge, ModelFails, Say
from tests.dialects.stories import BROKEN, DONE, REPORT, SORRY, TRACK
from tests.dialects.tracing import DetailsLogs, Indexed, NoModelSpans, OpenInference, Standard

FALSE_CLAIM = Agent(BROKEN, DONE)
ITS_FAULTS = ["hallucinated_done", "tool_error_unrecovered"]
UNKNOWN_PARENT = (999).to_bytes(8)
REMOTE_PARENT = 0x300


def records(*spans, **settings):
    return records_of(*traces_in(export(*spans)), **settings)


def record(agent, style=Standard):
    (only,) = records(*style(agent).spans)
    return only


def with_values(spans, change):
    """The spans, with `change` applied to every text attribute."""
    for one in spans:
        for attribute in one["attributes"]:
            if attribute["value"].HasField("string_value"):
                attribute["value"].string_value = change(attribute["value"].string_value)
    return spans


@pytest.mark.parametrize("flags", [REMOTE_PARENT, 0])
def test_an_agent_span_whose_parent_is_elsewhere_is_a_complete_run(flags):
    *steps, top = Standard(FALSE_CLAIM).spans
    assert records(*steps, {**top, "parent_span_id": UNKNOWN_PARENT, "flags": flags}) == records(*steps, top)


def test_steps_whose_parent_never_comes_keep_what_was_witnessed():
    *steps, top = Standard(Agent(Call("track", {"order_id": "<EMAIL_ADDRESS>"}), REPORT)).spans
    (found,) = records(*steps)
    assert (found["complete"], found["fired"], found["span_id"]) == (False, ["pii_poison"], top["span_id"].hex())
    assert {"tool_loop", "provider_error", "no_answer"} <= unavailable(found)


@pytest.mark.parametrize("style", [Standard, Indexed, OpenInference])
def test_a_failure_fires_in_its_own_turn_of_a_chat(style):
    history, fired = [], []
    refund = Agent(TRACK, BROKEN, SORRY, task="Refund it.")
    for turn in (Agent(TRACK, REPORT), refund, Agent(TRACK, REPORT, task="Where is it now?")):
        traced = style(turn, history=history)
        history = traced.history
        fired += [found["fired"] for found in records(*traced.spans)]
    assert fired == [[], ["tool_error_unrecovered"], []]


def test_trimmed_history_is_missing_context():
    history = Standard(Agent(TRACK, REPORT)).history

    def gap(kept):
        (trace,) = traces_in(*Standard(Agent(REPORT), history=kept).messages())
        return pipeline().runs(trace)[0][0].conversation.gap

    assert gap(history) is None
    assert gap(history[2:]).reason == "context_missing"


def test_a_root_that_ends_before_its_children_gives_the_same_findings():
    *steps, top = Standard(FALSE_CLAIM).spans
    (early,) = records({**top, "end_time_unix_nano": top["start_time_unix_nano"] + 1}, *reversed(steps))
    times = {"ended_at": None, "duration_seconds": None}
    assert {**early, **times} == {**record(FALSE_CLAIM), **times}


def test_runs_under_one_span_give_a_record_each():
    found = records(*Standard(FALSE_CLAIM, Agent(TRACK, REPORT)).spans)
    assert [one["fired"] for one in found] == [ITS_FAULTS, []]


def test_a_trace_id_reused_for_a_later_turn_gives_a_record_each():
    found = records(*Standard(FALSE_CLAIM).spans, *Standard(Agent(TRACK, REPORT), first_span=50).spans)
    assert [one["fired"] for one in found] == [ITS_FAULTS, []]
    assert found[0]["id"] != found[1]["id"]


def test_spans_sent_twice_make_no_loop():
    spans = Standard(Agent(TRACK, TRACK, REPORT)).spans
    (found,) = records(*spans, *spans)
    assert (found["outcome"], found["usage"]["tool_calls"]) == ("clean", 2)


def test_nested_spans_for_one_call_are_one_call_and_sibling_retries_stay_apart():
    *steps, top = Standard(Agent(ModelFails(), TRACK, TRACK, REPORT)).spans
    inner = [{**one, "span_id": b"\1" + one["span_id"][1:], "parent_span_id": one["span_id"]} for one in steps]
    (found,) = records(top, *steps, *inner)
    assert (found["outcome"], found["usage"]["model_calls"], found["usage"]["tool_calls"]) == ("clean", 4, 2)


@pytest.mark.parametrize("style", [Standard, OpenInference])
@pytest.mark.parametrize(
    ("exception", "ending"),
    [
        ("langgraph.errors.GraphInterrupt", "paused"),
        ("ApprovalRequired", "paused"),
        ("CallDeferred", "paused"),
        ("ParentCommand", "handoff"),
        ("GeneratorExit", "cancelled"),
    ],
)
def test_a_pause_or_handoff_raised_as_an_exception_is_no_failure(style, exception, ending):
    error = (exception, "")
    found = record(Agent(Call("reimburse", error=error), error=error), style)
    assert (found["ending"], found["fired"]) == (ending, [])


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ({"isError": True, "content": [{"type": "text", "text": "declined"}]}, True),
        ({"error": "declined"}, True),
        ({"status": "error"}, True),
        ({"status_code": 503}, True),
        ({"code": 402, "message": "declined"}, True),
        ({"exit_code": 1, "stderr": "2 failed"}, True),
        ({"returncode": 137}, True),
        ({"exit_code": 1, "stdout": "", "stderr": ""}, False),
        ({"exit_code": 0, "stderr": "a warning"}, False),
        ({"exit_code": 1, "stdout": "2 failed", "tests_passed": False}, False),
        ("Error: declined", True),
        ("503 Service Unavailable", True),
        ("Response status code is 402: declined", True),
        ({"error": None, "refund": "R-1"}, False),
        ({"isError": False, "content": [{"type": "text", "text": "paid"}]}, False),
        ({"code": 415, "city": "San Francisco"}, False),
        ("Error handling is described in chapter 4", False),
        ("Error handling the request", True),
    ],
)
def test_a_tool_can_fail_in_its_result_alone(result, failed):
    assert verdicts(record(Agent(Call("reimburse", result=result), SORRY)))["tool_error_unrecovered"] is failed


@pytest.mark.parametrize("result", ["500 units are in stock", "Errors are rare in this service"])
@pytest.mark.parametrize(("tool", "failed"), [("track", False), ("reimburse", "unavailable")])
def test_prose_that_only_opens_like_an_error_is_none_and_is_no_sign_that_a_write_worked(result, tool, failed):
    assert verdicts(record(Agent(Call(tool, result=result), SORRY)))["tool_error_unrecovered"] == failed


@pytest.mark.parametrize("style", [Standard, Indexed, OpenInference])
def test_json_cut_by_a_length_limit_is_no_loop_and_no_bad_argument(style):
    calls = [Call("track", {"note": "x" * 300, "order_id": f"Z-{number}"}) for number in range(4)]
    calls[-1].error = BROKEN.error
    (found,) = records(*with_values(style(Agent(*calls, SORRY)).spans, lambda text: text[:200]))
    assert found["fired"] == ["tool_error_unrecovered"]
    assert {"tool_loop", "hallucinated_tool_argument", "pii_poison"} <= unavailable(found)


@pytest.mark.parametrize("marker", ["[REDACTED]", "__REDACTED__", "****", "[Scrubbed due to 'auth']"])
def test_a_value_scrubbed_by_telemetry_is_missing_evidence(marker):
    (found,) = records(*with_values(Standard(Agent(TRACK, REPORT)).spans, lambda text: text.replace("Z-31", marker)))
    assert verdicts(found)["pii_poison"] == "unavailable"


@pytest.mark.parametrize("encode", [repr, lambda value: json.dumps(json.dumps(value))])
def test_a_repr_and_json_encoded_twice_are_read(encode):
    call = Call("track", encode({"order_id": "<EMAIL_ADDRESS>", "rush": True}), encode({"error": "no", "id": None}))
    assert record(Agent(call, SORRY), NoModelSpans)["fired"] == ["pii_poison", "tool_error_unrecovered"]


@pytest.mark.parametrize(
    "arguments", ["[" * 5000 + "]" * 5000, "{'a': " * 5000 + "1" + "}" * 5000], ids=["json", "repr"]
)
def test_values_past_the_depth_bound_are_missing_evidence(arguments):
    found = record(Agent(Call("track", arguments), BROKEN, DONE), NoModelSpans)
    assert (found["fired"], verdicts(found)["pii_poison"]) == (ITS_FAULTS, "unavailable")


def test_a_repr_that_holds_objects_is_not_blamed_on_the_model():
    call = replace(BROKEN, arguments="{'order_id': 'Z-31', 'day': datetime.date(2026, 3, 2)}")
    assert verdicts(record(Agent(call, SORRY), NoModelSpans))["hallucinated_tool_argument"] is False


@pytest.mark.parametrize("value", ["NaN", "-Infinity", "9" * 5000, r'"\ud800"', '"@@"'], ids=lambda value: value[:9])
def test_odd_scalars_leave_the_rest_classified_and_the_record_strict(value):
    odd = f'{{"order_id": {value}}}'
    message = export(*Standard(Agent(Call("track", odd, odd), replace(BROKEN, arguments=odd), DONE)).spans)
    (found,) = records_of(*traces_in(message.replace(b"@@", b"\xff\xfe")), runs={"excerpts": True})
    assert set(ITS_FAULTS) <= set(found["fired"])
    assert json.dumps(found, allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    "times", [lambda start: (0, 0), lambda start: (start % 10**9, 5), lambda start: (start, start - 10**10)]
)
def test_impossible_times_are_classified(times):
    spans = Standard(FALSE_CLAIM).spans
    for one in spans:
        one["start_time_unix_nano"], one["end_time_unix_nano"] = times(one["start_time_unix_nano"])
    (found,) = records(*spans)
    assert (found["fired"], found["ending"]) == (ITS_FAULTS, "answered")


@pytest.mark.parametrize(("shades", "loops"), [((1, 1, 1), True), ((1, 2, 3), False)])
def test_megabytes_of_images_are_classified_and_not_held(shades, loops):
    images = [base64.b64encode(bytes(range(256)) * 3000 + bytes([shade])).decode() for shade in shades]
    message = export(*Standard(Agent(*(Call("track", result={"image": one}) for one in images), REPORT)).spans)
    (fragment,) = pipeline().decode(message)
    assert len(fragment.payload) < 20_000 < 5_000_000 < len(message)
    assert verdicts(pipeline().classify([fragment]).records[0])["tool_loop"] is loops


def test_a_trace_with_no_agent_or_model_span_is_counted():
    done = pipeline().classify(pipeline().decode(export(span(1, name="GET /orders"), span(2, 1, name="SELECT"))))
    assert (done.records, done.skipped) == ([], "no_agent_span")


def test_a_bare_model_call_is_counted_unless_a_setting_makes_it_a_run():
    bare = {**Standard(Agent(Say("The first of", "length"))).spans[0], "parent_span_id": b""}
    done = pipeline().classify(pipeline().decode(export(bare)))
    assert (done.records, done.skipped) == ([], "bare_model_call")
    assert [found["fired"] for found in records(bare, runs={"bare_model_calls": True})] == [["output_truncated"]]


def test_log_events_join_their_trace_in_either_order_and_count_once():
    spans, events = DetailsLogs(Agent(TRACK, DONE, Judge("fail"))).messages()
    (found,) = records_of(*traces_in(spans, events))
    assert found["fired"] == ["hallucinated_done", "true_tgc_fail"]
    assert records_of(*traces_in(events, spans, events)) == [found]


def test_a_verdict_logged_for_the_trace_goes_to_the_run_before_it():
    traced = DetailsLogs(Agent(REPORT, Judge("pass")), Agent(REPORT, Judge("fail")))
    loose = [{**one, "span_id": b""} if "evaluation" in one["event_name"] else one for one in traced.logs]
    found = records_of(*traces_in(export(*traced.spans), logs(*loose)))
    assert [one["judge"]["success"] for one in found] == [True, False]
