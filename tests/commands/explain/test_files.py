import json
import shlex

import pytest
from msgspec.structs import replace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from classifier.commands.demo.agents import AGENTS, ScriptRunner, Step
from tests.rubric.helpers import transcript, write, write_lines
from tests.support.command import run_command
from tests.support.paths import CAPTURES
from tests.worker.traces import linked_verdict, message, run_spans, span, trace_id

FIRST, SECOND = "abcd1" + "0" * 27, "abcd2" + "0" * 27
LOOP = [("search", {"q": "x"}, "the same")] * 3


@pytest.fixture
def source(tmp_path):
    tasks = {FIRST: "refund-é7", SECOND: 12, "0" * 4 + "e" * 28: "twice", "f" * 32: "twice"}
    return write_lines(tmp_path, [transcript(*LOOP, id=id, attributes={"agent.task.id": tasks[id]}) for id in tasks])


def only_trace(cli, path):
    [run] = cli("runs", path, "--format", "json").json()["runs"]
    return run["trace_id"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        (FIRST.upper(), FIRST),
        (f" 0x{FIRST}\n", FIRST),
        ("abcd1000-0000-0000-0000-000000000000", FIRST),
        ("q80QAAAAAAAAAAAAAAAAAA==", FIRST),
        ("abcd2", SECOND),
        ("e" * 28, "0" * 4 + "e" * 28),
        ("refund-é7", FIRST),
        ("12", SECOND),
    ],
)
def test_a_trace_is_found_by_its_id_in_any_spelling_its_start_or_its_task(cli, source, typed, found):
    assert cli("explain", typed, source, "--format", "json").json()["trace_id"] == found


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("abcd", f"'abcd' starts the id of 2 traces. Name one:\n  {FIRST}  in "),
        ("twice", "'twice' is the task of 2 traces"),
        ("9" * 32, f"the input has no trace {'9' * 32}."),
        ("\x1b[2J", "no trace or task '\\x1b[2J'"),
        (f"{FIRST}-{'1' * 16}", f"Its runs are: {FIRST}-"),
        ("", "TRACE_ID is empty"),
    ],
)
def test_what_names_no_one_run_is_refused(cli, source, typed, said):
    done = cli("explain", typed, source)
    assert (done.code, done.out) == (2, "")
    assert said in done.err


def test_records_are_refused_alone_and_passed_over_beside_traces(cli, source, tmp_path):
    records = write(tmp_path, cli("classify", source).out, "records.jsonl")
    assert "records.jsonl holds records, not traces" in cli("explain", FIRST, records).err
    assert "the input holds records" in run_command("explain", FIRST, "-", stdin=records.read_text()).stderr
    done = cli("explain", FIRST, tmp_path)
    assert (done.code, done.err) == (0, "")


def test_a_skipped_trace_says_why_and_the_cure(cli, tmp_path):
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup"}
    (tmp_path / "tool.pb").write_bytes(message(span(trace_id(1), 1, 0, "execute_tool\x1b", 0, 1, tool)))
    done = cli("explain", trace_id(1), tmp_path)
    assert done.code == 2
    assert "(no_model_span)" in done.err
    assert "'execute_tool\\x1b'" in done.err
    assert "Instrument the model's client" in done.err


def test_a_trace_is_gathered_from_several_files_and_a_record_id_names_one_run(cli, tmp_path):
    trace = trace_id(1)
    spans = [*run_spans(trace), *run_spans(trace, top=20, start=50, fails=True)]
    for number, one in enumerate(spans):
        (tmp_path / f"{number}.pb").write_bytes(message(one))
    runs = cli("explain", trace, tmp_path, "--format", "json").json()["runs"]
    assert [run["record"]["complete"] for run in runs] == [True, True]
    assert cli("explain", runs[1]["id"], f"{tmp_path}/*.pb", "--format", "json").json()["runs"] == runs[1:]
    assert f"== Run 2 of 2: {runs[1]['id']} ==" in cli("explain", trace, tmp_path).out


def test_a_plain_reply_is_not_said_to_write_calls_as_text(cli, tmp_path):
    messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Good morning."}]
    done = cli("explain", trace_id(1), write_lines(tmp_path, [{"id": trace_id(1), "messages": messages}]))
    assert "text: Good morning." in done.out
    assert "writes calls as text" not in done.out


def test_hidden_content_comes_with_the_stacks_own_switch(cli):
    path = CAPTURES / "pydantic_ai/loop.off.pb.gz"
    text = cli("explain", only_trace(cli, path), path, "--bucket", "tool_loop").out
    assert "Cure: Turn content capture on: pass InstrumentationSettings(include_content=True)." in text
    assert "pii_poison" not in text
    assert "did you mean 'tool_loop'" in cli("explain", "abcd", path, "--bucket", "tool_lop").err


@pytest.mark.parametrize("style", ["text", "json", "markdown"])
def test_trace_text_cannot_reach_the_terminal_as_controls(cli, tmp_path, style):
    odd = "\x1b]0;title\x07\x9b2J\u202e\r\nFired"
    run = transcript((odd, {odd: odd}, odd), answer=odd, id=FIRST, attributes={"service.name": odd})
    out = cli("explain", FIRST, write_lines(tmp_path, [run]), "--format", style).out
    assert "title" in out
    assert all(line.isprintable() for line in out.split("\n"))


def test_long_values_and_long_runs_are_shortened_but_keep_the_evidence(cli, tmp_path):
    pages = [("page", {"n": n}, f"start {n} {'x' * 5000} end") for n in range(200)]
    source = write_lines(tmp_path, [transcript(*pages[:100], *LOOP, *pages[100:], id=FIRST)])
    text = cli("explain", FIRST, source).out
    assert len(text) < 30_000
    assert all(part in text for part in ("start 0 x", "characters ...] x", "<- tool_loop", "which --full shows"))
    assert cli("explain", FIRST, source, "--full").out.count("x" * 5000) == 200


@pytest.mark.parametrize("command", ["runs", "breakdown"])
def test_runs_and_breakdown_end_with_an_explain_command_that_works(cli, source, command):
    text = cli(command, source, "--bucket", "tool_loop", "--set", "loop_repeats=2").out
    done = cli(*shlex.split(text.partition("Read a run: trace-classifier ")[2].splitlines()[0]))
    assert "loop_repeats = 2  [--set" in done.out


def test_a_missing_action_is_pinned_on_no_step(cli, tmp_path):
    expected = [{"name": f"cancel_{name}", "arguments": {}} for name in "abcdefgh"]
    run = transcript(LOOP[0], id=FIRST, judge={"success": False}, attributes={"agent.reference.actions": expected})
    [run] = cli("explain", FIRST, write_lines(tmp_path, [run]), "--format", "json").json()["runs"]
    assert run["buckets"]["missing_action"]["verdict"] == "fires"
    assert [clause["steps"] for clause in run["buckets"]["missing_action"]["clauses"]] == [[]]
    assert not any("missing_action" in step["evidence_of"] for step in run["steps"])


def test_an_earlier_turns_unmarked_result_is_not_put_down_to_content_capture(cli, tmp_path):
    exporter = InMemorySpanExporter()
    cancel = Step("cancel_order", {"order_id": "A7"}, "Fehlgeschlagen", error_type="Locked")
    turns = [replace(turn, steps=[cancel, turn.steps[-1]]) for turn in AGENTS["chat"].scripts[:2]]
    _, second = ScriptRunner(SimpleSpanProcessor(exporter)).converse(AGENTS["chat"], "c", turns)
    (tmp_path / "chat.pb").write_bytes(encode_spans(exporter.get_finished_spans()).SerializeToString())
    text = cli("explain", second, tmp_path).out
    earlier = text.partition("Earlier turns")[2].partition("Steps")[0]
    assert all(part in earlier for part in ("user: Cancel order A7.", "tool cancel_order", "unknown: outcome"))
    assert "Cure: Have the tool return JSON" in text
    assert "CAPTURE_MESSAGE_CONTENT" not in text


def test_a_bucket_about_a_turn_is_pinned_on_the_users_message(cli, tmp_path):
    run = transcript(answer="Order A7 is on its way.", id=FIRST)
    run["messages"][0]["content"] = "Get me a human, please."
    assert (
        "user: Get me a human, please.  <- handoff_ignored" in cli("explain", FIRST, write_lines(tmp_path, [run])).out
    )


def test_several_ids_are_explained_in_turn_with_the_feedback_in_other_files(cli, tmp_path):
    for number in (1, 2):
        (tmp_path / f"{number}.pb").write_bytes(message(*run_spans(trace_id(number))))
    (tmp_path / "review.pb").write_bytes(linked_verdict(trace_id(9), trace_id(1), passed=False))
    thumb = {"kind": "feedback", "trace_id": trace_id(2), "evaluator": "thumbs", "verdict": "pass"}
    (tmp_path / "feedback.jsonl").write_text(json.dumps(thumb))
    found = cli("explain", trace_id(2), trace_id(1), tmp_path, "--format", "json").json()["traces"]
    given = [[(one["evaluator"], one["verdict"]) for one in trace["runs"][0]["feedback"]] for trace in found]
    assert given == [[("thumbs", "pass")], [("tests", "fail")]]
    assert "no trace or task 'nothing'" in cli("explain", trace_id(1), "nothing", tmp_path).err
