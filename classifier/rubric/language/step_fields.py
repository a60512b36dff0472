"""The fields of the things in a run, and the table of all fields."""

from typing import Any, get_args

from classifier.model.missing import SPANS_MISSING, Maybe, Missing
from classifier.model.names import MANY_WORDS, plain_code, plain_name
from classifier.model.run import FinishReason, ModelCall, Outcome, Passing, Refusal, Role
from classifier.model.tools import ToolKind
from classifier.rubric.facts import (
    calls,
    claims,
    delegation,
    evaluations,
    flow,
    grounding,
    loops,
    recovery,
    reference,
    repeats,
    retrieval,
    searches,
    tools,
    turns,
    workers,
    writes,
)
from classifier.rubric.facts.context import HIDDEN_ATTRIBUTES, Facts
from classifier.rubric.language.condition import Field, Getter, Subject
from classifier.rubric.language.run_fields import CONTENT, REFERENCE, RUN_FIELDS, USAGE_MISSING

DEFINITIONS = ("tool_definitions",)


def _tokens(name: str) -> Field:
    def get(call: Any, _: Facts) -> Any:
        count = getattr(call, name)
        return USAGE_MISSING if count is None else count

    return Field("number", get, f"Its {name.replace('_', ' ')}")


def _attributes(step: Any, _: Facts) -> Any:
    return (lambda _: SPANS_MISSING) if step.attributes is HIDDEN_ATTRIBUTES else step.attributes.get


def _written_call(reply: ModelCall, _: Facts) -> Maybe[str | None]:
    names = reply.written_calls
    return names if isinstance(names, Missing) else names[0] if names else None


def _shown_of_sub_agent(get: Getter) -> Getter:
    """A sub-agent with no span is known only by the arguments that the model wrote for it."""
    return lambda agent, facts: plain_name(get(agent, facts)) if agent.number < 0 else get(agent, facts)


def _agent(step: Any, facts: Facts) -> Maybe[str | None]:
    return facts.lost if step.agent_name is None else step.agent_name


_NAME: Getter = lambda item, _: item.name  # noqa: E731
_ALL_CALLS: Getter = lambda _, facts: flow.all_calls(facts)  # noqa: E731
_ALL_MESSAGES: Getter = lambda _, facts: flow.all_messages(facts)  # noqa: E731

ORDER_FIELDS: dict[str, Field] = {
    "agent": Field("name", _agent, "The agent that held control; null for the user, a harness or an unnamed agent"),
    "earlier_calls": Field(
        "items", _ALL_CALLS, "Calls before it, in earlier conversation turns too", of="call", side="earlier"
    ),
    "later_calls": Field(
        "items", lambda _, facts: (facts.run.calls, facts.calls_gap), "Calls after it", of="call", side="later"
    ),
    "earlier_messages": Field("items", _ALL_MESSAGES, "Messages before it", CONTENT, of="message", side="earlier"),
    "later_messages": Field("items", _ALL_MESSAGES, "Messages after it", CONTENT, of="message", side="later"),
    "previous_user_message": Field("text", flow.previous_user_message, "The user's last words before it", CONTENT),
}
SPAN_FIELDS: dict[str, Field] = {
    "attributes": Field("attributes", _attributes, "Its span's"),
    "by_sub_agent": Field("flag", lambda step, _: step.agent != 0, "A sub-agent made it"),
}
_OUTCOME_FIELDS: dict[str, Field] = {
    "outcome": Field("name", lambda step, _: step.outcome, "What came of it", choices=get_args(Outcome)),
    "error_type": Field(
        "name",
        lambda step, _: step.error_type,
        "The error's class or code",
        shown=lambda step, _: plain_code(step.error_type),
    ),
    "error_message": Field("text", lambda step, _: step.error_message, "What it said on failing", CONTENT),
}

OWN_FIELDS: dict[Subject, dict[str, Field]] = {
    "run": RUN_FIELDS,
    "call": {
        "name": Field("name", lambda call, _: call.name, "The tool", shown=tools.shown_name),
        "tool": Field(
            "name", tools.tool_name, "Its name or, for one of `wrapper_tools`, the inner tool's", shown=tools.shown_tool
        ),
        "kind": Field("name", tools.call_kind, "What its tool does", choices=get_args(ToolKind)),
        **_OUTCOME_FIELDS,
        "arguments": Field("json", lambda call, _: call.arguments, "Its arguments", CONTENT),
        "argument_values": Field(
            "items", calls.argument_values, "Every scalar in its arguments, at any depth", CONTENT, of="argument"
        ),
        "result": Field("json", lambda call, _: call.result, "Its result", CONTENT),
        "offered": Field("flag", lambda call, _: call.offered, "The model was given this tool", DEFINITIONS),
        "malformed": Field("flag", lambda call, _: call.malformed, "The arguments are not JSON", CONTENT),
        "breaks_schema": Field(
            "flag", calls.arguments_break_schema, "The arguments break the tool's schema", (*CONTENT, *DEFINITIONS)
        ),
        "outside_allowed_values": Field(
            "flag", calls.outside_allowed_values, "An argument is outside `allowed_values`", CONTENT
        ),
        "refusal": Field(
            "name",
            lambda call, _: call.refusal,
            "Why a framework or validator turned it down, if one did",
            CONTENT,
            choices=get_args(Refusal),
        ),
        "rejected_method": Field(
            "text", calls.rejected_method, "The API or method that its error says does not exist", CONTENT
        ),
        "recovered": Field(
            "flag", recovery.recovered, "A later call did its work, on the same target or a corrected one"
        ),
        "writes": Field("flag", writes.is_sure_write, "It is known to change something, and is no shell command"),
        "repeats_write": Field(
            "flag", writes.repeats_write, "The same write had worked in this turn, and is not meant to repeat", CONTENT
        ),
        "addressed": Field(
            "flag",
            turns.addressed,
            "Before the user's last turn, and before any claim of success, the agent admitted a failure or got another "
            "call to work",
            CONTENT,
        ),
        "failed_before": Field(
            "flag",
            repeats.failed_before,
            "The same call got the same error in an earlier conversation turn, and has not worked since",
            CONTENT,
        ),
        "in_loop": Field("flag", loops.in_loop, "It completes `loop_repeats` equal calls and results", CONTENT),
        "came_back_empty": Field("flag", searches.came_back_empty, "It found nothing", CONTENT),
        "ends_fruitless_search": Field(
            "flag",
            searches.ends_fruitless_search,
            "It is the last of `empty_searches` different, empty look-ups, and nothing was found or written after",
            CONTENT,
        ),
        "extra": Field("flag", reference.call_is_extra, "It is a write that worked and was not expected", REFERENCE),
        "wrong_argument": Field(
            "name",
            reference.wrong_argument,
            "For an expected write, the first argument that differs from the reference, if any",
            (*CONTENT, *REFERENCE),
            shown=lambda call, facts: tools.shown_key(reference.wrong_argument(call, facts), call),
        ),
    },
    "argument": {
        "key": Field(
            "name",
            lambda argument, _: argument.key,
            "The nearest key above it",
            shown=lambda argument, _: tools.shown_key(argument.key, argument.call),
        ),
        "value": Field("json", lambda argument, _: argument.value, "The value"),
        "is_source_code": Field(
            "flag",
            calls.is_source_code,
            "It matches `placeholder_patterns` only as source code, as `a[HIDDEN_SIZE]` does",
            CONTENT,
        ),
        "seen_earlier": Field(
            "flag", grounding.seen_earlier, "It is in an earlier message, result or document", CONTENT
        ),
        "ungrounded": Field(
            "flag", writes.is_ungrounded, "It is an id or address that no user, prompt or tool had given", CONTENT
        ),
    },
    "model_call": {
        "model": Field("name", lambda call, _: call.model, "The model"),
        "failed": Field("flag", lambda call, _: call.failed, "The call failed"),
        "error_type": _OUTCOME_FIELDS["error_type"],
        "finish_reason": Field(
            "name",
            lambda call, _: call.finish_reason,
            "Why the reply stopped",
            ("finish_reasons",),
            choices=get_args(FinishReason),
        ),
        "text": Field("text", lambda call, _: call.text, "The reply", CONTENT),
        "has_text": Field("flag", lambda call, _: call.has_text, "The reply is more than white space", CONTENT),
        "written_call": Field(
            "name", _written_call, "An offered tool whose call it wrote as text, if any", (*CONTENT, *DEFINITIONS)
        ),
        "requested_tools": Field("flag", lambda call, _: call.requested_tools, "The reply asks for a tool"),
        "input_tokens": _tokens("input_tokens"),
        "output_tokens": _tokens("output_tokens"),
    },
    "message": {
        "role": Field("name", lambda message, _: message.role, "Who wrote it", choices=get_args(Role)),
        "text": Field("text", lambda message, _: message.text, "Its text", CONTENT),
    },
    "turn": {
        "request": Field("text", turns.new_request, "What the user said; null if an earlier run was told it", CONTENT),
        "closing_words": Field(
            "text", turns.closing_words, "The agent's reply to it; null with none", CONTENT, of_reply=True
        ),
        "answered": Field("flag", turns.is_answered, "It ended on a reply, and not on a pause or an error", CONTENT),
        "plain_answer": Field("flag", turns.is_plain_answer, "It wrote nothing, and closes with mere facts", CONTENT),
        "handed_off": Field(
            "flag", turns.handed_off, "One of `handoff_tools` or `escalation_tools` was called and did not fail"
        ),
        "repeats_request": Field(
            "flag", repeats.repeats_request, "The user asks again for what no call has done", CONTENT
        ),
        "claims_without_call": Field(
            "flag",
            claims.claims_without_call,
            "It claims an action that an offered tool is for, and no call so far has tried it",
            (*CONTENT, *DEFINITIONS),
            of_reply=True,
        ),
        "claimed_calls": Field(
            "items",
            claims.undone_calls,
            "Calls, of earlier turns too, that its claim of success is about and that are not known to have worked",
            CONTENT,
            of="call",
        ),
        "claimed_sub_agents": Field(
            "items",
            workers.claimed_workers,
            "Workers whose task its claim of success is about, and that nobody did",
            CONTENT,
            of="sub_agent",
        ),
    },
    "handoff": {
        "from_agent": Field("name", lambda turn, _: turn.giver, "The agent that gave up control"),
        "to_agent": Field("name", _agent, "The agent that got it"),
        "via": Field("name", lambda turn, _: turn.via, "How it passed", choices=get_args(Passing)[1:]),
        "in_loop": Field(
            "flag",
            delegation.handoff_in_loop,
            "The agent gets control for the `loop_repeats`-th time, and no work was done between",
            CONTENT,
        ),
    },
    "sub_agent": {
        "name": Field("name", _NAME, "Its name", shown=_shown_of_sub_agent(_NAME)),
        "role": Field(
            "name",
            delegation.role,
            "Its `agent.role`, or `verifier` for one of `verifier_agents`",
            shown=_shown_of_sub_agent(delegation.role),
        ),
        **_OUTCOME_FIELDS,
        "task": Field("text", lambda agent, _: agent.task, "The task and context that it was given", CONTENT),
        "answer": Field(
            "text", lambda agent, _: agent.answer, "Its answer or, if it handed off, its last words", CONTENT
        ),
        "failure": Field(
            "name",
            workers.failure,
            "How its turn failed, by its end, its tools and its own admission; null if it did not",
            CONTENT,
            choices=get_args(workers.Failure),
        ),
        "reports_success": Field("flag", workers.reports_success, "Its answer claims success", CONTENT),
        "task_done": Field("flag", workers.task_done, "It did its task, or another agent did", CONTENT),
        "inspections": Field("number", delegation.inspections, "Its tool calls and retrievals"),
        "repeats_finished_task": Field(
            "flag", delegation.repeats_finished_task, "An agent of its name had already finished this task", CONTENT
        ),
    },
    "retrieval": {"failed": Field("flag", lambda step, _: step.failed, "The retrieval failed")},
    "document": {
        "id": Field("text", lambda document, _: document.id, "Its id"),
        "score": Field("number", lambda document, _: document.score, "Its score"),
        "text": Field("text", lambda document, _: document.text, "Its text"),
        "metadata": Field("json", lambda document, _: document.metadata, "Its metadata and its other keys"),
    },
    "citation": {
        "source": Field("text", lambda citation, _: citation, "The id, number, file or URL cited"),
        "retrieved": Field("flag", retrieval.citation_retrieved, "A retrieval or a tool returned that source"),
        "in_corpus": Field("flag", retrieval.citation_in_corpus, "It is in `corpus_index`; null with no index"),
    },
    "chunk": {
        "id": Field("text", lambda chunk, _: chunk, "Its id"),
        "retrieved": Field("flag", retrieval.chunk_retrieved, "It was retrieved", CONTENT),
    },
    "action": {
        "name": Field("name", _NAME, "The tool", shown=lambda action, _: plain_name(action.name, MANY_WORDS)),
        "arguments": Field("json", lambda action, _: action.arguments, "The arguments that are compared"),
        "missing": Field("flag", reference.action_is_missing, "It is a write, and no call that worked stands for it"),
    },
    "evaluation": {
        "name": Field(
            "name", _NAME, "The evaluator", shown=lambda one, facts: evaluations.shown_evaluator(one, facts.parameters)
        ),
        "verdict": Field(
            "name",
            lambda evaluation, facts: evaluations.verdict_name(evaluation, facts.parameters),
            "What its label or score means",
            choices=("pass", "fail"),
        ),
        "label": Field("text", lambda evaluation, _: evaluations.label_of(evaluation), "Its label, if any"),
        "score": Field("number", lambda evaluation, _: evaluations.score_of(evaluation), "Its score, if any"),
    },
    "check": {
        "group": Field(
            "name",
            lambda check, _: check.group,
            "Its group, such as `PASS_TO_PASS`",
            shown=lambda check, _: plain_name(check.group),
        ),
        "name": Field("name", _NAME, "Its name", shown=reference.shown_check),
    },
}

SPAN_SUBJECTS: tuple[Subject, ...] = ("call", "model_call", "sub_agent", "retrieval")
STEP_SUBJECTS: tuple[Subject, ...] = (*SPAN_SUBJECTS, "message")

FIELDS: dict[Subject, dict[str, Field]] = {
    subject: {
        **fields,
        **(SPAN_FIELDS if subject in SPAN_SUBJECTS else {}),
        **(ORDER_FIELDS if subject in STEP_SUBJECTS else {}),
    }
    for subject, fields in OWN_FIELDS.items()
}
