"""A whole run in one message, with its `sub_agents` and the harness's calls. docs/inputs.md gives the format.

The user wrote the file, so a message that makes no sense is refused by its number.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Final

from msgspec import Struct, field

from classifier.decode.fields import time_ns
from classifier.dialects.builder import Agent, Event, History, build_run, new_worker, settle_delegation
from classifier.dialects.content.calls import mark_without_result
from classifier.dialects.content.errors import read_stop_cause
from classifier.dialects.content.exchange import Exchange, read_usage
from classifier.dialects.content.messages import add_message, item_role, read_message, read_role
from classifier.dialects.content.said import Said, is_summarised
from classifier.dialects.content.stops import read_agent_finish, read_stop_reason, stated_cause, stop_word
from classifier.dialects.content.tools import read_tools
from classifier.dialects.content.values import Truncation, read_label, read_value
from classifier.dialects.content.words import says
from classifier.dialects.endings import (
    Decision,
    End,
    Stop,
    answer_in,
    answered,
    gives_answer,
    is_output_tool,
    may_be_cut,
    may_be_output,
    or_empty,
)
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
_PLAIN_ROLES: Final = ("user", "assistant", "tool", "system")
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
    exchange, end = listed.add(transcript, Agent(read_label(attributes, "gen_ai.agent.name")))
    if (judge := transcript.get("judge")) is not None:
        listed.events.append(Event(Evaluation(name="judge", result=read_value(judge), span_id=span_id)))
    whole = transcript.get("complete") is not False
    history = History(gap=listed.gap if whole else SPANS_MISSING)
    run = build_run(trace_id, span_id, listed.events, end, history, attributes, conversation_keys)

    if not whole:
        run.stop_cause, run.incomplete_reason = SPANS_MISSING, SPANS_MISSING.reason
    run.hidden_calls, run.offered_tools = listed.hidden_calls, lambda: exchange.tools
    run.start_ns, run.end_ns = time_ns(transcript.get("started_at")), time_ns(transcript.get("ended_at"))
    declared_format = _object(transcript.get("response_format"))
    if declared_format.get("type") in ("json_object", "json_schema") or attributes.get("gen_ai.output.type") == "json":
        run.output_type = "json"
    run.output_schema = _object(_object(declared_format.get("json_schema")).get("schema")) or None
    model = read_label(transcript, "model") or read_label(attributes, "gen_ai.request.model")
    for reply in run.model_calls:
        reply.model = reply.model or model
    run.model = model or next((reply.model for reply in exchange.model_calls if reply.model), None)
    if (usage := read_usage(transcript.get("usage"))) != (None, None):
        run.input_tokens, run.output_tokens = usage
    return run


def _object(value: Any) -> Mapping[str, Any]:
    return value if type(value) is dict else {}


def _reference(transcript: dict[str, Any]) -> dict[str, Any]:
    """What the judge expected, as the attributes that a span would carry. Any other shape is the harness's own."""
    given = _object(transcript.get("reference"))
    return {REFERENCE + key: value for key, value in given.items() if value is not None}


class Events(Struct):
    span_id: str
    events: list[Event] = field(default_factory=list)
    hidden_calls: Missing | None = None
    gap: Missing | None = None
    """Why a part of the top agent's conversation is out of sight."""
    _sub_agents: int = 0

    def add(self, source: Source, agent: Agent) -> tuple[Exchange, End]:
        """Adds the agent's steps, with each sub-agent's after the call that started it or before the final reply."""
        tools = source.get("functions") if source.get("tools") is None else source["tools"]
        own, harness = _sort_messages(source)
        messages = _read_messages(own, source.get("system"))
        exchange = Exchange(Truncation(()), read_tools(tools), self.span_id).read(messages)
        started = _sub_agents(source, messages, exchange)
        end = _read_end(exchange, source.get("stop_reason"))
        is_short = agent.parent and source.get("complete") is False
        agent.hidden_calls = SPANS_MISSING if is_short else exchange.hidden_calls
        self.hidden_calls = agent.hidden_calls if self.hidden_calls is None else self.hidden_calls
        if agent.parent is None:
            self.gap = CONTEXT_MISSING if agent.hidden_calls is None and is_summarised(messages) else agent.hidden_calls

        kept = set(map(id, exchange.calls))  # less a call that only gave the answer
        replies, asker, model = 0, None, read_label(source, "model")
        for step in exchange.steps:
            if type(step) is ModelCall:
                for one in started.pop(None, ()) if started and step is exchange.model_calls[-1] else ():
                    self._add_sub_agent(one, agent)
                if replies in harness:
                    self._add_harness_calls(harness.pop(replies), asker)
                step.model, replies, asker = step.model or model, replies + 1, step
                self.events.append(Event(step, agent))
            elif type(step) is ToolCall:
                self.events += [Event(step, agent, asker=asker)] if id(step) in kept else []
                for one in started.get(step.position, ()):
                    settle_delegation(step, *self._add_sub_agent(one, agent))
            elif agent.parent is None:
                self.events.append(Event(step))
        for one in started.get(None, ()):
            self._add_sub_agent(one, agent)
        for listed in harness.values():
            self._add_harness_calls(listed, asker)
        return exchange, end

    def _add_harness_calls(self, listed: list[Source], asker: ModelCall | None) -> None:
        for call in Exchange(Truncation(()), span_id=self.span_id).read(_read_messages(listed)).calls:
            call.agent, call.offered, call.schema = NO_AGENT, True, None  # no model chose it from a list
            self.events.append(Event(call, asker=asker))

    def _add_sub_agent(self, source: Source, parent: Agent) -> tuple[SubAgent, End]:
        self._sub_agents += 1
        agent = Agent(read_label(source, "name"), self._sub_agents, parent, "call", parent)
        self.events.append(opening := Event(None, agent))
        try:
            exchange, end = self.add(source, agent)
        except Rejected as error:
            raise Rejected(error.reason, f"sub_agents: {error.detail}") from None
        self.events.append(Event(None, agent))
        if source.get("complete") is False:
            worker = new_worker(agent.number, agent.name, SPANS_MISSING, End(SPANS_MISSING, SPANS_MISSING))
        else:
            worker = new_worker(agent.number, agent.name, _task(exchange), end)
            if end.stopped_on_tool:
                worker.outcome = ENDING_UNKNOWN  # it may have returned its last result to its parent
        worker.span_id, worker.role = self.span_id, read_label(source, "role")
        worker.offered_tools = lambda: exchange.tools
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


def _sort_messages(source: Source) -> tuple[list[Source], dict[int, list[Source]]]:
    """The agent's own messages, and the harness's calls and their results by how many replies came before them."""
    listed = source.get("messages")
    if type(listed) is not list:
        raise Rejected("invalid_transcript", "`messages` must be a list")
    own, harness, replies = [], defaultdict(list), 0
    for index, message in enumerate(listed):
        role = message.get("role") if type(message) is dict else None
        if (role not in _PLAIN_ROLES or "tool_calls" in message) and (problem := _problem(message)):
            raise Rejected("invalid_transcript", f"messages[{index}] {problem}")
        if message.get("requestor") == "harness":
            harness[replies].append(message)
        else:
            own.append(message)
            replies += role == "assistant"
    return own, harness


def _read_messages(listed: list[Source], system: Any = None) -> list[Said]:
    # Models do send null content, but users do not: where a user's is null, content was taken out.
    empty = [one for one in listed if one.get("content") is None]
    if any(one.get("role") == "user" and not (one.get("tool_calls") or one.get("parts")) for one in empty):
        hidden = {"content": CONTENT_NOT_CAPTURED}
        listed = [one | hidden if "role" in one and one.get("content") is None else one for one in listed]
    messages: list[Said] = []
    for message in [{"role": "system", "content": system}, *listed] if system else listed:
        has_speaker = message.get("role") or read_role(message["type"]) or item_role(message["type"], "assistant")
        said = read_message(message, "assistant") if has_speaker else CONTENT_UNREADABLE
        add_message(messages, Said("system", said, unreadable=True) if isinstance(said, Missing) else said)
    return messages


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
    end = End(ending, answer, rule == "stopped_at_a_tool", decided_by=rule)
    end = answered(answer, rule) if ending == "answered" else end
    return end._replace(cause=_cause(steps, stop_reason if type(stop_reason) is str else "", end.ending))


def _cause(steps: Exchange, stop_reason: str, ending: Maybe[Ending]) -> Maybe[StopCause | None]:
    """Whether the context's size or a filter is what ended the run."""
    if ending in ("paused", "handoff", "cancelled"):
        return None
    if cause := stated_cause(stop_reason) or read_stop_cause(stop_reason):
        return cause
    if not steps.spoken_to and (cause := "content_blocked" if steps.last_refused else stated_cause(steps.last_finish)):
        return cause
    if ending == "provider_error" and not says("provider_busy_type", stop_reason):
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
