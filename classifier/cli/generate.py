"""`generate`: Prometheus rules, a Grafana dashboard and JSON Schemas, on stdout. Each imports only what it uses."""

import json
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from classifier.cli.options import Shared, argument, option, shared_options
from classifier.model.bucket import Bucket
from classifier.rubric.loading.schemas import json_schema

app = typer.Typer(help="Write Prometheus rules, a Grafana dashboard or a JSON Schema to stdout.", no_args_is_help=True)


@app.command()
@shared_options("rubric")
def alerts(
    shared: Shared,
    rule_format: Annotated[
        Literal["plain", "prometheus-rule"],
        typer.Option("--format", help="A rule file, or the Prometheus Operator's resource."),
    ] = "plain",
    short_window: Annotated[str, option("DURATION", "The window for busy agents.")] = "1h",
    long_window: Annotated[str, option("DURATION", "The window for quiet agents.")] = "24h",
    baseline: Annotated[str, option("DURATION", "The past that a window is held to.")] = "7d",
    runbook_url: Annotated[
        str | None, option("URL", "Where your copy of docs/alerts.md is; alerts link to its sections.")
    ] = None,
    dashboard_url: Annotated[str | None, option("URL", "The address of Grafana, or of the dashboard in it.")] = None,
    page_url: Annotated[str | None, option("URL", "The address of `serve`, whose page has example runs.")] = None,
) -> None:
    """Prometheus recording and alerting rules for the rubric."""
    from classifier.monitoring.generated.links import Links
    from classifier.monitoring.generated.rules import rule_file
    from classifier.monitoring.generated.windows import Windows

    windows = Windows(short_window, long_window, baseline)
    links = Links(runbook_url, dashboard_url, page_url)
    buckets = _buckets(shared)
    print(rule_file(buckets, windows, links, as_resource=rule_format == "prometheus-rule"), end="")


@app.command()
@shared_options("rubric")
def dashboard(shared: Shared) -> None:
    """A Grafana dashboard for the rubric."""
    from classifier.monitoring.generated.dashboard import dashboard_json

    print(dashboard_json(_buckets(shared)))


@app.command()
def schema(
    kind: Annotated[
        Literal["rubric", "settings", "record", "feedback"], argument("KIND", "rubric, settings, record or feedback.")
    ],
) -> None:
    """The JSON Schema of a rubric, a settings file, a record or a feedback record."""
    print(json.dumps(json_schema(kind), indent=2))


def _buckets(shared: Shared) -> Sequence[Bucket]:
    from classifier.pipeline.rubrics import load_rubric

    settings = shared.start()
    return load_rubric(settings.rubric, settings.parameters, settings).buckets
