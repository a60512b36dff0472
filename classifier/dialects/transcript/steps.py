"""The model calls and tool calls of a transcript, with each result joined to its call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Final

from classifier.dialects.content.documents import as_documents
from classifier.dialects.content.messages import Response
from classifier.dialects.content.results import unwrap_result
from classifier.dialects.content.stops import read_finish_reason, read_interruption
from classifier.dialects.content.tools import Tools
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.content.values import as_text, hide_scrubbed, read_arguments
from classifier.dialects.spans.outcomes import set_outcome, set_untroubled
from classifier.dialects.transcript.messages import Item, Request, Result, Utterance
from classifier.model.missing import (
    CONTENT_UNREADABLE,
    CONTEXT_MISSING,
    FINISH_REASON_MISSING,
    TOOL_OUTCOME_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Message, ModelCall, Role, ToolCall

_NO_LENGTH_LIMIT: Final = Truncation(())


@dataclass(slots=True)
class Steps:
    tools: Maybe[Tools]
    span_id: str
    calls: list[ToolCall] = field(default_factory=list)
    model_calls: list[ModelCall] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    hidden_calls: Missing | None = None
    unanswered: dict[int, ToolCall] = field(default_factory=dict)
    """By position."""
    position: int = 0
    user_turn: int = 0
    spoken_to: bool = False
    """The user has spoken or acted since the last reply."""
    _waiting: dict[tuple[str, object], list[ToolCall]] = field(default_factory=dict)

    def read(self, items: Sequence[Item]) -> None:
        greeting = _greeting(items)
        for item in items:
            self.position += 1
            if isinstance(item, Result):
                self._add_result(item)
                continue
            if item.unreadable:
                self.hidden_calls = CONTENT_UNREADABLE
            if item.text != "":
                self._add_message(item.role, item.text)
            if item.role == "user":
                self.user_turn += 1
                self.spoken_to = True
            elif item.role == "assistant" and item is not greeting:
                self._add_reply(item)

    def _add_message(self, role: Role, text: Maybe[str]) -> None:
        self.messages.append(Message(position=self.position, role=role, text=text, span_id=self.span_id))

    def _add_reply(self, reply: Utterance) -> None:
        stated = _stated_finish(reply)
        finish = FINISH_REASON_MISSING if stated is None else read_finish_reason(stated)
        has_text = reply.text if isinstance(reply.text, Missing) else bool(reply.text.strip())
        requested: Maybe[bool] = bool(reply.requests)
        if not reply.requests and (reply.unreadable or (finish == "tool_calls" and has_text is not True)):
            requested = self.hidden_calls = CONTENT_UNREADABLE
        input_tokens, output_tokens = read_usage(reply.source.get("usage"))
        model = reply.source.get("model")
        self.spoken_to = False
        self.model_calls.append(
            ModelCall(
                position=self.position,
                turn=len(self.model_calls) + 1,
                failed=finish == "error",
                finish_reason=finish,
                text=reply.text,
                has_text=has_text,
                requested_tools=requested,
                model=model if type(model) is str else None,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                span_id=self.span_id,
            )
        )
        if reply.requests:
            self._await([(request, self._add_call(request)) for request in reply.requests])

    def _await(self, asked: list[tuple[Request, ToolCall]]) -> None:
        """Some harnesses reuse ids, so a result goes to the latest reply that could have asked for it."""
        queues: dict[tuple[str, object], list[ToolCall]] = {}
        for request, call in reversed(asked):
            for key in (("id", request.id), ("name", request.name), ("any", None)):
                queues.setdefault(key, []).append(call)
        self._waiting.update(queues)

    def _add_call(self, request: Request) -> ToolCall:
        self.position += 1
        arguments, malformed = read_arguments(request.arguments, intact=True)
        arguments, partly_hidden = hide_scrubbed(arguments)
        call = ToolCall(
            position=self.position,
            turn=len(self.model_calls),
            name=request.name,
            arguments=arguments,
            malformed=malformed,
            outcome=TOOL_OUTCOME_MISSING,
            result=TOOL_OUTCOME_MISSING,
            offered=True,
            schema=None,
            error_message=TOOL_OUTCOME_MISSING,
            refusal=TOOL_OUTCOME_MISSING,
            partly_hidden=partly_hidden,
            read_documents=as_documents,
            user_turn=self.user_turn,
            span_id=self.span_id,
        )
        if isinstance(request.name, Missing):
            call.offered = call.schema = request.name
        elif isinstance(self.tools, Missing):
            if not request.hosted:
                call.offered = call.schema = self.tools
        elif not request.hosted:
            call.offered, call.schema = request.name in self.tools, self.tools.get(request.name)
        self.calls.append(call)
        self.unanswered[call.position] = call
        return call

    def _add_result(self, result: Result) -> None:
        call = None if result.for_user else self._take_call(result)
        if call is not None:
            _settle(call, result)
            return
        content = unwrap_result(result.content)[0]
        self._add_message("tool", content if isinstance(content, Missing) else as_text(content))
        if not result.for_user:
            self.hidden_calls = CONTEXT_MISSING  # its call is not in the transcript

    def _take_call(self, result: Result) -> ToolCall | None:
        keys = [("id", result.id), ("id", None)] if result.id else [("name", result.name), ("any", None)]
        for key in keys:
            queue = self._waiting.get(key)
            while queue:
                if call := self.unanswered.pop(queue.pop().position, None):
                    return call
        return None


def _settle(call: ToolCall, result: Result) -> None:
    value, flagged = unwrap_result(result.content)
    set_outcome(call, Response(result.id, value, flagged or result.is_error), None, _NO_LENGTH_LIMIT, recorded=False)
    message = call.error_message
    if isinstance(message, str) and message and (interruption := read_interruption(call.error_type, message)):
        set_untroubled(call, interruption)


def _stated_finish(reply: Utterance) -> Any:
    return reply.source.get("finish_reason") or reply.source.get("stop_reason")


def _greeting(items: Sequence[Item]) -> Utterance | None:
    """A harness's fixed opening line: it precedes the user and, unlike the next reply, has no model's marks."""
    replies = (item for item in items if isinstance(item, Utterance) and item.role != "system")
    first, second = next(replies, None), next(replies, None)
    if first is None or second is None or (first.role, second.role) != ("assistant", "user") or first.requests:
        return None
    third = next((item for item in replies if item.role == "assistant"), None)
    return first if third and _from_model(third) and not _from_model(first) else None


def _from_model(reply: Utterance) -> bool:
    return bool(_stated_finish(reply) or reply.source.get("usage"))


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
