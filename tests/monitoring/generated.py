"""The committed files that the product generates. `python -m tests.monitoring.generated` writes them again."""

import re

from classifier.monitoring.metrics import catalogue
from tests.support.command import run_command
from tests.support.paths import ROOT

COMMANDS = {
    "deploy/prometheus/rules.yaml": ["alerts"],
    "deploy/kubernetes/monitoring/prometheus-rule.yaml": ["alerts", "--format", "prometheus-rule"],
    "deploy/grafana/dashboard.json": ["dashboard"],
}
REFERENCE = "docs/metrics.md"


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
        "labels": _table(("Label", "Source"), [(f"`{name}`", text) for name, text in catalogue.LABEL_SOURCES.items()]),
    }
    marked = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
    assert {name for _, name, _ in marked.findall(page)} == set(tables)
    return marked.sub(lambda match: f"{match[1]}\n{tables[match[2]]}\n{match[3]}", page)


if __name__ == "__main__":
    for name in (*COMMANDS, REFERENCE):
        (ROOT / name).write_text(fresh(name))
