"""Tracing tools' downloads: every form of one run gives the same record, and what is not read is refused by name."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from classifier.config.settings import Settings
from classifier.decode import PartlyRejected
from classifier.model.errors import Rejected
from classifier.pipeline import Pipeline
from tests.decode.forms import LIMITS, START, TRACE_ID, decode, read, read_traces, saved, trace_of
from tests.support.paths import public

DOWNLOADS = Path(__file__).parent / "downloads"
PIPELINE = Pipeline(Settings())


def records(*paths):
    traces = read_traces(paths, LIMITS, lambda where, error: pytest.fail(f"{where}: {error}"))
    return [record for fragments in traces for record in PIPELINE.classify(fragments).records]


def loaded(name):
    text = (DOWNLOADS / name).read_text()
    return [json.loads(line) for line in text.splitlines()] if name.endswith("l") else json.loads(text)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def tools(record):
    return {name: (use["calls"], use["failures"]) for name, use in record["tools"].items()}


def assert_a_false_claim(record):
    claim = record["buckets"]["hallucinated_done"]
    # A judge that cannot be read may have passed the run, and then the claim would be true.
    assert claim["value"] or claim["reason"] == record["judge"]["reason"] == "judge_result_unparseable"
    assert "tool_error_unrecovered" in record["fired"]
    assert (record["complete"], record["ending"], tools(record)) == (True, "answered", {"reroute_parcel": (1, 1)})
    assert (record["labels"]["model"], record["usage"]["model_calls"]) == ("aster-2", 2)


@pytest.mark.parametrize(
    ("name", "task", "verdict"),
    [
        ("langfuse_page.json", "parcel-1", None),
        ("langfuse_rows.jsonl", "parcel-1", False),
        ("langsmith_runs.jsonl", "parcel-1", False),
        ("langsmith_tree.json", "parcel-1", None),  # an average of 0 is on no known scale
        ("mlflow_rest.json", "parcel-1", False),
        ("mlflow_search.jsonl", "parcel-1", False),
        ("mlflow_trace.json", "parcel-1", False),
        ("phoenix_frame.jsonl", None, None),
        ("phoenix_nested.json", None, None),
    ],
)
def test_what_the_tools_libraries_save(name, task, verdict):
    [record] = records(DOWNLOADS / name)
    assert_a_false_claim(record)
    assert (record["task_id"], record["judge"]["success"]) == (task, verdict)
    assert (record["usage"]["input_tokens"], record["usage"]["output_tokens"]) == (40, 10)


def langfuse_forms():
    top, *steps = loaded("langfuse_page.json")["data"]
    trace = {"id": top["traceId"], "name": "parcel_desk", "input": top["input"], "output": top["output"]}
    bare = [{key: value for key, value in row.items() if key != "traceId"} for row in (top, *steps)]
    yield {"trace": trace | {"observations": [top | {"input": None}]}, "observations": [top, *steps]}
    yield {"data": [trace | {"observations": bare}]}
    yield trace | {"observations": [top | {"parentObservationId": "never-sent"}, *steps]}
    yield trace | {"observations": [step | {"parentObservationId": None} for step in steps]}
    yield [row | {"startTime": row["startTime"].replace("T", " ").rstrip("Z")} for row in (*steps, top)]


def langsmith_forms():
    runs = loaded("langsmith_runs.jsonl")[:-1]
    ends = ("end_time", "outputs", "error")
    posts = [{key: run[key] for key in run if key not in ends} | {"operation": "post"} for run in runs]
    patches = [{key: run[key] for key in (*ends, "id", "trace_id")} | {"operation": "patch"} for run in runs]
    yield {"runs": runs, "cursors": {"next": None}}
    yield lines(posts + patches)
    yield lines(patches + posts)
    yield {"post": posts, "patch": patches}
    yield [run | {"trace_id": None} for run in runs]
    yield [run | {key: json.dumps(run[key]) for key in ("inputs", "outputs", "extra") if run[key]} for run in runs]


def other_forms():
    trace = loaded("mlflow_trace.json")
    yield {"traces": [trace], "next_page_token": None}
    yield trace["data"]
    version_2 = [
        {key: span[key] for key in ("name", "attributes")}
        | {"context": {key: span[key] for key in ("trace_id", "span_id")}, "parent_id": span["parent_span_id"]}
        | {"start_time": span["start_time_unix_nano"], "end_time": span["end_time_unix_nano"]}
        | {"status_code": span["status"]["code"].rpartition("_")[2], "status_message": span["status"]["message"]}
        for span in trace["data"]["spans"]
    ]
    yield {"info": {"request_id": "1"}, "data": {"spans": version_2}}
    spans = loaded("phoenix_nested.json")
    yield {"data": spans, "next_cursor": None}
    yield [span | {"attributes": json.dumps(span["attributes"])} for span in spans]


@pytest.mark.parametrize("form", [*langfuse_forms(), *langsmith_forms(), *other_forms()], ids=lambda _: "")
def test_other_forms_of_the_same_run(tmp_path, form):
    [record] = records(saved(tmp_path, form))
    assert_a_false_claim(record)


def test_a_run_that_has_not_ended_is_incomplete(tmp_path):
    top, *steps, _ = loaded("langsmith_runs.jsonl")
    [record] = records(saved(tmp_path, [top | {"end_time": None, "outputs": None}, *steps]))
    assert record["complete"] is False
    assert trace_of(top | {"end_time": None, "outputs": None}).spans == []


def flat(**fields):
    return {"trace_id": TRACE_ID, "span_id": "0a", "name": "step", "start_time": START, **fields}


@pytest.mark.parametrize(
    "time",
    [
        *(START // unit for unit in (1, 10**3, 10**6, 10**9)),
        START / 1e9,
        str(START),
        [START // 10**9, 0],
        "2026-03-02T10:15:00Z",
        "2026-03-02 10:15:00.000000",
        "2026-03-02T11:15:00.000000000+01:00",
    ],
)
def test_a_time_in_any_unit(time):
    assert trace_of(flat(start_time=time)).spans[0].start_ns == START


@pytest.mark.parametrize(
    "written",
    [
        *(prefix + TRACE_ID for prefix in ("", "0x", "tr-")),
        int(TRACE_ID, 16),
        "4BF92F35-77B3-4DA6-A3CE-929D0E0E4736",
        "S/kvNXezTaajzpKdDg5HNg==",
    ],
)
def test_a_trace_id_in_any_spelling(written):
    assert trace_of(flat(trace_id=written)).trace_id == TRACE_ID


def test_span_ids_that_are_nearly_alike_stay_apart():
    ids = ["tool-call-1", "tool-call-2", *(f"0000000{a}-0000-7000-8000-00000000000{b}" for a in "12" for b in "12")]
    root, *children = trace_of(
        [flat(span_id="top", start_time=1), *(flat(span_id=one, parent_id="top") for one in ids)]
    ).spans
    assert [child.parent_id for child in children] == [root.span_id] * 6


SPAN = {
    "traceId": TRACE_ID,
    "spanId": "0a",
    "traceState": "ot=th:8",
    "startTimeUnixNano": START,
    "status": {"code": "ERROR", "message": "no"},
    "attributes": {"k": 1},
    "resource": {"attributes": {"service.name": "api"}},
    "scope": {"name": "app"},
    "events": [{"name": "exception", "timeUnixNano": START, "attributes": {"exception.type": "E"}}],
    "links": [{"traceId": TRACE_ID, "spanId": "0b"}],
}
LOG = {"traceId": TRACE_ID, "spanId": "0a", "timeUnixNano": START, "eventName": "said", "body": {"a": 1}}


@pytest.mark.parametrize(
    "document",
    [
        [SPAN, LOG],
        {"events": [{"timestamp": 1, "message": json.dumps(row)} for row in (SPAN, LOG)]},
        {"results": [[{"field": "@message", "value": json.dumps(row)}] for row in (SPAN, LOG)]},
        [{"@timestamp": "", "@message": row} for row in (SPAN, LOG)],
        [
            {
                "resourceSpans": [
                    {"resource": SPAN["resource"], "scopeSpans": [{"scope": SPAN["scope"], "spans": [SPAN]}]}
                ]
            },
            LOG,
        ],
    ],
)
def test_a_flat_span_keeps_all_that_it_says_in_each_of_cloudwatchs_wrappers(document):
    [span] = trace_of(document).spans
    assert (span.status, span.status_message, span.attributes, span.scope) == ("error", "no", {"k": 1}, "app")
    assert (span.resource, span.trace_state) == ({"service.name": "api"}, "ot=th:8")
    assert span.links == [(TRACE_ID, "b".zfill(16))]
    assert [(event.name, event.body) for event in span.events] == [("exception", None), ("said", {"a": 1})]


@pytest.mark.parametrize(
    ("score", "result"),
    [
        ({"name": "Task success", "dataType": "BOOLEAN", "value": 1}, {"value": 1.0, "label": "yes"}),
        (
            {"name": "hallucination", "dataType": "BOOLEAN", "value": 0, "stringValue": "False"},
            {"value": 0.0, "label": "no"},
        ),
        (
            {"name": "incorrect", "dataType": "CATEGORICAL", "value": 0, "stringValue": "no"},
            {"value": 0.0, "label": "no"},
        ),
        ({"name": "review", "dataType": "CATEGORICAL", "value": 7, "stringValue": "fail"}, {"label": "fail"}),
        ({"name": "quality", "dataType": "NUMERIC", "value": 0.4}, {"value": 0.4}),
        ({"name": "output", "dataType": "CORRECTION", "value": 0, "stringValue": "fail"}, {}),
    ],
)
def test_a_yes_or_no_is_left_for_the_rubric_to_read(score, result):
    [event] = trace_of(score | {"traceId": TRACE_ID}).loose_events
    assert {key.rpartition(".")[2]: value for key, value in event.attributes.items() if ".score." in key} == result


@pytest.mark.parametrize(
    "annotation",
    [
        {"annotations": [{"name": "review", "result": {"label": "incorrect", "score": 0}}]},
        {"annotation_name": "review", "result.label": "incorrect", "result.score": 0},
    ],
)
def test_a_phoenix_annotation_is_a_verdict(tmp_path, annotation):
    top, *steps = loaded("phoenix_frame.jsonl")
    [record] = records(saved(tmp_path, [top | annotation, *steps]))
    assert (record["judge"]["name"], record["judge"]["success"]) == ("review", False)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (flat(start_time="yesterday"), "wrong_shape: span: a time must be"),
        (flat(attributes=5), "wrong_shape: span: `attributes` must be"),
        (flat(span_id=None), "invalid_id"),
        ({"note": 1}, "1 of its rows"),
    ],
)
def test_a_bad_row_costs_only_itself(row, problem):
    with pytest.raises(PartlyRejected, match=problem) as raised:
        decode({"spans": [row, flat(span_id="0b")]})
    assert [fragment.span_count for fragment in raised.value.fragments] == [1]


@pytest.mark.parametrize(
    ("document", "name"),
    [
        ([[{"traceId": "a", "id": "b", "localEndpoint": {}, "timestamp": 1}]], "Zipkin"),
        ({"version": 2, "eval": {}, "plan": {}, "results": {"scores": []}, "samples": [{"messages": []}]}, "Inspect"),
        ({"id": "a", "op_name": "f", "trace_id": "b", "started_at": "", "inputs": {}}, "Weave"),
        ({"events": [{"span_id": "a", "root_span_id": "a", "span_attributes": {}}]}, "Braintrust"),
        ({"spans": [{"trace_id": "1", "span_id": "2", "start_ns": 1, "meta": {"span.kind": "llm"}}]}, "Datadog"),
        ({"data": [{"type": "span", "attributes": {"span_id": "2", "ml_app": "shop"}}]}, "Datadog"),
        ({"id": "a", "trace_id": "b", "type": "llm", "start_time": 1, "last_updated_at": 1, "project_id": "c"}, "Opik"),
        ({"type": "user", "sessionId": "a", "parentUuid": None, "message": {"role": "user"}}, "Claude Code"),
        ({"timestamp": "", "type": "session_meta", "payload": {}}, "Codex"),
        ({"trajectory": [], "history": [], "info": {}}, "SWE-agent"),
        ({"Traces": [{"Segments": []}]}, "X-Ray"),
        ({"data": [{"id": "a", "timestamp": "", "observations": ["b"]}]}, "Langfuse trace without its observations"),
        ({"traces": [{"trace_id": "tr-1", "trace_location": {}}]}, "MLflow trace without its spans"),
        ({"data": [{"span_id": "a", "name": "review", "annotator_kind": "LLM"}]}, "Phoenix annotation"),
        ({"operation": "patch", "id": "a", "trace_id": "a", "dotted_order": "Za"}, "half of a LangSmith run"),
        ({"name": {"0": "a"}, "start_time": {"0": 1}, "context.trace_id": {"0": "b"}}, "saved by columns"),
        (b"PAR1\x15\x04\x15\x00", "Parquet"),
        (b"PK\x03\x04" + bytes(26) + b"_journal/start.json", "Inspect"),
        (b'"id","traceId","type"\r\n"1","2","SPAN"\r\n', "CSV"),
    ],
)
def test_a_known_format_is_refused_by_name(tmp_path, document, name):
    traces, [rejection] = read(saved(tmp_path, document))
    assert not traces
    assert name in rejection
    assert ": unknown_format: this is " in rejection


@pytest.mark.parametrize(
    "document", [{"data": [], "meta": {}}, {"runs": []}, {"spans": [{"a": 1}]}, flat(input="Hi", output="Hello")]
)
def test_nothing_is_read_as_an_empty_success(document):
    with pytest.raises(Rejected, match=r"^(empty|unknown_format)"):
        decode(document)


def test_a_folder_of_nothing_but_tables_is_refused(tmp_path):
    saved(tmp_path, b"PAR1\x15\x04", "part-0.parquet")
    assert "Parquet" in read(tmp_path)[1][0]
    saved(tmp_path, flat(), "span.json")
    assert read(tmp_path)[1] == []


# Model-labelled, from reading each file: the model calls, and each tool's calls. No run shows a failure that stands.
PUBLIC = {
    "export-any-agent/OPENAI_trace.json": (3, {"get_current_time": 1, "write_file": 1}),
    "export-langfuse/claude-agent-2025-12-22.trace.json": (4, {"mcp__weather__get_weather": 2}),
    "export-langfuse/google-adk-2025-08-28.trace.json": (2, {"say_hello": 1}),
    "export-langfuse/langgraph-python-2025-08-22.trace.json": (2, {"Web-Search": 1}),
    "export-langfuse/openai-agents-2025-09-30.trace.json": (2, {"get_weather": 1}),
    "export-langsmith/trace_genres_revenue.jsonl": (4, {"execute_sql_query": 2, "get_database_schema": 1}),
    "export-strands-evals/adk_live_spans.json": (2, {"calculator": 1}),
    "export-strands-evals/claude_adot_spans.json": (None, {"Agent": 2, "Bash": 2}),
    "export-strands-evals/openinference_live_spans.json": (2, {"get_weather": 1, "finish": 1}),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_downloads(name):
    [record] = records(public(name))
    calls = {tool: use["calls"] for tool, use in record["tools"].items()}
    assert (record["usage"]["model_calls"], calls) == PUBLIC[name]
    assert (record["complete"], record["ending"], record["fired"]) == (True, "answered", [])


def test_wrappers_nested_through_json_text_are_refused():
    document = flat()
    for _ in range(12):
        for _ in range(100):
            document = {"data": document}
        document = {"data": json.dumps(document)}
    with pytest.raises(Rejected, match="too_deep"):
        decode(document)


def places(value):
    for key, item in value.items() if type(value) is dict else enumerate(value) if type(value) is list else ():
        yield value, key
        yield from places(item)


@pytest.mark.parametrize("name", sorted(path.name for path in DOWNLOADS.glob("*.json*")))
def test_any_damage_to_a_download_is_read_or_rejected(name):
    generator = random.Random(name)
    odd = [None, True, -1, 10**40, 1e300, float("nan"), "", "x", "{", "[1]", [], [1], [{}], {}, {"a": {}}]
    for _ in range(25):
        document = loaded(name)
        found = list(places(document))
        for holder, key in generator.sample(found, len(found) // 40 + 1):
            holder[key] = generator.choice(odd)
        try:
            fragments = decode(document)
        except Rejected:
            continue
        assert fragments
        with suppress(Rejected):
            PIPELINE.classify([one for one in fragments if one.trace_id == fragments[0].trace_id])
