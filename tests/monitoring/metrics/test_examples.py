from classifier.model.run import ModelCall, Run, ToolCall
from classifier.monitoring.metrics.examples import MAX_STEPS, outline
from tests.monitoring.samples import record

TOOLS = {"tools": {"lookup": {"calls": 1, "failures": 1, "unknown": 0, "error_types": {"Timeout": 1}}}}


def call(position, name="lookup", outcome="ok", error_type=None):
    content = {"arguments": {"card": "4111"}, "result": "4111", "malformed": False, "offered": True, "schema": None}
    return ToolCall(position=position, name=name, outcome=outcome, error_type=error_type, **content)


def steps(calls, cited, model_calls=()):
    run = Run(trace_id="t", span_id="s", ending="answered", answer="4111", calls=calls, model_calls=model_calls)
    return outline(run, record({"loop": True}, evidence={"step": cited}, fields=TOOLS))


def test_an_outline_has_only_the_names_and_error_types_that_the_record_has():
    reply = ModelCall(position=1, failed=False, finish_reason="stop", text="4111", has_text=True, requested_tools=True)
    calls = [call(2, outcome="failed", error_type="Timeout"), call(3, "4111"), call(4, "lookup", "failed", "card 4111")]
    assert [(step.kind, step.name, step.result, step.cited_by) for step in steps(calls, 2, [reply])] == [
        ("model", "", "asked for tools", ()),
        ("tool", "lookup", "failed: Timeout", ("loop",)),
        ("tool", "(other)", "ok", ()),
        ("tool", "lookup", "failed", ()),
    ]


def test_a_long_run_keeps_its_start_its_end_and_the_steps_round_its_evidence():
    numbers = [step.number for step in steps([call(position) for position in range(1, 501)], 300)]
    assert len(numbers) == MAX_STEPS
    assert {1, 299, 300, 301, 500} <= set(numbers)
