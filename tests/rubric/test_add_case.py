"""Cases add up, and `rubric add-case` saves a real trace as one."""

import pytest

from classifier.config.yamlfile import parse_yaml
from classifier.model.errors import UsageError
from classifier.pipeline.rubrics import check_rubric
from classifier.rubric.loading.editing import with_case
from tests.rubric.helpers import transcript, write, write_lines
from tests.support.command import classify, run_command
from tests.support.paths import CAPTURES

CASE = {"name": 'a "real" run: #1', "expect": "quiet", "file": "cases/a.json"}


def case_names(path, bucket):
    return [case.name for case in check_rubric(path).draft.buckets[bucket].spec.cases]


def test_a_case_adds_to_the_shipped_ones(tmp_path):
    path = write(tmp_path, "buckets: [{id: tool_loop, cases: [{name: mine, expect: unavailable, hide: steps}]}]")
    assert case_names(path, "tool_loop") == [*case_names(None, "tool_loop"), "mine"]
    assert check_rubric(path).problems == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "name: mine  # kept\r\n",
        "buckets:  # kept\nname: mine\n",
        "buckets: []",
        '{"buckets": [{"id": "no_answer", "shadow": true}]}',
        "buckets:\n- id: no_answer\n  fix: >\n    Größer.\n\n# kept\nname: mine\n",
        "buckets:\n  - {id: tool_loop, shadow: true}\n",
        "buckets:\n  - id: tool_loop\n    shadow: true\n\n  # kept\n  - id: no_answer\n",
        "buckets:\n  - id: tool_loop\n    cases:\n      - run: &r {}\n      - run: *r\n    shadow: true",
        "buckets:\n  - id: tool_loop\n    cases:\n    - name: a\n",
    ],
)
def test_a_case_is_added_to_any_layout(text):
    edited = with_case(text, "rubric.yaml", "tool_loop", CASE)
    (bucket,) = (one for one in parse_yaml(edited, "").data["buckets"] if one["id"] == "tool_loop")
    assert bucket["cases"][-1] == CASE
    assert edited.count("# kept") == text.count("# kept")


def test_cases_that_another_bucket_shares_are_not_edited():
    text = "buckets:\n  - {id: no_answer, cases: &both [{name: a}]}\n  - {id: tool_loop, cases: *both}\n"
    with pytest.raises(UsageError, match="Add this to the `cases` of tool_loop"):
        with_case(text, "rubric.yaml", "tool_loop", CASE)


def test_real_traces_become_cases_that_outlive_their_source(tmp_path):
    rubric, spans = tmp_path / "rubric.yaml", CAPTURES / "pydantic_ai" / "placeholder.on.pb.gz"
    source = write_lines(tmp_path, [transcript(), transcript(*[("status", {}, "running")] * 3)])
    _, looping, poisoned = (record["trace_id"] for record in classify(source, spans))

    def add(bucket, trace_id, file, expect):
        return run_command("rubric", "add-case", bucket, trace_id, file, "--expect", expect, "--rubric", rubric)

    assert "error" not in add("pii_poison", poisoned, spans, "fires").stdout
    assert "expects quiet, but got fires" in add("tool_loop", looping, source, "quiet").stdout
    before = rubric.read_text()
    assert "already has this run" in add("tool_loop", looping, source, "quiet").stderr
    assert "has no trace" in add("tool_loop", "f" * 32, source, "quiet").stderr
    assert rubric.read_text() == before

    source.unlink()
    rubric.write_text(before + "parameters: {polling_tools: [status]}\n")
    assert check_rubric(rubric).problems == []
    assert case_names(rubric, "tool_loop") == [*case_names(None, "tool_loop"), f"trace {looping}"]
