"""The Grafana dashboard. It reads the raw counters, so it works without the recording rules."""

import json
import re
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, prometheus, text, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.text import TextMode

from classifier.model.bucket import Bucket
from classifier.monitoring.generated.links import DASHBOARD_UID
from classifier.monitoring.generated.promql import ON_WORKER, SCRAPED
from classifier.monitoring.metrics import catalogue
from classifier.monitoring.metrics.catalogue import Metric

_SOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
_ALL = model.VariableOption(text="All", value="$__all")

_CHOSEN = ",".join(f'{label}=~"${label}"' for label in catalogue.RUN_LABELS)
_BUCKET = 'bucket=~"$bucket"'
_OBSERVED, _APPLICABLE = 'status="observed"', 'status=~"observed|unavailable"'
_JUDGED, _FAILED = 'verdict=~"pass|fail"', 'verdict="fail"'
_WEIGHTED = {
    catalogue.RUNS: catalogue.WEIGHTED_RUNS,
    catalogue.FAILURES: catalogue.WEIGHTED_FAILURES,
    catalogue.MEASUREMENTS: catalogue.WEIGHTED_MEASUREMENTS,
    catalogue.PRIMARY: catalogue.WEIGHTED_PRIMARY,
    catalogue.VERDICTS: catalogue.WEIGHTED_VERDICTS,
}


def dashboard_json(buckets: Sequence[Bucket]) -> str:
    board = (
        dashboard.Dashboard("Agent failure buckets")
        .uid(DASHBOARD_UID)
        .tags(["trace-classifier"])
        .time("now-6h", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .annotation(_rubric_changes())
        .with_variable(dashboard.DatasourceVariable("datasource").label("Prometheus").type("prometheus"))
    )
    for label in catalogue.RUN_LABELS:
        board.with_variable(_label_variable(label))
    board.with_variable(_bucket_variable(buckets))
    for title, across, panels in (
        ("The mix", 2, _mix()),
        ("Each bucket's rate beside its coverage", 4, [_rate_beside_coverage()]),
        ("Cohorts side by side", 3, _cohorts()),
        ("Tools and costs", 3, _tools_and_costs()),
        ("Sub-agents", 2, _sub_agents()),
        ("Feedback", 4, _feedback()),
        ("The worker", 4, _worker()),
    ):
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel.span(24 // across))
    board.with_row(dashboard.Row("The rubric")).with_panel(_fixes(buckets))

    document = json.loads(JSONEncoder().encode(board.build()))
    for number, placed in enumerate(document["panels"], start=1):
        placed["id"] = number
    return json.dumps(document, indent=2, sort_keys=True)


def _label_variable(label: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .datasource(_SOURCE)
        .query(f"label_values({catalogue.RUNS.name}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
        .multi(True)
        .include_all(True)
        .all_value(".*")  # also matches runs that lack the label
        .current(_ALL)
    )


def _bucket_variable(buckets: Sequence[Bucket]) -> dashboard.CustomVariable:
    ids = ",".join(bucket.id for bucket in buckets)
    return dashboard.CustomVariable("bucket").values(ids).multi(True).include_all(True).current(_ALL)


def _rubric_changes() -> dashboard.AnnotationQuery:
    versions = f"group by (rubric, rubric_version) (last_over_time({catalogue.RUBRIC_INFO.name}[$__interval]%s))"
    return (
        dashboard.AnnotationQuery()
        .name("Rubric changes")
        .datasource(_SOURCE)
        .icon_color("purple")
        .expr(f"{versions % ''} unless {versions % ' offset $__interval'}")
        .step("2m")
        .title_format("Rubric {{rubric}} {{rubric_version}}")
    )


def _mix() -> Iterator[timeseries.Panel]:
    mix = {"{{bucket}}": _share_of_runs(catalogue.PRIMARY, _BUCKET, by="bucket")}
    about = "Each flagged run under its primary bucket, as a share of all runs. Weighted for sampling."
    yield _stacked(_chart("Primary bucket mix", about, mix))
    outcomes = {"{{outcome}}": _share_of_runs(catalogue.RUNS, by="outcome"), "pass rate": _pass_rate()}
    about = "These can hold still while the mix changes. Inconclusive runs are not clean."
    yield _chart("Outcomes and the judge's pass rate", about, outcomes)
    unavailable = _count(catalogue.MEASUREMENTS, _BUCKET, 'status="unavailable"', by="reason")
    reasons = {"{{reason}}": _part(f"({unavailable} > 0)", _count(catalogue.MEASUREMENTS, _BUCKET, _APPLICABLE))}
    yield _stacked(_chart("Why measurements are unavailable", "As a share of all that apply.", reasons))
    failures = f"sum by (bucket) (rate({catalogue.FAILURES.name}{{{_CHOSEN},{_BUCKET}}}[$__rate_interval])) > 0"
    about = "Each dot is an exemplar that holds a trace id."
    yield _chart("Failures, with example traces", about, {"{{bucket}}": failures}, "ops", exemplars=True)


def _rate_beside_coverage() -> timeseries.Panel:
    coverage_style = {
        "custom.axisPlacement": "right",
        "custom.lineStyle": {"fill": "dash", "dash": [6, 6]},
        "max": 1,
        "color": {"mode": "fixed", "fixedColor": "blue"},
    }
    about = "Rate: failures / observed. Coverage (right axis): observed / (observed + unavailable)."
    return (
        _chart("$bucket", about, {"rate": _rate("bucket"), "coverage": _coverage("bucket")})
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("red"))
        .override_by_name("coverage", [model.DynamicConfigValue(key, value) for key, value in coverage_style.items()])
        .repeat("bucket")
        .repeat_direction("h")
        .max_per_row(4)
    )


def _cohorts() -> Iterator[timeseries.Panel]:
    by, legend = "cohort, bucket", "{{bucket}}: {{cohort}}"
    # Buckets that fired in no cohort would bury the rest.
    fired = f"\nand on (bucket) {_count(catalogue.FAILURES, _BUCKET, by='bucket')} > 0"
    yield _chart("Rate by cohort", "For buckets that fired in any cohort.", {legend: _rate(by) + fired})
    yield _chart("Coverage by cohort", "Rates compare only where these agree.", {legend: _coverage(by) + fired})
    yield _chart("Pass rate by cohort", "As in `report`.", {"{{cohort}}": _pass_rate("cohort")})


def _tools_and_costs() -> Iterator[timeseries.Panel]:
    calls, unknown = (_count(metric, by="tool") for metric in (catalogue.TOOL_CALLS, catalogue.TOOL_UNKNOWN))
    failed = _share(_count(catalogue.TOOL_FAILURES, by="tool"), f"({calls} - {unknown} or {calls})")
    yield _chart("Failed calls by tool", "Of the calls whose outcome is known.", {"{{tool}}": failed})
    for cost, metric in (("Tokens", catalogue.TOKENS), ("Time", catalogue.SECONDS)):
        named = f'label_replace({_count(metric, by="primary_bucket")}, "primary_bucket", "none", "primary_bucket", "")'
        shares = {"{{primary_bucket}}": _part(named, _count(metric))}
        yield _stacked(_chart(f"{cost} by primary bucket", "As a share of that of all runs.", shares))


def _sub_agents() -> Iterator[timeseries.Panel]:
    by, legend = "agent, sub_agent", "{{sub_agent}} of {{agent}}"
    turns = _count(catalogue.SUB_AGENT_TURNS, by=by)
    failed = _share(f"({_count(catalogue.SUB_AGENT_FAILED_TURNS, by=by)} or 0 * {turns})", turns)
    yield _chart("Failed turns by sub-agent", "As a share of its own turns.", {legend: failed})
    blamed = f"{_count(catalogue.SUB_AGENT_FINDINGS, _BUCKET, by=f'{by}, bucket')} > 0"
    yield _chart("Findings by sub-agent", "Runs that it is blamed for.", {"{{bucket}}: " + legend: blamed}, "short")


def _feedback() -> Iterator[timeseries.Panel]:
    missed = {"{{evaluator}}": _failing_feedback('outcome="clean"', by="evaluator")}
    about = "Failures that no bucket saw, as a share of the verdicts on clean runs. The page has examples."
    yield _chart("Failing feedback on clean runs", about, missed)
    about = "As a share of the verdicts on runs with that outcome."
    yield _chart("Failing feedback by outcome", about, {"{{outcome}}": _failing_feedback(by="outcome")})
    about = "Failing feedback where the bucket fired, over that on other runs, in the time range before each point."
    yield _chart("How much more often a bucket's runs are failed", about, {"{{bucket}}": _feedback_ratio()}, "suffix:×")
    received = {"{{verdict}} on {{outcome}}": _count(catalogue.FEEDBACK, by="verdict, outcome")}
    about = "`unmatched` is feedback on a run that no worker knows. It shows only while the run labels are All."
    yield _chart("Feedback received", about, received, "short")


def _worker() -> list[timeseries.Panel]:
    def per_second(metric: Metric) -> str:
        return f"sum(rate({metric.name}[$__rate_interval]))"

    def by_reason(metric: Metric) -> str:
        # The zero is there only while a worker is.
        gained = _counted(metric.name, "$__rate_interval", "reason")
        return f'{gained}\nor on () label_replace(0 * {per_second(catalogue.MESSAGES)}, "reason", "none", "", "")'

    slowest = f"histogram_quantile(0.99, sum by (le) (rate({catalogue.RECORD_DELAY.name}_bucket[$__rate_interval])))"
    irregular = {
        "late spans": catalogue.LATE_SPANS,
        "duplicate spans": catalogue.DUPLICATE_SPANS,
        "repartitioned messages": catalogue.UNKEYED,
        "lost messages": catalogue.LOST,
        "failed commits": catalogue.COMMIT_FAILURES,
        "overflow runs": catalogue.OVERFLOW_RUNS,
    }
    charts = [
        ("Workers", "short", {"scraped": f"count({catalogue.READY.name})", "ready": f"sum({catalogue.READY.name})"}),
        ("Throughput", "ops", {"messages": per_second(catalogue.MESSAGES), "runs": per_second(catalogue.RUNS)}),
        ("Lag", "short", {"partition {{partition}}": f"max by (partition) ({catalogue.LAG.name})"}),
        ("Delay", "s", {"behind the topic": f"max({catalogue.DELAY.name})", "close to commit, p99": slowest}),
        ("Open traces", "short", {"{{instance}}": catalogue.OPEN_TRACES.name}),
        ("Buffered", "bytes", {"{{instance}}": catalogue.BUFFERED_BYTES.name}),
        ("Traces closed", "short", {"{{reason}}": by_reason(catalogue.CLOSED)}),
        ("Traces skipped", "short", {"{{reason}}": by_reason(catalogue.SKIPPED)}),
        ("Dead letters", "short", {"{{reason}}": by_reason(catalogue.DEAD_LETTERS)}),
        ("Rule failures", "short", {"{{reason}}": by_reason(catalogue.RULE_FAILURES)}),
        ("Oddities", "ops", {legend: per_second(metric) for legend, metric in irregular.items()}),
        ("Label sets", "short", {"{{instance}}": catalogue.LABEL_SETS.name}),
    ]
    return [_chart(title, "", queries, unit) for title, unit, queries in charts]


def _chart(
    title: str, description: str, queries_by_legend: dict[str, str], unit: str = "percentunit", exemplars: bool = False
) -> timeseries.Panel:
    panel = timeseries.Panel().title(title).description(description).datasource(_SOURCE).height(8)
    panel.unit(unit).min(0).interval("1m").no_value("No data").span_nulls(False)
    panel.legend(common.VizLegendOptions().show_legend(True))
    for name, (legend, expr) in zip(ascii_uppercase, queries_by_legend.items(), strict=False):
        query = prometheus.Dataquery().ref_id(name).datasource(_SOURCE).expr(expr)
        panel.with_target(query.legend_format(legend).exemplar(exemplars))
    return panel


def _stacked(panel: timeseries.Panel) -> timeseries.Panel:
    stacking = common.StackingConfig().mode(styles.StackingMode.NORMAL)
    return panel.stacking(stacking).draw_style(styles.GraphDrawStyle.BARS).fill_opacity(80).line_width(0)


def _fixes(buckets: Sequence[Bucket]) -> text.Panel:
    def row(tag: str, *cells: str) -> str:
        # Character references hide the text from the HTML parser and from Grafana's variable syntax alike.
        escaped = (re.sub(r"[<>&$\[\]]", lambda match: f"&#{ord(match[0])};", cell) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in escaped) + "</tr>"

    rows = [row("th", "Bucket", "Title", "Severity", "Alerts as", "Fires when", "Fix")]
    rows += [
        row("td", b.id, b.title, b.severity, "shadow" if b.shadow else b.route, b.description, b.fix) for b in buckets
    ]
    table = f"<table>{''.join(rows)}</table>"
    return text.Panel().title("Buckets and their fixes").mode(TextMode.HTML).content(table).span(24).height(16)


def _counted(selector: str, window: str, by: str) -> str:
    """What counters gained in the window, summed. `increase()` alone misses the value at which a series is first
    seen, so that is added for each series that the window before did not have, unless scrapes were failing then."""
    before = f"[{window}] offset {window}"
    return (
        f"sum by ({by}) (increase({selector}[{window}]) or label_replace(\n"
        f"  min_over_time({selector}[{window}]) unless last_over_time({selector}{before})\n"
        f"  unless {ON_WORKER} (last_over_time({SCRAPED}[1d] offset {window})\n"
        f"    unless last_over_time({SCRAPED}{before})),\n"
        '  "first_seen", "true", "", ""))'
    )


def _count(metric: Metric, *matchers: str, by: str = "", window: str = "$__rate_interval") -> str:
    return _counted(f"{metric.name}{{{','.join([_CHOSEN, *matchers])}}}", window, by)


def _weighted(metric: Metric, *matchers: str, by: str = "") -> str:
    """The weighted count. The plain one stands in where that is 0, and so has no series."""
    return f"({_count(_WEIGHTED[metric], *matchers, by=by)}\nor {_count(metric, *matchers, by=by)})"


def _share(part: str, whole: str) -> str:
    """No value where the whole is 0, so that a blind or idle spell is a gap and not a healthy 0%."""
    return f"{part}\n/ ({whole} > 0)"


def _part(parts: str, total: str) -> str:
    return f"{parts}\n/ on () group_left () ({total} > 0)"


def _rate(by: str) -> str:
    return _share(
        _weighted(catalogue.FAILURES, _BUCKET, by=by), _weighted(catalogue.MEASUREMENTS, _BUCKET, _OBSERVED, by=by)
    )


def _coverage(by: str) -> str:
    applicable = _weighted(catalogue.MEASUREMENTS, _BUCKET, _APPLICABLE, by=by)
    return _share(_weighted(catalogue.MEASUREMENTS, _BUCKET, _OBSERVED, by=by), applicable)


def _share_of_runs(metric: Metric, *matchers: str, by: str) -> str:
    return _part(f"({_weighted(metric, *matchers, by=by)} > 0)", _weighted(catalogue.RUNS))


def _pass_rate(by: str = "") -> str:
    return _share(_weighted(catalogue.VERDICTS, 'verdict="pass"', by=by), _weighted(catalogue.VERDICTS, by=by))


def _failing_feedback(*matchers: str, by: str) -> str:
    verdicts = _count(catalogue.FEEDBACK, *matchers, _JUDGED, by=by)
    return _share(f"({_count(catalogue.FEEDBACK, *matchers, _FAILED, by=by)} or 0 * {verdicts})", verdicts)


def _feedback_ratio() -> str:
    """Over the dashboard's whole range, since feedback is too sparse for a ratio of each minute."""

    def on_bucket_and_others(verdict: str) -> tuple[str, str]:
        own = _count(catalogue.BUCKET_FEEDBACK, _BUCKET, verdict, by="bucket", window="$__range")
        everything = _count(catalogue.FEEDBACK, 'outcome!="unmatched"', verdict, window="$__range")
        return own, f"(scalar({everything}) - {own})"

    (failed, others_failed), (judged, others_judged) = on_bucket_and_others(_FAILED), on_bucket_and_others(_JUDGED)
    return _share(f"({_share(failed, judged)})", f"({_share(others_failed, others_judged)})")
