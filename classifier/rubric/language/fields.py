"""The code behind each field that a rule can read, and finding a field by its path. fields.yaml describes them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, get_args

from classifier.config.yamlfile import read_yaml
from classifier.model.attributes import CITATIONS_REQUIRED, COHORT, UNATTENDED
from classifier.model.errors import did_you_mean
from classifier.model.missing import SPANS_MISSING, Maybe, Missing, missing
from classifier.model.names import MANY_WORDS, plain_code, plain_name
from classifier.model.run import Ending, FinishReason, ModelCall, Outcome, Passing, Refusal, Role, StopCause
from classifier.model.tools import ToolKind
from classifier.rubric.facts import (
    calls,
    checkpoints,
    claims,
    delegation,
    ending,
    evaluations,
    grounding,
    judge,
    loops,
    recovery,
    reference,
    repeats,
    retrieval,
    searches,
    tools,
    turns,
    unbacked,
    workers,
    writes,
)
from classifier.rubric.facts.context import HIDDEN_ATTRIBUTES, Facts
from classifier.rubric.language.condition import Field, Getter, Subject
from classifier.rubric.logic import Truth
from classifier.rubric.values import dig

ATTRIBUTE_MISSING = missing("attribute_missing")
USAGE_MISSING = missing("usage_missing")


def _fact(derive: Callable[[Facts], Any], **more: Any) -> Field:
    """A field of the run."""
    return Field(lambda _, facts: derive(facts), **more)


def _outline(derive: Callable[[Facts], Any], **more: Any) -> Field:
    """A field of the run that is part of its outline."""
    return _fact(derive, outline=derive, **more)


def _is_set(derive: Callable[[Facts], Any]) -> Callable[[Facts], Truth]:
    return lambda facts: value if isinstance(value := derive(facts), Missing) else value is not None


def _setting(parameter: str, attribute: str) -> Field:
    """A flag that the rubric sets for every run, or an attribute for one."""
    return _outline(lambda facts: getattr(facts.parameters, parameter) or facts.flag(attribute))


def _held(name: str, **more: Any) -> Field:
    """A field that is an attribute of the item."""
    return Field(lambda item, _: getattr(item, name), held=name, **more)


def _or(value: Any, unset: Missing | None) -> Any:
    return unset if value is None else value


def _label(name: str) -> Field:
    return _fact(lambda facts: _or(getattr(facts.run, name), facts.run.hidden_attributes))


def _run_tokens(name: str) -> Field:
    return _fact(lambda facts: _or(getattr(facts.run, name), USAGE_MISSING) if facts.lost is None else facts.lost)


def _duration(facts: Facts) -> float | Missing:
    start, end = facts.run.start_ns, facts.run.end_ns
    if facts.lost is not None:
        return facts.lost
    return (end - start) / 1e9 if start and end and end >= start else USAGE_MISSING


def _pass_percentage(facts: Facts) -> Any:
    verdict = judge.judgement(facts).verdict
    return _or(verdict.pass_percentage, USAGE_MISSING) if isinstance(verdict, evaluations.Verdict) else verdict


def _judge_step(facts: Facts) -> Any:
    return judge.judgement(facts).source


def _attributes(step: Any, _: Facts) -> Any:
    return (lambda _: SPANS_MISSING) if step.attributes is HIDDEN_ATTRIBUTES else step.attributes.get


def _written_call(reply: ModelCall, _: Facts) -> Maybe[str | None]:
    names = reply.written_calls
    return names if isinstance(names, Missing) else names[0] if names else None


def _of_sub_agent(get: Getter) -> Field:
    """A sub-agent's name or role. With no span it is the model's argument, so evidence shows it only if plain."""
    return Field(get, shown=lambda one, facts: plain_name(get(one, facts)) if one.number < 0 else get(one, facts))


_ITSELF = Field(lambda item, _: item)
_AGENT = Field(lambda step, facts: _or(step.agent_name, facts.lost))
_OUTCOME = _held("outcome", choices=get_args(Outcome))
_ERROR_TYPE = _held("error_type", shown=lambda step, _: plain_code(step.error_type))

_CODE: dict[str, dict[str, Field]] = {
    "run": {
        "service_name": _label("service_name"),
        "agent": _label("agent_name"),
        "environment": _label("environment"),
        "model": _label("model"),
        "version": _label("version"),
        "cohort": _fact(lambda facts: facts.attribute(COHORT)),
        "attributes": _fact(attrgetter("attribute")),
        "ending": _outline(ending.ending, choices=get_args(Ending), step=ending.ending_step),
        "stop_cause": _outline(attrgetter("run.stop_cause"), choices=get_args(StopCause), step=ending.last_model_call),
        "handed_off": _fact(ending.handed_off),
        "answer": _fact(attrgetter("run.answer"), step=ending.last_model_call),
        "last_words": _fact(ending.last_words),
        "closing_words": _fact(ending.closing_words, step=ending.last_model_call),
        "plain_answer": _fact(ending.is_plain_answer),
        "replied_by_tool": _fact(ending.replied_by_tool),
        "format_declared": _outline(ending.format_declared),
        "answer_breaks_format": _fact(ending.answer_breaks_format, step=ending.last_model_call),
        "input_tokens": _run_tokens("input_tokens"),
        "output_tokens": _run_tokens("output_tokens"),
        "duration_seconds": _fact(_duration),
        "unattended": _setting("unattended", UNATTENDED),
        "citations_required": _setting("citations_required", CITATIONS_REQUIRED),
        "required_checks_passed": _outline(calls.required_checks_passed),
        "judge.required": _outline(judge.judge_required),
        "judge.has_verdict": _outline(_is_set(judge.judge_success)),
        "judge.success": _outline(judge.judge_success, step=_judge_step),
        "judge.pending": _outline(judge.is_pending),
        "judge.confirmed": _outline(judge.confirmed),
        "judge.pass_percentage": _fact(_pass_percentage, step=_judge_step),
        "judge.lists_failed_checks": _fact(_is_set(reference.stated_checks)),
        "judge.failed_checks": _fact(reference.failed_checks, step=_judge_step),
        "evaluations": _fact(evaluations.latest_evaluations),
        "reference.has_actions": _fact(_is_set(lambda facts: facts.attribute(reference.ACTIONS))),
        "reference.actions": _fact(reference.expected_actions),
        "reference.answer": _fact(lambda facts: facts.attribute(reference.ANSWER)),
        "reference.answer_findable": _fact(_is_set(reference.expected_answers)),
        "reference.answer_retrieved": _fact(reference.answer_retrieved),
        "reference.answer_given": _fact(reference.answer_given),
        "checkpoint.index": _fact(checkpoints.checkpoint_index),
        "checkpoint.recurs": _fact(attrgetter("recurs"), second_pass=True),
        "calls": _outline(turns.own_calls),
        "model_calls": _fact(turns.model_calls),
        "last_model_call": _fact(ending.last_model_calls),
        "messages": _fact(turns.own_messages),
        "turns": _fact(turns.own_turns),
        "has_earlier_turn": _outline(turns.has_earlier_turn),
        "sub_agents": _outline(delegation.sub_agents),
        "handoffs": _outline(delegation.handoffs),
        "retrievals": _outline(retrieval.retrievals),
        "documents": _fact(retrieval.documents),
        "citations": _fact(retrieval.citations, step=ending.last_model_call),
        "expected_chunks": _outline(retrieval.expected_chunks),
        "expected_chunks_adjacent": _fact(retrieval.expected_chunks_adjacent),
    },
    "call": {
        "name": _held("name", shown=tools.shown_name),
        "tool": Field(tools.tool_name, shown=tools.shown_tool),
        "kind": Field(tools.call_kind, choices=get_args(ToolKind)),
        "outcome": _OUTCOME,
        "error_type": _ERROR_TYPE,
        "argument_values": Field(calls.argument_values),
        "breaks_schema": Field(calls.arguments_break_schema),
        "outside_allowed_values": Field(calls.outside_allowed_values),
        "refusal": _held("refusal", choices=get_args(Refusal)),
        "rejected_method": Field(calls.rejected_method),
        "recovered": Field(recovery.recovered),
        "corrected": Field(recovery.corrected),
        "writes": Field(writes.is_sure_write),
        "repeats_write": Field(writes.repeats_write),
        "addressed": Field(turns.addressed),
        "failed_before": Field(repeats.failed_before),
        "in_loop": Field(loops.in_loop),
        "came_back_empty": Field(searches.came_back_empty),
        "ends_fruitless_search": Field(searches.ends_fruitless_search),
        "extra": Field(partial(reference.difference, "extra")),
        "wrong_argument": Field(partial(reference.difference, "wrong_argument"), shown=reference.shown_argument),
    },
    "argument": {
        "key": _held("key", shown=lambda argument, _: tools.shown_key(argument.key, argument.call)),
        "is_source_code": Field(calls.is_source_code),
        "seen_earlier": Field(grounding.seen_earlier),
        "ungrounded": Field(writes.is_ungrounded),
    },
    "model_call": {
        "error_type": _ERROR_TYPE,
        "finish_reason": _held("finish_reason", choices=get_args(FinishReason)),
        "written_call": Field(_written_call),
        "input_tokens": Field(lambda reply, _: _or(reply.input_tokens, USAGE_MISSING)),
        "output_tokens": Field(lambda reply, _: _or(reply.output_tokens, USAGE_MISSING)),
    },
    "message": {"role": _held("role", choices=get_args(Role))},
    "turn": {
        "request": Field(turns.new_request),
        "closing_words": Field(turns.closing_words, of_reply=True),
        "answered": Field(turns.is_answered),
        "plain_answer": Field(turns.is_plain_answer),
        "handed_off": Field(turns.handed_off),
        "repeats_request": Field(repeats.repeats_request),
        "claims_without_call": Field(unbacked.claims_without_call, of_reply=True),
        "claimed_calls": Field(claims.undone_calls),
        "claimed_sub_agents": Field(workers.claimed_workers),
    },
    "handoff": {
        "from_agent": _held("giver"),
        "to_agent": _AGENT,
        "via": _held("via", choices=get_args(Passing)[1:]),
        "in_loop": Field(delegation.handoff_in_loop),
    },
    "sub_agent": {
        "name": _of_sub_agent(lambda agent, _: agent.name),
        "role": _of_sub_agent(delegation.role),
        "outcome": _OUTCOME,
        "error_type": _ERROR_TYPE,
        "failure": Field(workers.failure, choices=get_args(workers.Failure)),
        "reports_success": Field(workers.reports_success),
        "task_done": Field(workers.task_done),
        "inspections": Field(delegation.inspections),
        "repeats_finished_task": Field(delegation.repeats_finished_task),
    },
    "citation": {
        "source": _ITSELF,
        "retrieved": Field(retrieval.citation_retrieved),
        "in_corpus": Field(retrieval.citation_in_corpus),
    },
    "chunk": {"id": _ITSELF, "retrieved": Field(retrieval.chunk_retrieved)},
    "action": {
        "name": _held("name", shown=lambda action, _: plain_name(action.name, MANY_WORDS)),
        "missing": Field(partial(reference.difference, "missing")),
    },
    "evaluation": {
        "name": _held("name", shown=lambda one, facts: evaluations.shown_evaluator(one, facts.parameters)),
        "verdict": Field(lambda one, facts: evaluations.verdict_name(one, facts.parameters), choices=("pass", "fail")),
        "label": Field(lambda one, _: evaluations.label_of(one)),
        "score": Field(lambda one, _: evaluations.score_of(one)),
    },
    "check": {
        "group": _held("group", shown=lambda check, _: plain_name(check.group)),
        "name": _held("name", shown=reference.shown_check),
    },
    "span": {"attributes": Field(_attributes), "by_sub_agent": Field(lambda step, _: step.agent != 0)},
    "step": {
        "agent": _AGENT,
        "earlier_calls": _fact(turns.all_calls, side="earlier"),
        "later_calls": _fact(turns.own_calls, side="later"),
        "earlier_messages": _fact(turns.all_messages, side="earlier"),
        "later_messages": _fact(turns.all_messages, side="later"),
        "previous_user_message": Field(turns.previous_user_message),
    },
}
"""A field that is not listed here is the item's attribute of that name."""

OWN_FIELDS: dict[Any, dict[str, Field]] = {
    subject: {name: replace(_CODE.get(subject, {}).get(name) or _held(name), **about) for name, about in own.items()}
    for subject, own in read_yaml(Path(__file__).with_suffix(".yaml")).data.items()
}
SPAN_FIELDS, ORDER_FIELDS = OWN_FIELDS.pop("span"), OWN_FIELDS.pop("step")
_SHARED = dict.fromkeys(("call", "model_call", "sub_agent", "retrieval"), SPAN_FIELDS | ORDER_FIELDS)
_SHARED["message"] = ORDER_FIELDS
FIELDS: dict[Subject, dict[str, Field]] = {name: own | _SHARED.get(name, {}) for name, own in OWN_FIELDS.items()}


def resolve(path: str, subjects: tuple[Subject, ...], absent_attribute: Any, keywords: tuple[str, ...] = ()) -> Field:
    """Finds the field that a path names. `subjects` are the enclosing items, outermost first. Raises ValueError."""
    head, _, rest = path.partition(".")
    if head == "run" and rest:
        return resolve(rest, ("run",), absent_attribute)
    if head == "outer" and rest:
        if len(subjects) < 2:
            raise ValueError("there is no outer item here: `outer.` is for a list inside another")
        field = resolve(rest, subjects[-2:-1], absent_attribute)
        if field.kind == "items":
            raise ValueError("`outer.` reads values, not lists")
        return replace(
            field, get=_of_outer(field.get), held="", of_outer=True, shown=field.shown and _of_outer(field.shown)
        )

    fields = FIELDS[subjects[-1]]
    if path in fields:
        if fields[path].kind == "attributes":
            raise ValueError("name the attribute, as in `attributes.tenant.id`")
        return fields[path]
    if head in fields and fields[head].kind == "attributes":
        return _attribute(fields[head], rest, absent_attribute)
    if head in fields and fields[head].kind == "json":
        whole, steps = fields[head], tuple(rest.split("."))
        return replace(whole, get=lambda item, facts: dig(whole.get(item, facts), steps), held="")

    hint = f" (did you mean 'run.{path}'?)" if path in FIELDS["run"] else did_you_mean(path, [*fields, *keywords])
    raise ValueError(f"a {subjects[-1].replace('_', ' ')} has no field {path!r}{hint}")


def _of_outer(get: Getter) -> Getter:
    return lambda _, facts: get(facts.outer, facts)


def _attribute(field: Field, name: str, absent: Any) -> Field:
    read = field.get
    return replace(field, kind="json", get=lambda *of: _or(read(*of)(name), absent), needs=("attributes",))
