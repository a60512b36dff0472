"""One agent's model calls, each with its reply and the tool spans that followed it."""

import re
from bisect import bisect_left
from typing import Any

from msgspec import Struct, field

from classifier.dialects import conventions
from classifier.dialects.content.errors import Error, is_budget_error, read_interruption
from classifier.dialects.content.messages import as_reply
from classifier.dialects.content.said import Said
from classifier.dialects.content.stops import read_finish_reason
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.content.values import read_value
from classifier.dialects.conventions import events, executions
from classifier.dialects.conventions.lookup import read_first
from classifier.dialects.spans.agents import AgentSpans, Step
from classifier.dialects.spans.nodes import failed, raised
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_TRUNCATED,
    CONTENT_UNREADABLE,
    FINISH_REASON_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import FinishReason, ModelCall
from classifier.model.spans import Span

TIED_TURNS_COMPARED = 64
_CUT_REPLY = re.compile(r"LengthFinishReason|MaxTokensReached|reason=.max_output_tokens|IncompleteOutput")
_RAW_CUT_REPLY = re.compile(r'"(?:finish_reason|stop_reason|reason)": ?"(length|max_tokens|max_output_tokens)"')
_RAW_FINISH = re.compile(r"""(?:finish|stop)_reason(?:["']: ?|=)["'](\w+)""")


class Turn(Struct, eq=False):
    step: Step
    call: ModelCall
    reply: Maybe[Said]
    error: Error | None
    start_ns: int
    executions: list[Step] = field(default_factory=list)
    _history: Maybe[list[Said]] | None = None

    def history(self) -> Maybe[list[Said]]:
        if self._history is None:
            self._history = conventions.read_history(self.step.spans)
        return self._history


def token_count(spans: list[Span], field: str) -> int | None:
    value = read_first(spans, field)
    if type(value) is int and 0 <= value < 2**53:
        return value
    if type(value) is str and value.isascii() and value.isdigit() and len(value) < 16:
        return int(value)
    return int(value) if type(value) is float and 0 <= value < 2**53 else None


def stated_finish(spans: list[Span]) -> Any:
    stated = read_first(spans, "finish_reason")
    return stated or next(filter(None, (events.finish_reason(span) for span in spans if span.events)), None)


def read_turns(agent: AgentSpans, truncation: Truncation, whole: bool) -> tuple[list[Turn], list[Step]]:
    """The turns, and the tool spans that came before the first."""
    turns = [turn for step in agent.models if (turn := _read_turn(step, agent.number))]
    if len({turn.start_ns for turn in turns}) < len(turns):
        # The clock cannot order them, but each call's input is longer than the one before.
        turns.sort(key=lambda turn: (turn.start_ns, _input_size(turn), turn.call.finish_reason != "tool_calls"))
    if whole and any(isinstance(turn.reply, Missing) and not turn.call.failed for turn in turns):
        _recover_replies(agent, turns)
    for turn in turns:
        _describe(turn, truncation)
    early = _assign(agent.tools, turns)
    _infer_requests(turns, whole)
    return turns, early


def _input_size(turn: Turn) -> tuple[int, int]:
    history = turn.history()
    return (0 if isinstance(history, Missing) else len(history)), turn.call.input_tokens or 0


def _read_turn(step: Step, agent: int) -> Turn | None:
    spans = step.spans
    innermost = spans[-1]
    error = raised(innermost) if innermost.status == "error" or failed(innermost) else None
    if error and is_budget_error(error.type, ""):
        return None  # the limit was checked inside the span, before any request
    reply = conventions.read_reply(spans)
    finish = _finish_reason(step, reply)
    if not isinstance(reply, Missing) and reply.unreadable and not reply.requests:
        reply = CONTENT_UNREADABLE
    broke = error is not None
    if error and _CUT_REPLY.search(f"{error.type} {error.message[:400]}"):
        broke, finish = False, "length"
    elif error and (read_interruption(*error) or any(node.kind == "tool" for node in step.node.children)):
        broke = False  # it is the caller's doing, or a tool's that ran inside the span
    elif error and isinstance(finish, Missing) and "redacted" not in error.message.lower():
        finish = "error"
    if finish == "error" and error is None:
        broke, error = True, Error(None, "")
    if finish == "tool_calls" and not isinstance(reply, Missing) and not (reply.requests or reply.hosted):
        reply = CONTENT_NOT_CAPTURED
    model = read_first(spans, "model")
    call = ModelCall(
        failed=broke,
        finish_reason=finish,
        text="",
        has_text=False,
        requested_tools=False,
        model=model if type(model) is str else None,
        error_type=error.type if error and broke else None,
        input_tokens=token_count(spans, "input_tokens"),
        output_tokens=token_count(spans, "output_tokens"),
        agent=agent,
        span_id=spans[0].span_id,
        attributes=spans[0].attributes,
    )
    return Turn(step, call, Said("assistant") if broke else reply, error, innermost.start_ns)


def _finish_reason(step: Step, reply: Maybe[Said]) -> Maybe[FinishReason]:
    stated = stated_finish(step.spans) or (None if isinstance(reply, Missing) else reply.finish)
    if not stated and type(raw := read_first(step.spans, "output")) is str:
        match = _RAW_CUT_REPLY.search(raw) or _RAW_FINISH.search(raw)
        stated = match and match[1]
    return read_finish_reason(stated) if stated else FINISH_REASON_MISSING


def _recover_replies(agent: AgentSpans, turns: list[Turn]) -> None:
    """A reply missing from its own span may be in the last call's history, or in the agent's output."""
    answered = [turn for turn in turns if not turn.call.failed]
    output = conventions.read_agent_output(agent.spans)
    if not isinstance(output, Missing) and output[0].role != "assistant" and _align(answered, output):
        return
    earlier = [turn for turn in answered if turn is not turns[-1]]
    if any(isinstance(turn.reply, Missing) for turn in earlier):
        _align(earlier, turns[-1].history())


def _align(turns: list[Turn], messages: Maybe[list[Said]]) -> bool:
    """Only when the replies since the user last spoke are as many as the turns, and agree with those in sight."""
    if isinstance(messages, Missing):
        return False
    groups: list[list[Said]] = []
    previous = None
    for message in messages:
        if message.is_user_speaking:
            groups.clear()
        elif message.role == "assistant":
            if previous != "assistant":
                groups.append([])
            groups[-1].append(message)
        previous = message.role
    replies = [as_reply(group) for group in groups]
    if len(replies) != len(turns):
        return False
    pairs = [(turn, reply) for turn, reply in zip(turns, replies, strict=True) if not isinstance(reply, Missing)]
    for turn, reply in pairs:
        if not isinstance(turn.reply, Missing) and [r.id for r in turn.reply.requests] != [
            r.id for r in reply.requests
        ]:
            return False
        if turn.call.finish_reason == "tool_calls" and not reply.requests:
            return False
    for turn, reply in pairs:
        if isinstance(turn.reply, Missing) and (reply.requests or turn is turns[-1]):
            turn.reply = reply
            if isinstance(turn.call.finish_reason, Missing) and reply.finish:
                turn.call.finish_reason = read_finish_reason(reply.finish)
    return True


def _describe(turn: Turn, truncation: Truncation) -> None:
    call, reply = turn.call, turn.reply
    if isinstance(reply, Missing):
        call.text = call.has_text = call.requested_tools = reply
        return
    call.requested_tools = bool(reply.requests)
    if isinstance(reply.text, Missing):
        call.text = call.has_text = reply.text
    elif reply.text:
        call.has_text = not reply.text.isspace()
        call.text = CONTENT_TRUNCATED if truncation.is_cut(reply.text) else reply.text


def _assign(tools: list[Step], turns: list[Turn]) -> list[Step]:
    early: list[Step] = []
    starts = [turn.start_ns for turn in turns]
    askers = _askers(turns) if tools else {}
    for tool in tools:
        start = tool.spans[0].start_ns
        index = bisect_left(starts, start)
        turn = askers.get(tool.call_id)
        if turn is None and index + 1 < len(turns) and starts[index + 1] == start:
            turn = _evident_asker(tool, turns[index : index + TIED_TURNS_COMPARED])
        if turn is None and index < len(turns) and starts[index] == start and _could_ask(turns, index):
            while index + 1 < len(turns) and starts[index + 1] == start and _is_served(turns[index]):
                index += 1
            turn = turns[index]
        if turn is None and index:
            turn = turns[index - 1]
        (early if turn is None else turn.executions).append(tool)
    return early


def _askers(turns: list[Turn]) -> dict[str | None, Turn | None]:
    """The turn that asked for each call id; None for an id that was used twice."""
    askers: dict[str | None, Turn | None] = {None: None}
    for turn in turns:
        for request in () if isinstance(turn.reply, Missing) else turn.reply.requests:
            askers[request.id] = None if request.id in askers else turn
    return askers


def _evident_asker(tool: Step, turns: list[Turn]) -> Turn | None:
    """Where the clock cannot tell: the one turn in the same step, or the one that wrote these arguments."""
    found = [turn for turn in turns if turn.step.node.parent is tool.node.parent]
    if len(found) != 1 and (arguments := executions.arguments(tool.spans[0])) is not None:
        executed = executions.name(tool.spans[0]), read_value(arguments)
        found = [
            turn
            for turn in turns
            if not isinstance(turn.reply, Missing)
            and any((request.name, read_value(request.arguments)) == executed for request in turn.reply.requests)
        ]
    return found[0] if len(found) == 1 else None


def _could_ask(turns: list[Turn], index: int) -> bool:
    """A coarse clock starts a tool with the model call after it as often as with the one that asked."""
    return index == 0 or (_is_served(turns[index - 1]) and turns[index].call.requested_tools is not False)


def _is_served(turn: Turn) -> bool:
    return len(turn.executions) >= (1 if isinstance(turn.reply, Missing) else len(turn.reply.requests))


def _infer_requests(turns: list[Turn], whole: bool) -> None:
    """Whether a hidden reply asked for tools shows in its finish reason and in what ran after it."""
    hidden = [turn for turn in turns if isinstance(turn.reply, Missing)]
    if not hidden:
        return
    says_so = any(turn.call.finish_reason == "tool_calls" for turn in turns)
    went_on = any(turn.call.finish_reason == "stop" and turn.call.requested_tools is not False for turn in turns[:-1])
    for turn in hidden:
        call, stack = turn.call, turn.step.node.stack
        vague = stack.stops_on_tool_turns or "gemini" in (call.model or "") or (went_on and not says_so)
        if call.finish_reason == "tool_calls":
            call.requested_tools = True
        elif turn.executions:
            if vague or isinstance(call.finish_reason, Missing):
                call.requested_tools = True
        elif (whole and stack.traces_every_request) or (call.finish_reason in ("stop", "length") and not vague):
            call.requested_tools = False
