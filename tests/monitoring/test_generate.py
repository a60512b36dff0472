import json
import re

import pytest
import yaml

from classifier.monitoring.generated.dashboard import dashboard_json
from classifier.monitoring.generated.links import Links
from classifier.monitoring.generated.rules import rule_file
from classifier.monitoring.metrics import catalogue
from tests.monitoring.generated import COMMANDS, LABEL_SOURCES, REFERENCE, fresh
from tests.monitoring.programs import succeeds
from tests.monitoring.promtool import DEFAULT_WINDOWS
from tests.monitoring.samples import bucket
from tests.support.command import run_command
from tests.support.paths import ROOT

RULES = ROOT / "deploy/prometheus/rules.yaml"


def alerts_in(text):
    return [rule for group in yaml.safe_load(text)["groups"] for rule in group["rules"] if "alert" in rule]


@pytest.mark.parametrize("path", [*COMMANDS, REFERENCE])
def test_the_committed_copy_is_current(path):
    assert (ROOT / path).read_text() == fresh(path), "run: python -m tests.monitoring.generated"


@pytest.mark.parametrize("path", COMMANDS)
def test_every_metric_that_is_read_is_exported(path):
    read = set(re.findall(r"\b(?:agent|classifier)_\w+", (ROOT / path).read_text()))
    exported = {metric.name for metric in catalogue.AGENT_METRICS + catalogue.WORKER_METRICS}
    assert read - exported <= {"classifier_record_delay_seconds_bucket"}


def test_every_label_has_a_source():
    own = {label for metric in catalogue.AGENT_METRICS + catalogue.WORKER_METRICS for label in metric.labels}
    assert set(LABEL_SOURCES) == {*own, *catalogue.RUN_LABELS, *catalogue.RELEASE_LABELS}


def test_every_alert_has_routing_a_fix_and_a_runbook_entry():
    entries = re.findall(r"^### (\w+)$", (ROOT / "docs/alerts.md").read_text(), re.MULTILINE)
    alerts = alerts_in(
        rule_file([bucket("capped", ceiling=0.1), bucket("leak", "critical")], DEFAULT_WINDOWS, Links("page"))
    )
    # Rules that an earlier release generated still link to ClassifierUnkeyedInput.
    linked = {"page#classifierunkeyedinput", *(alert["annotations"]["runbook_url"] for alert in alerts)}
    assert linked == {f"page#{entry.lower()}" for entry in entries}
    assert all(alert["labels"].keys() >= {"severity", "route"} and alert["annotations"]["fix"] for alert in alerts)


def test_a_ceiling_of_zero_loads_and_is_listed(tmp_path):
    rubric = tmp_path / "rubric.yaml"
    rubric.write_text("name: strict\nextends: default\nbuckets: [{id: pii_poison, alert: {ceiling: 0}}]\n")
    alerts = alerts_in(run_command("generate", "alerts", "--rubric", rubric).stdout)
    assert [each["labels"]["route"] for each in alerts if each["labels"].get("ceiling") == "0"] == ["page"]
    assert re.search(r"ceiling\s+0\b", run_command("rubric", "list", "--rubric", rubric).stdout)


def test_the_operators_resource_holds_the_same_rules():
    resource = yaml.safe_load((ROOT / "deploy/kubernetes/monitoring/prometheus-rule.yaml").read_text())
    assert (resource["kind"], resource["spec"]) == ("PrometheusRule", yaml.safe_load(RULES.read_text()))


@pytest.mark.server
@pytest.mark.parametrize(
    "buckets", [[bucket("trial", shadow=True)], [bucket("strict", ceiling=1e-7), bucket("never", ceiling=0)]]
)
def test_an_unusual_rubric_gives_valid_rules(tmp_path, buckets):
    (tmp_path / "rules.yaml").write_text(rule_file(buckets, DEFAULT_WINDOWS, Links()))
    assert "SUCCESS" in succeeds("promtool", "check", "rules", "--lint-fatal", tmp_path / "rules.yaml")


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--short-window", "an hour", "give a duration"),
        ("--baseline", "0s", "give a duration"),
        ("--long-window", "90m", "whole short windows"),
        ("--dashboard-url", "grafana:3000", "starts with http"),
        ("--page-url", "http://[", "starts with http"),
    ],
)
def test_a_bad_window_or_address_is_one_line(flag, value, cause):
    done = run_command("generate", "alerts", flag, value)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(f"error: {flag} .*{cause}.*\n", done.stderr)


@pytest.mark.parametrize(("kind", "field"), [("rubric", "buckets"), ("settings", "kafka"), ("record", "outcome")])
def test_each_schema_is_printed(kind, field):
    assert field in json.loads(run_command("generate", "schema", kind).stdout)["properties"]


def test_a_rubrics_text_is_neither_markup_nor_a_variable_on_the_dashboard():
    panels = json.loads(dashboard_json([bucket("a", fix="<b>$agent [[agent]]")]))["panels"]
    assert "&#60;b&#62;&#36;agent &#91;&#91;agent&#93;&#93;" in panels[-1]["options"]["content"]


def test_panels_fit_the_grid_and_do_not_overlap():
    boxes = [panel["gridPos"] for panel in json.loads(dashboard_json([bucket("a")]))["panels"]]
    cells = [(b["x"] + x, b["y"] + y) for b in boxes for x in range(b["w"]) for y in range(b["h"])]
    assert len(cells) == len(set(cells))
    assert max(x for x, _ in cells) == 23


def test_an_alert_has_no_link_until_its_address_is_set():
    names = {name for alert in alerts_in(run_command("generate", "alerts").stdout) for name in alert["annotations"]}
    assert "runbook" in names
    assert not [name for name in names if name.endswith("_url")]
