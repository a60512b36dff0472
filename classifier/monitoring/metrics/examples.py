"""The outline of a run's steps, which the page shows with an example. It holds no content."""

from classifier.model.record import OTHER_TOOL, Record
from classifier.model.run import Evaluation, Message, ModelCall, Retrieval, Run, SubAgent, ToolCall
from classifier.tally.ledger import Step

MAX_STEPS = 24
_KEPT_AT_EACH_END = 3


def outline(run: Run, record: Record) -> list[Step]:
    """The run's steps in order. A long run keeps its start, its end, and the steps round its evidence."""
    steps = [step for step in run.steps() if step.position > 0]
    cited: dict[int, list[str]] = {}
    for bucket, measurement in record["buckets"].items():
        if "evidence" in measurement:
            for number in dict.fromkeys(evidence.get("step", 0) for evidence in measurement["evidence"]):
                cited.setdefault(number, []).append(bucket)
    if len(steps) > MAX_STEPS:
        steps = [steps[index] for index in _kept(len(steps), [number - 1 for number in cited if number > 0])]
    return [
        Step(one.position, *_describe(one, record), one.span_id, tuple(cited.get(one.position, ()))) for one in steps
    ]


def _kept(steps: int, cited: list[int]) -> list[int]:
    ends = [index for n in range(_KEPT_AT_EACH_END) for index in (n, steps - 1 - n)]
    near = [index + offset for offset in (0, -1, 1, -2, 2, -3, -4) for index in cited]
    wanted = dict.fromkeys(index for index in (*ends, *near, *range(MAX_STEPS)) if 0 <= index < steps)
    return sorted(list(wanted)[:MAX_STEPS])


def _describe(step: object, record: Record) -> tuple[str, str, str, bool]:
    """A name or an error type is shown only if the record has it, since the record leaves out what may be content."""
    if isinstance(step, ToolCall):
        tools = record.get("tools", {})
        name = step.name if isinstance(step.name, str) and step.name in tools else OTHER_TOOL
        result = _word(step.outcome)
        if step.outcome == "failed" and name in tools and step.error_type in tools[name]["error_types"]:
            result = f"failed: {step.error_type}"
        return "tool", name, result, step.outcome == "failed"
    if isinstance(step, ModelCall):
        return "model", "", "failed" if step.failed else _reply(step), step.failed
    if isinstance(step, SubAgent):
        agent = step.agent_name if step.agent_name in record.get("agents", ()) else None
        return "sub-agent", agent or "", _word(step.outcome), step.outcome == "failed"
    if isinstance(step, Message):
        return "message", "", step.role, False
    failed = isinstance(step, Retrieval | Evaluation) and step.failed
    return "retrieval" if isinstance(step, Retrieval) else "evaluation", "", "failed" if failed else "ok", failed


def _reply(call: ModelCall) -> str:
    if call.finish_reason in ("length", "content_filter", "error"):
        return f"stopped: {call.finish_reason}"
    return "asked for tools" if call.requested_tools is True else "replied"


def _word(outcome: object) -> str:
    return outcome.replace("_", " ") if isinstance(outcome, str) else "outcome not in the trace"
