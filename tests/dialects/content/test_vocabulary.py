"""What single values mean, whichever source they came from."""

import json

import pytest

from classifier.dialects.content.errors import as_code, is_budget_error, read_interruption, read_stop_cause
from classifier.dialects.content.messages import read_messages
from classifier.dialects.content.results import read_failure
from classifier.dialects.content.said import without_reasoning
from classifier.dialects.content.tools import read_tools
from classifier.dialects.content.wrappers import unwrap_result
from classifier.dialects.content.written_calls import unexecuted_calls
from classifier.dialects.spans.run import sampling_weight
from classifier.model.missing import Missing


def outcome(result, tool="refund"):
    value, flagged = unwrap_result(result)
    found = read_failure(value, tool, flagged=flagged)
    return "unknown" if isinstance(found, Missing) else "ok" if found is None else "failed"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("Refund R-1 was sent.", "ok"),
        ("Refund failed: gateway timeout", "failed"),
        ("Could not issue the refund", "failed"),
        ("FAILED", "failed"),
        ("The first delivery failed, so it was refunded.", "unknown"),
        ("Your search did not return any documents.", "ok"),
        ("SQL Error: no such table: genres", "failed"),
        ("Standard error: 0.31", "unknown"),
        ("The gateway refused the payment", "failed"),
        ("Observation: Error: order not found", "failed"),
        ("CallToolResult(content=[TextContent(type='text', text='no')], isError=True)", "failed"),
        ("<shop.Receipt object at 0x7f00>", "unknown"),
        ({"content": [{"type": "text", "text": "Error: rates\nby region"}], "isError": False}, "ok"),
        ({"success": True, "result": {"error": "card expired"}}, "failed"),
        ({"zq": {"error": "card expired"}}, "unknown"),
        ({"job": "J-7", "owner": "kim", "queue": "low", "error": "disk full"}, "unknown"),
        ([{"type": "missing", "loc": ["order"], "msg": "Field required"}], "failed"),
    ],
)
def test_a_result_is_a_success_a_failure_or_unknown(result, expected):
    assert outcome(result if isinstance(result, str) else json.dumps(result)) == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<think>Is it done?</think>It has shipped.", "It has shipped."),
        ("Is it done?</think>\nIt has shipped.", "It has shipped."),
        ("<think>I was cut off in the", ""),
        ("[THINK]Hm.[/THINK]Yes.", "Yes."),
        ("Wrap it in `<think>` tags.", "Wrap it in `<think>` tags."),
        ("```\n<think>a sample</think>\n```", "```\n<think>a sample</think>\n```"),
    ],
)
def test_inline_reasoning_is_not_what_was_said(text, said):
    assert without_reasoning(text) == said


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ('<tool_call>{"name": "track", "arguments": {}}</tool_call>', True),
        ('[TOOL_CALLS]track{"order": "A7"}', True),
        ('<invoke name="track"><parameter name="order">A7</parameter></invoke>', True),
        ("Action: track\nAction Input: A7", True),
        ('track(order="A7")', True),
        ('For example, you can call track(order="A7") yourself.', False),
        ('{"name": "Kim", "arguments": 3}', False),
        ("I will track it (order A7).", False),
    ],
)
def test_a_call_written_as_text(text, written):
    assert unexecuted_calls(text, {"track"}, ()) == (["track"] if written else [])


@pytest.mark.parametrize(
    ("message", "is_budget"),
    [
        ("ABORTED: Exceeded maximum tool call iterations (8)", True),
        ("Reached max agent steps", True),
        ("Exceeded maximum output retries (1)", False),
        ("maximum retry iterations reached", False),
    ],
)
def test_a_limit_on_steps_is_a_budget_and_one_on_retries_is_not(message, is_budget):
    assert is_budget_error(None, message) is is_budget


def test_errors_that_are_no_failure_of_the_provider():
    assert read_interruption("System.OperationCanceledException") == "cancelled"
    assert read_interruption("TaskCanceledException", "canceled due to the configured Timeout") is None
    assert read_stop_cause("prompt is too long: 210000 tokens > 200000") == "context_overflow"
    assert read_stop_cause("Request too large for gpt-4o in organization org-1 on tokens per min") is None


@pytest.mark.parametrize("text", ["card 4111 declined", "4111111111111111", "kim@example.com", "E4111111111"])
def test_free_text_is_no_error_type(text):
    assert as_code(text) is None


CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": "{}"}}


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "assistant", "tool_calls": [CALL]}, {"role": "track", "content": "gone"}],
        [{"role": "assistant", "parts": [], "tool_calls": [CALL]}, {"role": "tool", "content": "gone"}],
        [{"ai": json.dumps([{"type": "tool_call", "name": "track", "args": {}}])}, {"tool": "gone"}],
        [
            {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "track", "args": "{}"}]},
            {"kind": "request", "parts": [{"part_kind": "tool-return", "tool_name": "track", "content": "gone"}]},
        ],
        [
            {"role": "assistant", "content": [{"tool_call": {"tool_name": "track", "arguments": {}}}]},
            {"role": "tool", "content": [{"tool_call_result": {"result": "gone", "origin": {"id": "c1"}}}]},
        ],
    ],
    ids=["tool's name as role", "parts and calls", "role as key", "part_kind", "kind as key"],
)
def test_a_call_and_its_result_in_other_shapes(messages):
    asked, told = read_messages(messages, "user")
    assert (asked.role, [request.name for request in asked.requests]) == ("assistant", ["track"])
    assert [response.value for response in told.responses] == ["gone"]


def test_unset_keywords_are_taken_out_of_a_schema():
    order = {"type": "string", "enum": None, "items": None, "default": None}
    tools = read_tools([{"name": "track", "parameters": {"type": "object", "properties": {"order": order}}}])
    assert tools["track"]["properties"]["order"] == {"type": "string", "default": None}


@pytest.mark.parametrize(
    ("stated", "states", "weight"),
    [
        (None, ["ot=th:8"], 2),
        (None, ["", "vendor=x, ot=rv:01;th:e666"], 9.99939),
        (None, ["ot=th:0"], 1),
        (None, ["ot=th:zz", "not=th:8"], 1),
        ("25", ["ot=th:8"], 25),
        (0.1, [], 1),
        ("nan", [], 1),
    ],
)
def test_the_sampling_weight(stated, states, weight):
    assert sampling_weight(stated, states) == weight
