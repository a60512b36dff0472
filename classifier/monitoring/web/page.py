"""The page at `/`: what is rising, for which agent, and example runs. One document, which loads nothing else."""

import math
import secrets
import shlex
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from flask import Response

from classifier import __version__
from classifier.config.settings import HttpSettings
from classifier.model.bucket import Bucket
from classifier.monitoring.html import templates
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import chart, tables
from classifier.monitoring.web.periods import Periods, usual_boundary
from classifier.monitoring.web.process import ProcessState
from classifier.monitoring.web.source import TraceSource
from classifier.monitoring.web.view import LABEL_TITLES, NOT_SET, WINDOWS, View
from classifier.tally.history import MISSED, Snapshot
from classifier.tally.timeline import Timeline, totals


def percent(share: float) -> str:
    """A share as a percentage. Rounding never makes "some" look like "none", or "most" like "all"."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def _clock(seconds: float, now: float) -> str:
    """The time in UTC, with its date if that is not today's."""
    form = "%H:%M:%S" if seconds // 86400 == now // 86400 else "%b %d %H:%M"
    return datetime.fromtimestamp(seconds, UTC).strftime(form)


_templates = templates(
    "classifier.monitoring.web", percent=percent, number=lambda value: f"{value:,.0f}", shell_word=shlex.quote
)


def render_page(
    metrics: Metrics, view: View, settings: HttpSettings, source: TraceSource | None, problem: str | None
) -> Response:
    snapshot, rubric, process = metrics.history.snapshot(), metrics.rubric, ProcessState(metrics)
    buckets = {bucket.id: bucket for bucket in rubric.buckets}
    timelines = [timeline for timeline in snapshot.timelines if view.includes(timeline.origin)]
    nonce = secrets.token_urlsafe(16)
    html = _templates.get_template("page.html").render(
        nonce=nonce,
        version=__version__,
        rubric=rubric,
        buckets=buckets,
        started_at=metrics.started_at,
        now=snapshot.taken_at,
        clock=partial(_clock, now=snapshot.taken_at),
        problem=problem,
        source=source,
        trace_link=settings.trace_link,
        view=view,
        titles=LABEL_TITLES,
        windows=WINDOWS,
        choices=_choices(snapshot.timelines, view),
        has_runs=bool(snapshot.timelines),
        notices=process.notices(bool(snapshot.timelines)),
        figures=process.figures(),
        unmatched_feedback=snapshot.unmatched_feedback,
        found=bool(timelines),
        **(_findings(timelines, view, buckets, snapshot) if timelines else {}),
    )
    # A lone surrogate in a trace's text cannot be encoded.
    response = Response(html.encode(errors="replace"), content_type="text/html; charset=utf-8")
    response.headers["Content-Security-Policy"] = (
        f"default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'self'"
    )
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


def _choices(timelines: Sequence[Timeline], view: View) -> dict[str, list[str]]:
    """The values to offer for each label. Versions, cohorts and models are those of the chosen agent."""
    of_agent = view.changed(**dict.fromkeys(tables.RELEASE_LABELS))
    choices = {}
    for label in LABEL_TITLES:
        origins = [t.origin for t in timelines if label not in tables.RELEASE_LABELS or of_agent.includes(t.origin)]
        values = {getattr(origin, label) or NOT_SET for origin in origins}
        if label in view.parameters:
            choices[label] = sorted({*values, view.parameters[label]})
        elif len(values) > 1 or label == "agent":
            choices[label] = sorted(values)
    return choices


def _findings(
    timelines: Sequence[Timeline], view: View, buckets: Mapping[str, Bucket], snapshot: Snapshot
) -> dict[str, Any]:
    now, bucket = snapshot.taken_at, buckets.get(view.bucket or "")
    shown = bucket.id if bucket else None
    chosen = snapshot.edge(now - WINDOWS[view.window]) if view.window else None
    agents = tables.agent_rows(timelines, buckets, shown, now, chosen)
    periods = _overall(agents, timelines, shown, now) if len(agents) > 1 else agents[0].periods
    rows = tables.bucket_rows(buckets, periods)
    end = now if view.window else max(max(timeline.times[-1], timeline.last_run) for timeline in timelines)
    slots = chart.time_slots(timelines, periods.boundary, math.floor(end) + 1, now)
    rises = [(agent, buckets[name]) for agent in agents for name in agent.rises(shown)]
    tools = periods.recent.tools()
    return {
        "bucket": bucket,
        "agents": agents,
        "periods": periods,
        "rises": sorted(rises, key=lambda rise: tables.rank(rise[1])),
        "rows": rows,
        "reasons": tables.reason_rows([row for row in rows if shown in (None, row.bucket.id)]),
        "chart": chart.rate_chart(slots, bucket) if bucket else chart.mix_chart(slots, buckets),
        "trend": partial(chart.rate_chart, slots),
        "few_runs": chart.FEW_RUNS,
        # Versions of different agents have nothing to do with each other.
        "releases": {
            label: tables.release_rows(timelines, label, periods.boundary)
            for label in (tables.RELEASE_LABELS if len(agents) == 1 else ())
        },
        "tools": sorted(tools.items(), key=lambda item: (-item[1][1].part, -item[1][0], item[0])),
        "earlier_tools": periods.earlier.tools(),
        "examples": tables.examples(agents, shown or MISSED, chosen or 0),
        "judged": totals(timelines, chosen or 0, math.inf),
    }


def _overall(
    agents: Sequence[tables.AgentRow], timelines: Sequence[Timeline], shown: str | None, now: float
) -> Periods:
    """The periods of several agents together. They divide where the first agent's do, if that is not arbitrary."""
    first = agents[0]
    agreed = all(agent.periods.boundary == first.periods.boundary for agent in agents)
    boundary = first.periods.boundary if agreed or first.rises(shown) else usual_boundary(timelines, now)
    rises = {name: evidence for agent in agents for name, evidence in agent.periods.rises.items()}
    return Periods(boundary, totals(timelines, 0, boundary), totals(timelines, boundary, math.inf), rises)
