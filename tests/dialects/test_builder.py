"""What the one builder gives every source: one numbering of steps, and each step's agent."""

from classifier.commands.explain.steps import steps_of
from classifier.model.run import Message, ToolCall
from classifier.monitoring.metrics.examples import outline
from tests.dialects.recorded import pipeline
from tests.rubric.helpers import run_of
from tests.support.paths import CAPTURES
from tests.support.transcripts import read

CALL = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "refund", "arguments": "{}"}}]}
FAILED = {"role": "tool", "tool_call_id": "1", "content": '{"error": "no such order"}'}
SAID = [{"role": "user", "content": "Refund it."}, CALL, FAILED, {"role": "assistant", "content": "I refunded it."}]
STEPS = [{"user": "Refund it."}, {"call": "refund", "error": "no such order"}, {"say": "I refunded it."}]


def failing_runs():
    captured = [pipeline().read_file(path)[0] for path in sorted(CAPTURES.glob("*/false_done.on.pb.gz"))]
    return [*captured, read(*SAID), run_of({"steps": STEPS})]


def test_evidence_explain_and_the_page_give_a_step_the_same_number():
    runs = failing_runs()
    assert len(runs) > 10
    for run in runs:
        (record,) = pipeline().records([run])
        explained, shown = steps_of(run, None), outline(run, record)
        assert [step.position for step in explained] == list(range(1, len(explained) + 1))
        assert [step.number for step in shown] == [step.position for step in explained]
        number = record["buckets"]["hallucinated_done"]["evidence"][0]["step"]
        assert (explained[number - 1].kind, explained[number - 1].outcome) == ("tool_call", "failed")
        assert "hallucinated_done" in shown[number - 1].cited_by
        assert shown[number - 1].failed


def test_earlier_turns_count_up_to_minus_one():
    steps = run_of({"earlier": STEPS, "steps": [{"user": "Thanks."}]}).steps()
    assert [(step.position, type(step)) for step in steps] == [
        (-3, Message),
        (-2, ToolCall),
        (-1, Message),
        (1, Message),
    ]


def test_a_lead_has_a_new_turn_after_the_worker_that_it_called():
    worker = {"name": "billing", "tool_call_id": "1", "messages": SAID}
    ask = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "ask", "arguments": "{}"}}]}
    told = {"role": "tool", "tool_call_id": "1", "content": "I refunded it."}
    run = read(SAID[0], ask, told, SAID[-1], sub_agents=[worker], attributes={"gen_ai.agent.name": "lead"})
    assert [(turn.agent_name, turn.via, turn.giver) for turn in run.agent_turns] == [
        ("lead", "start", None),
        ("billing", "call", "lead"),
        ("lead", "return", "billing"),
    ]
    assert [step.agent_name for step in run.steps()] == [None, "lead", "lead", *["billing"] * 4, "lead"]
    (record,) = pipeline().records([run])
    counts = {name: (use["turns"], use["calls"], use["failures"]) for name, use in record["agents"].items()}
    assert counts == {"lead": (2, 0, 0), "billing": (1, 1, 1)}
    assert record["buckets"]["tool_error_unrecovered"]["evidence"][0]["agent"] == "billing"
