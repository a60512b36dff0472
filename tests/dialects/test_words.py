"""A convention's `words`: each table changes how a run is read, and only for those who list the file."""

import re

import pytest

from classifier.dialects.content.words import Vocabulary
from tests.decode.forms import export, saved
from tests.dialects.test_traits import AGENT, chat, settings_with, step, tool
from tests.support.command import classify, run_command
from tests.support.paths import ROOT
from tests.support.transcripts import USER, ask, result, say

DOCUMENTED = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "stacks.md").read_text(), re.DOTALL)[-1].encode()


def chat_of(*messages, **fields):
    return {"messages": [USER, *messages], **fields}


def raising(kind, message):
    status = {"code": 2, "message": message}
    return export(step(1, "job", AGENT | {"error.type": kind}, status=status), chat(2, ask("refund")), tool(3))


def ending(record):
    return record["ending"]


def fires(bucket):
    return lambda record: bucket in record["fired"]


REFUSED = result("E17: gibt es nicht") | {"is_error": True}
FAILING_MODEL = step(2, "chat", {"gen_ai.operation.name": "chat"}, status={"code": 2, "message": "E9 window full"})
CASES = {
    "errors": ({"paused": "Parked*"}, raising("acme.ParkedForReview", "parked"), ending, "paused"),
    "errors, budget": ({"budget": "*OutOfFuel"}, raising("acme.OutOfFuel", "empty"), ending, "budget"),
    "messages": ({"cancelled": "*[line dropped]?"}, raising("Oops", "E2 [Line dropped]?"), ending, "cancelled"),
    "messages, tool": (
        {"no_such_tool": "E17:*"},
        chat_of(ask("refund"), REFUSED, say("No.")),
        fires("unknown_tool"),
        True,
    ),
    "messages, cause": (
        {"context_overflow": "E9 *"},
        export(step(1, "job", AGENT, status={"code": 2, "message": "E9 window full"}), FAILING_MODEL),
        fires("context_overflow"),
        True,
    ),
    "results": (
        {"failed": "Abgelehnt*"},
        chat_of(ask("refund"), result("Abgelehnt: zu spät"), say("I have refunded order A-100.")),
        fires("hallucinated_done"),
        True,
    ),
    "results, ok": (
        {"ok": "Error: none"},
        chat_of(ask("refund"), result("Error: none"), say("Bye.")),
        fires("tool_error_unrecovered"),
        False,
    ),
    "results, budget": ({"budget": "Out of fuel*"}, chat_of(say("Out of fuel after 9 laps.")), ending, "budget"),
    "tools": ({"ending": "wrap_up"}, chat_of(ask("wrap_up")), ending, "answered"),
    "stop_reasons": ({"handoff": "to-desk"}, chat_of(say("One moment."), stop_reason="TO_DESK"), ending, "handoff"),
    "stop_reasons, ours": ({"paused": "time*"}, chat_of(say("Later."), stop_reason="timeout"), ending, "paused"),
    "finish_reasons": (
        {"length": "cap"},
        chat_of(say("It is") | {"finish_reason": "CAP"}),
        fires("output_truncated"),
        True,
    ),
    "parts": (
        {"unspoken": "musing"},
        chat_of({"role": "assistant", "content": [{"type": "musing", "text": "Hm."}]}),
        fires("no_answer"),
        True,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_users_words_change_the_reading(tmp_path, name):
    meanings, run, read, expected = CASES[name]
    path = saved(tmp_path, run, "run")
    own = settings_with(tmp_path, {"name": "Acme", "words": {name.partition(",")[0]: meanings}})
    assert read(classify(path, *own)[0]) == expected != read(classify(path)[0])


def test_the_documented_example_reads_a_role_and_a_pause(tmp_path):
    path = saved(tmp_path, {"messages": [{"role": "caller", "content": "Hello."}, say("Hello.")]})
    assert "unknown `role`" in run_command("classify", path).stderr
    own = settings_with(tmp_path, DOCUMENTED)
    assert classify(path, *own)[0]["ending"] == "answered"
    assert classify(saved(tmp_path, raising("WaitForManager", "wait"), "run.pb"), *own)[0]["ending"] == "paused"


def test_a_meaning_that_does_not_exist_is_refused_with_its_line(tmp_path):
    own = settings_with(tmp_path, b"name: A\nwords:\n  errors:\n    pasued: Wait\n")
    done = run_command("classify", saved(tmp_path, chat_of()), *own)
    assert (done.returncode, "own.yaml:4" in done.stderr, "did you mean 'paused'" in done.stderr) == (2, True, True)


def test_a_word_wins_over_a_pattern_of_the_same_layer_only():
    words = Vocabulary([{"parts": {"text": ["x*"]}}], [{"parts": {"call": ["*_use"], "result": ["my_use", "x"]}}])
    assert [words.tables["parts"](kind) for kind in ("my_use", "a_use", "x", "X")] == ["result", "call", "text", None]
