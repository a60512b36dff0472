"""Which spans of a trace make which run."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import cast

from msgspec import Struct, field, structs

from classifier.dialects.content.stops import is_handoff_tool
from classifier.dialects.conventions import executions
from classifier.dialects.conventions.lookup import Conventions, read_name_at
from classifier.dialects.conventions.spec import SpanKind
from classifier.dialects.spans.nodes import Node, kind_of
from classifier.dialects.stacks import stacks_of
from classifier.model.attributes import ROLE
from classifier.model.feedback import RESPONSE_ID
from classifier.model.spans import Span

TOOLS_TRIED = 256
TEAM_SPANS = 8
"""How far above an agent its team's id is looked for. Where teams are nested, the outermost counts."""

_CONTENT = frozenset({"call_id", "input", "output", "arguments", "reply", "messages"})
_FETCHED = ("gen_ai.output.messages", "gen_ai.response.finish_reasons", "gen_ai.response.status")
_ACTS: frozenset[SpanKind] = frozenset({"agent", "model"})
_TIMES_AND_NAME = attrgetter("start_ns", "end_ns", "name")
_SEALED: frozenset[SpanKind] = frozenset({"evaluator", "guardrail"})
"""What happens under these is not the agent's doing."""


class RunSpans(Struct, eq=False):
    """The spans of one run."""

    span_id: str
    start_ns: int
    top: Node | None
    """None when it never came."""
    orphans: list[Node] = field(default_factory=list)
    """Subtrees that belong to the run, and whose parents never came."""
    beside: list[Node] = field(default_factory=list)
    """Spans outside the top that concern the run: its ancestors, and a harness's judging after it."""
    lost_parent: str | None = None
    """The parent, which never came, of the tree that it is in."""


def link(spans: Sequence[Span], conventions: Conventions) -> list[Node]:
    """The nodes of the trace's trees: the roots in time order, and then parents before children."""
    _add_fetched_replies(spans)
    conventions.locate(spans)
    stacks = stacks_of(conventions).by_scope(spans)
    nodes = {span.span_id: Node(span, kind_of(span), stacks[span.scope]) for span in spans}
    roots: list[Node] = []
    for node in nodes.values():
        node.parent = parent = nodes.get(node.span.parent_id or node.span.remote_parent_id or "")
        (parent.children if parent else roots).append(node)
    if len(roots) > 1 and any(stack.traits.unexported_worker for stack in stacks.values()):
        _restore_workers(nodes, roots)
    ordered = descend(roots)
    if len(ordered) < len(nodes) or len(set(map(_TIMES_AND_NAME, spans))) < len(spans):
        _break_cycles(nodes.values(), set(ordered), roots)
        ordered = _without_copies(roots)
        for node in ordered:
            node.children = _without_copies(node.children)
            ordered += node.children
    if any(stack.traits.kinds for stack in stacks.values()):
        for node in ordered:
            node.kind = node.stack.kind(node)
        if any(stack.traits.workers_run_beside for stack in stacks.values()):
            _move_workers(ordered)
            return descend([node for node in ordered if node.parent is None])
    return ordered


def _restore_workers(nodes: dict[str, Node], roots: list[Node]) -> None:
    """Makes up the span of a worker that broke, over its orphaned steps and under the step that failed with it."""
    failures = [node for node in nodes.values() if node.span.status == "error"][-TOOLS_TRIED:]
    for last in failures:
        own, pattern = last.span, last.stack.traits.unexported_worker
        if not (pattern and own.parent_id and last.parent is None):
            continue
        steps = [root for root in roots if root.span.parent_id == own.parent_id]
        start_ns = steps[0].span.start_ns
        around = [one for one in failures if one.span.start_ns < start_ns and own.end_ns < one.span.end_ns]
        if last is steps[-1] and around and (named := pattern.search(around[-1].span.status_message[:1000])):
            span = structs.replace(own, span_id=own.parent_id, parent_id=around[-1].span.span_id, start_ns=start_ns)
            span.name, span.attributes, span.locations, span.stated_kind = named[named.lastindex or 0], {}, {}, None
            nodes[span.span_id] = worker = Node(span, "agent", last.stack, around[-1], steps)
            around[-1].children.append(worker)
            for step in steps:
                step.parent = worker
                roots.remove(step)


def _move_workers(nodes: list[Node]) -> None:
    """Puts each agent under the tool that ran it, where it is traced beside that tool's agent."""
    tools: dict[Node, list[Node]] = {}
    for agent in sorted(nodes, key=lambda node: node.span.start_ns):
        if agent.kind == "agent" and (parent := agent.parent) and agent.stack.traits.workers_run_beside:
            free, own = tools.setdefault(parent, []), agent.span
            if holding := [one for one in free if one.span.start_ns <= own.start_ns < own.end_ns <= one.span.end_ns]:
                name = str(read_name_at([own], "agent_name"))
                free.remove(tool := max(holding, key=lambda one: names(one.span.name, name)))
                parent.children.remove(agent)
                tool.children.append(agent)
                agent.parent = tool
            free[:] = [*free, *(child for child in agent.children if child.kind == "tool")][-TOOLS_TRIED:]


def _add_fetched_replies(spans: Sequence[Span]) -> None:
    """A background response is asked for in one span, and its reply comes in a later `fetch_response` span."""
    fetches = [span for span in spans if span.attributes.get("gen_ai.operation.name") == "fetch_response"]
    if fetches:
        replies: dict[object, dict[str, object]] = {}
        for fetch in fetches:  # a later poll that failed has nothing, and takes nothing away
            own = replies.setdefault(str(fetch.attributes.get(RESPONSE_ID, id(fetch))), {})
            own |= {key: fetch.attributes[key] for key in _FETCHED if key in fetch.attributes}
        for span in spans:
            reply = replies.get(str(span.attributes.get(RESPONSE_ID)))
            if reply and span.attributes.get("gen_ai.operation.name") != "fetch_response":
                span.attributes = {**span.attributes, **reply}


def _without_copies(siblings: list[Node]) -> list[Node]:
    """A span that was exported again under a new id is kept once, with the children of both."""
    firsts: dict[object, Node] = {}
    kept = []
    for node in siblings:
        span, first = node.span, firsts.setdefault(_TIMES_AND_NAME(node.span), node)
        is_copy = first is not node and span.start_ns < span.end_ns and span.attributes == first.span.attributes
        if is_copy and span.status == first.span.status and span.scope == first.span.scope and _is_fine(span):
            for child in node.children:
                child.parent = first
            first.children = sorted([*first.children, *node.children], key=lambda child: child.span.start_ns)
        else:
            kept.append(node)
    return kept


def _is_fine(span: Span) -> bool:
    """Whether its clock or its content tells it from a parallel call, which would otherwise look like a copy."""
    return bool(span.start_ns % 1_000_000 or span.end_ns % 1_000_000 or not _CONTENT.isdisjoint(span.locations))


def unlink(nodes: list[Node]) -> None:
    """A tree that points both ways would hold its spans until the garbage collector came by."""
    for node in nodes:
        node.parent = None


def _break_cycles(nodes: Iterable[Node], reached: set[Node], roots: list[Node]) -> None:
    for node in nodes:
        if node not in reached and node.parent:
            node.parent.children.remove(node)
            node.parent = None
            roots.append(node)
            reached.update(descend([node]))


def descend(roots: Sequence[Node], stop_at: frozenset[SpanKind] = frozenset()) -> list[Node]:
    """Parents before children, without recursion."""
    nodes = list(roots)
    for node in nodes:
        if node.children and node.kind not in stop_at:
            nodes += node.children
    return nodes


def find_runs(linked: list[Node], checkpoint_key: str, bare_model_calls: bool) -> tuple[list[RunSpans], str | None]:
    """The runs, or why there are none."""
    roots = [node for node in linked if node.parent is None]
    checkpoints = [node for node in linked if checkpoint_key in node.span.attributes]
    if len(roots) == 1 and roots[0].kind == "agent" and not checkpoints:
        span = roots[0].span  # most traces are one agent's tree
        return [RunSpans(span.span_id, span.start_ns, roots[0], lost_parent=span.parent_id)], None
    nodes = descend(roots, _SEALED)
    acting = _with_ancestors([node for node in nodes if node.kind in _ACTS])
    if not acting:
        return [], "no_agent_span"
    series = _with_ancestors([node.parent for node in set(checkpoints).intersection(nodes) if node.parent])
    runs: list[RunSpans] = []
    orphans: list[Node] = []
    outside: list[Node] = []
    for root in roots:
        if root.is_orphan and root.kind not in ("agent", "workflow", "other") and root not in series:
            (outside if root.kind in _SEALED else orphans).append(root)
            continue
        tops, rest = _find_tops(root, acting, series, checkpoint_key)
        if tops:
            outside += rest
        elif root.is_orphan:
            orphans.append(root)
        elif root in acting and (bare_model_calls or not _is_bare_call(root)):
            tops = [root]
        else:
            outside += rest
        runs += [RunSpans(top.span.span_id, top.span.start_ns, top, lost_parent=root.span.parent_id) for top in tops]
    runs = _adopt(_join_teams(sorted(runs, key=lambda run: run.start_ns)) if len(runs) > 1 else runs, orphans, acting)
    if not runs:
        return [], "bare_model_call"
    starts = [run.start_ns for run in runs]
    for node in outside:
        runs[max(bisect_right(starts, node.span.start_ns) - 1, 0)].beside.append(node)
    return runs, None


def _join_teams(runs: list[RunSpans]) -> list[RunSpans]:
    """Agents with no span round them are one run if they have one team's id, or if one hands off to the next."""
    teams: dict[object, list[Node]] = {}
    kept: dict[object, RunSpans] = {}
    key: object = None
    for run in runs:
        top = cast("Node", run.top)
        above = [top]
        while above[0].parent and len(above) < TEAM_SPANS:
            above.insert(0, above[0].parent)
        stated = read_name_at([node.span for node in above], "team_id")
        key = stated or (key if key and _hands_off(teams[key][-1], top) else run)
        teams.setdefault(key, []).append(top)
        kept.setdefault(key, run)
    for key, (first, *others) in teams.items():
        if others:
            # A workflow's span is made up for them, with the first one's id and attributes and the last one's status.
            last = others[-1].span
            span = structs.replace(first.span, end_ns=last.end_ns, events=(), locations={}, stated_kind=None)
            span.status, span.status_message = last.status, last.status_message
            kept[key].top = Node(span, "workflow", first.stack, first.parent, [first, *others])
    return list(kept.values())


def _hands_off(giver: Node, taker: Node) -> bool:
    name = read_name_at([taker.span], "agent_name")
    tools = (node.span for node in descend([giver]) if node.kind == "tool")
    calls = (f"{tool} {executions.arguments(span)}" for span in tools if is_handoff_tool(tool := executions.name(span)))
    return name is not None and any(names(call, name) for call in calls)


def names(text: str, agent: str) -> bool:
    """Whether a tool's name or arguments hold the agent's name."""
    return agent.lower().replace(" ", "_") in text.lower().replace(" ", "_")


def _with_ancestors(nodes: list[Node]) -> set[Node]:
    found: set[Node] = set()
    for start in nodes:
        node: Node | None = start
        while node is not None and node not in found:
            found.add(node)
            node = node.parent
    return found


def _find_tops(root: Node, acting: set[Node], series: set[Node], checkpoint_key: str) -> tuple[list[Node], list[Node]]:
    """The outermost spans that are runs, and the spans of this tree that are under none of them."""
    tops, rest, pending = [], [], [root]
    for node in pending:
        is_checkpoint = checkpoint_key in node.span.attributes
        if node.kind == "agent":
            is_top = is_checkpoint or node not in series or _calls_a_model(node)
        else:
            is_own_loop = node.kind == "other" and (is_checkpoint or _delegates(node))
            may_be = is_own_loop or node.kind in ("workflow", "chain")
            is_top = may_be and node in acting and (is_checkpoint or node not in series)
        if is_top:
            tops.append(node)
        else:
            rest.append(node)
            if node.kind not in _SEALED:
                pending += node.children
    return tops, rest


def _calls_a_model(node: Node) -> bool:
    return any(child.kind == "model" for child in node.children)


def _delegates(node: Node) -> bool:
    """Whether it is a hand-written loop under a plain span, with a sub-agent in a tool or in a role."""
    return _calls_a_model(node) and any(
        ROLE in child.span.attributes
        or (child.kind == "tool" and any(inner.kind == "agent" for inner in child.children))
        for child in node.children
    )


def _is_bare_call(root: Node) -> bool:
    return root.kind == "model" and all(node.kind in ("model", "other") for node in descend([root]))


def _adopt(runs: list[RunSpans], orphans: list[Node], acting: set[Node]) -> list[RunSpans]:
    """Give each orphan to the run that was going on at its time. Those left over are a run that lost its top."""
    kept: list[RunSpans] = []
    for run in runs:
        if not (kept and run.top and kept[-1].top and _is_inside(run, kept[-1])):
            kept.append(run)
        elif _is_client(kept[-1], run):
            kept[-1] = run
        else:
            kept[-1].orphans.append(run.top)
    starts = [run.start_ns for run in kept]
    unplaced = []
    for orphan in orphans:
        host = kept[max(bisect_right(starts, orphan.span.start_ns) - 1, 0)] if kept else None
        if not (host and host.top and _may_hold(host.top, orphan)):
            unplaced.append(orphan)
        elif _shows_a_loss(host.top, orphan):
            host.orphans.append(orphan)
    if any(orphan in acting for orphan in unplaced):
        lost = RunSpans(unplaced[0].span.parent_id or "", unplaced[0].span.start_ns, None, unplaced)
        parents = {orphan.span.parent_id for orphan in unplaced}
        end_ns = max(orphan.span.end_ns for orphan in unplaced)
        inside = {
            o for o in kept if o.lost_parent and (o.lost_parent in parents or lost.start_ns < o.start_ns < end_ns)
        }
        lost.orphans += [node for o in kept if o in inside and o.top for node in (o.top, *o.orphans)]
        return sorted([lost, *(o for o in kept if o not in inside)], key=lambda run: run.start_ns)
    return kept


def _is_inside(inner: RunSpans, outer: RunSpans) -> bool:
    """Whether it began while the other ran, and the spans that would say how they are related are lost."""
    if inner.lost_parent in (None, outer.lost_parent) or outer.top is None:
        return False
    return outer.start_ns <= inner.start_ns < outer.top.span.end_ns


def _is_client(outer: RunSpans, inner: RunSpans) -> bool:
    """Whether it is another service's span for its call to the inner agent, and has no steps of its own."""
    if outer.top is None or inner.top is None or outer.orphans or _service(outer.top) == _service(inner.top):
        return False
    return all(node.kind == "other" for node in descend(outer.top.children))


def _shows_a_loss(top: Node, orphan: Node) -> bool:
    """Whether the orphan shows that spans are lost. Another service's plain spans often have no exported parent."""
    return _service(top) == _service(orphan) or any(node.kind != "other" for node in descend([orphan]))


def _service(node: Node) -> object:
    return node.span.resource.get("service.name")


def _may_hold(top: Node, orphan: Node) -> bool:
    """Whether the orphan may be under the top. Clocks can be wrong, so only a sibling or an earlier span is not."""
    if top.is_orphan and top.span.parent_id == orphan.span.parent_id:
        return False
    return orphan.span.end_ns >= top.span.start_ns or orphan.span.end_ns < orphan.span.start_ns
