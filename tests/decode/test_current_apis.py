"""The current forms of LangSmith's and Langfuse's APIs, and evaluations that name only a response."""

import json

import pytest

from classifier.model.feedback import response_trace_id
from tests.decode.forms import export, log, logs, saved, span, trace_of
from tests.decode.test_downloads import PIPELINE, lines, loaded, records
from tests.dialects.scripts import Agent, Say
from tests.dialects.tracing import Standard
from tests.support.command import run_command

TRACE, STEP = "5a" * 16, "6b" * 8
TIMES = {"startTime": "2026-01-05T10:00:00Z", "endTime": "2026-01-05T10:00:02Z"}
ANSWER = {"id": STEP, "traceId": TRACE, "type": "AGENT", "name": "run", "output": "It opens at nine.", **TIMES}
FAILED = {"gen_ai.evaluation.name": "correctness", "gen_ai.evaluation.score.label": "incorrect"}


def test_langsmiths_list_of_ancestors_gives_the_same_record(tmp_path):
    rows = loaded("langsmith_runs.jsonl")
    before = records(saved(tmp_path, lines(rows)))
    runs = [row for row in rows if "run_type" in row]
    parents = {row["id"]: row.pop("parent_run_id", None) for row in runs}

    def ancestors(run_id):
        return [*ancestors(parents[run_id]), parents[run_id]] if parents[run_id] else []

    for row in runs:
        row.pop("dotted_order", None)
        row |= {"parent_run_ids": ancestors(row["id"]), "run_type": row["run_type"].upper(), "trace_id": None}
    assert any(row["parent_run_ids"] for row in runs)
    assert records(saved(tmp_path, {"items": rows})) == before != []


def test_langfuses_flat_metadata_is_read_as_its_nested_form(tmp_path):
    nested = {"attributes": {"gen_ai.agent.name": "guide", "agent.task.id": "t-1"}, "scope": {"name": "app"}}
    nested["resourceAttributes"] = {"service.name": "museum"}
    flat = {f"{origin}.{key}": value for origin, values in nested.items() for key, value in values.items()}
    flat["attributes.output.value"] = "x" * 200  # as the API cuts it
    one, other = (records(saved(tmp_path, {"data": [ANSWER | {"metadata": each}]})) for each in (nested, flat))
    assert one == other
    assert (one[0]["labels"]["service_name"], one[0]["labels"]["agent"], one[0]["task_id"]) == (
        "museum",
        "guide",
        "t-1",
    )


@pytest.mark.parametrize(("value", "kind"), [(False, "BOOLEAN"), ("incorrect", "CATEGORICAL")])
@pytest.mark.parametrize(
    "subject", [{"kind": "trace", "id": TRACE}, {"kind": "observation", "id": STEP, "traceId": TRACE}]
)
def test_a_langfuse_score_finds_its_subject(tmp_path, subject, value, kind):
    score = {"id": "s", "name": "correctness", "value": value, "dataType": kind, "source": "EVAL", "subject": subject}
    (record,) = records(saved(tmp_path, lines([{"data": [ANSWER]}, {"data": [score]}])))
    assert record["judge"]["success"] is False


def test_a_score_of_no_one_run_is_mentioned(tmp_path):
    score = {"name": "correctness", "value": False, "dataType": "BOOLEAN", "subject": {"kind": "session", "id": "s"}}
    done = run_command("classify", saved(tmp_path, lines([ANSWER, score])))
    assert (done.returncode, json.loads(done.stdout)["judge"]["success"]) == (0, None)
    assert "1 evaluation of runs elsewhere" in done.stderr


@pytest.mark.parametrize(("named", "success"), [("resp-1", False), ("resp-2", None)])
@pytest.mark.parametrize("order", [1, -1])
def test_an_evaluation_finds_its_run_by_the_responses_id(tmp_path, named, success, order):
    traced = Standard(Agent(Say("It opens at nine.")))
    traced.spans[0]["attributes"] += span(0, 0, {"gen_ai.response.id": "resp-1"})["attributes"]
    evaluation = logs(log(attributes=FAILED | {"gen_ai.response.id": named}, trace_id=""))
    paths = [saved(tmp_path, traced.messages()[0], "run.pb"), saved(tmp_path, evaluation, "score.pb")]
    (record,) = records(*paths[::order])
    assert (record["response_id"], record["judge"]["success"]) == ("resp-1", success)


def test_an_evaluation_in_its_evaluators_own_trace_is_addressed_to_the_response():
    message = export(span(1, None, FAILED | {"gen_ai.response.id": "resp-1"}))
    (feedback,) = PIPELINE.classify(PIPELINE.decode(message)).feedback
    assert feedback["trace_id"] == response_trace_id("resp-1") != trace_of(message).trace_id
