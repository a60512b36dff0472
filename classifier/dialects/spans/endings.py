"""What an agent's spans, errors and guardrails show of how its work ended, and of its final answer."""

import re
from collections.abc import Sequence
from typing import Final

from classifier.dialects.content.errors import Error, is_budget_error, is_withheld, read_interruption, read_stop_cause
from classifier.dialects.content.said import without_reasoning
from classifier.dialects.content.stops import read_agent_finish, read_finish_reason, stated_cause
from classifier.dialects.content.values import read_value
from classifier.dialects.content.words import english, says
from classifier.dialects.content.written_calls import unexecuted_calls
from classifier.dialects.conventions.lookup import read, read_first
from classifier.dialects.endings import (
    Decision,
    End,
    Stop,
    answer_in,
    answered,
    gives_answer,
    may_be_cut,
    may_be_output,
    or_empty,
)
from classifier.dialects.spans.activity import Activity
from classifier.dialects.spans.calls import Call
from classifier.dialects.spans.nodes import GENERIC_TYPES, Node, failed, raised, top_error
from classifier.dialects.spans.turns import Turn, stated_finish
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_TRUNCATED,
    CONTENT_UNREADABLE,
    ENDING_UNKNOWN,
    FINISH_REASON_MISSING,
    SPANS_MISSING,
    TOOL_DEFINITIONS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Ending, FinishReason, ModelCall, StopCause
from classifier.model.spans import Span

_PROVIDER_LIKE: Final = re.compile(r"RateLimit|API\w*Error|Overloaded|Throttl|Model\w*Error|\b429\b|rate limit")

_DECISION: Final = re.compile(r"(?:action|decision|verdict|outcome|result|status)(?:\.type)?$")
_ALARM: Final = re.compile(r"(?:trigger|trip|block|flag)p?g?ed$")


def read_end(activity: Activity, above: Sequence[Node] = ()) -> End:
    """`above` are the spans of a workflow that ended with this agent."""
    stop = SpanStop(activity, [*above, *activity.agent.tops])
    rule, ending = stop.decide()
    last, answer = stop.last, read_answer(activity, ending)
    error = stop.error or (last.error if last and ending == "provider_error" else None)
    if ending == "answered" and (end := answered(answer)).ending != ending:
        return end
    if ending == "answered" and isinstance(answer, str) and answer and last:
        _credit_last_reply(last.call, answer)
    if ending in ("paused", "handoff", "cancelled"):
        return End(ending, answer, decided_by=rule)
    cause = "content_blocked" if is_blocked(activity) else stop_cause(activity, ending, error)
    if cause is None and ending == "answered" and may_be_cut(answer) and not stop.has_finish_reason():
        cause = FINISH_REASON_MISSING
    return End(ending, answer, rule == "stopped_at_a_tool", error, cause, rule)


class SpanStop(Stop):
    def __init__(self, activity: Activity, tops: list[Node]) -> None:
        self.activity, self.tops, self.placed = activity, tops, activity.last_calls()
        self.last = last = activity.turns[-1] if activity.turns else None
        super().__init__(last.call if last else None, [placed.call for placed in self.placed])
        if last and last.executions and self.has_replied:
            # Some agents write their calls as code or prose, so a reply without a request need not be an answer.
            self.has_replied = sum(turn.call.requested_tools is False for turn in activity.turns if turn.executions) < 2
        self.error = top_error(tops)
        """The error that ended it. A rule that finds another sets it."""
        self.late_steps = [node for node in activity.agent.eventful_steps if last is None or _outlasts(node, last)]

    def has_finish_reason(self) -> bool:
        if self.reply is None:
            return bool(stated_finish(self.activity.agent.spans))
        return self.reply.requested_tools is True or not isinstance(self.reply.finish_reason, Missing)

    def _own_finish(self) -> Maybe[FinishReason]:
        return read_finish_reason(stated_finish(self.activity.agent.spans))

    def _by_error(self, error: Error | None) -> Decision:
        self.error = error
        return ending_by_error(self.activity, error) if error else None

    def stack_rule(self) -> Decision:
        nodes = [*self.activity.agent.tops[-1:], *([self.last.step.node] if self.last else ())]
        if not nodes:
            return None
        stack = nodes[-1].stack if nodes[-1].stack.traits.endings else nodes[0].stack
        return stack.ending(nodes[0], nodes[-1])

    def raised_error(self) -> Decision:
        return self._by_error(self.error)

    def stated_reason(self) -> Decision:
        spans = [top.span for top in self.tops]
        return read_agent_finish(read_first(spans, "stop_reason")) or read_agent_finish(stated_finish(spans))

    def doubtful_last_call(self) -> Decision:
        is_doubtful = self.activity.last_is_doubtful and not isinstance(own_answer(self.activity), str)
        return ENDING_UNKNOWN if is_doubtful else None

    def spans_lost(self) -> Decision:
        return None if self.activity.whole else SPANS_MISSING

    def model_failed(self) -> Decision:
        if not (self.last and self.last.call.failed):
            return None
        self.error = self.last.error
        return ending_by_error(self.activity, self.error or Error(None, ""))

    def interruptions(self) -> list[object]:
        last, shown = self.last, super().interruptions()
        errors = [*(raised(node.span) for node in self.late_steps), last.error if last else None]
        shown += [read_interruption(*error) for error in errors if error]
        if last and last.call.finish_reason == "other" and not isinstance(last.reply, Missing):
            shown.append(read_agent_finish(stated_finish(last.step.spans) or last.reply.finish))
        return shown

    def cut_reply_raised(self) -> Decision:
        last = self.last
        if last and last.error and last.call.finish_reason == "length" and type(own_answer(self.activity)) is not str:
            self.error = last.error
            return "other_error"
        return None

    def own_answer(self) -> Decision:
        """An agent that is stopped at a tool request may give that request's words, or none, as its output."""
        own, last = own_answer(self.activity), self.last
        if not isinstance(own, str) or self._own_finish() == "tool_calls":
            return None
        if last is None:
            return "answered"
        has_asked = last.call.requested_tools is True
        if own.strip():
            return None if has_asked and own == last.call.text else "answered"
        return None if has_asked or last.executions or read(last.step.spans[0], "output") != "" else "answered"

    def step_error(self) -> Decision:
        errors = (raised(node.span) for node in self.late_steps if self.last and failed(node.span))
        return self._by_error(next(errors, None))

    def no_model_call(self) -> Decision:
        if self.last or (self.calls and (self._own_finish() == "tool_calls" or own_answer(self.activity) is None)):
            return None
        return "answered" if self._own_finish() in ("stop", "length") else ENDING_UNKNOWN

    def reply_hidden(self) -> Decision:
        lost_events = any(node.span.dropped_events for node in self.late_steps)
        return ENDING_UNKNOWN if self.reply and (self.reply.requested_tools is not True or lost_events) else None

    def recorded_exception(self) -> Decision:
        return self._by_error(next(filter(None, (raised(top.span) for top in self.tops)), None))

    def guardrail(self) -> Decision:
        blocked = is_blocked(self.activity)
        return "other_error" if blocked else ENDING_UNKNOWN if blocked is None else None

    def unclear_stop(self) -> Decision:
        return ENDING_UNKNOWN if self._may_be_its_end() or self._may_hide_a_cause() else None

    def _may_be_its_end(self) -> bool:
        """Whether the calls are hidden or may take the answer, or its span's attributes speak of stopping early."""
        if not self.calls or any(isinstance(call.name, Missing) for call in self.calls):
            return True
        if self.reply and not self.placed[0].step and may_be_output(self.calls, self.reply.text):
            return True
        stated = (item for span in self.activity.agent.spans for item in span.attributes.items())
        return any(says("stopped_early", key) and value for key, value in stated)

    def _may_hide_a_cause(self) -> bool:
        activity, last, own = self.activity, self.last, own_answer(self.activity)
        if self._own_finish() == "tool_calls":
            return False
        for step in (placed.step for placed in self.placed if placed.step):
            if step.spans[0].dropped_attributes or step.spans[0].dropped_events or (last and last.holds_a_loop(step)):
                return True
        if last and any(_outlasts(node, last) and raised(node.span) for node in activity.agent.unknown):
            return True
        if isinstance(own, Missing) and own not in (CONTENT_NOT_CAPTURED, CONTENT_UNREADABLE):
            return True
        is_hidden = hides_something(activity) or any(isinstance(call.outcome, Missing) for call in self.calls)
        return is_hidden and last is not None and last.step.node.stack.traits.announces_budget


def _outlasts(node: Node, turn: Turn) -> bool:
    """Whether the span was still open when the turn began. A parent always counts, since its end may be wrong."""
    return node is turn.step.node.parent or max(node.span.start_ns, node.span.end_ns) >= turn.start_ns


def read_answer(activity: Activity, ending: Maybe[Ending]) -> Maybe[str | None]:
    if not activity.whole:
        return SPANS_MISSING
    last = activity.turns[-1].call if activity.turns else None
    if ending in ("provider_error", "tool_error"):
        return None
    if isinstance(ending, Missing) and activity.last_is_doubtful:
        return ending
    if placed := answer_call(activity):
        return _given_answer(activity, placed)
    if last is None:
        own = own_answer(activity)
        return None if ending not in ("answered", "budget") and not isinstance(ending, Missing) else own
    if last.requested_tools is False and not isinstance(last.text, Missing):
        # A streamed reply may be recorded as empty.
        if ending == "answered" and (last.text == "" or activity.agent.attribute("gen_ai.output.messages") is not None):
            own = own_answer(activity)
            return own if isinstance(own, str) and own.strip() else or_empty(last.text)
        return or_empty(last.text) if last.has_text is True or ending in ("answered", "other_error") else None
    if ending == "answered":
        own = own_answer(activity)
        hidden = last.text if isinstance(last.text, Missing) else ENDING_UNKNOWN
        return or_empty(own) if isinstance(own, str) else hidden
    if isinstance(ending, Missing):
        return ending
    if ending == "budget" or last.requested_tools is not True:
        # What it printed with its last request is all that the user was told.
        return last.text if isinstance(last.text, Missing) or last.has_text is True else None
    return None


def own_answer(activity: Activity) -> Maybe[str | None]:
    """The answer on the agent's own span; None when its output ends on a tool request or result."""
    output = activity.output()
    if isinstance(output, Missing):
        return output
    said = output[-1]
    if said.role != "assistant" or len(said.requests) > len(said.responses):
        return None
    if isinstance(said.text, Missing):
        return said.text
    if said.text and activity.turns and _is_an_echo(said.text, activity.turns[-1]):
        return CONTENT_NOT_CAPTURED
    return CONTENT_TRUNCATED if activity.truncation.is_cut(said.text) else without_reasoning(said.text)


def answer_call(activity: Activity) -> Call | None:
    """The call by which the agent ended its work with an answer, if it did so."""
    giving = [placed for placed in activity.last_calls() if gives_answer(placed.call)]
    return giving[-1] if giving else None


def _credit_last_reply(last: ModelCall, answer: str) -> None:
    """An answer on the agent's span shows that the hidden reply before it was not empty, and what it wrote."""
    if last.has_text is not True and last.requested_tools is not True:
        last.has_text = True
        if isinstance(last.text, Missing):
            last.written_calls = unexecuted_calls(answer, TOOL_DEFINITIONS_MISSING, ())


def _is_an_echo(output: str, last: Turn) -> bool:
    """Whether the output only repeats the user. After an empty reply, some agents give the last words of anyone."""
    if last.call.has_text is True or isinstance(history := last.history(), Missing):
        return False
    return any(said.is_user_speaking and said.text == output for said in history[-1:])


def _given_answer(activity: Activity, placed: Call) -> Maybe[str | None]:
    answer = answer_in(placed.call, placed.turn.call.text if placed.turn else "")
    if not isinstance(answer, Missing):
        return answer
    own = own_answer(activity)
    return or_empty(own) if isinstance(own, str) else CONTENT_NOT_CAPTURED if own is None else own


def ending_by_error(activity: Activity, error: Error) -> Maybe[Ending]:
    if interruption := read_interruption(*error):
        return interruption
    last = activity.turns[-1] if activity.turns else None
    model_failed = last is not None and last.call.failed
    providers_own = model_failed and last and _is_same(error, last.error)
    if is_budget_error(error.type, "" if providers_own else f"{error.type} {error.message}"):
        return "budget"
    if model_failed and (error.is_program_fault() or (activity.last_is_doubtful and not providers_own)):
        return ENDING_UNKNOWN
    if last and model_failed and (activity.whole or _is_same(error, last.error)):
        # A reply cut short can be raised as an error too, and only the message tells the two apart.
        return ENDING_UNKNOWN if isinstance(last.call.finish_reason, Missing) else "provider_error"
    if not activity.whole:
        return SPANS_MISSING
    if _follows_its_cause(activity, error):
        return ENDING_UNKNOWN  # what looked like a fallback may have been a side call
    if last is None and read_stop_cause(error.message, error.type) == "context_overflow":
        return "provider_error"
    vague = error.type in GENERIC_TYPES and (not error.message or is_withheld(error.message))
    if not vague and any(_caused(error, placed) for placed in activity.last_calls()):
        return "tool_error"
    if error.says("time_limit"):
        return "budget"
    if error.says("timeout") and (error.message in ("", error.type) or error.type in GENERIC_TYPES):
        return ENDING_UNKNOWN  # it does not say whose time ran out
    if vague and (error.message or hides_something(activity)):
        return ENDING_UNKNOWN
    if vague and any(placed.call.outcome == "failed" for placed in activity.last_calls()):
        return "tool_error"
    if last is None and _PROVIDER_LIKE.search(f"{error.type} {error.message[:200]}"):
        return ENDING_UNKNOWN
    if last and activity.hidden_calls is not None and last.call.requested_tools is not False and not last.executions:
        return ENDING_UNKNOWN
    if any(placed.step is None and isinstance(placed.call.outcome, Missing) for placed in activity.last_calls()):
        return ENDING_UNKNOWN  # the error may be that of a tool, where tools leave no span
    return "other_error"


def _follows_its_cause(activity: Activity, error: Error) -> bool:
    """Whether one more model call came after a failed one, and the run then ended on what may be that failure."""
    if len(activity.turns) < 2 or activity.turns[-1].executions or not activity.turns[-2].call.failed:
        return False
    return not any(error) or error.names_another_cause() or _is_same(error, activity.turns[-2].error)


def _is_same(ours: Error, theirs: Error | None) -> bool:
    if theirs is None:
        return False
    if ours.message and theirs.message and (theirs.message[:200] in ours.message or ours.message in theirs.message):
        return True
    return ours.type is not None and ours.type == theirs.type


def _caused(error: Error, placed: Call) -> bool:
    """Whether a failed call ended the run. It did, unless the run's error is plainly another."""
    call = placed.call
    if call.outcome != "failed":
        return False
    own = raised(placed.step.spans[-1]) if placed.step else None
    if own is None:
        own = Error(call.error_type, call.error_message if isinstance(call.error_message, str) else "")
    if _is_same(error, own) or "tool" in f"{error.type} {error.message[:200]}".lower():
        return True
    return own.type is None or error.type is None or (isinstance(call.name, str) and call.name in error.message)


def hides_something(activity: Activity) -> bool:
    if any(span.dropped_attributes or span.dropped_events for span in activity.agent.spans):
        return True
    if activity.turns and isinstance(activity.turns[-1].call.text, Missing):
        return True
    return any(isinstance(placed.call.arguments, Missing) for placed in activity.last_calls())


def is_blocked(activity: Activity) -> bool | None:
    """Whether a guardrail after the last model call stopped the run; None when one ran and does not say."""
    since = activity.turns[-1].start_ns if activity.turns else 0
    late = [_has_blocked(node.span) for node in activity.agent.guardrails if node.span.end_ns >= since]
    return True if True in late else None if None in late else False


def stop_cause(activity: Activity, ending: Maybe[Ending], error: Error | None) -> Maybe[StopCause | None]:
    """Whether the context's size or a filter is what ended the run."""
    last = activity.turns[-1] if activity.turns else None
    if not activity.whole:
        return SPANS_MISSING
    errors = [one for one in (error, last.error if last else None) if one] if ending != "tool_error" else []
    causes = [read_stop_cause(one.message, one.type) for one in errors]
    causes.append(stated_cause(read_first(activity.agent.spans, "stop_reason")))
    if last:
        reply = None if isinstance(last.reply, Missing) else last.reply
        causes.append(stated_cause(stated_finish(last.step.spans) or (reply and reply.finish)))
        causes.append("content_blocked" if reply and reply.refused else None)
    if cause := next(filter(None, causes), None):
        return cause
    explained = (one.names_another_cause() or says("provider_busy_type", one.type or "") for one in errors)
    if ending == "provider_error" and not any(explained):  # a "bad request" in unknown words may be either cause
        has_words = any(one.message and not is_withheld(one.message) for one in errors)
        return CONTENT_UNREADABLE if has_words else CONTENT_NOT_CAPTURED
    return ending if isinstance(ending, Missing) else None


def _has_blocked(span: Span) -> bool | None:
    """None when the span does not say. No convention covers guardrails, so their attributes are read by their words."""
    output = read_value(read(span, "output"))
    found = None
    for key, value in (*span.attributes.items(), *(output.items() if type(output) is dict else [("result", output)])):
        if type(value) is bool and _ALARM.search(str(key)):
            found = found or value
        elif type(value) is str and _DECISION.search(str(key)):
            blocks, passes = (english(name).match(value.lower()) for name in ("guardrail_blocks", "guardrail_passes"))
            found = found or (True if blocks else False if passes else found)
    error = raised(span)
    return True if error and read_stop_cause(f"{error.type} {error.message}") == "content_blocked" else found
