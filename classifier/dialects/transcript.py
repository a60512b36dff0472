"""A whole run in one message, with its `sub_agents` and the harness's calls. docs/inputs.md gives the format.

The user wrote the file, so a message that makes no sense is refused by its number.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

from classifier.decode.fields import time_ns
from classifier.dialects.builder import Agent, Event, History, build_run, in_sequence, new_worker, settle_delegation
from classifier.dialects.content.answers import (
    End,
    answer_in,
    answered,
    gives_answer,
    is_output_tool,
    may_be_cut,
    may_be_output,
    or_empty,
)
from classifier.dialects.content.calls import mark_without_result
from classifier.dialects.content.errors import is_provider_busy, read_stop_cause
from classifier.dialects.content.exchange import Exchange, read_usage
from classifier.dialects.content.messages import add_message, read_message, read_role
from classifier.dialects.content.parts import item_role
from classifier.dialects.content.said import Said, is_summarised
from classifier.dialects.content.stops import read_agent_finish, read_stop_reason, stated_cause, stop_word
from classifier.dialects.content.tools import read_tools
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.content.values import read_label, read_value
from classifier.dialects.endings import Decision, Stop
from classifier.model.attributes import REFERENCE, with_aliases
from classifier.model.errors import Rejected
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_UNREADABLE,
    CONTEXT_MISSING,
    ENDING_UNKNOWN,
    SPANS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import (
    NO_AGENT,
    NO_ATTRIBUTES,
    Ending,
    Evaluation,
    Message,
    ModelCall,
    Outcome,
    Run,
    StopCause,
    SubAgent,
    ToolCall,
)

Source = dict[str, Any]

_TOKEN_LIMITS: Final = frozenset({"length", "maxtokens", "maxoutputtokens"})
_UNEXECUTED: Final[dict[Maybe[Ending], Outcome]] = {
    "budget": "not_run",
    "paused": "paused",
    "handoff": "handoff",
    "cancelled": "cancelled",
}


def read_transcript(
    trace_id: str,
    transcript: dict[str, Any],
    ordinal: int = 0,
    aliases: Mapping[str, str] = NO_ATTRIBUTES,
    conversation_keys: Sequence[str] = (),
) -> Run:
    """`ordinal` tells apart several transcripts that share a trace id. Raises Rejected, naming the message."""
    span_id = hashlib.sha256(f"{trace_id}/{ordinal}".encode()).hexdigest()[:16]
    attributes = with_aliases({**_object(transcript.get("attributes")), **_reference(transcript)}, aliases)
    listed = Events(span_id)
    top = listed.add(transcript, Agent(read_label(attributes, "gen_ai.agent.name")))
    if (judge := transcript.get("judge")) is not None:
        listed.events.append(Event(Evaluation(name="judge", result=read_value(judge), span_id=span_id)))
    whole = transcript.get("complete") is not False
    gap = CONTEXT_MISSING if top.exchange.hidden_calls is None and top.summarised else top.exchange.hidden_calls
    history = History(gap=gap if whole else SPANS_MISSING)
    run = build_run(trace_id, span_id, listed.events, top.end, history, attributes, conversation_keys)

    if not whole:
        run.stop_cause, run.incomplete_reason = SPANS_MISSING, SPANS_MISSING.reason
    run.hidden_calls, run.offered_tools = listed.hidden_calls, lambda: top.exchange.tools
    run.start_ns, run.end_ns = time_ns(transcript.get("started_at")), time_ns(transcript.get("ended_at"))
    declared_format = _object(transcript.get("response_format"))
    if declared_format.get("type") in ("json_object", "json_schema") or attributes.get("gen_ai.output.type") == "json":
        run.output_type = "json"
    run.output_schema = _object(_object(declared_format.get("json_schema")).get("schema")) or None
    model = read_label(transcript, "model") or read_label(attributes, "gen_ai.request.model")
    for reply in run.model_calls:
        reply.model = reply.model or model
    run.model = model or next((reply.model for reply in top.exchange.model_calls if reply.model), None)
    if (usage := read_usage(transcript.get("usage"))) != (None, None):
        run.input_tokens, run.output_tokens = usage
    return run


def _object(value: Any) -> Mapping[str, Any]:
    return value if type(value) is dict else {}


def _reference(transcript: dict[str, Any]) -> dict[str, Any]:
    """What the judge expected, as the attributes that a span would carry. Any other shape is the harness's own."""
    given = _object(transcript.get("reference"))
    return {REFERENCE + key: value for key, value in given.items() if value is not None}


class Work(NamedTuple):
    """What one agent's messages show."""

    exchange: Exchange
    end: End
    summarised: bool
    """A summary stands for its earlier messages."""


@dataclass(slots=True)
class Events:
    span_id: str
    events: list[Event] = field(default_factory=list)
    hidden_calls: Missing | None = None
    _sub_agents: int = 0

    def add(self, source: Source, agent: Agent) -> Work:
        """Adds the agent's steps, with each sub-agent's after the call that started it or before the final reply."""
        tools = source.get("functions") if source.get("tools") is None else source["tools"]
        messages = _read_messages(source)
        exchange = Exchange(Truncation(()), read_tools(tools), self.span_id).read(messages)
        started = _sub_agents(source, messages, exchange)
        end = _read_end(exchange, source.get("stop_reason"))
        agent.hidden_calls = (
            SPANS_MISSING if agent.parent and source.get("complete") is False else exchange.hidden_calls
        )
        self.hidden_calls = agent.hidden_calls if self.hidden_calls is None else self.hidden_calls

        harness_calls, model = self._harness_calls(source), read_label(source, "model")
        kept = set(map(id, exchange.calls))  # less a call that only gave the answer
        replies, asker = 0, None
        for event in in_sequence(exchange.steps, agent):
            step = event.step
            if type(step) is ModelCall:
                for one in started.pop(None, ()) if step is exchange.model_calls[-1] else ():
                    self._add_sub_agent(one, agent)
                self.events += [Event(call, asker=asker) for call in harness_calls.pop(replies, ())]
                step.model, replies, asker = step.model or model, replies + 1, step
                self.events.append(event)
            elif type(step) is ToolCall:
                self.events += [event] if id(step) in kept else []
                for one in started.get(step.position, ()):
                    settle_delegation(step, *self._add_sub_agent(one, agent))
            elif agent.parent is None:
                self.events.append(event)
        for one in started.get(None, ()):
            self._add_sub_agent(one, agent)
        self.events += [Event(call, asker=asker) for calls in harness_calls.values() for call in calls]
        return Work(exchange, end, is_summarised(messages))

    def _harness_calls(self, source: Source) -> dict[int, list[ToolCall]]:
        """By how many replies came before them."""
        groups: dict[int, list[Source]] = defaultdict(list)
        replies = 0
        for message in source["messages"]:
            if _from_harness(message):
                groups[replies].append(message | {"requestor": None})
            else:
                replies += message.get("role") == "assistant"
        placed = {}
        for replies, messages in groups.items():
            exchange = Exchange(Truncation(()), span_id=self.span_id)
            placed[replies] = exchange.read(_read_messages({"messages": messages})).calls
            for call in placed[replies]:
                call.agent, call.offered, call.schema = NO_AGENT, True, None  # no model chose it from a list
        return placed

    def _add_sub_agent(self, source: Source, parent: Agent) -> tuple[SubAgent, End]:
        self._sub_agents += 1
        agent = Agent(read_label(source, "name"), self._sub_agents, parent, "call", parent)
        self.events.append(opening := Event(None, agent))
        try:
            exchange, end, _ = self.add(source, agent)
        except Rejected as error:
            raise Rejected(error.reason, f"sub_agents: {error.detail}") from None
        self.events.append(Event(None, agent))
        if source.get("complete") is False:
            worker = new_worker(agent.number, agent.name, SPANS_MISSING, End(SPANS_MISSING, SPANS_MISSING))
        else:
            worker = new_worker(agent.number, agent.name, _task(exchange), end)
            if end.stopped_on_tool:
                worker.outcome = ENDING_UNKNOWN  # it may have returned its last result to its parent
        worker.span_id, worker.role, worker.offered_tools = (
            self.span_id,
            read_label(source, "role"),
            lambda: exchange.tools,
        )
        opening.step = agent.worker = worker
        return worker, end


def _sub_agents(source: Source, messages: list[Said], exchange: Exchange) -> dict[int | None, list[Source]]:
    """By the position of the call that started them; under None those that name no call."""
    listed = source.get("sub_agents") or []
    if type(listed) is not list or any(type(one) is not dict for one in listed):
        raise Rejected("invalid_transcript", "`sub_agents` must be a list of objects")
    placed: dict[int | None, list[Source]] = defaultdict(list)
    if listed:
        replies = (said for said in messages if said.role == "assistant")
        ids = (request.id for said in replies for request in (*said.hosted, *said.requests))
        positions = {call_id: call.position for call_id, call in zip(ids, exchange.calls, strict=False) if call_id}
        for one in listed:
            placed[positions.get(str(one.get("tool_call_id")))].append(one)
    return placed


def _task(exchange: Exchange) -> Maybe[str]:
    """What its user said before its first reply. With no such message, the task was not recorded."""
    texts = []
    for step in exchange.steps:
        if type(step) is not Message:
            break
        if step.role == "user":
            if isinstance(step.text, Missing):
                return step.text
            texts.append(step.text)
    return "\n".join(texts).strip() if exchange.user_turn else CONTENT_NOT_CAPTURED


def _read_messages(transcript: Source) -> list[Said]:
    listed = transcript.get("messages")
    if type(listed) is not list:
        raise Rejected("invalid_transcript", "`messages` must be a list")
    for index, message in enumerate(listed):
        if problem := _problem(message):
            raise Rejected("invalid_transcript", f"messages[{index}] {problem}")
    listed = [message for message in listed if not _from_harness(message)]
    # Models do send null content, but users do not: where a user's is null, content was taken out.
    if any(one.get("role") == "user" and one.get("content") is None and not _has_other_body(one) for one in listed):
        listed = [
            one | {"content": CONTENT_NOT_CAPTURED} if "role" in one and one.get("content") is None else one
            for one in listed
        ]
    system = [{"role": "system", "content": transcript["system"]}] if transcript.get("system") else []
    messages: list[Said] = []
    for message in (*system, *listed):
        said = read_message(message, "assistant") if _names_its_speaker(message) else CONTENT_UNREADABLE
        add_message(messages, Said("system", said, unreadable=True) if isinstance(said, Missing) else said)
    return messages


def _from_harness(message: Source) -> bool:
    """It is a call that the harness made with no model asking, or the result of one."""
    return message.get("requestor") == "harness"


def _has_other_body(message: Source) -> bool:
    return bool(message.get("tool_calls") or message.get("parts"))


def _names_its_speaker(message: Source) -> bool:
    return bool(message.get("role") or read_role(message["type"]) or item_role(message["type"], "assistant"))


def _problem(message: Any) -> str | None:
    if type(message) is not dict or type((role := message.get("role")) or message.get("type")) is not str:
        return "must be an object with a `role`"
    if role and read_role(role) is None:
        return "has an unknown `role`. Use system, user, assistant or tool."
    calls = message.get("tool_calls") or {}
    if type(calls) is not dict and not (type(calls) is list and all(type(call) is dict for call in calls)):
        return "must have a list of objects in `tool_calls`"
    return None


class _TranscriptStop(Stop):
    def __init__(self, steps: Exchange, stop_reason: Any) -> None:
        super().__init__(steps.model_calls[-1] if steps.model_calls else None, steps.last_calls)
        self.steps, self.stop_reason = steps, stop_reason

    def stated_reason(self) -> Decision:
        stated, reply = read_stop_reason(self.stop_reason), self.reply
        if stated is None and not self.steps.spoken_to:
            stated = read_agent_finish(self.steps.last_finish)
        if reply is None:
            return None if stated == "answered" else stated
        if stated == "budget" and (word := stop_word(str(self.stop_reason))) in _TOKEN_LIMITS:
            return _at_a_token_limit(self.steps, word)
        return None if reply.failed and stated == "other_error" else stated

    def model_failed(self) -> Decision:
        return "provider_error" if self.reply and self.reply.failed else None

    def interruptions(self) -> list[object]:
        return super().interruptions() if self.replied() is None and self.unclear_stop() is None else []

    def replied(self) -> Decision:
        return "answered" if self.reply and not self.calls and self.reply_hidden() is None else super().replied()

    def no_model_call(self) -> Decision:
        return None if self.reply else ENDING_UNKNOWN

    def reply_hidden(self) -> Decision:
        requested = self.reply.requested_tools if self.reply else None
        return requested if isinstance(requested, Missing) else None

    def unclear_stop(self) -> Decision:
        is_unclear = self.steps.spoken_to or (self.reply and may_be_output(self.calls, self.reply.text))
        return ENDING_UNKNOWN if is_unclear else None

    def answer(self, rule: str, ending: Maybe[Ending]) -> Maybe[str | None]:
        reply, spoken_to = self.reply, self.steps.spoken_to
        if reply is None or reply.failed or self.reply_hidden() is not None:
            return None if reply and reply.failed else self.steps.hidden_calls
        if rule == "unclear_stop" and not spoken_to:
            return ENDING_UNKNOWN
        given = next(filter(gives_answer, reversed(self.calls)), None)
        answer = answer_in(given, reply.text) if given else None if self.calls else reply.text
        answer = or_empty(answer) if isinstance(answer, str) else answer
        # In a run that was cut off while the user waited for a reply, the text before was no final one.
        is_cut_off = ending != "answered" and not isinstance(ending, Missing)
        return None if is_cut_off and (spoken_to or answer == "") else answer


def _read_end(steps: Exchange, stop_reason: Any) -> End:
    """Also settles the last reply's calls that the end left without a result."""
    stop = _TranscriptStop(steps, stop_reason)
    rule, ending = stop.decide()
    answer = stop.answer(rule, ending)
    for call in steps.last_calls:
        outcome = "ok" if gives_answer(call) else _UNEXECUTED.get(ending)
        if outcome and call.position in steps.unanswered and not steps.spoken_to:
            mark_without_result(call, outcome)
        if gives_answer(call) and is_output_tool(call.name):
            steps.calls.remove(call)
    end = (
        answered(answer, rule)
        if ending == "answered"
        else End(ending, answer, rule == "stopped_at_a_tool", decided_by=rule)
    )
    return end._replace(cause=_cause(steps, stop_reason if type(stop_reason) is str else "", end.ending))


def _cause(steps: Exchange, stop_reason: str, ending: Maybe[Ending]) -> Maybe[StopCause | None]:
    """Whether the context's size or a filter is what ended the run."""
    if ending in ("paused", "handoff", "cancelled"):
        return None
    if cause := stated_cause(stop_reason) or read_stop_cause(stop_reason):
        return cause
    if not steps.spoken_to and (cause := "content_blocked" if steps.last_refused else stated_cause(steps.last_finish)):
        return cause
    if ending == "provider_error" and not is_provider_busy(stop_reason):
        return CONTENT_NOT_CAPTURED
    last = steps.model_calls[-1] if ending == "answered" and steps.model_calls else None
    if last and last.requested_tools is False and isinstance(last.finish_reason, Missing) and may_be_cut(last.text):
        return last.finish_reason
    return ending if isinstance(ending, Missing) else None


def _at_a_token_limit(steps: Exchange, word: str) -> Maybe[Ending]:
    """Harnesses copy the last reply's finish reason here, and `max_tokens` also names a run's budget."""
    reply = steps.model_calls[-1]
    if reply.requested_tools is not False or steps.spoken_to:
        return "budget"
    if not isinstance(reply.finish_reason, Missing):
        return "answered" if reply.finish_reason == "length" else "budget"
    if word == "maxtokens":
        if isinstance(reply.text, Missing):
            return reply.text
        last = reply.text.rstrip()[-1:]
        if not (last.isalpha() or last == ","):  # only a reply that breaks off was surely cut
            return "budget"
    reply.finish_reason = "length"
    return "answered"
