"""The Grafana dashboard. It reads the raw counters, so it works without the recording rules."""

import json
import re
from collections.abc import Sequence
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, prometheus, text, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.text import TextMode

from classifier.model.bucket import Bucket
from classifier.monitoring.generated.dashboard_queries import (
    BUCKET,
    CHOSEN,
    count,
    counted,
    coverage,
    failing_feedback,
    failing_feedback_ratio,
    pass_rate,
    rate,
    share,
    share_of_runs,
    tool_failure_rate,
)
from classifier.monitoring.generated.links import DASHBOARD_UID
from classifier.monitoring.metrics import catalogue
from classifier.monitoring.metrics.catalogue import Metric

_SOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
_ALL = model.VariableOption(text="All", value="$__all")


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
    rows = {
        "The mix": _mix(),
        "Each bucket's rate beside its coverage": [_rate_beside_coverage()],
        "Cohorts side by side": _cohorts(),
        "Tools and costs": _tools_and_costs(),
        "Sub-agents": _sub_agents(),
        "Feedback": _feedback(),
        "The worker": _worker(),
    }
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel)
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


def _mix() -> list[timeseries.Panel]:
    unavailable = count(catalogue.MEASUREMENTS, BUCKET, 'status="unavailable"', by="reason")
    applicable = count(catalogue.MEASUREMENTS, BUCKET, 'status=~"observed|unavailable"')
    failures = f"sum by (bucket) (rate({catalogue.FAILURES.name}{{{CHOSEN},{BUCKET}}}[$__rate_interval])) > 0"
    return [
        _stacked(
            _chart(
                "Primary bucket mix",
                "Each flagged run under its primary bucket, as a share of all runs. Weighted for sampling.",
                {"{{bucket}}": share_of_runs(catalogue.PRIMARY, BUCKET, by="bucket")},
            )
        ),
        _chart(
            "Outcomes and the judge's pass rate",
            "These can hold still while the mix changes. Inconclusive runs are not clean.",
            {"{{outcome}}": share_of_runs(catalogue.RUNS, by="outcome"), "pass rate": pass_rate()},
        ),
        _stacked(
            _chart(
                "Why measurements are unavailable",
                "Unavailable measurements by reason, as a share of all that apply.",
                {"{{reason}}": share(f"({unavailable} > 0)", applicable, "on () group_left () ")},
            )
        ),
        _chart(
            "Failures, with example traces",
            "Each dot is an exemplar that holds a trace id.",
            {"{{bucket}}": failures},
            unit="ops",
            exemplars=True,
        ),
    ]


def _rate_beside_coverage() -> timeseries.Panel:
    coverage_style = {
        "custom.axisPlacement": "right",
        "custom.lineStyle": {"fill": "dash", "dash": [6, 6]},
        "max": 1,
        "color": {"mode": "fixed", "fixedColor": "blue"},
    }
    return (
        _chart(
            "$bucket",
            "Rate: failures / observed. Coverage (right axis): observed / (observed + unavailable).",
            {"rate": rate("bucket"), "coverage": coverage("bucket")},
            span=6,
        )
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("red"))
        .override_by_name("coverage", [model.DynamicConfigValue(key, value) for key, value in coverage_style.items()])
        .repeat("bucket")
        .repeat_direction("h")
        .max_per_row(4)
    )


def _cohorts() -> list[timeseries.Panel]:
    by, legend = "cohort, bucket", "{{bucket}}: {{cohort}}"
    # Buckets that fired in no cohort would bury the rest.
    fired = f"\nand on (bucket) {count(catalogue.FAILURES, BUCKET, by='bucket')} > 0"
    return [
        _chart("Rate by cohort", "For buckets that fired in any cohort.", {legend: rate(by) + fired}, span=8),
        _chart("Coverage by cohort", "Rates compare only where these agree.", {legend: coverage(by) + fired}, span=8),
        _chart("Pass rate by cohort", "As in `report`.", {"{{cohort}}": pass_rate("cohort")}, span=8),
    ]


def _tools_and_costs() -> list[timeseries.Panel]:
    def by_primary(metric: Metric) -> dict[str, str]:
        total = count(metric, by="primary_bucket")
        named = f'label_replace({total}, "primary_bucket", "none", "primary_bucket", "")'
        return {"{{primary_bucket}}": share(named, count(metric), "on () group_left () ")}

    return [
        _chart(
            "Failed calls by tool", "Of the calls whose outcome is known.", {"{{tool}}": tool_failure_rate()}, span=8
        ),
        _stacked(_chart("Tokens by primary bucket", "As a share of all tokens.", by_primary(catalogue.TOKENS), span=8)),
        _stacked(
            _chart("Time by primary bucket", "As a share of all runs' time.", by_primary(catalogue.SECONDS), span=8)
        ),
    ]


def _sub_agents() -> list[timeseries.Panel]:
    by, legend = "agent, sub_agent", "{{sub_agent}} of {{agent}}"
    turns = count(catalogue.SUB_AGENT_TURNS, by=by)
    failed = f"({count(catalogue.SUB_AGENT_FAILED_TURNS, by=by)} or 0 * {turns})"
    blamed = f"{count(catalogue.SUB_AGENT_FINDINGS, BUCKET, by=f'{by}, bucket')} > 0"
    return [
        _chart("Failed turns by sub-agent", "As a share of its own turns.", {legend: share(failed, turns)}),
        _chart("Findings by sub-agent", "Runs that it is blamed for.", {"{{bucket}}: " + legend: blamed}, unit="short"),
    ]


def _feedback() -> list[timeseries.Panel]:
    return [
        _chart(
            "Failing feedback on clean runs",
            "Failures that no bucket saw, as a share of the verdicts on clean runs. A worker's page has examples.",
            {"{{evaluator}}": failing_feedback('outcome="clean"', by="evaluator")},
            span=6,
        ),
        _chart(
            "Failing feedback by outcome",
            "As a share of the verdicts on runs with that outcome.",
            {"{{outcome}}": failing_feedback(by="outcome")},
            span=6,
        ),
        _chart(
            "How much more often a bucket's runs are failed",
            "Failing feedback where the bucket fired, over that on other runs, in the time range before each point.",
            {"{{bucket}}": failing_feedback_ratio()},
            unit="suffix:×",
            span=6,
        ),
        _chart(
            "Feedback received",
            "`unmatched` is feedback on a run that no worker knows. It shows only while the run labels are All.",
            {"{{verdict}} on {{outcome}}": count(catalogue.FEEDBACK, by="verdict, outcome")},
            unit="short",
            span=6,
        ),
    ]


def _worker() -> list[timeseries.Panel]:
    def per_second(metric: Metric) -> str:
        return f"sum(rate({metric.name}[$__rate_interval]))"

    def by_reason(metric: Metric) -> str:
        # The zero is there only while a worker is.
        gained = counted(metric.name, "$__rate_interval", "reason")
        return f'{gained}\nor on () label_replace(0 * {per_second(catalogue.MESSAGES)}, "reason", "none", "", "")'

    slowest = f"histogram_quantile(0.99, sum by (le) (rate({catalogue.RECORD_DELAY.name}_bucket[$__rate_interval])))"
    irregular = {
        "late spans": catalogue.LATE_SPANS,
        "duplicate spans": catalogue.DUPLICATE_SPANS,
        "unkeyed messages": catalogue.UNKEYED,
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
    return [_chart(title, "", queries, unit=unit, span=6) for title, unit, queries in charts]


def _chart(
    title: str,
    description: str,
    queries_by_legend: dict[str, str],
    *,
    unit: str = "percentunit",
    span: int = 12,
    exemplars: bool = False,
) -> timeseries.Panel:
    panel = timeseries.Panel().title(title).description(description).datasource(_SOURCE).span(span).height(8)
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
