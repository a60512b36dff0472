"""Pieces of rules, of PromQL and of Prometheus's templates."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from classifier.monitoring.generated.windows import duration
from classifier.monitoring.metrics import catalogue

AGENT_LABELS = ("environment", "service_name", "agent")
"""Never model or version, so that a release is held to the baseline of the one before."""
AGENT = ", ".join(AGENT_LABELS)
ON_WORKER = "on (job, instance)"
SCRAPED = catalogue.BUILD_INFO.name
EVENT_SECONDS = 55 * 60
"""How long an alert on `moved` keeps firing, which makes an hour in all."""

RuleEntry = dict[str, Any]
"""One entry of a rule group, as the file holds it."""


def record(name: str, expr: str, **labels: str) -> RuleEntry:
    return {"record": name, "expr": expr} | ({"labels": labels} if labels else {})


def alert(
    name: str, expr: str, labels: dict[str, str], annotations: dict[str, str], pending: int = 0, lasting: int = 0
) -> RuleEntry:
    """It fires once `expr` has held for `pending` seconds, and for `lasting` seconds after it stops holding."""
    timers = {key: duration(seconds) for key, seconds in (("for", pending), ("keep_firing_for", lasting)) if seconds}
    return {"alert": name, "expr": expr, **timers, "labels": labels, "annotations": annotations}


def routing(category: str, severity: str, route: str, team: str | None = None) -> dict[str, str]:
    return {"category": category, "severity": severity, "route": route, **({"team": literal(team)} if team else {})}


def one_of(label: str, values: Iterable[str]) -> str:
    """A matcher for exactly these values, whatever characters they hold."""
    first, *others = values
    if not others:
        return f"{label}={json.dumps(first, ensure_ascii=False)}"
    pattern = "|".join(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) for value in (first, *others))
    return f"{label}=~{json.dumps(pattern, ensure_ascii=False)}"


def literal(text: str) -> str:
    """A label or annotation that comes out of Prometheus's template expansion as this text."""
    return re.sub(r"\{(?=\{|\Z)", '{{ "{" }}', text)  # one at the end could join an action that follows


def text_by_label(label: str, texts: Mapping[str, str]) -> str:
    """A template that gives the text for the label's value, a line each, so that one rule can serve many values."""
    return "\n".join(
        f"{{{{- if eq $labels.{label} {json.dumps(value, ensure_ascii=False)} }}}}{literal(text)}{{{{ end }}}}"
        for value, text in texts.items()
    )


def _query(promql: str) -> str:
    """A template's pipeline that runs the query. `$name` in it stands for the alert's own value of that label, and
    `$own` for the matchers of its agent."""
    promql = promql.replace("$own", ",".join(f"{name}=${name}" for name in AGENT_LABELS))
    values = " ".join(f"$labels.{name}" for name in re.findall(r"\$(\w+)", promql))
    # %q quotes a label's value as PromQL does, so that an agent's name cannot change the query.
    quoted = re.sub(r"\$\w+", "%q", promql)
    return f"printf `{quoted}` {values} | query"


def for_each(promql: str, text: str) -> str:
    """A template that repeats the text for each of a query's results."""
    return f"{{{{ range {_query(promql)} }}}}{text}{{{{ end }}}}"


def listing(promql: str, label: str, item: str, otherwise: str = "no data") -> str:
    """A template that lists a query's results in the order of a label."""
    return (
        f'{{{{ range $i, $_ := {_query(promql)} | sortByLabel "{label}" }}}}'
        f"{{{{ if $i }}}}, {{{{ end }}}}{item}{{{{ else }}}}{otherwise}{{{{ end }}}}"
    )


def moved(selector: str, by: str) -> str:
    """The counters that moved in the last five minutes, or while their worker could not be scraped.

    `increase()` misses a series' first value, and one that a restart brought back to where it was. So a count is old
    only if it equals the last one seen, and the worker has neither restarted nor been seen without that series since.
    """
    # A bucket's severity is a label of its failures, and changing it starts a new series at the old count.
    by_series = "max without (severity) ({})" if selector.startswith(catalogue.FAILURES.name) else "{}"
    now, before = by_series.format(selector), by_series.format(f"{selector} offset 5m")
    return (
        f"group by ({by}) ({now} > 0 unless (\n"
        f"  {now} == {by_series.format(f'last_over_time({selector}[1d] offset 5m)')}\n"
        f"  unless {ON_WORKER} classifier:restarted\n"
        f"  unless ({now} and {ON_WORKER} {SCRAPED} offset 5m unless {before})))"
    )
