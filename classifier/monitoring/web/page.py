"""The page at `/`: what this process has counted. One document, which loads nothing else."""

import secrets
from collections import defaultdict
from datetime import UTC, datetime
from functools import partial
from urllib.parse import quote

from flask import Response

from classifier import __version__
from classifier.monitoring.html import templates
from classifier.monitoring.metrics import Metrics, catalogue
from classifier.monitoring.web.chart import mix_chart
from classifier.monitoring.web.tables import Total, busiest_agents, worst_first

_HEALTH = {
    "Messages": catalogue.MESSAGES,
    "Lag, in messages": catalogue.LAG,
    "Seconds behind": catalogue.DELAY,
    "Open traces": catalogue.OPEN_TRACES,
    "Buffered bytes": catalogue.BUFFERED_BYTES,
    "Traces closed": catalogue.CLOSED,
    "Traces skipped": catalogue.SKIPPED,
    "Dead letters": catalogue.DEAD_LETTERS,
    "Late spans": catalogue.LATE_SPANS,
    "Duplicate spans": catalogue.DUPLICATE_SPANS,
    "Unkeyed messages": catalogue.UNKEYED,
    "Rule failures": catalogue.RULE_FAILURES,
}


def percent(share: float) -> str:
    """A share as a percentage. Rounding never makes "some" look like "none", or "most" like "all"."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


_templates = templates(
    "classifier.monitoring.web",
    percent=percent,
    number=lambda value: f"{value:,.0f}",
    clock=lambda seconds, form="%H:%M:%S": datetime.fromtimestamp(seconds, UTC).strftime(form),
)


def render_page(metrics: Metrics, trace_url: str | None, problem: str | None) -> Response:
    snapshot = metrics.snapshot()
    buckets = metrics.rubric.buckets
    total = Total(snapshot.sets.values())
    agents, more_agents = busiest_agents(snapshot.sets)
    nonce = secrets.token_urlsafe(16)
    html = _templates.get_template("page.html").render(
        nonce=nonce,
        version=__version__,
        rubric=metrics.rubric,
        started_at=metrics.started_at,
        problem=problem,
        total=total,
        chart=mix_chart(snapshot, [bucket.id for bucket in buckets]) if snapshot.slots else None,
        buckets=worst_first(buckets, total),
        not_applicable=[bucket.id for bucket in buckets if not total.buckets[bucket.id].applicable],
        examples=snapshot.examples,
        agents=agents,
        more_agents=more_agents,
        health=_health(metrics),
        link=partial(_link, trace_url),
    )
    # A lone surrogate in a trace's text cannot be encoded.
    response = Response(html.encode(errors="replace"), content_type="text/html; charset=utf-8")
    response.headers["Content-Security-Policy"] = (
        f"default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


def _link(trace_url: str | None, trace_id: str, span_id: str) -> str | None:
    if trace_url is None:
        return None
    trace_id, span_id = (quote(part, safe="", errors="replace") for part in (trace_id, span_id))
    return trace_url.replace("{trace_id}", trace_id).replace("{span_id}", span_id)


def _health(metrics: Metrics) -> dict[str, dict[str, float]]:
    """Each figure by its reason, or under "" when it has none."""
    values: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for family in metrics.collect_health():
        for sample in family.samples:
            values[sample.name][sample.labels.get("reason", "")] += sample.value
    # With no partition there is no lag to know, which is not a lag of 0.
    unknown = () if values[catalogue.LAG.name] else (catalogue.LAG, catalogue.DELAY)
    return {title: values[metric.name] for title, metric in _HEALTH.items() if metric not in unknown}
