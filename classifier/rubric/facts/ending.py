"""How a run ended, and whether its answer has the declared form."""

from collections.abc import Callable

from classifier.model.missing import Maybe, Missing
from classifier.model.run import Ending, ModelCall, ToolCall
from classifier.model.tools import read_tool_name
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.json_schemas import breaks_schema
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.patterns import utf8
from classifier.rubric.values import from_json


def ending(facts: Facts) -> Maybe[Ending]:
    return _ending_on_a_tool(facts) if facts.run.stopped_on_tool else facts.run.ending


@per_run
def _ending_on_a_tool(facts: Facts) -> Maybe[Ending]:
    """Stopping on a tool call is `budget`, unless the rubric lists that tool as an ending."""
    run, tools = facts.run, facts.tools
    names = [call.name for call in _last_calls(facts)]
    excuses: list[tuple[Ending, Callable[[Maybe[str]], Truth]]] = [
        ("handoff", tools.is_handoff),
        ("paused", tools.is_clarify),
        ("answered", tools.is_terminal),
        ("answered", tools.is_message),
        ("answered", tools.is_judge),
        ("handoff", lambda name: read_tool_name(name).kind != "read" and tools.reaches_a_person(name)),
    ]
    for excused_as, is_listed in excuses:
        if (excused := some(map(is_listed, names))) is not False:
            return excused if isinstance(excused, Missing) else excused_as
    return run.ending


def last_model_call(facts: Facts) -> ModelCall | None:
    for call in reversed(facts.run.model_calls):
        if call.agent == 0:
            return call
    return None


def last_model_calls(facts: Facts) -> Items:
    """The same as a list, which is empty where a lost span may have been the last."""
    last = last_model_call(facts)
    return ((last,) if last and facts.lost is None else ()), facts.lost


def ending_step(facts: Facts) -> ModelCall | ToolCall | None:
    """The step to look at for the ending; None for the run's top span."""
    if ending(facts) == "provider_error":
        return next((call for call in reversed(facts.run.model_calls) if call.failed), None)
    return facts.run.calls[-1] if facts.run.stopped_on_tool and facts.run.calls else None


def handed_off(facts: Facts) -> Truth:
    """The top agent's last calls include a handoff that did not fail."""
    handoffs = (
        every(facts.tools.is_handoff(call.name), negate(equal(call.outcome, "failed"))) for call in _last_calls(facts)
    )
    return some(handoffs, facts.calls_gap)


def _last_calls(facts: Facts) -> list[ToolCall]:
    own = [call for call in facts.run.calls if call.agent == 0]
    return [call for call in own if call.turn == own[-1].turn]


def format_declared(facts: Facts) -> Truth:
    run = facts.run
    if facts.parameters.answer_schema is not None or run.output_type is not None or run.output_schema is not None:
        return True
    return some((), first_gap(facts.lost, run.hidden_attributes))


def answer_breaks_format(facts: Facts) -> Truth:
    answer = facts.run.answer
    if isinstance(answer, Missing):
        return answer
    if not answer or not answer.strip():
        return False
    schema = facts.parameters.answer_schema
    if schema is None and facts.run.output_schema is not None:
        schema = dict(facts.run.output_schema)
    if (value := from_json(utf8(answer), ...)) is ...:
        if schema is None or schema.get("type") != "string":
            return format_declared(facts)
        value = answer
    return schema is not None and breaks_schema(value, schema, trusted=facts.parameters.answer_schema is not None)
