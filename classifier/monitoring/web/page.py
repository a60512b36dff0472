"""The page at `/`: what is rising, for which agent, why, and example runs. It loads nothing from anywhere else."""

import math
import operator
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any

from flask import Response

from classifier import __version__
from classifier.analysis.render.html import templates
from classifier.config.settings import HttpSettings
from classifier.dialects.conventions.lookup import Conventions, only_shipped
from classifier.dialects.stacks import content_switches
from classifier.model.bucket import Bucket
from classifier.model.time_range import format_time
from classifier.monitoring.web import chart, tables
from classifier.monitoring.web.lookups import Background, Causes, FetchSteps, find_causes
from classifier.monitoring.web.periods import Periods, times_to_try, usual_boundary
from classifier.monitoring.web.status import Status, TraceSource
from classifier.monitoring.web.view import LABEL_TITLES, NOT_SET, RELEASE_LABELS, WINDOWS, View
from classifier.tally.history import History, Snapshot
from classifier.tally.tally import Totals
from classifier.tally.timeline import Series, Timeline

RUNS_A_PAGE = 20
_QUICK_RUNS = 1500
"""A view waits for the breakdown of so few runs."""
_LEAST_LOOK_BACK = 6 * 3600


def percent(share: float) -> str:
    """A share as a percentage. Rounding never makes "some" look like "none", or "most" like "all"."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def _clock(seconds: float, now: float) -> str:
    """The time in UTC, with its date if that is not today's."""
    days = abs(now // 86400 - seconds // 86400)
    form = "%Y-%m-%d %H:%M" if days > 180 else "%b %d %H:%M" if days else "%H:%M:%S"
    return datetime.fromtimestamp(max(seconds, 0), UTC).strftime(form)


_templates = templates("classifier.monitoring.web", percent=percent, number=lambda value: f"{value:,.0f}")
_templates.tests["has"] = operator.contains


def compile_templates() -> None:
    """The first view would otherwise have to."""
    for name in _templates.list_templates():
        _templates.get_template(name)


@dataclass
class Page:
    history: History
    status: Callable[[], Status]
    settings: HttpSettings
    source: TraceSource | None
    conventions: Conventions | None = None
    fetch_steps: FetchSteps | None = None
    """For runs whose steps the history does not hold."""
    is_live: bool = True
    """False for files. Their runs are all "recent", unless something rose."""
    read_since: int | None = None
    """The time in milliseconds before which the files' runs were left out."""
    _causes: Background[Causes] = field(default_factory=Background)
    _steps: Background[Any] = field(default_factory=Background)

    def render(self, view: View) -> Response:
        status, snapshot = self.status(), self.history.snapshot()
        buckets = tables.known_buckets(status.rubric.buckets, snapshot.timelines)
        timelines = [timeline for timeline in snapshot.timelines if view.includes(timeline.origin)]
        context = {
            "version": __version__,
            "status": status,
            "buckets": buckets,
            "now": snapshot.taken_at,
            "clock": partial(_clock, now=snapshot.taken_at),
            "source": self.source,
            "fetches_steps": self.fetch_steps is not None,
            "is_live": self.is_live,
            "view": view,
            "titles": LABEL_TITLES,
            "windows": dict.fromkeys([*WINDOWS, view.window or WINDOWS[0]]),
            "choices": _choices(snapshot.timelines, view),
            "has_runs": bool(snapshot.timelines),
            "unmatched_feedback": snapshot.unmatched_feedback,
            "found": bool(timelines),
        }
        context |= self._findings(timelines, view, buckets, snapshot) if timelines else {}
        return self._html("page.html", 400 if view.bad_window else 200, context)

    def render_steps(self, run_id: str, bucket: str | None) -> Response:
        """A part of the page. The status is 202 while the trace is still being looked for."""
        kept, fetch = self.history.find(run_id), self.fetch_steps
        if kept is None or (fetch is None and not kept.steps):
            return self._html("steps.html", 404, {"found": "Its steps are no longer at hand."})
        found: object = self._steps.get(run_id, partial(fetch, kept.run), wait=1) if fetch else (kept.steps, {})
        return self._html("steps.html", 200 if found else 202, {"found": found, "run": kept.run, "bucket": bucket})

    def _html(self, template: str, code: int, context: dict[str, Any]) -> Response:
        nonce = secrets.token_urlsafe(16)
        html = _templates.get_template(template).render(context, nonce=nonce, trace_link=self.settings.trace_link)
        # A lone surrogate in a trace's text cannot be encoded.
        response = Response(html.encode(errors="replace"), code, content_type="text/html; charset=utf-8")
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; connect-src 'self'; "
            "img-src data:; base-uri 'none'; form-action 'self'"
        )
        response.headers["Referrer-Policy"] = "no-referrer"
        return response

    def _findings(
        self, timelines: Sequence[Timeline], view: View, buckets: Mapping[str, Bucket], snapshot: Snapshot
    ) -> dict[str, Any]:
        now, bucket = snapshot.taken_at, buckets.get(view.bucket or "")
        shown = {bucket.id: bucket} if bucket else buckets
        first, last = min(each.times[0] for each in timelines), max(each.last_run for each in timelines)
        chosen = snapshot.edge(max(now - view.seconds, 0)) if view.seconds else None
        since = first if chosen is None else max(chosen, first)

        def usual(series: Series) -> float:
            return usual_boundary(series, now) if self.is_live else first

        agents = tables.agent_rows(timelines, shown, bucket, None if chosen is None else since, usual)
        boundary = agents[0].periods.boundary
        if all(agent.periods.boundary == boundary for agent in agents):
            periods = Periods.joined([agent.periods for agent in agents])
        else:
            boundary = boundary if agents[0].rises else usual(Series(timelines, times_to_try(timelines, len(agents))))
            periods = Periods.of(timelines, boundary)
        changes = tables.changes(agents, buckets, since)
        end = math.floor(max(last, boundary, now if self.is_live and chosen else 0)) + 1
        # A bucket's chart goes back to before its episodes began, since their start may not be the boundary.
        starts = [episode.start or first for _, _, episode in changes if bucket]
        start = max(first, end - max(4 * (end - min([boundary, *starts])), 300))
        slots = chart.time_slots(timelines, start, end, snapshot, bucket)
        whole = periods.recent if chosen is not None else periods.whole()
        context = {
            "bucket": bucket,
            "agents": agents,
            "periods": periods,
            "whole": whole,
            "since": since,
            "last": last,
            "changes": changes,
            "against": tables.against_others(agents, snapshot.timelines, view, shown, since) if view.release else None,
            "rows": tables.bucket_rows(shown, periods, agents, chosen is None and len(agents) == 1),
            "reasons": tables.reason_rows(agents, shown, content_switches(self.conventions or only_shipped())),
            "chart": chart.rate_chart(slots, bucket) if bucket else chart.mix_chart(slots, buckets),
            "trend": partial(chart.rate_chart, slots),
            "few_runs": chart.FEW_RUNS,
            "sub_agent_rows": tables.sub_agent_rows,
            "feedback_rows": tables.feedback_rows(whole, shown),
            # Versions of different agents have nothing to do with each other.
            "releases": {
                label: tables.release_rows(timelines, label, boundary) for label in RELEASE_LABELS if len(agents) == 1
            },
        }
        if not bucket:
            flags = view.flags(self._since_flag(since, first, now - since + 1))
            return context | self._unexplained(timelines, view, whole, since) | {"flags": flags}
        # `breakdown` dates a rise from the time before it, so it looks back further than the view.
        back = now - min(start, now - _LEAST_LOOK_BACK) if changes or chosen else now - first
        sampled = snapshot.edge(max(now - back, 0))
        look_up = partial(find_causes, self.history, timelines, sampled, bucket)
        before, after = Series(timelines, [sampled, math.inf]).runs()
        key, wait = (view.link(), self.status().catching_up), 1 if after - before <= _QUICK_RUNS else 0
        return context | {
            "examples": tables.examples(self.history, agents, bucket.id, since),
            "flags": view.flags(self._since_flag(sampled, first, back)),
            "causes": self._causes.get(key, look_up, wait),
        }

    def _since_flag(self, start: float, first: float, age: float) -> str | None:
        """The `--since` for the runs from `start` on. Files get a time, since an age would drift off their runs."""
        if self.is_live:
            hours = math.ceil(age / 3600)
            return f"{math.ceil(hours / 24)}d" if hours > 48 else f"{hours}h" if hours else None
        since = max(round(start * 1000) if start > first else 0, self.read_since or 0)
        return format_time(since) if since else None

    def _unexplained(self, timelines: Sequence[Timeline], view: View, whole: Totals, since: float) -> dict[str, Any]:
        count = whole.unexplained().part if view.evaluator is None else whole.by_name("unexplained")[view.evaluator]
        pages = max(1, math.ceil(count / RUNS_A_PAGE))
        offset = (min(view.page, pages) - 1) * RUNS_A_PAGE
        origins, limit = [timeline.origin for timeline in timelines], min(RUNS_A_PAGE, count - offset)
        listed = self.history.unexplained(origins, since, view.evaluator, offset, limit)
        return {"examples": listed, "count": count, "offset": offset, "page": min(view.page, pages), "pages": pages}


def _choices(timelines: Sequence[Timeline], view: View) -> dict[str, list[str]]:
    """The values to offer: every agent, and for each other label those that go with the labels before it."""
    choices, origins = {}, [timeline.origin for timeline in timelines]
    for label in LABEL_TITLES:
        values = {getattr(origin, label) or NOT_SET for origin in origins}
        if label in view.parameters:
            choices[label] = sorted({*values, view.parameters[label]})
            if label not in RELEASE_LABELS:
                origins = [origin for origin in origins if getattr(origin, label) == view.labels[label]]
        elif len(values) > 1 or label == "agent":
            choices[label] = sorted(values)
    return choices
