"""Which tool a call really ran, and whether that tool reads or writes."""

from classifier.model.missing import Maybe, Missing
from classifier.model.names import FEW_WORDS, MANY_WORDS, plain_name
from classifier.model.run import ToolCall
from classifier.model.tools import ToolKind
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.logic import Truth, equal, every, negate
from classifier.rubric.values import keys

_INNER_NAME_KEYS = "tool_name toolName tool_slug tool_id tool function_name action_name name action".split()  # noqa: SIM905
_INNER_ARGUMENT_KEYS = ("arguments", "params", "parameters", "args", "input", "tool_input", "tool_args")
_QUERY_KEYS = frozenset({"query", "q", "search_query", "search_term", "keyword", "keywords"})


def tool_name(call: ToolCall, facts: Facts) -> Maybe[str]:
    """The call's own name or, for one of `wrapper_tools`, that of the tool which it was asked to run."""
    name, arguments = call.name, call.arguments
    if type(name) is not str or not facts.tools.is_wrapper(name):
        return name
    if not isinstance(arguments, dict):
        return arguments if isinstance(arguments, Missing) else name
    stated = (arguments.get(key) for key in _INNER_NAME_KEYS)
    return next((value for value in stated if isinstance(value, str | Missing) and value != ""), name)


def tool_arguments(call: ToolCall, facts: Facts) -> object:
    """The arguments of the tool that `tool_name` gives."""
    arguments = call.arguments
    if not isinstance(arguments, dict) or tool_name(call, facts) == call.name:
        return arguments
    return next((arguments[key] for key in _INNER_ARGUMENT_KEYS if key in arguments), {})


def shown_name(call: ToolCall, facts: Facts) -> Maybe[str | None]:
    """The call's name for a record: one that the application vouches for, or else a few plain words."""
    return call.name if call.outcome == "ok" or call.name in _vouched_names(facts) else plain_name(call.name)


def shown_tool(call: ToolCall, facts: Facts) -> Maybe[str | None]:
    """`tool_name` for a record. An inner name is an argument, so even one that worked must be plain words."""
    inner = tool_name(call, facts)
    most_words = MANY_WORDS if call.outcome == "ok" else FEW_WORDS
    return (inner is not call.name and plain_name(inner, most_words)) or shown_name(call, facts)


def shown_key(key: object, call: ToolCall) -> str | None:
    """An argument's key for a record: one that the tool's schema has, or else a few plain words."""
    return plain_name(key) or (key if type(key) is str and key in keys(call.schema) else None)


def is_confirmed(call: ToolCall, facts: Facts) -> bool:
    """Whether more than the model's word shows that its tool exists: it is offered, or something took the call."""
    is_wrapped = tool_name(call, facts) is not call.name
    if call.outcome == "ok" or (not is_wrapped and call.name in _vouched_names(facts)):
        return True
    if is_wrapped or call.offered is False or call.outcome == "not_run":
        return False
    if call.outcome == "failed":
        # Frameworks also give a span to a call of a tool that they do not have.
        return call.refusal in (None, "invalid_arguments")
    return bool(call.attributes) or not isinstance(call.outcome, Missing)


@per_run
def _vouched_names(facts: Facts) -> set[Maybe[str]]:
    return {call.name for call in facts.run.calls if call.offered is True or call.outcome == "ok"}


def call_kind(call: ToolCall, facts: Facts) -> Maybe[ToolKind]:
    if call.passes_control:
        return "neither"
    name = tool_name(call, facts)
    if isinstance(name, Missing):
        return name
    return _stated_kind(call, name, facts) or _guessed_kind(tool_arguments(call, facts))


def does_work(call: ToolCall, facts: Facts) -> Truth:
    """It writes, and is not merely the agent's reply."""
    writes = equal(call_kind(call, facts), "write")
    return writes is not False and every(writes, negate(facts.tools.is_message(call.name)))


def tool_kind(name: str, read_only: bool | None, arguments: object, facts: Facts) -> Maybe[ToolKind]:
    return facts.tools.stated_kind[read_only](name) or _guessed_kind(arguments)


def is_unexplained(call: ToolCall, facts: Facts) -> bool:
    """No parameter, annotation or word of its name says what the tool does."""
    return isinstance(name := tool_name(call, facts), str) and _stated_kind(call, name, facts) is None


def _stated_kind(call: ToolCall, tool: str, facts: Facts) -> ToolKind | None:
    """A wrapper's annotation says nothing of the tool inside it."""
    return facts.tools.stated_kind[call.read_only if tool is call.name else None](tool)


def _guessed_kind(arguments: object) -> Maybe[ToolKind]:
    """A tool that nothing explains is a write, unless it takes a query."""
    if isinstance(arguments, Missing):
        return arguments
    return "read" if isinstance(arguments, dict) and not _QUERY_KEYS.isdisjoint(arguments) else "write"
