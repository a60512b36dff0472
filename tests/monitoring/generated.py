"""The committed files that the product generates. `python -m tests.monitoring.generated` writes them again."""

import re

from classifier.monitoring.metrics import catalogue
from tests.support.command import run_command
from tests.support.paths import ROOT

PAGE = ["--page-url", "http://127.0.0.1:9465"]
"""Where Compose publishes `serve`, and where `kubectl port-forward` puts it."""
COMMANDS = {
    "deploy/prometheus/rules.yaml": ["alerts", *PAGE],
    "deploy/kubernetes/monitoring/prometheus-rule.yaml": ["alerts", "--format", "prometheus-rule", *PAGE],
    "deploy/grafana/dashboard.json": ["dashboard"],
}
REFERENCE = "docs/metrics.md"
LABEL_SOURCES = {
    "environment": "The resource's `deployment.environment.name`, or the older `deployment.environment`",
    "service_name": "The resource's `service.name`",
    "agent": "`gen_ai.agent.name` on the run's top span, or the name that its stack gives the agent",
    "cohort": "`agent.cohort` on the run's top span, then on the resource",
    "model": "The model that the run called. Only with `metrics.model_and_version_labels`.",
    "version": "`gen_ai.agent.version`, or else `service.version`. Only with `metrics.model_and_version_labels`.",
    "outcome": "The record's `outcome`: `flagged`, `clean` or `inconclusive`. On feedback, that of the judged run, "
    "or `unmatched` when the run is not known.",
    "bucket": "The bucket's id in the rubric",
    "severity": "The bucket's severity in the rubric: `critical`, `major` or `minor`",
    "status": "The measurement's `measurement_status`: `observed`, `unavailable` or `not_applicable`",
    "reason": "A short code for the cause. Empty on an observed measurement.",
    "verdict": "`pass` or `fail`. Feedback can also be `unavailable`, and a weighted judge's verdict `not_reached`.",
    "evaluator": "The name that the feedback gives, such as `thumbs` or `correctness`",
    "tool": "The tool's name, as in the record's `tools`",
    "sub_agent": "One agent of a team, its lead included, as in the record's `agents`",
    "primary_bucket": "The record's `primary_bucket`. Empty on runs that have none.",
    "direction": "`input` or `output`",
    "scope": "The instrumentation scope of the spans, which is usually the name of the library that made them",
    "result": "`loaded`, or `failed` when the old rubric stayed in force",
    "partition": "The input topic's partition number",
    "rubric": "The rubric's name",
    "rubric_version": "The hash that records carry as `rubric.version`",
    "product_version": "What `trace-classifier --version` prints",
}


def fresh(path):
    if path == REFERENCE:
        return _reference((ROOT / path).read_text())
    done = run_command("generate", *COMMANDS[path])
    assert done.returncode == 0, done.stderr
    return done.stdout


def _table(heads, rows):
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (heads, ["---"] * len(heads), *rows))


def _metrics(metrics, first_labels):
    rows = [
        (f"`{m.name}`", m.kind, ", ".join([*first_labels, *(f"`{label}`" for label in m.labels)]), m.help)
        for m in metrics
    ]
    return _table(("Name", "Type", "Labels", "Meaning"), rows)


def _reference(page):
    """The page's prose is written by hand; the tables between its markers come from the catalogue."""
    tables = {
        "agent metrics": _metrics(catalogue.AGENT_METRICS, ["run labels"]),
        "worker metrics": _metrics(catalogue.WORKER_METRICS, []),
        "labels": _table(("Label", "Source"), [(f"`{name}`", text) for name, text in LABEL_SOURCES.items()]),
    }
    marked = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
    assert {name for _, name, _ in marked.findall(page)} == set(tables)
    return marked.sub(lambda match: f"{match[1]}\n{tables[match[2]]}\n{match[3]}", page)


if __name__ == "__main__":
    for name in (*COMMANDS, REFERENCE):
        (ROOT / name).write_text(fresh(name))
