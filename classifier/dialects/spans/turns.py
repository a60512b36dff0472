"""One agent's model calls, each with its reply and the tool spans that followed it."""

import re
from collections import Counter
from itertools import pairwise
from typing import Any, cast

from msgspec import Struct, field

from classifier.dialects import conventions
from classifier.dialects.content.errors import Error, is_budget_error, read_interruption
from classifier.dialects.content.exchange import read_usage
from classifier.dialects.content.messages import as_reply
from classifier.dialects.content.said import Request, Said, without_reasoning
from classifier.dialects.content.stops import read_finish_reason
from classifier.dialects.content.values import Truncation
from classifier.dialects.content.words import meaning, says
from classifier.dialects.conventions import events
from classifier.dialects.conventions.lookup import read, read_first, read_name_at
from classifier.dialects.spans.agents import AgentSpans, Step
from classifier.dialects.spans.nodes import Node, failed, raised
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

SIBLINGS_COMPARED = 8
TAIL_READ = 4000

_RAW_CUT_REPLY = re.compile(r'"(?:finish_reason|stop_reason|reason)": ?"(length|max_tokens|max_output_tokens)"')
_RAW_FINISH = re.compile(r"""(?:finish|stop)_reason(?:["']: ?|=)["'](\w+)""")


class Turn(Struct, eq=False):
    step: Step
    call: ModelCall
    reply: Maybe[Said]
    error: Error | None
    start_ns: int
    executions: list[Step] = field(default_factory=list)
    after: list[Said] | None = None
    """The messages between this reply and the next, where a later history was matched to it."""
    known_history: Maybe[list[Said]] | None = None

    @property
    def requests(self) -> list[Request]:
        """Those of its reply, if that is in sight."""
        return [] if isinstance(self.reply, Missing) else self.reply.requests

    def history(self) -> Maybe[list[Said]]:
        if self.known_history is None:
            self.known_history = conventions.read_history(self.step.spans)
        return self.known_history

    def holds_a_loop(self, tool: Step) -> bool:
        """Whether the tool ran inside this span, unasked for as far as we know. A client may run a whole loop so."""
        is_asked_for = self.call.finish_reason == "tool_calls" or not isinstance(self.reply, Missing)
        return tool.node.parent is self.step.node and not is_asked_for

    def followed_by(self, next_turn: "Turn") -> Maybe[list[Said]]:
        """What came after this reply: results, and anything that the user said."""
        if self.after is not None:
            return self.after
        history = next_turn.known_history
        if history is None:
            history = conventions.read_history(next_turn.step.spans)  # not kept, since a long run has hundreds
        if isinstance(history, Missing):
            next_turn.known_history = history
            return history
        last = max((index for index, said in enumerate(history) if said.role == "assistant"), default=None)
        if last is None and not isinstance(before := self.history(), Missing):
            old = {(said.role, said.text) for said in before if not said.responses}
            history = [said for said in history if said.responses or (said.role, said.text) not in old]
        self.after = history if last is None else history[last:]
        return self.after


def token_count(spans: list[Span], field: str, otherwise: int | None = None) -> int | None:
    value = read_first(spans, field)
    if value is None:
        return otherwise
    if type(value) is int and 0 <= value < 2**53:
        return value
    if type(value) is str and value.isascii() and value.isdigit() and len(value) < 16:
        return int(value)
    return int(value) if type(value) is float and 0 <= value < 2**53 else None


def stated_finish(spans: list[Span]) -> Any:
    stated = read_first(spans, "finish_reason")
    for span in spans:
        stated = stated or (events.finish_reason(span) if span.events else None)
    return stated or None


def read_model_calls(steps: list[Step], agent: int, truncation: Truncation) -> list[Turn]:
    """In order, with each call once. Side calls are still among them."""
    turns = [turn for step in _without_replays(steps) if (turn := _read_turn(step, agent))]
    if len({turn.start_ns for turn in turns}) < len(turns):
        # The clock cannot order them, but each call's input is longer than the one before.
        turns.sort(key=lambda turn: (turn.start_ns, _input_size(turn), turn.call.finish_reason != "tool_calls"))
    for turn in turns:
        _describe(turn, truncation)
    return turns


def _without_replays(steps: list[Step]) -> list[Step]:
    """A response's id is on every replay of its span. Test doubles reuse ids, so the rest must be the same too."""
    first: dict[str, Step] = {}
    kept = []
    for step in steps:
        attributes = step.spans[0].attributes
        response = attributes.get("gen_ai.response.id")
        earlier = first.setdefault(response, step) if type(response) is str else step
        is_same = earlier is not step and earlier.spans[0].attributes == attributes
        if not is_same or {"messages", "input", "input_tokens"}.isdisjoint(step.spans[0].locations):
            kept.append(step)
    return kept


def _input_size(turn: Turn) -> tuple[int, int]:
    history = turn.history()
    return (0 if isinstance(history, Missing) else len(history)), turn.call.input_tokens or 0


def _read_turn(step: Step, agent: int) -> Turn | None:
    spans = step.spans
    if len(spans) > 1 and failed(spans[-1]) and _succeeded(spans[0]):
        step.spans = spans = [span for span in spans if not failed(span)]  # a retry or a fallback made them good
    innermost = spans[-1]
    error = raised(innermost) if failed(innermost) else None
    if error is None and len(spans) > 1 and failed(spans[0]) and (outer := raised(spans[0])):
        never_came = outer.says("timeout") or says("provider_busy_type", outer.type or "")
        error = outer if never_came else None
    if error and is_budget_error(error.type, ""):
        return None  # the limit was checked inside the span, before any request
    stated = stated_finish(spans)
    finish = read_finish_reason(stated) if stated else None
    reply = conventions.read_reply(spans, asks_for_tools=finish == "tool_calls")
    finish = _unstated_finish(step, reply) if finish is None else finish
    if not isinstance(reply, Missing) and reply.unreadable and not reply.requests:
        reply = CONTENT_UNREADABLE
    broke = error is not None
    if error and meaning("errors", f"{error.type} {error.message[:400]}") == "cut_reply":
        broke, finish = False, "length"
    elif error and (read_interruption(*error) or any(node.kind == "tool" for node in step.node.children)):
        broke = False  # it is the caller's doing, or a tool's that ran inside the span
    elif error and isinstance(finish, Missing) and "redacted" not in error.message.lower():
        finish = "error"
    if finish == "error" and error is None:
        broke, error = True, Error(None, "")
    if finish == "tool_calls" and not isinstance(reply, Missing) and not (reply.requests or reply.hosted):
        reply = CONTENT_NOT_CAPTURED
    usage = read_usage(None if isinstance(reply, Missing) else reply.source.get("usage"))
    call = ModelCall(
        failed=broke,
        finish_reason=finish,
        text="",
        has_text=False,
        requested_tools=False,
        model=read_name_at(spans, "model"),
        error_type=error.type if error and broke else None,
        input_tokens=token_count(spans, "input_tokens", usage[0]),
        output_tokens=token_count(spans, "output_tokens", usage[1]),
        agent=agent,
        span_id=spans[0].span_id,
        attributes=spans[0].attributes,
    )
    turn = Turn(step, call, Said("assistant") if broke else reply, error, innermost.start_ns)
    wrote_nothing = finish == "stop" and call.output_tokens == 0 and call.input_tokens
    if wrote_nothing and reply is CONTENT_NOT_CAPTURED and not isinstance(turn.history(), Missing):
        turn.reply = Said("assistant")  # content is recorded, and an empty reply often gets no attribute
    return turn


def _succeeded(span: Span) -> bool:
    return not failed(span) and (bool(stated_finish([span])) or not isinstance(conventions.read_reply([span]), Missing))


def _unstated_finish(step: Step, reply: Maybe[Said]) -> Maybe[FinishReason]:
    """The finish reason of a span that has no attribute for it: from its reply, its raw output or its parent's."""
    stated = None if isinstance(reply, Missing) else reply.finish
    if not stated and type(raw := read_first(step.spans, "output")) is str and "reason" in raw:
        match = _RAW_CUT_REPLY.search(raw) or _RAW_FINISH.search(raw)
        stated = match and match[1]
    stated = stated or _finish_in_parent(step.node)
    return read_finish_reason(stated) if stated else FINISH_REASON_MISSING


def _finish_in_parent(node: Node) -> str | None:
    """A framework's step round one model call may keep the whole reply, where the model's span has only its words."""
    parent = node.parent
    if parent is None or type(raw := read(parent.span, "output")) is not str:
        return None
    siblings = (other.kind for other in parent.children if other is not node)
    if len(parent.children) > SIBLINGS_COMPARED or not {"other", "chain"}.issuperset(siblings):
        return None
    found = _RAW_FINISH.findall(raw[-TAIL_READ:])
    return found[-1] if len(set(found)) == 1 else None


def recover_replies(agent: AgentSpans, turns: list[Turn], truncation: Truncation) -> bool:
    """Looks for hidden replies in the last call's history and in the agent's output. True if it found any."""
    hidden = [turn for turn in turns if isinstance(turn.reply, Missing) and not turn.call.failed]
    if not hidden:
        return False
    answered = [turn for turn in turns if not turn.call.failed]
    output = conventions.read_agent_output(agent.spans)
    in_output = not isinstance(output, Missing) and output[0].role != "assistant" and _align(answered, output)
    if not in_output and hidden[0] is not turns[-1]:
        _align([turn for turn in answered if turn is not turns[-1]], turns[-1].history())
    found = [turn for turn in hidden if not isinstance(turn.reply, Missing)]
    for turn in found:
        _describe(turn, truncation)
    return bool(found)


def restore_omitted_calls(turns: list[Turn], truncation: Truncation) -> None:
    """For a stack whose replies hold only words: a reply's calls are those that the next history adds."""
    for turn, following in pairwise(turns):
        if not turn.step.node.stack.traits.replies_omit_calls or turn.call.failed:
            continue
        before, after = turn.history(), following.history()
        if isinstance(before, Missing) or isinstance(after, Missing):
            turn.reply = before if isinstance(before, Missing) else cast("Missing", after)
        else:
            old = Counter((one.id, one.name) for said in before for one in said.requests)
            new = []
            for one in (one for said in after for one in said.requests):
                old[one.id, one.name] -= 1
                new += [one] * (old[one.id, one.name] < 0)
            turn.reply = Said("assistant", "" if isinstance(turn.reply, Missing) else turn.reply.text, new)
            turn.after = after[len(before) :] if len(after) > len(before) else None
        _describe(turn, truncation)


def _align(turns: list[Turn], messages: Maybe[list[Said]]) -> bool:
    """Takes hidden replies from the messages. False unless they have a reply a turn, and agree with those in sight."""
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
        if not isinstance(turn.reply, Missing) and [r.id for r in turn.requests] != [r.id for r in reply.requests]:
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
        call.text = call.has_text = reply
        call.requested_tools = call.finish_reason == "tool_calls" or reply
        return
    call.requested_tools = bool(reply.requests) or reply.asks_for_approval
    if isinstance(reply.text, Missing):
        call.text = call.has_text = reply.text
    elif reply.text and truncation.is_cut(reply.text):
        call.text, call.has_text = CONTENT_TRUNCATED, bool(without_reasoning(reply.text).strip()) or CONTENT_TRUNCATED
    else:
        call.text = without_reasoning(reply.text)
        call.has_text = bool(call.text.strip())


def infer_requests(turns: list[Turn], whole: bool) -> None:
    """Whether a hidden reply asked for tools shows in its finish reason and in what ran after it."""
    hidden = [turn for turn in turns if isinstance(turn.reply, Missing)]
    if not hidden:
        return
    says_so = any(turn.call.finish_reason == "tool_calls" for turn in turns)
    went_on = any(turn.call.finish_reason == "stop" and turn.call.requested_tools is not False for turn in turns[:-1])
    for turn in hidden:
        call, traits = turn.call, turn.step.node.stack.traits
        vague = traits.stops_on_tool_turns or meaning("models", call.model or "") or (went_on and not says_so)
        if call.finish_reason == "tool_calls":
            call.requested_tools = True
        elif turn.executions:
            if vague or isinstance(call.finish_reason, Missing):
                call.requested_tools = True
        elif (whole and traits.traces_every_request) or (call.finish_reason in ("stop", "length") and not vague):
            call.requested_tools = False
