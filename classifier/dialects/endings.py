"""How an agent's work ended: one table of named rules, of which the first that applies decides.

Spans and transcripts show different things, so each has its own `Stop`, with a method for each rule that it has
evidence for. The rules that need only the last reply and its calls are here.
"""

from collections.abc import Sequence
from typing import Final

from classifier.dialects.content.answers import gives_answer
from classifier.model.missing import Maybe
from classifier.model.run import Ending, ModelCall, ToolCall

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
