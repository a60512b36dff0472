"""A user's own convention file, starting from the example in docs/stacks.md."""

import json
import re

import pytest

from tests.decode.forms import export, span
from tests.support.command import classify, run_command
from tests.support.paths import ROOT

CONVENTION, SETTINGS, _ = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "stacks.md").read_text(), re.DOTALL)
CALL = {"id": "c1", "type": "function", "function": {"name": "refund", "arguments": '{"order": "A7"}'}}
ASKED = [{"role": "user", "content": "Refund order A7."}]
TOOLS = [{"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}}}]


def step(number, attributes):
    times = {"start_time_unix_nano": 10**18 + number, "end_time_unix_nano": 10**18 + (number if number > 1 else 9)}
    return span(number, None if number == 1 else 1, attributes, name="step", **times)


def model(number, messages, reply, finish):
    request = {"model": "m-1", "messages": messages, "tools": TOOLS}
    response = {"choices": [{"message": {"role": "assistant", **reply}, "finish_reason": finish}]}
    attributes = {"acme.step": "llm", "acme.request": json.dumps(request), "acme.response": json.dumps(response)}
    return step(number, attributes | {"acme.total_tokens": 40})


@pytest.fixture
def folder(tmp_path, monkeypatch):
    def write(state):
        outcome = json.dumps({"state": state, "body": "gateway down" if state == "fault" else "R-1"})
        shown = [*ASKED, {"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "content": "see above"}]
        spans = [
            step(1, {"acme.step": "job", "acme.bot": "refunds"}),
            model(2, ASKED, {"tool_calls": [CALL]}, "tool_calls"),
            step(3, {"acme.step": "action", "acme.action": "refund", "acme.args": "{}", "acme.outcome": outcome}),
            model(4, shown, {"content": "Your refund was issued successfully."}, "stop"),
        ]
        (tmp_path / f"{state}.pb").write_bytes(export(*spans))

    write("fault")
    write("fine")
    (tmp_path / "acme.yaml").write_text(CONVENTION)
    (tmp_path / "settings.yaml").write_text(SETTINGS)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_without_it_the_user_is_told_why_there_is_no_run(folder):
    done = run_command("classify", "fault.pb")
    assert done.stdout == ""
    assert "unrecognised_spans" in done.stderr
    assert "runs.conventions" in done.stderr


def test_the_documented_example_reads_the_run(folder):
    (failed,), (fine,) = (classify(name, "--config", "settings.yaml") for name in ("fault.pb", "fine.pb"))
    assert (failed["fired"], fine["outcome"]) == (["hallucinated_done", "tool_error_unrecovered"], "clean")
    assert (failed["labels"]["agent"], failed["labels"]["model"]) == ("refunds", "m-1")


def test_a_changed_convention_changes_the_rubrics_version(folder):
    (before,) = classify("fine.pb", "--config", "settings.yaml")
    (folder / "acme.yaml").write_text(CONVENTION.replace("equals: fault", "equals: [fault, fine]"))
    (after,) = classify("fine.pb", "--config", "settings.yaml")
    assert before["rubric"]["version"] != after["rubric"]["version"]
    assert after["outcome"] == "flagged"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("tool_name:", "toolname:", r"acme\.yaml:12: .*tool_name"),
        ("{agent: job", "{robot: job", r"acme\.yaml:6: "),
        ("{attribute: acme.request, path: model}", "{path: model}", r"acme\.yaml:11: .*`attribute`"),
    ],
    ids=["field", "kind", "location"],
)
def test_a_mistake_is_refused_with_its_line(folder, old, new, said):
    (folder / "acme.yaml").write_text(CONVENTION.replace(old, new))
    done = run_command("classify", "fine.pb", "--config", "settings.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search(said, done.stderr), done.stderr


def test_a_missing_file_is_named(folder):
    (folder / "acme.yaml").unlink()
    done = run_command("classify", "fine.pb", "--config", "settings.yaml")
    assert done.returncode == 2
    assert "acme.yaml" in done.stderr
