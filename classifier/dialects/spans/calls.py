"""One agent's tool calls: every request that shows, whether or not anything executed it."""

import re
from copy import copy
from itertools import zip_longest

from msgspec import Struct, field

from classifier.dialects.content.calls import mark_without_result, new_call, set_outcome, set_shown_result, unwrapped
from classifier.dialects.content.errors import Error, read_refusal
from classifier.dialects.content.said import Request, Response, Said
from classifier.dialects.content.stops import is_handoff_tool
from classifier.dialects.content.tools import Tools, read_tools
from classifier.dialects.content.values import Truncation
from classifier.dialects.content.written_calls import find_written_calls, unexecuted_calls, written_result
from classifier.dialects.conventions import ToolLists, executions
from classifier.dialects.conventions.lookup import read_first, values_like
from classifier.dialects.spans import outcomes
from classifier.dialects.spans.agents import AgentSpans, Step
from classifier.dialects.spans.histories import match_histories
from classifier.dialects.spans.matching import pair_up, shown_result
from classifier.dialects.spans.nodes import failed, raised
from classifier.dialects.spans.turns import Turn
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_UNREADABLE,
    SPANS_MISSING,
    TOOL_DEFINITIONS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import NO_AGENT, ToolCall

REQUESTS_PARSED = 20
_REFUSED_NAME = re.compile(
    r"(?:['\"]tool_name['\"]: ?['\"]|for tool name: |[Uu]nknown tool:? '?|[Tt]ool ')([^\s'\",]+)"
)


class Call(Struct, eq=False):
    """A tool call, with what is needed to place it in the run."""

    call: ToolCall
    time_ns: int
    turn: Turn | None
    step: Step | None
    id: str | None = None
    is_retry: bool = False
    """It was not asked for with the others of its turn, but came after them."""
    delegate: AgentSpans | None = None
    """The sub-agent that executed it without a tool span."""
    is_hosted: bool = False
    """The provider ran it, in the middle of a reply."""


class CallReader(Struct):
    agent: AgentSpans
    turns: list[Turn]
    truncation: Truncation
    whole: bool
    is_matched: bool
    """The histories have been matched to the turns. A regular run needs that only if a span hides its result."""
    calls: list[Call] = field(default_factory=list)
    hidden: Missing | None = None
    """Set when a reply that is out of sight may have asked for calls that left no span."""
    _runs_written_calls: bool = False
    _lists: ToolLists = field(default_factory=ToolLists)
    _last_tools: list[Maybe[Tools] | None] = field(default_factory=list)
    _agent_tools: Maybe[Tools] | None = None

    def read(self, early: list[Step]) -> None:
        busy_until = None
        for step in early:
            call = self._add(None, step, None, None)
            call.is_retry = busy_until is None or call.time_ns >= busy_until
            busy_until = max(busy_until or 0, step.spans[0].end_ns)
            self._offer(call, self._lists.read(self.turns[0].step.spans) if self.turns else None, asked=False)
        delegates = [child for child in reversed(self.agent.children) if child.tops and child.via is None]
        for turn, following in zip_longest(self.turns, self.turns[1:]):
            started = []
            while delegates and (following is None or delegates[-1].start_ns < following.start_ns):
                started.append(delegates.pop())
            if turn.error and turn.error.is_program_fault():
                self.hidden = SPANS_MISSING  # the client may have been running calls inside the model's span
            if not isinstance(turn.reply, Missing):
                self._read_hosted(turn, turn.reply)
                self._read_written(turn, turn.reply, None if started else following)
            else:
                turn.call.written_calls = turn.reply
            if turn.executions or turn.call.requested_tools is not False or isinstance(turn.reply, Missing):
                self._read_turn(turn, following, started)
        outcomes.name_bare_arguments([placed.call for placed in self.calls])

    def _tools_of(self, turn: Turn) -> Maybe[Tools] | None:
        """In a long run, a list that is only inside each whole request is taken from the last request."""
        if len(self.turns) <= REQUESTS_PARSED:
            return self._lists.read(turn.step.spans)
        tools = self._lists.read(turn.step.spans, in_request=False)
        if tools is None and not self._last_tools:
            if isinstance(last := ToolLists().read(self.turns[-1].step.spans), Tools):
                last = copy(last)
                last.is_open = True  # an earlier request may have offered others
            self._last_tools.append(last)
        return self._last_tools[0] if tools is None else tools

    def _read_hosted(self, turn: Turn, reply: Said) -> None:
        """The calls that the provider ran. Some list them among the requests of a reply that went on to its end."""
        if reply.unreadable:
            self.hidden = CONTENT_UNREADABLE
        if reply.requests and turn.call.finish_reason == "stop" and turn.call.has_text is True:
            tools = self._tools_of(turn)
            ran = {executions.name(step.spans[0]) for step in turn.executions}
            built_in = tools.built_in - ran if isinstance(tools, Tools) else set()
            reply.hosted += [request for request in reply.requests if request.name in built_in]
            reply.requests = [request for request in reply.requests if request.name not in built_in]
            turn.call.requested_tools = bool(reply.requests)
        results = {response.id: response for response in reply.responses} if reply.hosted else {}
        for request in reply.hosted:
            placed = self._add(request, None, turn, results.get(request.id))
            placed.is_hosted, placed.call.offered, placed.call.schema = True, True, None
            if turn.call.finish_reason == "other":  # the provider paused in the middle of its own calls
                turn.call.requested_tools = True
                if request.id not in results:
                    mark_without_result(placed.call, "paused")

    def _read_written(self, turn: Turn, reply: Said, following: Turn | None) -> None:
        """Calls in the reply's text. Where the run went on after one, a harness may have run it without a span."""
        text = turn.call.text
        if not reply.requests and not turn.executions and following and not turn.call.failed:
            after = turn.followed_by(following)
            if isinstance(after, Missing) and text == "":
                self.hidden = after  # the run went on, so an empty reply may only lack its calls
            told = () if isinstance(after, Missing) else (said for said in after if said.role != "assistant")
            if any(said.responses or written_result(said.text) is not None for said in told):
                self.hidden = turn.call.written_calls = CONTENT_UNREADABLE
                self._runs_written_calls = True
                return
        if self._runs_written_calls and text == "" and not reply.requests:
            turn.call.requested_tools = CONTENT_UNREADABLE  # an earlier reply's calls were left out in this way
        if self._runs_written_calls and not reply.requests and isinstance(text, str) and find_written_calls(text):
            turn.call.written_calls = CONTENT_UNREADABLE  # this is how the harness takes calls
            return
        if isinstance(text, Missing) or (text and find_written_calls(text)):
            ran = [request.name for request in reply.requests] + [executions.name(s.spans[0]) for s in turn.executions]
            tools = self._tools_of(turn)
            tools = self._read_agent_tools(tools) if tools is None or isinstance(tools, Missing) else tools
            written = unexecuted_calls(text, tools, ran)
            may_have_run = (not reply.requests and turn.executions) or (following and isinstance(tools, Missing))
            if written != [] and (may_have_run or not self.whole) and isinstance(text, str):
                written = [] if self.whole and turn.executions else CONTENT_UNREADABLE
                self.hidden = self.hidden if turn.executions else CONTENT_UNREADABLE
            turn.call.written_calls = written

    def _read_turn(self, turn: Turn, following: Turn | None, delegates: list[AgentSpans]) -> None:
        requests = turn.requests
        if not requests and not turn.executions:
            self._read_silent_turn(turn)
            return
        tools = self._tools_of(turn)
        for place, (request, step) in enumerate(pair_up(requests, turn.executions)):
            result = outcomes.executed_result(step, self.truncation) if step else None
            call_id = request.id if request else step.call_id if step else None
            if following and (result is None or isinstance(result.value, Missing)):
                if not self.is_matched:
                    match_histories(self.turns, None)
                    self.is_matched = True
                shown = shown_result(turn, following, call_id, place, len(requests) if request else -1)
                if shown and (result is None or not isinstance(shown.value, Missing)):
                    result = unwrapped(shown)
            call = self._add(request, step, turn, result)
            call.id = call_id
            unasked = request is None and not isinstance(turn.reply, Missing)
            call.is_retry = unasked or (step is not None and turn.holds_a_loop(step))
            if step is None:
                self._settle_unexecuted(call, turn, delegates, answered=result is not None)
            asked = request is not None or (self.whole and not unasked and call_id is not None)
            self._offer(call, tools, asked=asked, by_program=unasked and self.whole and call.call.outcome != "failed")
            if turn is self.turns[-1] and call.call.outcome != "failed" and is_handoff_tool(call.call.name):
                mark_without_result(call.call, "handoff")

    def _read_silent_turn(self, turn: Turn) -> None:
        """A hidden reply after which no tool ran."""
        error = self._step_error(turn)
        if error and read_refusal(*error, CONTENT_NOT_CAPTURED) == "no_such_tool":
            named = _REFUSED_NAME.search(error.message)
            call = self._add(Request(None, named[1] if named else CONTENT_NOT_CAPTURED, turn.reply), None, turn, None)
            set_outcome(call.call, None, error, self.truncation, recorded=False)
            call.call.refusal, call.call.offered, call.call.schema = "no_such_tool", False, None
            turn.call.requested_tools = True
        elif (error or turn.call.requested_tools is not False) and isinstance(turn.reply, Missing):
            outputs = (read_first(spans, "output") for spans in (turn.step.spans, self.agent.spans))
            if error or turn is not self.turns[-1] or any(output != "" for output in outputs):
                self.hidden = turn.reply  # unless two witnesses agree that it was empty

    def _add(self, request: Request | None, step: Step | None, turn: Turn | None, result: Response | None) -> Call:
        name = request.name if request else CONTENT_NOT_CAPTURED
        if step and isinstance(name, Missing):
            name = executions.name(step.spans[0])
        call = new_call(name, self.agent.number)
        outcomes.set_arguments(call, request, step, self.truncation)
        source = turn.step if turn and (request or not step) else step
        if source:
            outcomes.hide_masked(call, source)
            call.span_id = source.spans[0].span_id
        time_ns = turn.start_ns if turn else 0
        if step:
            span = step.spans[0]
            call.span_id, call.attributes, time_ns = span.span_id, span.attributes, max(time_ns, span.start_ns)
            if turn is None:
                result = outcomes.executed_result(step, self.truncation)
            self._settle_executed(call, step, turn, result)
        elif result:
            set_shown_result(call, result, self.truncation, needs_a_mark=bool(turn and self._traces_tools(turn)))
        self.calls.append(added := Call(call, time_ns, turn, step, step.call_id if step else None))
        return added

    def _settle_executed(self, call: ToolCall, step: Step, turn: Turn | None, result: Response | None) -> None:
        span, is_last = step.spans[0], not self.turns or turn is self.turns[-1]
        if is_last and (interruption := step.node.stack.interruption(span, result and result.value)):
            mark_without_result(call, interruption)
            return
        recorded = (
            result is None
            and not isinstance(call.arguments, Missing)
            and not (span.dropped_attributes or span.dropped_events)
            and not any(isinstance(near.reply, Missing) for near in ([turn] if turn else self.turns[:1]))
            and outcomes.executed_arguments(step) is not None
        )
        set_outcome(call, result, outcomes.span_error(step, result), self.truncation, recorded=recorded)

    def _settle_unexecuted(self, call: Call, turn: Turn, delegates: list[AgentSpans], answered: bool) -> None:
        name = call.call.name
        if delegate := next((agent for agent in delegates if agent.own_name() == name), None):
            delegates.remove(delegate)
            call.delegate = delegate
        elif (error := self._step_error(turn)) and read_refusal(*error, name) and _concerns(error, name, turn):
            set_outcome(call.call, None, error, self.truncation, recorded=False)
        elif not answered and self.whole and turn is self.turns[-1] and self._traces_tools(turn):
            mark_without_result(call.call, "not_run")
        elif not self.whole and isinstance(call.call.outcome, Missing):
            call.call.outcome = SPANS_MISSING

    def _traces_tools(self, turn: Turn) -> bool:
        return bool(self.agent.tools) or turn.step.node.stack.traits.announces_budget

    def _step_error(self, turn: Turn) -> Error | None:
        """The error of the framework's step round this turn or, after the last turn, of the agent."""
        parent = turn.step.node.parent
        around = [parent] if parent and parent.kind in ("chain", "other") and parent not in self.agent.tops else []
        nodes = around + self.agent.tops if turn is self.turns[-1] else around
        broken = (node.span for node in nodes if failed(node.span) or "error.type" in node.span.attributes)
        return next(map(raised, broken), None)

    def _offer(self, placed: Call, tools: Maybe[Tools] | None, *, asked: bool, by_program: bool = False) -> None:
        call, own_list = placed.call, True
        if tools is None or isinstance(tools, Missing):
            tools, own_list = self._read_agent_tools(tools), not self.turns
        call.schema = TOOL_DEFINITIONS_MISSING
        if self.agent.number == NO_AGENT and not self.turns:
            call.offered = True  # a program made the call, so no model can have invented its name
        elif isinstance(call.name, Missing):
            call.offered = call.name
        elif isinstance(tools, Missing):
            call.offered = tools
        elif not (self.whole or asked):
            call.offered = SPANS_MISSING
        elif tools.describe(call) or by_program or placed.delegate or self._is_unlisted(call.name):
            call.offered = True
        elif not tools.is_open and self._was_not_offered(placed, asked, own_list):
            call.offered, call.schema = False, None
            if placed.step is None and call.outcome == "ok" and self.agent.tools:
                call.outcome = "failed"
        else:
            call.offered = TOOL_DEFINITIONS_MISSING
        if isinstance(call.schema, Missing) and placed.step:
            own = executions.schema(placed.step.spans[0])
            call.schema = call.schema if own is None else own

    def _is_unlisted(self, name: str) -> bool:
        places = ((top.stack.traits.unlisted_tools, top.span) for top in self.agent.tops)
        return any(pattern and name in values_like(pattern, span) for pattern, span in places)

    def _was_not_offered(self, placed: Call, asked: bool, own_list: bool) -> bool:
        """True only if the trace proves that the tool was not offered.

        An agent's list leaves out what its framework adds, and a hidden reply may not have asked for the call.
        """
        if not self.turns:
            return True
        if not self.whole and placed.call.outcome != "failed":
            return False  # the lost spans may show that something did take the call
        if own_list and placed.turn and not isinstance(placed.turn.reply, Missing):
            return asked
        return asked and placed.call.outcome == "failed" and (own_list or not placed.step)

    def _read_agent_tools(self, reason: Missing | None) -> Maybe[Tools]:
        if self._agent_tools is None:
            listed = read_first(self.agent.spans, "tools")
            self._agent_tools = TOOL_DEFINITIONS_MISSING if listed is None else read_tools(listed)
        return reason if reason is not None and isinstance(self._agent_tools, Missing) else self._agent_tools


def _concerns(error: Error, name: Maybe[str], turn: Turn) -> bool:
    is_named = isinstance(name, Missing) or name in error.message or error.message.startswith("Argument ")
    return is_named or len(turn.requests) == 1
