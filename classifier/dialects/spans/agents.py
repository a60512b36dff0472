"""A run's spans, sorted by the agent that they ran under. Nested spans for one call are folded into one step."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from operator import attrgetter, itemgetter
from typing import Any

from msgspec import Struct, field

from classifier.dialects.conventions import executions
from classifier.dialects.conventions.lookup import read_name_at
from classifier.dialects.endings import is_output_tool
from classifier.dialects.spans.nodes import Node
from classifier.dialects.spans.span_tree import RunSpans
from classifier.model.names import plain_span_name
from classifier.model.run import NO_AGENT
from classifier.model.spans import Span

OVERLAPS_COMPARED = 32
_SPAN, _KIND, _START = map(attrgetter, ("span", "kind", "start_ns"))


class Step(Struct, eq=False):
    node: Node
    """The outermost span."""
    spans: list[Span]
    """Outermost first."""
    call_id: str | None = None
    """A tool's, from the outermost span."""
    inner: "AgentSpans | None" = None
    """What a tool or a retriever did by itself."""


class AgentSpans(Struct, eq=False):
    tops: list[Node]
    """The spans that stand for this agent, outermost first. Empty for the work inside a tool, or a lost top."""
    parent: "AgentSpans | None" = None
    via: Step | None = None
    """The tool call that it ran in."""
    models: list[Step] = field(default_factory=list)
    side_models: list[Step] = field(default_factory=list)
    """Side calls that were made beside its sub-agents, and that would otherwise make it seem to have turns."""
    tools: list[Step] = field(default_factory=list)
    retrievals: list[Step] = field(default_factory=list)
    children: list["AgentSpans"] = field(default_factory=list)
    eventful_steps: list[Node] = field(default_factory=list)
    """Its framework's own steps that failed or have events."""
    failed_creations: list[Node] = field(default_factory=list)
    guardrails: list[Node] = field(default_factory=list)
    unknown: list[Node] = field(default_factory=list)
    """Spans of no known kind that are outside its steps."""
    own_number: int = 0
    """Its number as a sub-agent."""
    number: int = 0
    """The `agent` of its steps, which is 0 for a member of a team that speaks with the user."""

    @property
    def is_agent(self) -> bool:
        return "agent" in map(_KIND, self.tops)

    @property
    def spans(self) -> list[Span]:
        return list(map(_SPAN, self.tops))

    @property
    def start_ns(self) -> int:
        return self.tops[0].span.start_ns if self.tops else self.via.spans[0].start_ns if self.via else 2**64

    def attribute(self, key: str) -> Any:
        return next((top.span.attributes[key] for top in self.tops if key in top.span.attributes), None)

    @property
    def name(self) -> str | None:
        tops = [top for top in self.tops if top.kind == "agent"] or self.tops
        if name := read_name_at(map(_SPAN, tops), "agent_name"):
            return name
        if not tops:
            return None
        name = tops[0].span.name.removeprefix("invoke_agent").strip().removesuffix(".run")
        return None if name == tops[0].span.attributes.get("gen_ai.request.model") else plain_span_name(name)

    def own_name(self) -> str | None:
        """Its name among the run's agents. With none of its own, it goes by its tool's or its node's."""
        name = self.name
        if self.tops and not any(
            fnmatchcase(name or "", one) for top in self.tops for one in top.stack.traits.default_names
        ):
            return name
        if self.via:
            tool = executions.name(self.via.spans[0])
            return plain_span_name(read_name_at(self.via.spans, "worker_name")) or (tool if type(tool) is str else name)
        return read_name_at(self.spans, "node_name") or name


def sort_by_agent(
    run_spans: RunSpans, role_key: str, has_only_side_calls: Callable[[AgentSpans], bool]
) -> tuple[list[AgentSpans], list[Node]]:
    """The agents, the top one first and parents before children, and every span of the run."""
    top = AgentSpans([run_spans.top] if run_spans.top and run_spans.top.kind != "model" else [])
    first = run_spans.top.children if top.tops and run_spans.top else [run_spans.top] if run_spans.top else []
    pending: list[tuple[Node, AgentSpans, Step | None]] = [(node, top, None) for node in (*first, *run_spans.orphans)]
    for node, agent, step in pending:
        kind, span = node.kind, node.span
        if kind in ("evaluator", "guardrail"):
            agent.guardrails += [node] if kind == "guardrail" and step is None else []
            continue
        if kind == "other" and step is None and span.stated_kind is None:
            agent.unknown.append(node)
        if kind == "agent":
            via = step if step and step.node.kind == "tool" else None
            agent.children.append(child := AgentSpans([node], agent, via))
            agent, step = child, None
        elif kind in ("model", "tool", "retrieval"):
            agent, step = _place(node, agent, step)
        elif span.status == "error" or span.events or span.dropped_events:
            if kind == "create":
                agent.failed_creations += [node] if span.status == "error" else []
            elif kind != "other" and step is None:
                agent.eventful_steps.append(node)
        for child_node in node.children:
            pending.append((child_node, agent, step))
    after = [node for node in run_spans.beside if node.kind == "tool" and not _holds(node, run_spans)]
    if after:
        top.children.append(AgentSpans([], top, tools=[_step(node) for node in after]))
    nodes = [*top.tops, *map(itemgetter(0), pending)]
    return _settle(top, role_key, has_only_side_calls), nodes


def _step(node: Node) -> Step:
    return Step(node, [node.span], executions.call_id(node.span) if node.kind == "tool" else None)


def _holds(tool: Node, run_spans: RunSpans) -> bool:
    return tool.span.start_ns < run_spans.start_ns or bool(tool.children)


def _place(node: Node, agent: AgentSpans, outer: Step | None) -> tuple[AgentSpans, Step]:
    if outer is not None and outer.node.kind == node.kind and _is_same_call(outer, node):
        if len(outer.spans) > 1 and node.kind != "retrieval" and _is_retry(outer, node):
            # The enclosing span reports the last attempt. An earlier attempt of a model is a call of its own.
            earlier = _step(Node(outer.spans.pop(), node.kind, node.stack, outer.node))
            agent.models += [earlier] if node.kind == "model" else []
        outer.spans.append(node.span)
        return agent, outer
    if outer is not None and outer.node.kind != "model" and node.kind != "retrieval":
        if outer.inner is None:
            outer.inner = AgentSpans([], agent, outer)
            agent.children.append(outer.inner)
        agent = outer.inner
    step = _step(node)
    (agent.models if node.kind == "model" else agent.tools if node.kind == "tool" else agent.retrievals).append(step)
    return agent, step


def _is_retry(outer: Step, node: Node) -> bool:
    return outer.spans[-1].parent_id == node.span.parent_id


def _is_same_call(outer: Step, node: Node) -> bool:
    if node.kind != "tool":
        return True
    call_id = executions.call_id(node.span)
    if call_id and call_id == outer.call_id:
        return True
    return _is_same_tool(outer.spans[0], node.span)


def _is_same_tool(client: Span, server: Span) -> bool:
    """Whether both spans name one tool. A client may put its server's name before the tool's."""
    ours, theirs = executions.name(client), executions.name(server)
    return not isinstance(ours, str) or not isinstance(theirs, str) or ours.endswith(theirs)


def _settle(top: AgentSpans, role_key: str, has_only_side_calls: Callable[[AgentSpans], bool]) -> list[AgentSpans]:
    agents, numbered = [top], 0
    for agent in agents:
        if len(agent.children) > 1:
            _drop_shadows(agent)
        while True:
            if agent.models and agent.children and not agent.tools and has_only_side_calls(agent):
                agent.side_models, agent.models = [*agent.side_models, *agent.models], []
            _join_turns(agent)
            if not (child := _same_agent(agent, role_key)):
                break
            _absorb(agent, child)
        agent.models, agent.tools = _without_duplicates(agent.models), _without_duplicates(agent.tools)
        if agent.models and agent.children and not agent.tools:
            _split_nodes(agent, has_only_side_calls)
        agent.children.sort(key=_START)
        for child in agent.children:
            is_named = child.via and child.models and read_name_at(child.via.spans, "worker_name")
            if child.tops or is_named or (child.models and child.tools):
                child.number = child.own_number = numbered = numbered + 1
            else:
                child.number = NO_AGENT
        agents += agent.children
    return agents


def _split_nodes(graph: AgentSpans, has_only_side_calls: Callable[[AgentSpans], bool]) -> None:
    """In a graph of agents, a plain node that calls a model, such as a router, is one of them."""
    nodes: dict[Node, list[Step]] = {}
    for step in graph.models:
        node = step.node
        while node.parent and node.parent not in graph.tops:
            node = node.parent
        if node.kind != "chain" or not node.parent or read_name_at(step.spans, "node_name") is None:
            return
        nodes.setdefault(node, []).append(step)
    agents, graph.models = graph.children[:OVERLAPS_COMPARED], []
    for node, steps in nodes.items():
        if has_only_side_calls(AgentSpans(graph.tops, models=steps, children=agents)):
            graph.side_models += steps
        else:
            graph.children.append(AgentSpans([node], graph, models=steps))


def _drop_shadows(agent: AgentSpans) -> None:
    """A second instrumentation may call a graph's nodes agents. They are empty, and inside the real agent's time."""
    working = [child.spans[0] for child in agent.children if child.tops and child.models][:OVERLAPS_COMPARED]

    def is_shadow(child: AgentSpans) -> bool:
        if not child.tops or child.via or child.models or child.tools or child.retrievals or child.children:
            return False
        own = child.spans[0]
        others = (one for one in working if one.scope != own.scope)
        return any(one.start_ns <= own.start_ns <= own.end_ns <= one.end_ns for one in others)

    agent.children = [child for child in agent.children if not is_shadow(child)]


def _join_turns(agent: AgentSpans) -> None:
    """Makes one turn of an agent whose span is opened anew for each model call, to go on after that call's tools."""
    if agent.models or len(agent.children) < 2 or agent.is_agent:
        return
    kept: list[AgentSpans] = []
    goes_on = False
    for child in sorted(agent.children, key=_START):
        is_same = goes_on and child.tops and child.name == kept[-1].name
        joins = is_same and child.start_ns >= kept[-1].tools[-1].spans[0].start_ns
        goes_on = bool(child.tops and child.tools) and len(child.models) == 1 and not child.via
        goes_on = goes_on and not is_output_tool(executions.name(child.tools[-1].spans[0]))
        if joins and not child.via:
            kept[-1].children.append(child)
            _absorb(kept[-1], child)
            kept[-1].tops = child.tops
        else:
            kept.append(child)
    agent.children = kept


def _same_agent(agent: AgentSpans, role_key: str) -> AgentSpans | None:
    """The agent's only sub-agent, when the agent is just a wrapper round it, or has started itself again."""
    inner = [child for child in agent.children if child.tops and child.via is None]
    if len(inner) != 1 or not agent.tops:
        return None
    child = inner[0]
    if agent.models:
        is_last = all(step.spans[0].start_ns <= child.start_ns for step in agent.models)
        is_retry = is_last and agent.is_agent and agent.own_name() == child.own_name() is not None
        return child if is_retry and child.models and not _adds_a_role(agent, child, role_key) else None
    if agent.is_agent:
        is_unnamed = not agent.tools and all("agent_name" not in span.locations for span in child.spans)
        is_traced_twice = is_unnamed and child.spans[0].scope != agent.spans[0].scope
        is_same = is_traced_twice or _plain(agent.name) == _plain(child.name)
        return child if is_same and not _adds_a_role(agent, child, role_key) else None
    return child if child.attribute(role_key) is None or not agent.tools else None


def _plain(name: str | None) -> str:
    return (name or "").replace("-", "_").lower()


def _adds_a_role(agent: AgentSpans, child: AgentSpans, role_key: str) -> bool:
    return child.attribute(role_key) not in (None, agent.attribute(role_key))


def _absorb(agent: AgentSpans, child: AgentSpans) -> None:
    agent.children.remove(child)
    agent.tops += child.tops
    agent.models += child.models
    agent.tools += child.tools
    agent.retrievals += child.retrievals
    agent.eventful_steps += child.eventful_steps
    agent.failed_creations += child.failed_creations
    agent.guardrails += child.guardrails
    agent.unknown += child.unknown
    agent.children += child.children
    for grandchild in child.children:
        grandchild.parent = agent


def _without_duplicates(steps: list[Step]) -> list[Step]:
    """In time order, with a call that two instrumentations recorded side by side kept once."""
    if len(steps) < 2:
        return steps
    steps.sort(key=lambda step: (step.spans[-1].start_ns, step.spans[-1].end_ns))
    if len({step.spans[0].scope for step in steps}) == 1:
        return steps
    kept: list[Step] = []
    for step in steps:
        theirs = step.spans[0]
        for other in kept[-OVERLAPS_COMPARED:]:
            overlaps = theirs.start_ns < other.spans[0].end_ns
            if overlaps and all(span.scope != theirs.scope for span in other.spans) and _is_duplicate(other, step):
                other.spans += step.spans
                break
        else:
            kept.append(step)
    return kept


def _is_duplicate(first: Step, second: Step) -> bool:
    ours, theirs = first.spans[0], second.spans[0]
    if first.node.kind == "tool":
        ids = first.call_id, second.call_id
        return ids[0] == ids[1] if all(ids) else _is_same_tool(ours, theirs) or _is_same_tool(theirs, ours)
    ids = ours.attributes.get("gen_ai.response.id"), theirs.attributes.get("gen_ai.response.id")
    return ids[0] == ids[1] if all(ids) else theirs.end_ns <= ours.end_ns
