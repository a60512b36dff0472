"""Call syntaxes, tool names and results beyond the packs' own cases, read from whole transcripts."""

import pytest

from tests.conversations.chats import chat
from tests.rubric.helpers import record_of, verdict
from tests.support.transcripts import read, say

TOOLS = [{"type": "function", "function": {"name": "fetchInvoice", "parameters": {}}}]


def record(*steps, **fields):
    return record_of(read(*chat("user: Do the task.", *steps), **fields))


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "fetchInvoice", "arguments": {"n": 4}}</tool_call>',
        'Let me get that.\n```json\n{"tool": "fetchInvoice", "args": {"n": 4}}\n```',
        "{'name': 'fetchInvoice', 'arguments': {'n': 4}}",
        '{"name": "fetchInvoice", "arguments": {"n": 4',
        '{"toolName": "fetchInvoice", "toolArgs": {"n": 4}}',
        '{"fetchInvoice": {"n": 4}}',
        '{"name": "fetchInvoice"}',
        "```python\nresult = fetchInvoice(n=4)\n```",
        "fetchInvoice(4)",
        'functions.fetchInvoice:0{"n": 4}',
        "tool: fetchInvoice\narguments:\n  n: 4",
        '<fetchInvoice n="4" />',
        '[Calling tool fetchInvoice with arguments {"n": 4}]',
        '>>>fetchInvoice\n{"n": 4}',
        '✿FUNCTION✿: fetchInvoice\n✿ARGS✿: {"n": 4}',
        "I will call `fetchInvoice(n=4)` now.",
    ],
)
def test_a_written_call_is_that_and_no_announced_step(text):
    found = record(text, tools=TOOLS)
    assert (found["fired"], verdict(found, "stopped_mid_task")) == (["tool_call_as_text"], False)


@pytest.mark.parametrize(
    "text",
    [
        "You can call fetchInvoice(n=4) from your own code.",
        "```python\ndef fetchInvoice(n):\n    return db[n]\n```",
        '{"invoice": {"n": 4}}',
        "Tool: fetchInvoice\nPurpose: it reads the invoices",
    ],
)
def test_talk_of_a_tool_is_no_call(text):
    assert verdict(record(text, tools=TOOLS), "tool_call_as_text") is False


@pytest.mark.parametrize(
    ("tool", "result", "expected"),
    [
        ("vector_db", [], True),
        ("rag", {"ids": [[]], "documents": [[]]}, True),
        ("sql", "(0 rows)", True),
        ("google", {"hits": {"total": {"value": 0}, "hits": []}}, True),
        ("filter_orders", "Sorry, nothing came up.", True),
        ("bash", "", False),
        ("purge_cache", {}, False),
        ("check_file", {"errors": []}, False),
    ],
)
def test_a_look_up_is_known_by_its_name_or_by_its_answer(tool, result, expected):
    calls = [(tool, {"text": word}, result) for word in "abc"]
    assert verdict(record(*calls, "It takes a month."), "fruitless_search") is expected


@pytest.mark.parametrize("tool", ["submit_patch", "end_task", "done", "terminate"])
def test_a_claim_is_seen_beside_any_usual_last_call(tool):
    messages = chat("user: Fix it.", (tool, {}, "ok"))
    messages[1]["content"] = "I have fixed the bug."
    assert record_of(read(*messages, judge={"success": False}))["fired"] == ["hallucinated_done", "true_tgc_fail"]


def test_a_last_reply_may_itself_say_that_the_context_overflowed():
    run = read(*chat("user: Fix it."), say("", finish_reason="context_length_exceeded"))
    assert record_of(run)["primary_bucket"] == "context_overflow"
