"""The Grafana dashboard. It reads the raw counters, so it works without the recording rules."""

import json
import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from grafana_foundation_sdk.builders import common, dashboard, prometheus, text, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.text import TextMode

from classifier.model.bucket import Bucket
from classifier.monitoring.generated import expand, load
from classifier.monitoring.generated.links import DASHBOARD_UID
from classifier.monitoring.metrics.catalogue import RUN_LABELS

_SOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
_ALL = model.VariableOption(text="All", value="$__all")

_CHOSEN = ",".join(f'{label}=~"${label}"' for label in RUN_LABELS)
_BUCKET = 'bucket=~"$bucket"'
_JUDGED, _FAILED = 'verdict=~"pass|fail"', 'verdict="fail"'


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
    for label in RUN_LABELS:
        board.with_variable(_label_variable(label))
    ids = ",".join(bucket.id for bucket in buckets)
    board.with_variable(dashboard.CustomVariable("bucket").values(ids).multi(True).include_all(True).current(_ALL))
    for row in load("panels"):
        board.with_row(dashboard.Row(row["title"]))
        for chart in expand(row["charts"], _VALUES, {}):
            board.with_panel(_chart(chart).span(24 // row["across"]))
    board.with_row(dashboard.Row("The rubric")).with_panel(_fixes(buckets))

    document = json.loads(JSONEncoder().encode(board.build()))
    for number, placed in enumerate(document["panels"], start=1):
        placed["id"] = number
    return json.dumps(document, indent=2, sort_keys=True)


def _label_variable(label: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .datasource(_SOURCE)
        .query(f"label_values(agent_runs_total, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
        .multi(True)
        .include_all(True)
        .all_value(".*")  # also matches runs that lack the label
        .current(_ALL)
    )


def _rubric_changes() -> dashboard.AnnotationQuery:
    versions = "group by (rubric, rubric_version) (last_over_time(classifier_rubric_info[$__interval]%s))"
    return (
        dashboard.AnnotationQuery()
        .name("Rubric changes")
        .datasource(_SOURCE)
        .icon_color("purple")
        .expr(f"{versions % ''} unless {versions % ' offset $__interval'}")
        .step("2m")
        .title_format("Rubric {{rubric}} {{rubric_version}}")
    )


def _chart(chart: Mapping[str, Any]) -> timeseries.Panel:
    panel, style = timeseries.Panel().title(chart["title"]).description(chart.get("about", "")), chart.get("style")
    panel.datasource(_SOURCE).height(8).unit(chart.get("unit", "percentunit")).min(0).interval("1m")
    panel.no_value("No data").span_nulls(False).legend(common.VizLegendOptions().show_legend(True))
    for name, (legend, expr) in zip(ascii_uppercase, chart["queries"].items(), strict=False):
        query = prometheus.Dataquery().ref_id(name).datasource(_SOURCE).expr(expr)
        panel.with_target(query.legend_format(legend).exemplar(style == "exemplars"))
    for legend, settings in chart.get("overrides", {}).items():
        panel.override_by_name(legend, [model.DynamicConfigValue(*setting) for setting in settings.items()])
    if style == "stacked":
        panel.stacking(common.StackingConfig().mode(styles.StackingMode.NORMAL))
        panel.draw_style(styles.GraphDrawStyle.BARS).fill_opacity(80).line_width(0)
    if style == "each_bucket":
        panel.color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("red"))
        panel.repeat("bucket").repeat_direction("h").max_per_row(4)
    return panel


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


def _gained(selector: str, by: str, window: str = "$__rate_interval") -> str:
    """What counters gained in the window, summed. `increase()` alone misses the value at which a series is first
    seen, so that is added for each series that the window before did not have, unless scrapes were failing then."""
    before = f"[{window}] offset {window}"
    return (
        f"sum by ({by}) (increase({selector}[{window}]) or label_replace(\n"
        f"  min_over_time({selector}[{window}]) unless last_over_time({selector}{before})\n"
        f"  unless on (job, instance) (last_over_time(classifier_build_info[1d] offset {window})\n"
        f"    unless last_over_time(classifier_build_info{before})),\n"
        '  "first_seen", "true", "", ""))'
    )


def _count(metric: str, *matchers: str, by: str = "", window: str = "$__rate_interval") -> str:
    return _gained(f"{metric}{{{','.join([_CHOSEN, *matchers])}}}", by, window)


def _weighted(metric: str, *matchers: str, by: str = "") -> str:
    """The weighted count. The plain one stands in where that is 0, and so has no series."""
    weighted = re.sub("^agent_(bucket_|judge_)?", "agent_weighted_", metric)
    return f"({_count(weighted, *matchers, by=by)}\nor {_count(metric, *matchers, by=by)})"


def _share(part: str, whole: str) -> str:
    """No value where the whole is 0, so that a blind or idle spell is a gap and not a healthy 0%."""
    return f"{part}\n/ ({whole} > 0)"


def _measured(status: str, by: str) -> str:
    return _weighted("agent_bucket_measurements_total", _BUCKET, status, by=by)


def _rate(by: str) -> str:
    return _share(_weighted("agent_bucket_failures_total", _BUCKET, by=by), _measured('status="observed"', by))


def _coverage(by: str) -> str:
    return _share(_measured('status="observed"', by), _measured('status=~"observed|unavailable"', by))


def _pass_rate(by: str = "") -> str:
    verdicts = "agent_judge_verdicts_total"
    return _share(_weighted(verdicts, 'verdict="pass"', by=by), _weighted(verdicts, by=by))


def _failing_feedback(*matchers: str, by: str) -> str:
    failed, judged = (_count("agent_feedback_total", *matchers, verdict, by=by) for verdict in (_FAILED, _JUDGED))
    return _share(f"({failed} or 0 * {judged})", judged)


_FUNCTIONS = (_gained, _count, _weighted, _rate, _coverage, _pass_rate, _failing_feedback)
_VALUES: dict[str, Any] = {"CHOSEN": _CHOSEN, "BUCKET": _BUCKET, "JUDGED": _JUDGED, "FAILED": _FAILED}
_VALUES |= {function.__name__.removeprefix("_"): function for function in _FUNCTIONS}
