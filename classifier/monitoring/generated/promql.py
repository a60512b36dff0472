"""Pieces of PromQL and of Prometheus's templates. Label values come from traces, so each is escaped for its place."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta

from classifier.monitoring.generated import duration

AGENT_LABELS = ("environment", "service_name", "agent")
"""Never model or version, so that a release is held to the baseline of the one before."""
AGENT = ", ".join(AGENT_LABELS)


def steps(length: timedelta, step: timedelta) -> str:
    """A subquery's range. Prometheus 2 includes both ends of one, which would count one step twice."""
    return f"[{length // timedelta(milliseconds=1) - 1}ms:{duration(step)}]"


def log_likelihood(rate: str) -> str:
    """Of one run. It is written with powers because 0 ^ 0 is 1, where 0 * ln(0) is NaN."""
    return f"ln({rate} ^ {rate} * (1 - {rate}) ^ (1 - {rate}))"


def any_severity(series: str) -> str:
    """A bucket's severity is a label of its failures, and changing it starts a new series at the old count."""
    return f"max without (severity) ({series})" if "agent_bucket_failures_total" in series.partition("{")[0] else series


def moved(selector: str, by: str) -> str:
    """The counters that moved in the last five minutes, or while their worker could not be scraped.

    `increase()` misses a series' first value, and one that a restart brought back to where it was. So a count is old
    only if it equals the last one seen, and the worker has neither restarted nor been seen without that series since.
    """
    now, before = any_severity(selector), any_severity(f"{selector} offset 5m")
    return (
        f"group by ({by}) ({now} > 0 unless (\n"
        f"  {now} == {any_severity(f'last_over_time({selector}[1d] offset 5m)')}\n"
        "  unless on (job, instance) classifier:restarted\n"
        f"  unless ({now} and on (job, instance) classifier_build_info offset 5m unless {before})))"
    )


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


def shell_word(value: str) -> str:
    """A template's value, in single quotes unless it is plainly safe without."""
    quoted = rf"""'{{{{ reReplaceAll "'" `'\''` {value} }}}}'"""
    return f'{{{{ if match "^[A-Za-z0-9_./:@+-]*$" {value} }}}}{{{{ {value} }}}}{{{{ else }}}}{quoted}{{{{ end }}}}'
