"""Facts about sub-agents."""

from classifier.model.attributes import ROLE, read_attribute
from classifier.model.missing import SPANS_MISSING, Maybe, Missing
from classifier.model.run import SubAgent, ToolCall
from classifier.rubric.facts.context import Facts, Items, named, per_run
from classifier.rubric.logic import Truth, equal, every, negate, some
from classifier.rubric.patterns import regex, utf8
from classifier.rubric.values import as_text, hidden_part

_INSTANCE_SUFFIX = r"(?i)[-_ #.:]*\d+$|[-_ #.:]+([0-9a-f-]{8,}|[a-z])$"
_NAME_KEYS = ("name", "agent", "agent_name", "agent_type", "subagent_type", "coworker", "worker")
_TASK_KEYS = frozenset({"task", "prompt", "goal", "instructions", "input", "query", "question", "message"})


@per_run
def sub_agents(facts: Facts) -> Items:
    """The run's sub-agents. Where none has spans, as in a transcript, each successful spawn call stands for one."""
    if facts.run.sub_agents or facts.lost is not None:
        return facts.run.sub_agents, facts.lost
    spawned, gap = [], facts.calls_gap
    for call in facts.run.calls:
        if (spawns := named(call.name, facts.parameters.spawn_tools)) is not False:
            started = every(spawns, equal(call.outcome, "ok"))
            if started is True:
                spawned.append(_spawned_by(call))
            elif started is not False:
                gap = started
    return spawned, gap


def _spawned_by(call: ToolCall) -> SubAgent:
    given = call.arguments if isinstance(call.arguments, dict) else {}
    hidden = hidden_part(call.arguments)
    task = [given[key] for key in sorted(given.keys() - {*_NAME_KEYS, "role", "tools", "model"})]
    text = " ".join(as_text(part) for part in task if part)
    return SubAgent(
        position=call.position,
        end_position=call.position,
        number=-1,
        name=hidden if hidden is not None else next((as_text(given[key]) for key in _NAME_KEYS if key in given), ""),
        task=hidden if hidden is not None else SPANS_MISSING if _TASK_KEYS.isdisjoint(given) else text,
        answer=call.result if isinstance(call.result, Missing) else as_text(call.result),
        outcome="ok",
        inspections=SPANS_MISSING,
        role=hidden if hidden is not None else as_text(given.get("role")) or None,
        agent=call.agent,
        agent_name=call.agent_name,
        span_id=call.span_id,
    )


def role(sub_agent: SubAgent, facts: Facts) -> Maybe[str | None]:
    stated = sub_agent.role
    if stated is None:
        stated = read_attribute(sub_agent.attributes, ROLE, facts.aliases)
    if isinstance(stated, str):
        return stated.strip().lower()
    listed = named(sub_agent.name, facts.parameters.verifier_agents)
    if listed is False:
        return stated if isinstance(stated, Missing) else None
    return listed if isinstance(listed, Missing) else "verifier"


def inspections(sub_agent: SubAgent, facts: Facts) -> Maybe[int]:
    return facts.lost if sub_agent.inspections == 0 and facts.lost is not None else sub_agent.inspections


def repeats_finished_task(sub_agent: SubAgent, facts: Facts) -> Truth:
    """Whether an agent of this name had finished this task. Names matter since a pipeline's stages share an input."""
    kind, task = _identities(facts)[sub_agent.position]
    if task == "":
        return False
    groups = _first_finishes(facts)
    if isinstance(kind, Missing) or isinstance(task, Missing) or None in groups:
        candidates = [finish for group in groups.values() for finish in group.items()]
    else:
        candidates = list(groups.get((kind, task), {}).items())
    facts.spend(len(candidates))
    return some(
        (
            every(finished, equal(kind, other_kind), equal(task, other_task))
            for (other_kind, other_task, finished), end in candidates
            if end < sub_agent.position
        ),
        sub_agents(facts)[1],
    )


_Identity = tuple[Maybe[bytes], Maybe[str]]


@per_run
def _identities(facts: Facts) -> dict[int, _Identity]:
    """Each sub-agent's name and task, normalised: `worker-1` equals `worker-2`, and case and spacing are ignored."""
    return {
        agent.position: (
            agent.name if isinstance(agent.name, Missing) else regex(_INSTANCE_SUFFIX).sub(b"", utf8(agent.name)),
            agent.task if isinstance(agent.task, Missing) else " ".join(agent.task.casefold().split()),
        )
        for agent in sub_agents(facts)[0]
    }


@per_run
def _first_finishes(facts: Facts) -> dict[_Identity | None, dict[tuple[Maybe[bytes], Maybe[str], Truth], int]]:
    """Where each task was first finished, grouped by identity; under None those whose identity is hidden."""
    groups: dict[_Identity | None, dict[tuple[Maybe[bytes], Maybe[str], Truth], int]] = {}
    for agent in sub_agents(facts)[0]:
        kind, task = _identities(facts)[agent.position]
        finished = every(equal(agent.outcome, "ok"), negate(equal(agent.answer, "")))  # an empty report is none
        if finished is not False:
            hidden = isinstance(kind, Missing) or isinstance(task, Missing)
            group = groups.setdefault(None if hidden else (kind, task), {})
            key = (kind, task, finished)
            group[key] = min(agent.end_position, group.get(key, agent.end_position))
    return groups
