"""A list of messages as model calls and tool calls, with each result joined to its call.

It reads a whole transcript, and also the history that a model span was sent.
"""

from collections.abc import Container, Sequence
from typing import Any

from msgspec import Struct, field

from classifier.dialects.content import calls
from classifier.dialects.content.said import Request, Response, Said, without_reasoning
from classifier.dialects.content.stops import read_finish_reason
from classifier.dialects.content.tools import Tools
from classifier.dialects.content.values import Truncation, as_text, label
from classifier.dialects.content.wrappers import unwrap_result
from classifier.dialects.content.written_calls import find_written_calls, unexecuted_calls, written_result
from classifier.model.missing import (
    CONTENT_UNREADABLE,
    CONTEXT_MISSING,
    FINISH_REASON_MISSING,
    TOOL_DEFINITIONS_MISSING,
    TOOL_OUTCOME_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Message, ModelCall, Role, ToolCall

Queues = dict[tuple[str, object], list[ToolCall]]
"""The calls that may lack a result, the first of them last: by id, by name, and all of them."""


class Exchange(Struct):
    truncation: Truncation
    tools: Maybe[Tools] = TOOL_DEFINITIONS_MISSING
    span_id: str | None = None
    skipped_ids: Container[str | None] = ()
    """Calls that are counted elsewhere."""
    needs_marks: bool = False
    """The messages are a history, in which a failure may bear no mark."""
    calls: list[ToolCall] = field(default_factory=list)
    model_calls: list[ModelCall] = field(default_factory=list)
    steps: list[Message | ModelCall | ToolCall] = field(default_factory=list)
    """In order. Until the builder numbers them, a call's position is its index here."""
    last_calls: list[ToolCall] = field(default_factory=list)
    """Those that the last reply asked the client to run."""
    last_finish: Any = None
    """The last reply's finish reason, as it was recorded."""
    last_refused: bool = False
    hidden_calls: Missing | None = None
    unanswered: dict[int, ToolCall] = field(default_factory=dict)
    """By position."""
    user_turn: int = 0
    spoken_to: bool = False
    """The user has spoken or acted since the last reply."""
    _runs_written_calls: bool = False
    _reported: Said | None = None
    _waiting: Queues = field(default_factory=dict)

    def read(self, messages: Sequence[Said]) -> "Exchange":
        greeting = _greeting(messages)
        for said, following in zip(messages, [*messages[1:], None], strict=False):
            if said.role == "assistant" and said is not greeting:
                self._add_reply(said, following)
            elif said is self._reported:
                self._add_result(Response(None, written_result(said.text)))
                continue
            if said.loaded_tools and not isinstance(self.tools, Missing):
                self.tools.is_open |= not all(map(self.tools.add, said.loaded_tools))
            for response in said.responses:
                self._add_result(response)
            if said.unreadable:
                self.hidden_calls = CONTENT_UNREADABLE
            if said is greeting or (said.role in ("system", "user") and (said.text != "" or not said.responses)):
                self._add_message(said.role, said.text)
                self.user_turn += said.role == "user"
                self.spoken_to |= said.role == "user"
        return self

    def _add_message(self, role: Role, text: Maybe[str]) -> None:
        if text != "":
            self.steps.append(Message(role=role, text=text, span_id=self.span_id))

    def _add_reply(self, reply: Said, following: Said | None) -> None:
        text = without_reasoning(reply.text) if isinstance(reply.text, str) else reply.text
        requests = reply.requests or self._written_requests(text, following)
        finish = read_finish_reason(reply.finish) if reply.finish else FINISH_REASON_MISSING
        has_text = text if isinstance(text, Missing) else bool(text.strip())
        requested: Maybe[bool] = bool(requests)
        if not requests and (reply.unreadable or (finish == "tool_calls" and has_text is not True)):
            requested = self.hidden_calls = CONTENT_UNREADABLE
        elif reply.asks_for_approval or (reply.hosted and finish == "other"):
            requested = True  # the provider paused before, or in the middle of, its own calls
        self.spoken_to, self.last_finish, self.last_refused = False, reply.finish, reply.refused
        call = ModelCall(
            failed=finish == "error", finish_reason=finish, text=text, has_text=has_text, requested_tools=requested
        )
        call.span_id, call.written_calls = self.span_id, self._unexecuted(text, requests, following)
        call.model = label(reply.source.get("model"))
        call.input_tokens, call.output_tokens = read_usage(reply.source.get("usage"))
        self.model_calls.append(call)
        self.steps.append(call)
        self.last_calls = []
        if requests or reply.hosted:
            self._add_calls(reply, requests, is_paused=finish == "other")

    def _add_calls(self, reply: Said, requests: list[Request], is_paused: bool) -> None:
        queues: Queues = {}
        for request in reply.hosted:
            call = self._add_call(request, queues, built_in=True)
            if is_paused:
                calls.mark_without_result(call, "paused")
        for request in requests:
            if request.id is None or request.id not in self.skipped_ids:
                self.last_calls.append(self._add_call(request, queues, request.built_in))
        for queue in queues.values():
            queue.reverse()
        # Some harnesses reuse ids, so a result goes to the latest reply that could have asked for it.
        self._waiting |= queues

    def _written_requests(self, text: Maybe[str], following: Said | None) -> list[Request]:
        """Calls in the reply's text, when the next message reports on them or the harness has run others."""
        if not isinstance(text, str) or (following.role == "assistant" if following else not self._runs_written_calls):
            return []
        if following and not following.responses and written_result(following.text) is None:
            return []
        offered = () if isinstance(self.tools, Missing) else self.tools
        # A line of a program that the harness ran looks like a call too.
        found = find_written_calls(text)
        written = [call for call in found if call.in_markup or call.arguments is not None or call.name in offered]
        self._runs_written_calls |= bool(written)
        if following and following.is_user_speaking and len(written) == 1:
            self._reported = following
        elif following and following.is_user_speaking:
            self.hidden_calls = CONTENT_UNREADABLE  # something ran, and we cannot tell what
        asked = ((call.name, CONTENT_UNREADABLE if call.arguments is None else call.arguments) for call in written)
        return [Request(None, name, arguments, built_in=self.tools == {}) for name, arguments in asked]

    def _unexecuted(self, text: Maybe[str], requests: list[Request], following: Said | None) -> Maybe[list[str]]:
        names = [] if text == "" else unexecuted_calls(text, self.tools, [request.name for request in requests])
        # With no tools on offer through the API, the next message may be the result, in words of the harness's own.
        if following and names != [] and isinstance(text, str) and isinstance(self.tools, Missing) and not self.calls:
            self.hidden_calls = CONTENT_UNREADABLE
            return CONTENT_UNREADABLE
        return names

    def _add_call(self, request: Request, queues: Queues, built_in: bool) -> ToolCall:
        call = calls.requested_call(request)
        call.position, call.turn, call.user_turn = len(self.steps), len(self.model_calls), self.user_turn
        call.span_id, call.result = self.span_id, TOOL_OUTCOME_MISSING
        if isinstance(request.name, Missing):
            call.offered = call.schema = request.name
        elif built_in:
            call.offered, call.schema = True, None
        elif isinstance(self.tools, Missing):
            call.offered = call.schema = self.tools
        elif not self.tools.describe(call):
            call.offered, call.schema = (TOOL_DEFINITIONS_MISSING,) * 2 if self.tools.is_open else (False, None)
        self.calls.append(call)
        self.steps.append(call)
        self.unanswered[call.position] = call
        for key in (("id", request.id), ("name", request.name), ("any", None)):
            queues.setdefault(key, []).append(call)
        return call

    def _add_result(self, response: Response) -> None:
        call = None if response.for_user else self._take_call(response)
        if call is not None:
            calls.set_shown_result(call, response, self.truncation, needs_a_mark=self.needs_marks)
        elif response.id is None or response.id not in self.skipped_ids:
            content = unwrap_result(response.value)[0]
            self._add_message("tool", content if isinstance(content, Missing) else as_text(content))
            if not response.for_user:
                self.hidden_calls = CONTEXT_MISSING  # its call is not among the messages

    def _take_call(self, response: Response) -> ToolCall | None:
        keys = [("id", response.id), ("id", None)] if response.id else []
        if not (response.id and response.id_is_certain):
            keys += [("name", response.name), ("any", None)]
        for key in keys:
            queue = self._waiting.get(key)
            while queue:
                if call := self.unanswered.pop(queue.pop().position, None):
                    return call
        return None


def _greeting(messages: Sequence[Said]) -> Said | None:
    """A harness's fixed opening line: it precedes the user and, unlike the next reply, has no model's marks."""
    spoken = (said for said in messages if said.role in ("user", "assistant"))
    first, second = next(spoken, None), next(spoken, None)
    if first is None or second is None or (first.role, second.role) != ("assistant", "user") or first.requests:
        return None
    third = next((said for said in spoken if said.role == "assistant"), None)
    return first if third and _from_model(third) and not _from_model(first) else None


def _from_model(reply: Said) -> bool:
    return bool(reply.finish or reply.source.get("usage"))


def read_usage(usage: Any) -> tuple[int | None, int | None]:
    """Input and output tokens, under OpenAI's or Anthropic's names."""
    if type(usage) is not dict:
        return None, None
    input_tokens = _count(usage.get("prompt_tokens"))
    if input_tokens is None and (input_tokens := _count(usage.get("input_tokens"))) is not None:
        # Anthropic counts cached input apart.
        input_tokens += sum(_count(usage.get(f"cache_{kind}_input_tokens")) or 0 for kind in ("read", "creation"))
    return input_tokens, _count(usage.get("completion_tokens", usage.get("output_tokens")))


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**40 else None
