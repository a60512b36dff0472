"""How a run ended, what the agent told the user in closing, and whether that has the declared form."""

from collections.abc import Callable, Sequence

from classifier.model.missing import Maybe, Missing
from classifier.model.run import Ending, ModelCall, ToolCall
from classifier.model.tools import read_tool_name
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.json_schemas import breaks_schema
from classifier.rubric.facts.tools import call_kind
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.patterns import utf8
from classifier.rubric.values import from_json, hidden_part, leaves


def ending(facts: Facts) -> Maybe[Ending]:
    return _ending_on_a_tool(facts) if facts.run.stopped_on_tool else facts.run.ending


@per_run
def _ending_on_a_tool(facts: Facts) -> Maybe[Ending]:
    """How a run ended that stopped on a tool call: `budget`, unless the rubric lists that tool as an ending."""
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


@per_run
def own_replies(facts: Facts) -> list[ModelCall]:
    return [call for call in facts.run.model_calls if call.agent == 0 and not call.failed]


def last_words(facts: Facts) -> Maybe[str | None]:
    if facts.lost is not None:
        return facts.lost
    texts = (reply.text for reply in reversed(own_replies(facts)))
    return next((text for text in texts if isinstance(text, Missing) or text.strip()), None)


def _sent_messages(calls: Sequence[ToolCall], facts: Facts) -> list[tuple[ToolCall, Truth]]:
    """The top agent's calls of `message_tools` since the user last spoke, each with whether it went out."""
    own = [call for call in calls if call.agent == 0]
    return [
        (call, sent)
        for call in own
        if call.user_turn == own[-1].user_turn and (is_message := facts.tools.is_message(call.name)) is not False
        if (sent := every(is_message, equal(call.outcome, "ok"))) is not False
    ]


def replied_by_tool(facts: Facts) -> Truth:
    if facts.lost is not None:
        return facts.lost  # the user may have spoken again after the last call in sight
    return some((truth for _, truth in _sent_messages(facts.run.calls, facts)), facts.calls_gap)


def sent_words(calls: Sequence[ToolCall], facts: Facts) -> Maybe[str | None]:
    """The last reply that these calls sent through one of `message_tools`, if any."""
    if not (sent := _sent_messages(calls, facts)):
        return None
    call, went_out = sent[-1]
    gap = went_out if isinstance(went_out, Missing) else hidden_part(call.arguments)
    texts = (leaf for _, leaf in leaves(call.arguments) if isinstance(leaf, str))
    return max(texts, key=len, default=None) if gap is None else gap


@per_run
def closing_words(facts: Facts) -> Maybe[str | None]:
    """What the agent finished with: its answer, a reply sent through a tool, or the words beside its last call."""
    answer = facts.run.answer
    if isinstance(answer, Missing) or answer:
        return answer
    finished = equal(ending(facts), "answered")
    if finished is not True:
        return None if finished is False else finished
    if (sent := sent_words(facts.run.calls, facts)) is not None:
        return sent
    replies = own_replies(facts)
    return facts.lost if facts.lost is not None else replies[-1].text if replies else None


def is_plain_answer(facts: Facts) -> Truth:
    return answers_plainly(closing_words(facts), facts.run.calls, facts)


def answers_plainly(words: Maybe[str | None], calls: Sequence[ToolCall], facts: Facts) -> Truth:
    """The calls tried to change nothing, and the words state facts without speaking of the agent's work."""
    if isinstance(words, Missing):
        return words
    if not words or not facts.text(words).is_plain_answer:
        return False
    return negate(some((equal(call_kind(call, facts), "write") for call in calls), facts.calls_gap))
