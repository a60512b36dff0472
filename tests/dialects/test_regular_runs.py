"""A regular run's last history is not parsed, which must hide nothing that the history shows."""

import json

import pytest

from classifier.dialects.content.tools import read_repeated_tools
from classifier.dialects.content.words import _english_lists, english
from classifier.dialects.spans import histories
from tests.dialects.recorded import read, runs_of
from tests.support.paths import CAPTURES

STACKS = ["pydantic_ai", "langchain_oi", "openai_agents_oi", "strands"]
MESSAGES, RESULT = "gen_ai.input.messages", "gen_ai.tool.call.result"


def capture(stack="pydantic_ai"):
    (trace,) = read(CAPTURES / stack / "clean.on.pb.gz")
    return trace


@pytest.mark.parametrize("stack", STACKS)
def test_the_short_way_gives_the_same_steps(stack, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(histories, "match_histories")
        (short,) = runs_of(capture(stack))
    monkeypatch.setattr(histories, "is_regular", lambda _: False)
    assert short.steps() == runs_of(capture(stack))[0].steps()


@pytest.mark.parametrize("trimmed", [0, 1])
def test_a_user_who_cuts_in_is_heard_though_the_history_is_no_longer_than_expected(trimmed):
    trace = capture()
    last = [span for span in trace.spans if MESSAGES in span.attributes][-1]
    history = json.loads(last.attributes[MESSAGES])[trimmed:]
    history.insert(-2, {"role": "user", "parts": [{"type": "text", "content": "Hurry up."}]})
    last.attributes[MESSAGES] = json.dumps(history)
    assert "Hurry up." in [message.text for message in runs_of(trace)[0].conversation.messages]


def test_a_parallel_call_that_only_the_history_shows_is_noticed():
    trace = capture()
    last = [span for span in trace.spans if MESSAGES in span.attributes][-1]
    history = json.loads(last.attributes[MESSAGES])
    for message in history[-2:]:
        message["parts"].append(message["parts"][-1] | {"id": "call_that_was_lost", "name": "notify"})
    last.attributes[MESSAGES] = json.dumps(history)
    (run,) = runs_of(trace)
    assert run.hidden_calls is not None or "notify" in [call.name for call in run.calls]


def test_a_result_that_its_span_hides_is_still_taken_from_the_history():
    trace = capture()
    for span in trace.spans:
        span.attributes.pop(RESULT, None)
    assert [call.result["status"] for call in runs_of(trace)[0].calls] == ["delivered", "refunded"]


def test_only_short_lists_of_tools_are_remembered():
    short, long = (json.dumps([{"name": "track", "description": "a" * size}]) for size in (10, 100_000))
    assert read_repeated_tools(short) is read_repeated_tools(short)
    assert read_repeated_tools(long) == {"track": None}
    assert read_repeated_tools(long) is not read_repeated_tools(long)


def test_every_english_wording_compiles_and_is_in_lower_case():
    for name in _english_lists():
        letters = english(name).pattern.replace("(?P<", "").replace("\\W", "").replace("\\S", "")
        assert letters == letters.lower(), name
