"""Facts about sub-agents, and about control passing between agents."""

from bisect import bisect_right
from collections import Counter
from typing import Final

from classifier.model.attributes import ROLE, read_attribute
from classifier.model.missing import SPANS_MISSING, Maybe, Missing
from classifier.model.run import AgentTurn, SubAgent, ToolCall
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.facts.tools import call_kind, tool_kind
from classifier.rubric.facts.workers import WORK_CHARS, failure, has_other_ids, left_untried, task_terms
from classifier.rubric.logic import Truth, equal, every, negate, some
from classifier.rubric.patterns import name_matcher, regex, utf8
from classifier.rubric.values import as_text, hidden_part

CHARS_A_TOKEN: Final = 4

_INSTANCE_SUFFIX = r"(?i)[-_ #.:]*\d+$|[-_ #.:]+([0-9a-f-]{8,}|[a-z])$"
_NAME_KEYS = ("name", "agent", "agent_name", "agent_type", "subagent_type", "coworker", "worker")
_TASK_KEYS = frozenset({"task", "prompt", "goal", "instructions", "input", "query", "question", "message"})


def spawn_calls(facts: Facts) -> Items:
    """The calls that are, or may be, of `spawn_tools`."""
    is_spawn = facts.tools.is_spawn
    return [call for call in facts.run.calls if type(call.name) is not str or is_spawn(call.name)], facts.calls_gap


@per_run
def sub_agents(facts: Facts) -> Items:
    """The run's sub-agents. Where none has spans, as in a transcript, each successful spawn call stands for one."""
    if facts.run.sub_agents or facts.lost is not None:
        return facts.run.sub_agents, facts.lost
    spawned, gap = [], facts.calls_gap
    for call in facts.run.calls:
        if (spawns := facts.tools.is_spawn(call.name)) is not False:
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
    listed = name_matcher(facts.parameters.verifier_agents)(sub_agent.name)
    if listed is False:
        return stated if isinstance(stated, Missing) else None
    return listed if isinstance(listed, Missing) else "verifier"


def inspections(sub_agent: SubAgent, facts: Facts) -> Maybe[int]:
    return facts.lost if sub_agent.inspections == 0 and facts.lost is not None else sub_agent.inspections


def repeats_finished_task(sub_agent: SubAgent, facts: Facts) -> Truth:
    """Whether an agent of this name had finished this task. Names matter since a pipeline's stages share an input."""
    kind, task = _identities(facts)[sub_agent.position]
    # An agent that got control from another has no task of its own, but whatever that one left.
    giver = facts.run.agent_turns[sub_agent.agent_turn or 0].giver if sub_agent.via in ("handoff", "edge") else None
    if task == "" or (giver is not None and _without_suffix(giver) != kind):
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


def _without_suffix(name: str) -> bytes:
    return bytes(regex(_INSTANCE_SUFFIX).sub(b"", utf8(name)))


@per_run
def _identities(facts: Facts) -> dict[int, _Identity]:
    """Each sub-agent's name and task, normalised: `worker-1` equals `worker-2`, and case and spacing are ignored."""
    return {
        agent.position: (
            agent.name if isinstance(agent.name, Missing) else _without_suffix(agent.name),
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
        reported = every(equal(agent.outcome, "ok"), negate(equal(agent.answer, "")))
        finished = every(reported, equal(failure(agent, facts), None), not left_untried(agent, facts))
        if finished is not False:
            hidden = isinstance(kind, Missing) or isinstance(task, Missing)
            group = groups.setdefault(None if hidden else (kind, task), {})
            key = (kind, task, finished)
            group[key] = min(agent.end_position, group.get(key, agent.end_position))
    return groups


def handoffs(facts: Facts) -> Items:
    """The turns that an agent got from another."""
    return [turn for turn in facts.run.agent_turns if turn.via != "start"], facts.lost


def handoff_in_loop(turn: AgentTurn, facts: Facts) -> Truth:
    found = _looping_turns(facts).get(id(turn), False)
    return found is not False and every(found, facts.calls_gap is None or facts.calls_gap)


@per_run
def _looping_turns(facts: Facts) -> dict[int, Truth]:
    """By id, the turns that give an agent control for the `loop_repeats`-th time since any work was done.

    The pass must have been made before, so trying each of several workers once is no loop. Nor is a fan-out, where
    the giver has no turn between. The count starts again when the user speaks, or a task is about something else.
    """
    turns, repeats = facts.run.agent_turns, facts.parameters.loop_repeats
    found: dict[int, Truth] = {}
    if not facts.run.model_calls:  # without the giver's, asking again looks like a fan-out
        counts = Counter(turn.agent_name for turn in turns)
        return {id(turn): SPANS_MISSING for turn in turns if counts[turn.agent_name] >= repeats}
    if len(turns) < 2 * repeats - 1:
        return found
    spoke = [message.position for message in facts.run.conversation.messages if message.role == "user"]
    workers = {worker.number: worker for worker in facts.run.sub_agents}
    idle = _idle_turns(workers, facts)
    given: dict[str | None, list[int]] = {}
    last_pass: dict[tuple[str | None, str | None], int] = {}
    last_turn: dict[str | None, int] = {}
    start = 0
    for index, turn in enumerate(turns):
        name, before = turn.agent_name, last_pass.get((turn.giver, turn.agent_name), -1)
        if idle[index] is False:
            start = index + 1
        elif index and bisect_right(spoke, turn.position) > bisect_right(spoke, turns[index - 1].position):
            start = index
        elif before >= 0 and turn.worker in workers and turns[before].worker in workers:
            tasks = [task_terms(workers[one.worker], facts) for one in (turn, turns[before])]
            start = index if has_other_ids(*tasks) is True else start
        if turn.via not in ("start", "return") and turn.giver != name and last_turn.get(turn.giver, -1) > before:
            (times := given.setdefault(name, [])).append(index)
            last_pass[turn.giver, name] = index
            if before >= start and len(times) >= repeats and times[-repeats] >= start:
                facts.spend(index - times[-repeats])
                found[id(turn)] = every(*idle[times[-repeats] : index + 1])
        last_turn[name] = index
    return found


def _idle_turns(workers: dict[int, SubAgent], facts: Facts) -> list[Truth]:
    """For each turn, whether it did no work: it used no tool but to pass control, and wrote little."""
    run = facts.run
    idle: list[Truth] = [True] * len(run.agent_turns)
    for step in (*run.calls, *run.retrievals):
        if step.agent_turn is not None:
            is_idle = isinstance(step, ToolCall) and equal(call_kind(step, facts), "neither")
            idle[step.agent_turn] = every(idle[step.agent_turn], is_idle)
    delegating = {index for index, turn in enumerate(run.agent_turns[1:]) if turn.via == "call"}
    for reply in run.model_calls:
        if (index := reply.agent_turn) is not None and index not in delegating and reply.agent >= 0:
            if isinstance(reply.text, Missing):
                is_short: Truth = CHARS_A_TOKEN * (reply.output_tokens or WORK_CHARS) < WORK_CHARS or reply.text
            else:
                is_short = len(reply.text) <= WORK_CHARS
            idle[index] = every(idle[index], is_short)
    leading = {worker.agent for worker in workers.values()}
    for index, turn in enumerate(run.agent_turns):
        if (worker := workers.get(turn.worker)) and idle[index] is not False and turn.worker not in leading:
            following = run.agent_turns[index + 1].agent_name if index + 1 < len(idle) else None
            idle[index] = every(idle[index], _only_talks(worker, following, facts))
    return idle


def _only_talks(worker: SubAgent, following: str | None, facts: Facts) -> Truth:
    """Whether a report is no work. It is for an agent with no tools, such as a critic, unless it only routes."""
    report, offered = worker.answer, worker.offered_tools()
    if isinstance(report, str) and len(report) > WORK_CHARS:
        return False
    if "handoff" in (worker.outcome, worker.via) or (worker.via != "call" and str(following) in str(report)):
        return True
    if isinstance(offered, Missing):
        task = task_terms(worker, facts)  # one that is about a record, by its id, cannot be done by words alone
        return task if isinstance(task, Missing) else not all(map(str.isalpha, task)) or offered
    return any(tool_kind(tool, None, {}, facts) != "neither" for tool in offered)
