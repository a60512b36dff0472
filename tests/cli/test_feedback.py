"""Feedback records from trace files, through the installed command."""

import json

import jsonschema_rs
import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from classifier.config.settings import Settings
from classifier.pipeline import Pipeline
from classifier.pipeline.rubrics import load_rubric
from classifier.rubric.loading.schemas import json_schema
from tests.rubric.helpers import write
from tests.support.command import run_command
from tests.support.paths import ROOT
from tests.worker.traces import EPOCH, REMOTE_PARENT, SECOND, message, pairs, run_spans, span, trace_id

RUN, OTHER = trace_id(0), trace_id(1)
TOP = f"{1:016x}"
DOWN = {"gen_ai.evaluation.name": "user", "gen_ai.evaluation.score.label": "thumbs_down"}
ANNOTATED = {"annotations.0.annotation.name": "user", "annotations.0.annotation.label": "👎"}
PIPELINE = Pipeline(Settings())


def logged(trace=RUN, attributes=DOWN, at=1200, span_id=b"", observed=0):
    export = LogsData()
    export.resource_logs.add().scope_logs.add().log_records.add(
        time_unix_nano=(EPOCH + at) * SECOND,
        observed_time_unix_nano=observed,
        event_name="gen_ai.evaluation.result",
        trace_id=bytes.fromhex(trace),
        span_id=span_id,
        attributes=pairs(attributes),
    )
    return export.SerializeToString()


def carrier(trace=RUN, parent=1, attributes=None, number=90, **fields):
    event = Span.Event(name="gen_ai.evaluation.result", time_unix_nano=(EPOCH + 1200) * SECOND, attributes=pairs(DOWN))
    events = [] if attributes else [event]
    return message(
        span(trace, number, parent, "feedback", 1200, 1201, attributes, events=events, **fields), service="web"
    )


def link(trace=RUN):
    return [Span.Link(trace_id=bytes.fromhex(trace), span_id=(1).to_bytes(8))]


def whole_run(number, answer="It is raining."):
    """One that shows the request too, so that every bucket can be measured."""
    chat, top = run_spans(trace_id(number), tools=0, answer=answer)
    asked = [{"role": "user", "parts": [{"type": "text", "content": "Please do the task."}]}]
    chat.attributes.extend(pairs({"gen_ai.input.messages": json.dumps(asked)}))
    return message(chat, top)


def classified(*messages, pipeline=PIPELINE):
    return pipeline.classify([fragment for each in messages for fragment in pipeline.decode(each)])


def saved(folder, *messages):
    folder.mkdir()
    for number, each in enumerate(messages):
        (folder / f"{number}.pb").write_bytes(each)
    return folder


def reported(*arguments):
    done = run_command("report", *arguments, "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["groups"][0]


@pytest.mark.parametrize(
    "sent",
    [
        logged(span_id=(1).to_bytes(8)),
        carrier(),
        carrier(flags=REMOTE_PARENT),
        carrier(attributes=ANNOTATED),
        carrier(attributes=DOWN),
        carrier(attributes={"openinference.span.kind": "EVALUATOR", "output.value": "incorrect"}),
        carrier(parent=0, attributes=ANNOTATED, links=link()),
    ],
    ids=["log", "child", "remote child", "annotation", "attributes", "evaluator", "link"],
)
def test_an_evaluation_is_the_same_record_alone_or_with_its_run(sent):
    alone, together = classified(sent), classified(sent, message(*run_spans(RUN)), sent)
    assert (alone.records, alone.skipped) == ([], None)
    [late], [timely], [record] = alone.feedback, together.feedback, together.records
    assert (late["trace_id"], late["span_id"], late["verdict"]) == (RUN, TOP, "fail")
    of_the_run = {"run_id": record["id"], **{name: record[name] for name in ("labels", "outcome", "fired")}}
    assert timely == late | of_the_run
    assert [late[name] for name in of_the_run] == [None] * 4
    validator = jsonschema_rs.validator_for(json_schema("feedback"))
    assert validator.is_valid(late)
    assert validator.is_valid(timely)


def test_a_link_to_another_trace_is_not_about_the_senders_own_run():
    result = classified(message(*run_spans(OTHER)), carrier(OTHER, links=link()))
    assert [(one["trace_id"], one["span_id"], one["run_id"]) for one in result.feedback] == [(RUN, TOP, None)]
    assert result.records[0]["judge"]["success"] is None


@pytest.mark.parametrize(
    ("name", "kind", "judged"), [("check", "EVALUATOR", RUN), ("llm_judge", "", RUN), ("consume", "", OTHER)]
)
def test_a_span_that_asks_a_model_judges_its_link_only_if_it_is_a_judge(name, kind, judged):
    top = span(OTHER, 90, 0, name, 0, 5, ANNOTATED | {"openinference.span.kind": kind}, links=link())
    [one] = classified(message(top, run_spans(OTHER, tools=0, top=90)[0])).feedback
    assert one["trace_id"] == judged


def test_a_link_may_be_on_the_span_above():
    [one] = classified(message(span(OTHER, 80, 0, "POST", 0, 5, links=link())), carrier(OTHER, 80)).feedback
    assert (one["trace_id"], one["span_id"]) == (RUN, TOP)


@pytest.mark.parametrize("kind", ["EVALUATOR", "CHAIN"])
def test_a_link_chooses_among_a_traces_runs(kind):
    sent = carrier(parent=0, attributes=ANNOTATED | {"openinference.span.kind": kind}, links=link())
    [one] = classified(message(*run_spans(RUN), *run_spans(RUN, top=20, start=50)), sent).feedback
    assert one["run_id"] == f"{RUN}-{TOP}"


def test_an_annotation_on_a_step_goes_to_that_steps_run():
    first, second = run_spans(RUN), run_spans(RUN, top=20, start=100)
    first[0].attributes.extend(pairs(ANNOTATED))
    [one] = classified(message(*first, *second)).feedback
    assert (one["span_id"], one["run_id"]) == (f"{2:016x}", f"{RUN}-{TOP}")


@pytest.mark.parametrize("answer", ["Done.", pytest.param("Done. " * 500_000, marks=pytest.mark.full, id="long")])
def test_two_users_count_twice_and_a_resent_one_once(answer):
    def count(*messages):
        return len(classified(message(*run_spans(RUN, answer=answer)), *messages).feedback)

    assert count(logged(), logged(observed=5)) == 1
    assert count(logged(), logged(at=1201)) == 2
    assert count(logged(attributes=DOWN | {"user.id": "a"}), logged(attributes=DOWN | {"user.id": "b"})) == 2
    assert count(carrier(), carrier(number=91)) == 2
    named = DOWN | {"agent.feedback.id": "click-1"}
    assert count(logged(attributes=named), logged(attributes=named, at=1300)) == 1


def test_no_free_text_reaches_a_feedback_record():
    said = {"gen_ai.evaluation.score.label": "SECRET label", "gen_ai.evaluation.explanation": "SECRET comment"}
    [one] = classified(logged(attributes=said | {"gen_ai.evaluation.name": "n" * 5000})).feedback
    assert "SECRET" not in json.dumps(one)
    assert (len(one["evaluator"]), one["verdict"], one["reason"]) == (128, "unavailable", "judge_result_unparseable")


def test_a_broken_evaluator_is_unavailable():
    [one] = classified(logged(attributes=DOWN | {"error.type": "timeout"})).feedback
    assert (one["verdict"], one["reason"]) == ("unavailable", "evaluator_failed")


def test_an_unread_agent_is_still_reported_when_its_trace_holds_feedback():
    assert classified(message(span(RUN, 1, 0, "ask", 0, 1, {"acme.llm.prompt": "Hi"})), carrier()).skipped


def test_feedback_is_read_under_its_runs_scope(tmp_path):
    text = "format: 1\nscopes: [{when: {agent: helper}, parameters: {evaluators: {stars: {at_least: 4}}}}]"
    pipeline = Pipeline(Settings(), load_rubric(write(tmp_path, text)))
    stars = logged(attributes={"gen_ai.evaluation.name": "stars", "gen_ai.evaluation.score.value": 2})
    [one] = classified(message(*run_spans(RUN)), stars, pipeline=pipeline).feedback
    assert (one["verdict"], one["score"]) == ("fail", 2)


def test_classify_writes_feedback_apart_and_report_joins_it(tmp_path):
    runs = [whole_run(number) for number in range(3)]
    traces = saved(tmp_path / "traces", carrier(trace_id(9), parent=0, links=link()), *runs, logged(OTHER))
    feedback, named = tmp_path / "feedback.jsonl", ("--set", "judge_name=tests")
    done = run_command("classify", traces, "--feedback-output", feedback, *named)
    assert done.stderr == "3 records from 3 traces; 2 feedback records\n"
    assert done.stdout == run_command("classify", traces, *named).stdout
    written = {one["trace_id"]: one["outcome"] for one in map(json.loads, feedback.read_text().splitlines())}
    assert written == {RUN: None, OTHER: "clean"}
    summary = reported(write(tmp_path, done.stdout, "records.jsonl"), feedback, *named)["feedback"]
    assert (summary["runs"], summary["failing"]) == (2, 2)
    assert reported(traces, *named)["feedback"]["failing"] == 2


def test_feedback_never_replaces_an_input_or_mixes_with_records(tmp_path):
    traces = saved(tmp_path / "traces", logged())
    for target, cause in ((traces / "0.pb", "already uses"), ("-", "needs a file"), (tmp_path, "cannot be written")):
        done = run_command("classify", traces, "--feedback-output", target)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert (traces / "0.pb").read_bytes() == logged()


def test_a_judge_that_comes_later_settles_the_report(tmp_path):
    runs = [whole_run(number, "The task is complete.") for number in range(4)]
    records = run_command("classify", saved(tmp_path / "runs", *runs), "--set", "judge_later=true").stdout
    said = [(0, "correctness", "pass"), (1, "correctness", "fail"), (1, "toxicity", "pass"), (2, "toxicity", "pass")]
    verdicts = [logged(trace_id(number), dict(zip(DOWN, each, strict=True))) for number, *each in said]
    report = reported(write(tmp_path, records, "records.jsonl"), saved(tmp_path / "late", *verdicts))
    assert report["outcomes"] == {"clean": 1, "flagged": 1, "inconclusive": 2}
    rows = {row["bucket"]: (row["failures"], row["observed"]) for row in report["buckets"]}
    assert (rows["true_tgc_fail"], rows["hallucinated_done"]) == ((1, 2), (1, 2))
    assert (report["feedback"]["clean"]["failing"], report["feedback"]["clean"]["with_feedback"]) == (1, 2)


OWN_BUCKET = """
format: 1
buckets:
  - id: rejected_without_lookup
    description: The judge failed a run that called no tool.
    fix: Look it up.
    severity: major
    rule: {judge.success: false, calls: {count: {at_most: 0}}}
"""


@pytest.mark.parametrize("label", ["pass", "fail"])
def test_a_late_verdict_gives_what_it_would_have_in_time_for_a_users_bucket_too(tmp_path, label):
    own, later = ("--rubric", write(tmp_path, OWN_BUCKET)), ("--set", "judge_later=true")
    runs = [whole_run(0, "The task is complete."), whole_run(1), message(*run_spans(trace_id(2)))]
    verdicts = [logged(trace_id(number), dict(zip(DOWN, ("correctness", label), strict=True))) for number in range(3)]
    records = run_command("classify", saved(tmp_path / "runs", *runs), *own, *later).stdout
    waiting = json.loads(records.splitlines()[0])["buckets"]["rejected_without_lookup"]
    assert (waiting["reason"], waiting["on_pass"]["value"], waiting["on_fail"]["value"]) == (
        "verdict_pending",
        False,
        True,
    )
    # The rubric is not given again: the records say all that settling them takes.
    late = reported(write(tmp_path, records, "records.jsonl"), saved(tmp_path / "late", *verdicts))
    timely = reported(saved(tmp_path / "together", *runs, *verdicts), *own, *later)

    def results(report):
        keys = ("failures", "observed", "primary", "unavailable_reasons", "not_applicable")
        return report["outcomes"], {row["bucket"]: [row[key] for key in keys] for row in report["buckets"]}

    assert results(late) == results(timely)
    assert results(late)[1]["rejected_without_lookup"][:2] == [2 * (label == "fail"), 3]


@pytest.mark.parametrize("name", ["langsmith_runs.jsonl", "mlflow_trace.json", "langfuse_rows.jsonl"])
def test_a_downloads_scores_are_feedback(name):
    assert reported(ROOT / "tests/decode/downloads" / name)["feedback"]["failing"] == 1
