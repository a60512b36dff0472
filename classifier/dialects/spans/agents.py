"""A run's spans sorted into lanes, one for each agent, with nested spans for one call folded into one step."""

from operator import attrgetter, itemgetter
from typing import Any

from msgspec import Struct, field

from classifier.dialects.content.stops import is_handoff_tool
from classifier.dialects.content.values import label
from classifier.dialects.conventions import executions
from classifier.dialects.conventions.lookup import read_first
from classifier.dialects.spans.nodes import Node
from classifier.dialects.spans.span_tree import RunSpans
from classifier.model.spans import Span

NO_AGENT = -1
"""The number of a lane that is no agent's: a tool's own model calls, or a harness's calls after the run."""

_SPAN = attrgetter("span")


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
    tools: list[Step] = field(default_factory=list)
    retrievals: list[Step] = field(default_factory=list)
    children: list["AgentSpans"] = field(default_factory=list)
    troubled: list[Node] = field(default_factory=list)
    """Its framework's own steps that failed or have events."""
    failed_creations: list[Node] = field(default_factory=list)
    number: int = 0

    @property
    def is_agent(self) -> bool:
        return any(top.kind == "agent" for top in self.tops)

    @property
    def spans(self) -> list[Span]:
        return list(map(_SPAN, self.tops))

    def attribute(self, key: str) -> Any:
        return next((top.span.attributes[key] for top in self.tops if key in top.span.attributes), None)

    @property
    def name(self) -> str | None:
        tops = [top for top in self.tops if top.kind == "agent"] or self.tops
        if name := label(read_first(map(_SPAN, tops), "agent_name")):
            return name
        if not tops:
            return None
        name = tops[0].span.name.removeprefix("invoke_agent").strip().removesuffix(".run")
        return None if name == tops[0].span.attributes.get("gen_ai.request.model") else name or None


def sort_into_lanes(outline: RunSpans, role_key: str) -> tuple[list[AgentSpans], list[Node]]:
    """The lanes, the top one first and parents before children, and every span of the run."""
    top = AgentSpans([outline.top] if outline.top and outline.top.kind != "model" else [])
    first = outline.top.children if top.tops and outline.top else [outline.top] if outline.top else []
    pending: list[tuple[Node, AgentSpans, Step | None]] = [(node, top, None) for node in (*first, *outline.orphans)]
    for node, lane, step in pending:
        kind, span = node.kind, node.span
        if kind in ("evaluator", "guardrail"):
            continue
        if kind == "agent":
            via = step if step and step.node.kind == "tool" else None
            lane.children.append(child := AgentSpans([node], lane, via))
            lane, step = child, None
        elif kind in ("model", "tool", "retrieval"):
            lane, step = _place(node, lane, step)
        elif span.status == "error" or span.events or span.dropped_events:
            if kind == "create":
                lane.failed_creations += [node] if span.status == "error" else []
            elif kind != "other" and step is None:
                lane.troubled.append(node)
        for child_node in node.children:
            pending.append((child_node, lane, step))
    after = [node for node in outline.beside if node.kind == "tool" and not _holds(node, outline)]
    if after:
        top.children.append(AgentSpans([], top, tools=[_step(node) for node in after]))
    nodes = [*top.tops, *map(itemgetter(0), pending)]
    return _settle(top, role_key), nodes


def _step(node: Node) -> Step:
    return Step(node, [node.span], executions.call_id(node.span) if node.kind == "tool" else None)


def _holds(tool: Node, outline: RunSpans) -> bool:
    return tool.span.start_ns < outline.start_ns or bool(tool.children)


def _place(node: Node, lane: AgentSpans, outer: Step | None) -> tuple[AgentSpans, Step]:
    if outer is not None and outer.node.kind == node.kind and _is_same_call(outer, node):
        if len(outer.spans) > 1 and node.kind != "retrieval" and _is_retry(outer, node):
            # The enclosing span reports the last attempt, so the earlier one becomes a call of its own.
            earlier = _step(Node(outer.spans.pop(), node.kind, node.stack, outer.node))
            (lane.models if node.kind == "model" else lane.tools).append(earlier)
        outer.spans.append(node.span)
        return lane, outer
    if outer is not None and outer.node.kind != "model" and node.kind != "retrieval":
        if outer.inner is None:
            outer.inner = AgentSpans([], lane, outer)
            lane.children.append(outer.inner)
        lane = outer.inner
    step = _step(node)
    (lane.models if node.kind == "model" else lane.tools if node.kind == "tool" else lane.retrievals).append(step)
    return lane, step


def _is_retry(outer: Step, node: Node) -> bool:
    return outer.spans[-1].parent_id == node.span.parent_id


def _is_same_call(outer: Step, node: Node) -> bool:
    if node.kind != "tool":
        return True
    call_id = executions.call_id(node.span)
    if call_id and call_id == outer.call_id:
        return True
    ours, theirs = executions.name(outer.spans[0]), executions.name(node.span)
    # A client may put its server's name before a tool's.
    return not isinstance(ours, str) or not isinstance(theirs, str) or ours.endswith(theirs)


def _settle(top: AgentSpans, role_key: str) -> list[AgentSpans]:
    lanes, numbered = [top], 0
    for lane in lanes:
        while child := _same_agent(lane, role_key):
            _absorb(lane, child)
        lane.models, lane.tools = _without_twins(lane.models), _without_twins(lane.tools)
        lane.children.sort(key=_start)
        relay = _is_relay(lane)
        for child in lane.children:
            if not child.tops and not (child.models and child.tools):
                child.number = NO_AGENT
            elif relay and child.via is None:
                child.number = lane.number
            else:
                child.number = numbered = numbered + 1
        lanes += lane.children
    return lanes


def _start(lane: AgentSpans) -> int:
    return lane.tops[0].span.start_ns if lane.tops else lane.via.spans[0].start_ns if lane.via else 2**64


def _same_agent(lane: AgentSpans, role_key: str) -> AgentSpans | None:
    """The lane's only child, when the lane is just a wrapper round it."""
    agents = [child for child in lane.children if child.tops and child.via is None]
    if lane.models or len(agents) != 1 or not lane.tops:
        return None
    child = agents[0]
    if lane.is_agent:
        return child if _plain(lane.name) == _plain(child.name) and not _adds_a_role(lane, child, role_key) else None
    return child if child.attribute(role_key) is None or not lane.tools else None


def _plain(name: str | None) -> str:
    return (name or "").replace("-", "_").lower()


def _adds_a_role(lane: AgentSpans, child: AgentSpans, role_key: str) -> bool:
    return child.attribute(role_key) not in (None, lane.attribute(role_key))


def _absorb(lane: AgentSpans, child: AgentSpans) -> None:
    lane.children.remove(child)
    lane.tops += child.tops
    lane.models += child.models
    lane.tools += child.tools
    lane.retrievals += child.retrievals
    lane.troubled += child.troubled
    lane.failed_creations += child.failed_creations
    lane.children += child.children
    for grandchild in child.children:
        grandchild.parent = lane


def _is_relay(lane: AgentSpans) -> bool:
    """Its agents hand the run on to one another, so each in turn is the top agent."""
    if lane.models or lane.is_agent:
        return False
    steps = (step for child in lane.children if child.via is None for step in child.tools)
    return any(is_handoff_tool(executions.name(step.spans[0])) for step in steps)


def _without_twins(steps: list[Step]) -> list[Step]:
    """In time order, with a call that two instrumentations recorded side by side kept once."""
    if len(steps) < 2:
        return steps
    steps.sort(key=lambda step: (step.spans[-1].start_ns, step.spans[-1].end_ns))
    kept = steps[:1]
    for step in steps[1:]:
        ours, theirs = kept[-1].spans[0], step.spans[0]
        if ours.scope != theirs.scope and theirs.start_ns < ours.end_ns and _is_twin(kept[-1], step):
            kept[-1].spans += step.spans
        else:
            kept.append(step)
    return kept


def _is_twin(first: Step, second: Step) -> bool:
    ours, theirs = first.spans[0], second.spans[0]
    if first.node.kind == "tool":
        ids = first.call_id, second.call_id
        return ids[0] == ids[1] if all(ids) else executions.name(ours) == executions.name(theirs)
    ids = ours.attributes.get("gen_ai.response.id"), theirs.attributes.get("gen_ai.response.id")
    return ids[0] == ids[1] if all(ids) else theirs.end_ns <= ours.end_ns
