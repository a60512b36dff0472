"""How an agent's work ended, and the answer that it gave in its last reply or through a tool.

The ending comes from one table of named rules, of which the first that applies decides. Spans and transcripts show
different things, so each has its own `Stop`, with a method for each rule that it has evidence for.
"""

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from classifier.dialects.content.errors import Error
from classifier.dialects.content.values import as_text
from classifier.dialects.content.words import meaning
from classifier.model.missing import Maybe, Missing
from classifier.model.run import Ending, ModelCall, StopCause, ToolCall

_OUTPUT_LIKE: Final = re.compile(
    r"[A-Z][A-Za-z0-9]*$|json$|(?:extract|respond|format|structured)|.*_?(?:output|response)$"
)
_ANSWER_KEYS: Final = ("answer", "message", "result", "response", "summary", "final_answer")
Decision = Maybe[Ending] | None

RULES: Final = {
    "stack_rule": "One of its stack's `endings` fits",
    "raised_error": "Its span ended on an error or a signal",
    "stated_reason": "It gives a stop reason",
    "doubtful_last_call": "The last model call may be a side call, or may have written the answer",
    "spans_lost": "Spans are lost",
    "model_failed": "The last model call failed",
    "interrupted": "A last step was paused, cancelled or a hand-off",
    "cut_reply_raised": "The last reply was cut, and that was raised as an error",
    "replied": "The last reply asks for no tool, or calls one that takes the answer",
    "own_answer": "Its span has an answer",
    "step_error": "A last step of the framework failed",
    "no_model_call": "It shows no model call",
    "reply_hidden": "Whether the last reply asked for a tool is hidden",
    "recorded_exception": "Its span recorded an exception, and has no error status",
    "guardrail": "A guardrail ran after the last model call, and is not known to have passed it",
    "unclear_stop": "It stops at a tool call, and something out of sight may be why",
    "stopped_at_a_tool": "It stops at a tool call, which is taken for a spent budget",
}


class End(NamedTuple):
    ending: Maybe[Ending]
    answer: Maybe[str | None]
    stopped_on_tool: bool = False
    error: Error | None = None
    cause: Maybe[StopCause | None] = None
    decided_by: str | None = None
    """The rule of `endings.RULES` that gave the ending."""


def answered(answer: Maybe[str | None], rule: str | None = None) -> End:
    """The end of a run that stopped with these words. A framework's own notice of its limit is no answer."""
    is_notice = isinstance(answer, str) and meaning("results", answer) == "budget"
    return End("budget", None, decided_by="limit_notice") if is_notice else End("answered", answer, decided_by=rule)


def is_output_tool(name: Maybe[str]) -> bool:
    """Whether the framework adds this tool to take the answer. Calling it is then the answer, and no tool call."""
    return isinstance(name, str) and meaning("tools", name) == "output"


def gives_answer(call: ToolCall) -> bool:
    """Whether the call ends the run with its answer."""
    name = call.name
    return isinstance(name, str) and meaning("tools", name) in ("output", "ending") and call.outcome != "failed"


def may_be_output(calls: Sequence[ToolCall], words: Maybe[str]) -> bool:
    """Whether the last reply's one call, which nothing ran, may be how the application takes a structured answer."""
    if len(calls) != 1 or words != "" or not isinstance(name := calls[0].name, str):
        return False
    return calls[0].outcome not in ("ok", "failed") and _OUTPUT_LIKE.match(name) is not None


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


def may_be_cut(text: Maybe[str | None]) -> bool:
    """Whether the text is hidden, is empty or breaks off, so only a finish reason can say that nothing stopped it."""
    if isinstance(text, Missing) or not text:
        return True
    tail = text.rstrip()[-80:].rpartition("\n")[2]
    return tail.count(" ") > 1 and (tail[-1].islower() or tail[-1] == ",")


def or_empty(text: str) -> str:
    return "" if text.isspace() else text


class Stop:
    """What a source shows of the end of one agent's work."""

    def __init__(self, reply: ModelCall | None, calls: Sequence[ToolCall]) -> None:
        self.reply = reply
        self.calls = calls
        """Those that the last reply asked the client to run."""
        self.has_replied = reply is not None and reply.requested_tools is False

    def decide(self) -> tuple[str, Maybe[Ending]]:
        """The name of the rule that decided, and the ending."""
        for name in RULES:
            if (rule := getattr(self, name, None)) and (ending := rule()) is not None:
                break
        return name, ending

    def interruptions(self) -> list[object]:
        return [call.outcome for call in self.calls]

    def interrupted(self) -> Decision:
        shown = self.interruptions()
        for ending in ("paused", "cancelled") if self.has_replied else ("paused", "cancelled", "handoff"):
            if ending in shown:
                return ending
        return None

    def replied(self) -> Decision:
        return "answered" if self.has_replied or any(map(gives_answer, self.calls)) else None

    def stopped_at_a_tool(self) -> Decision:
        return "budget"
