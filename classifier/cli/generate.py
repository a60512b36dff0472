"""`generate`: Prometheus rules, a Grafana dashboard and JSON Schemas, on stdout."""

import json
from enum import StrEnum
from typing import Annotated

import typer

from classifier.cli.options import ConfigOption, RubricOption, SetOption, start
from classifier.monitoring.generated.rules import rule_file
from classifier.monitoring.generated.windows import Windows
from classifier.pipeline.rubrics import load_rubric
from classifier.rubric.loading.schemas import json_schema

app = typer.Typer(help="Write Prometheus rules, a Grafana dashboard or a JSON Schema to stdout.", no_args_is_help=True)


class RuleFormat(StrEnum):
    PLAIN = "plain"
    PROMETHEUS_RULE = "prometheus-rule"


class SchemaKind(StrEnum):
    RUBRIC = "rubric"
    SETTINGS = "settings"
    RECORD = "record"


@app.command()
def alerts(
    config: ConfigOption = None,
    rubric: RubricOption = None,
    assignments: SetOption = None,
    rule_format: Annotated[
        RuleFormat, typer.Option("--format", help="A rule file, or the Prometheus Operator's resource.")
    ] = RuleFormat.PLAIN,
    short_window: Annotated[str, typer.Option(metavar="DURATION", help="The window for busy agents.")] = "1h",
    long_window: Annotated[str, typer.Option(metavar="DURATION", help="The window for quiet agents.")] = "12h",
    baseline: Annotated[str, typer.Option(metavar="DURATION", help="The past that a window is held to.")] = "7d",
    runbook_url: Annotated[
        str, typer.Option(metavar="URL", help="Where your copy of docs/alerts.md is; alerts link to its sections.")
    ] = "docs/alerts.md",
) -> None:
    """Prometheus recording and alerting rules for the rubric."""
    windows = Windows.parse(short_window, long_window, baseline)
    settings = start(config, rubric, assignments)
    buckets = load_rubric(settings.rubric, settings.parameters, settings).buckets
    print(rule_file(buckets, windows, runbook_url, as_resource=rule_format is RuleFormat.PROMETHEUS_RULE), end="")


@app.command()
def dashboard(config: ConfigOption = None, rubric: RubricOption = None, assignments: SetOption = None) -> None:
    """A Grafana dashboard for the rubric."""
    # Grafana's SDK is slow to import, and `--help` imports every command.
    from classifier.monitoring.generated.dashboard import dashboard_json

    settings = start(config, rubric, assignments)
    print(dashboard_json(load_rubric(settings.rubric, settings.parameters, settings).buckets))


@app.command()
def schema(kind: Annotated[SchemaKind, typer.Argument(help="What the schema describes.")]) -> None:
    """The JSON Schema of a rubric, a settings file or a record."""
    print(json.dumps(json_schema(kind.value), indent=2))
