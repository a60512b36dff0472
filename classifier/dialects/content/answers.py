"""How a run gives its answer: in its last reply, or through a tool that ends the run."""

from typing import Final, NamedTuple

from classifier.dialects.content.errors import Error
from classifier.dialects.content.values import as_text
from classifier.model.missing import Maybe, Missing
from classifier.model.run import Ending, ToolCall

_ENDING_TOOLS: Final = frozenset({"finish", "attempt_completion"})
_ANSWER_KEYS: Final = ("answer", "message", "result", "response")
_LIMIT_NOTICES: Final = ("Agent stopped due to ", "Sorry, need more steps", "Model call limits exceeded")


class End(NamedTuple):
    ending: Maybe[Ending]
    answer: Maybe[str | None]
    stopped_on_tool: bool = False
    error: Error | None = None


def answered(answer: Maybe[str | None]) -> End:
    """The end of a run that stopped with these words. A framework's own notice of its limit is no answer."""
    is_notice = isinstance(answer, str) and answer.startswith(_LIMIT_NOTICES)
    return End("budget", None) if is_notice else End("answered", answer)


def is_output_tool(name: Maybe[str]) -> bool:
    """The framework adds this tool to take the answer, so calling it is the answer and not a tool call."""
    return isinstance(name, str) and (name in ("final_answer", "set_model_response") or name.startswith("final_result"))


def gives_answer(call: ToolCall) -> bool:
    """The call ends the run with its answer."""
    return (is_output_tool(call.name) or call.name in _ENDING_TOOLS) and call.outcome != "failed"


def answer_in(call: ToolCall, words: Maybe[str]) -> Maybe[str | None]:
    """The answer that such a call gives. `words` are those of the reply that made it."""
    arguments = call.arguments
    if call.partly_hidden is not None or isinstance(arguments, Missing):
        return arguments if call.partly_hidden is None else call.partly_hidden
    if arguments == {}:
        return None if words == "" else words
    # An output tool's several arguments are one structured answer.
    if type(arguments) is dict and (len(arguments) == 1 or not is_output_tool(call.name)):
        arguments = next((arguments[key] for key in _ANSWER_KEYS if key in arguments), arguments)
    return or_empty(as_text(arguments))


def or_empty(text: str) -> str:
    return "" if text.isspace() else text
