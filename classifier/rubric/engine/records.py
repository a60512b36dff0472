"""From measured runs to records."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import filterfalse
from operator import itemgetter
from typing import Any

import msgspec

from classifier.config.settings import RunSettings
from classifier.model.attributes import COHORT, TASK_ID
from classifier.model.caching import by_name
from classifier.model.feedback import RESPONSE_ID
from classifier.model.missing import Missing
from classifier.model.reasons import CURED_BY_CONTENT
from classifier.model.record import OTHER_TOOL, SCHEMA_VERSION, SEVERITIES, AgentUse, Judge, Record, ToolUse, Usage
from classifier.model.run import Evaluation, Run, SubAgent, ToolCall, total_tokens
from classifier.rubric.engine.evidence import shown_code
from classifier.rubric.engine.rubric import MeasuredRun, Rubric
from classifier.rubric.facts import workers
from classifier.rubric.facts.context import STEP_BUDGET, Facts, RuleTimeout
from classifier.rubric.facts.ending import closing_words, ending
from classifier.rubric.facts.evaluations import Verdict, shown_evaluator
from classifier.rubric.facts.judge import judge_required, judgement
from classifier.rubric.facts.tools import is_confirmed, shown_name, shown_tool
from classifier.rubric.values import clean_text

MAX_TOOLS, MAX_AGENTS, MAX_ERROR_TYPES = 100, 100, 10
_EPOCH, _MILLISECOND = datetime(1970, 1, 1, microsecond=1), timedelta(milliseconds=1)
_REASON, _LACKS_CONTENT = itemgetter("reason"), frozenset(CURED_BY_CONTENT)
_name = by_name(lambda name: clean_text(name, 128) or OTHER_TOOL)
_LARGEST_EXACT = 2**53  # in a reader that holds JSON numbers as doubles


def build_records(runs: Sequence[Run], rubric: Rubric, settings: RunSettings) -> list[Record]:
    return [record_of(measured, rubric, settings) for measured in rubric.measure(runs, settings.excerpts)]


def record_of(measured: MeasuredRun, rubric: Rubric, settings: RunSettings) -> Record:
    facts, run = measured.facts, measured.facts.run
    counted, fired, unsettled = measured.measurements, [], False
    if rubric.shadows:
        counted = {name: measurement for name, measurement in counted.items() if name not in rubric.shadows}
    is_planned = measured.open_rules and not measured.alternatives  # then the other buckets are quiet or do not apply
    for name in measured.open_rules if is_planned else counted:
        if name in counted and counted[name]["value"]:
            fired.append(name)
        elif name in counted and counted[name]["measurement_status"] == "unavailable":
            unsettled = True
    end, judge = ending(facts), _judge(facts)
    for other in measured.alternatives:
        if _judge(other.facts) != judge:
            judge = _no_verdict(None, measured.doubt)
    record: Record = {
        "schema_version": SCHEMA_VERSION,
        "id": f"{run.trace_id}-{run.span_id}",
        "trace_id": run.trace_id,
        "span_id": run.span_id,
        "conversation_id": clean_text(run.conversation_id),
        "task_id": clean_text(facts.attribute(TASK_ID)),
        "started_at": timestamp(run.start_ns),
        "ended_at": timestamp(run.end_ns),
        "labels": {
            "environment": clean_text(run.environment),
            "service_name": clean_text(run.service_name),
            "agent": clean_text(run.agent_name),
            "cohort": clean_text(facts.attribute(COHORT)),
            "model": clean_text(run.model),
            "version": clean_text(run.version),
        },
        "attributes": {
            name: _strict(value)
            for name in settings.record_attributes
            if (value := facts.attribute(name)) is not None and not isinstance(value, Missing)
        },
        "rubric": {"name": rubric.name, "version": rubric.version},
        "complete": run.incomplete_reason is None,
        "incomplete_reason": run.incomplete_reason,
        "ending": "missing" if isinstance(end, Missing) else end,
        "usage": _usage(facts),
        "judge": judge,
        "outcome": "flagged" if fired else "inconclusive" if unsettled else "clean",
        "fired": fired,
        "primary_bucket": next(filterfalse(rubric.never_primary.__contains__, fired), None),
        "severity": min([counted[name]["severity"] for name in fired], key=SEVERITIES.index) if fired else None,
        "buckets": measured.measurements,
        "tools": _tools(facts),
        "duration_seconds": _duration(run),
        "sampling_weight": run.sampling_weight,
        "refused": _refused(facts),
        "agents": _agents(facts),
    }
    if unsettled and run.stack and not _LACKS_CONTENT.isdisjoint(map(_REASON, counted.values())):
        record["stack"] = run.stack
    if response_id := _response_id(run):
        record["response_id"] = clean_text(response_id) or ""
    return record


def _response_id(run: Run) -> Any:
    for call in reversed(run.model_calls):
        if call.agent == 0 and (response_id := call.attributes.get(RESPONSE_ID)):
            return response_id
    return run.attributes.get(RESPONSE_ID)


def _refused(facts: Facts) -> bool | None:
    """Whether the agent said no. That is often right, so it is no bucket, but a change in its rate is worth knowing."""
    if facts.run.stop_cause == "content_blocked":
        return True
    said = facts.says("gives_up", closing_words(facts))
    return None if isinstance(said, Missing) else said


def _tools(facts: Facts) -> dict[str, ToolUse]:
    tools: dict[str, ToolUse] = {}
    confirmed, is_wrapper = {OTHER_TOOL}, facts.tools.is_wrapper
    for call in facts.run.calls:
        is_plain = call.outcome == "ok" and is_wrapper(call.name) is False  # as most calls are
        name = _name(call.name if is_plain else shown_tool(call, facts))
        if (use := tools.get(name)) is None:
            name = name if len(tools) < MAX_TOOLS else OTHER_TOOL
            use = tools.setdefault(name, {"calls": 0, "failures": 0, "unknown": 0, "error_types": {}})
        use["calls"] += 1
        if name not in confirmed and (is_plain or is_confirmed(call, facts)):
            confirmed.add(name)
        if type(call.outcome) is Missing:
            use["unknown"] += 1
        elif call.outcome == "failed":
            use["failures"] += 1
            kinds = use["error_types"]
            if (kind := shown_code(call.error_type)) and (kind in kinds or len(kinds) < MAX_ERROR_TYPES):
                kinds[kind] = kinds.get(kind, 0) + 1
    for name in tools.keys() - confirmed:
        tools[name]["unconfirmed"] = True
    return tools


def _agents(facts: Facts) -> dict[str, AgentUse]:
    """Each agent's share, in the order of their first turns. A lone agent with no name is left out."""
    turns: dict[str, set[int]] = {}
    for index, turn in enumerate(facts.run.agent_turns):
        name = _name(turn.agent_name)
        turns.setdefault(name if name in turns or len(turns) < MAX_AGENTS else OTHER_TOOL, set()).add(index)
    if OTHER_TOOL in turns and len(facts.run.agent_turns) == 1:
        return {}
    facts.budget = STEP_BUDGET
    return {name: _agent_use(own, facts) for name, own in turns.items()}


def _agent_use(turns: set[int], facts: Facts) -> AgentUse:
    run = facts.run
    outcomes = [call.outcome for call in run.calls if call.agent_turn in turns and not call.passes_control]
    replies = [reply for reply in run.model_calls if reply.agent_turn in turns]
    inputs, outputs = total_tokens(replies if facts.lost is None else ())
    failed = run.sub_agents and [one for one in run.sub_agents if one.agent_turn in turns and _has_failed(one, facts)]
    return {
        "turns": len(turns),
        "failed_turns": len(failed),
        "calls": len(outcomes),
        "failures": outcomes.count("failed"),
        "input_tokens": _count(inputs),
        "output_tokens": _count(outputs),
    }


def _has_failed(worker: SubAgent, facts: Facts) -> bool:
    try:
        return workers.failed(worker, facts) is True
    except (Exception, RuleTimeout):  # `sub_agent_failed` records that; the record must still be written
        return False


def _duration(run: Run) -> float | None:
    """In seconds. None for a run that lost spans, which may have been longer than what is left of it."""
    if run.start_ns is None or run.end_ns is None or run.end_ns < run.start_ns or run.incomplete_reason:
        return None
    return round((run.end_ns - run.start_ns) / 1e9, 3)


def _usage(facts: Facts) -> Usage:
    """Counts calls and tokens. A run that lost spans gets None, since its counts would be too low."""
    run, whole = facts.run, facts.lost is None
    return {
        "model_calls": len(run.model_calls) if whole and run.model_calls else None,
        "tool_calls": len(run.calls) if facts.calls_gap is None else None,
        "input_tokens": _count(run.input_tokens) if whole else None,
        "output_tokens": _count(run.output_tokens) if whole else None,
    }


def _count(tokens: int | None) -> int | None:
    return tokens if tokens is not None and 0 <= tokens <= _LARGEST_EXACT else None


def _judge(facts: Facts) -> Judge:
    if facts.is_regular and not (facts.parameters.judge_required or facts.parameters.judge_later):
        return _no_verdict(None, "no_judge_expected")
    verdict, source = judgement(facts)
    name = shown_evaluator(source, facts.parameters) if isinstance(source, Evaluation) else None
    name = clean_text(shown_name(source, facts) if isinstance(source, ToolCall) else name)
    if isinstance(verdict, Verdict):
        success, share = verdict
        return Judge(name=name, success=success, pass_percentage=share, measurement_status="observed", reason=None)
    required = judge_required(facts) if verdict is None else verdict
    if isinstance(required, Missing):
        return _no_verdict(name, required)
    return _no_verdict(name, "judge_not_reached" if required else "no_judge_expected")


def _no_verdict(name: str | None, why: Missing | str) -> Judge:
    return {
        "name": name,
        "success": None,
        "pass_percentage": None,
        "measurement_status": "unavailable" if isinstance(why, Missing) else "not_applicable",
        "reason": why.reason if isinstance(why, Missing) else why,
    }


def timestamp(nanoseconds: int | None) -> str | None:
    if nanoseconds is None:
        return None
    try:
        # Much quicker than `isoformat`. The epoch's odd microsecond makes it always write a fraction.
        return f"{msgspec.to_builtins(_EPOCH + _MILLISECOND * (nanoseconds // 1_000_000))[:23]}Z"
    except OverflowError:
        return None


def _strict(value: Any, nested: bool = False) -> Any:
    """An attribute as strict, bounded JSON: a scalar, or a list of them."""
    if isinstance(value, list | tuple) and not nested:
        return [_strict(item, nested=True) for item in value[:64]]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int) and abs(value) <= _LARGEST_EXACT:
        return value
    return clean_text(value.hex() if isinstance(value, bytes) else value, 1024)
