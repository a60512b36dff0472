"""The real chain: SDK, Collector, Kafka, worker, Prometheus, Alertmanager, webhook. It runs once for all tests here."""

import json
import os
import re
import shlex
import time
from collections import Counter
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from playwright.sync_api import expect

from classifier.config.settings import HttpSettings
from classifier.kafka.keys import partition_for, trace_key
from classifier.monitoring.web import serve_status
from tests.monitoring.agents import Agents
from tests.monitoring.samples import feedback, new_metrics, record
from tests.monitoring.stack import DEPLOY, alertmanager, answers, prometheus, running
from tests.support.collector import running_collector
from tests.support.command import COMMAND, run_command
from tests.support.servers import free_port, wait_for
from tests.worker.harness import Site

# The limit allows for a cold build of the Collector.
pytestmark = [pytest.mark.server, pytest.mark.timeout(900)]

PARTITIONS = 5
WINDOWS = ("--short-window", "12s", "--long-window", "2m", "--baseline", "10m")
OUTAGE = ("hallucinated_done", "no_answer", "run_aborted", "tool_error_unrecovered", "tool_loop")
DASHBOARD = json.loads((DEPLOY / "grafana/dashboard.json").read_text())


def with_feedback():
    """A second process's metrics, with a team's run, and failing feedback on a clean run and on a flagged one."""
    metrics, clean, flagged = new_metrics(time.time), record(trace_id="c1"), record({"loop": True})
    verdicts = [feedback(verdict, run) for verdict in ("pass", "fail") for run in (clean, flagged)]
    metrics.count_feedback(verdicts)
    team = {"agents": {"billing": {"turns": 2, "failed_turns": 1, "calls": 1, "failures": 1}}}
    metrics.count_records([record({"loop": True}, evidence={"agent": "billing"}, fields=team, agent="team")])
    return serve_status(metrics, HttpSettings(port=0))


@pytest.fixture(scope="module")
def chain(broker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chain")
    with ExitStack() as stack:
        site = stack.enter_context(closing(Site(broker.bootstrap_servers, folder, PARTITIONS)))
        stack.enter_context(running_collector(folder, site, port := free_port()))
        worker = site.start(assembly__grace_seconds=3).until_ready()
        address, notifications = stack.enter_context(alertmanager(folder))
        page = f"http://127.0.0.1:{free_port()}"
        rules = run_command("generate", "alerts", *WINDOWS, "--page-url", page).stdout
        targets = [f"127.0.0.1:{each.port}" for each in (worker, stack.enter_context(with_feedback()))]
        ask = stack.enter_context(prometheus(folder, rules, targets, address))

        def holds(query):
            return lambda: ask("query", query=query)["result"]

        def about_failures():
            return [sent for sent in notifications if sent["groupLabels"]["category"] == "failures"]

        def firing():
            """The alerts about failures by their bucket or name, once the outage has raised all that it does."""
            alerts = [each for each in ask("alerts")["alerts"] if each["labels"]["category"] == "failures"]
            found = {a["labels"].get("bucket", a["labels"]["alertname"]): a for a in alerts if a["state"] == "firing"}
            return found if found.keys() >= {*OUTAGE, "AgentFailing", "AgentToolFailing"} else None

        wait_for(holds("sum(classifier_ready) == 2"), "the first scrape", interval=0.5)
        began = time.time()
        with Agents(f"http://127.0.0.1:{port}").working() as agents:
            baseline = 'agent:count:baseline{signal="runs",count="trials",agent="refunds"} offset 3s > 150'
            wait_for(holds(baseline), "a baseline", timeout=180, interval=0.5)
            before_the_outage = about_failures()
            agents.outage.set()
            alerts = wait_for(firing, "the outage's alerts", timeout=180, interval=0.5)
            time.sleep(3)  # three of Alertmanager's rounds, in which no more may come
            notified = wait_for(about_failures, "the page")
        records = site.records(agents.runs)
        wait_for(holds(f'sum(agent_runs_total{{agent!="team"}}) == {agents.runs}'), "the last scrape", interval=0.5)
        yield SimpleNamespace(
            site=site,
            ask=ask,
            page=page,
            workers_page=f"http://127.0.0.1:{worker.port}",
            records=records,
            judged=agents.judged,
            alerts=alerts,
            notified=notified,
            before_the_outage=before_the_outage,
            period={"start": began - 30, "end": time.time()},
        )


def as_grafana_sends_it(query, **chosen):
    def variable(match):
        return "15s" if match[1].startswith("__") else chosen.get(match[1], ".*")

    return re.sub(r"\$(\w+)", variable, query)


def points(chain, query):
    series = chain.ask("query_range", query=query, step="2s", **chain.period)["result"]
    return [float(value) for each in series for _, value in each["values"] if value != "NaN"]


def test_an_outage_that_raises_five_buckets_is_one_page_which_names_the_tool_and_lists_them(chain):
    assert chain.before_the_outage == []
    (notification,) = chain.notified
    (alert,) = notification["alerts"]
    assert (notification["receiver"], alert["labels"]["alertname"]) == ("page", "AgentFailing")
    summary = r"[\d.]+% of runs are failing for refunds in support; lookup_order fails on [\d.]+% of its calls"
    assert re.fullmatch(summary, alert["annotations"]["summary"])
    assert "tool_error_unrecovered" in alert["annotations"]["buckets"]
    assert all(name in chain.alerts["AgentFailing"]["annotations"]["buckets"] for name in OUTAGE)
    assert chain.alerts["AgentToolFailing"]["labels"]["tool"] == "lookup_order"


def test_a_bucket_that_rose_has_an_alert_of_its_own(chain):
    alert = chain.alerts["tool_loop"]
    assert {"environment": "prod", "agent": "refunds", "route": "page"}.items() <= alert["labels"].items()
    assert re.fullmatch(r"tool_loop rose to [\d.]+% for refunds in support", alert["annotations"]["summary"])
    assert "100% (12s)" in alert["annotations"]["coverage"]


def test_the_alerts_own_commands_lead_to_the_tool_and_its_runs(chain):
    def follow(annotation):
        program, *arguments = shlex.split(chain.alerts["tool_loop"]["annotations"][annotation])
        done = run_command(*arguments, "--format", "json", env=chain.site.environment())
        assert (program, done.returncode) == ("trace-classifier", 0), done.stderr
        return done.stdout

    strongest = json.loads(follow("breakdown"))["findings"][:2]
    found = {(each["dimension"], each["value"]) for each in strongest}
    assert found == {("tool", "lookup_order"), ("error_type", "ConnectionError")}
    listed = set(re.findall(r"\b[0-9a-f]{32}\b", follow("examples")))
    assert listed
    assert listed <= {each["trace_id"] for each in chain.records if "tool_loop" in each["fired"]}


@pytest.mark.parametrize("released", [False, True], ids=["serve", "a worker, as earlier rules linked"])
def test_the_alerts_link_opens_the_page_on_the_rise_and_a_runs_steps(chain, chromium, tmp_path, released):
    link = chain.alerts["tool_loop"]["annotations"]["examples_url"]
    with ExitStack() as stack:
        if released:
            link = link.replace(chain.page, chain.workers_page)
        else:
            command = [COMMAND, "serve", "kafka:", "--port", chain.page.rpartition(":")[2]]
            environment = os.environ | chain.site.environment()
            stack.enter_context(
                running(command, tmp_path / "log", lambda: answers(f"{chain.page}/readyz"), environment)
            )
        page = stack.enter_context(chromium.new_context()).new_page()
        page.goto(link)
        expect(page.locator("#rising")).to_contain_text("tool_loop in refunds")
        expect(page.locator("#command")).to_contain_text("breakdown kafka: --bucket tool_loop")
        expect(page.locator(".example .steps .cited").first).to_contain_text("lookup_order")
        expect(page.locator("main")).not_to_contain_text("nine")


def test_no_rule_fails_to_evaluate(chain):
    rules = [rule for group in chain.ask("rules")["groups"] for rule in group["rules"]]
    assert {rule["health"] for rule in rules} == {"ok"}


def test_the_collector_keys_and_partitions_as_we_do_and_log_events_follow_their_trace(chain):
    messages = list(chain.site.read(chain.site.input))
    assert {message.key for message in messages} == {trace_key(record["trace_id"]) for record in chain.records}
    assert all(message.partition == partition_for(message.key, PARTITIONS) for message in messages)
    assert {message.partition for message in messages} == set(range(PARTITIONS))

    verdicts = [message for message in messages if b"gen_ai.evaluation.result" in message.value]
    assert len(verdicts) == chain.judged
    for message in verdicts:
        (event,) = ExportLogsServiceRequest.FromString(message.value).resource_logs[0].scope_logs[0].log_records
        assert message.key == trace_key(event.trace_id.hex())
    assert sum(record["judge"]["success"] is True for record in chain.records) == chain.judged


def test_prometheus_holds_the_records_totals_and_an_example_trace(chain):
    failures = chain.ask("query", query='sum by (bucket) (agent_bucket_failures_total{agent!="team"}) > 0')["result"]
    counted = {series["metric"]["bucket"]: int(series["value"][1]) for series in failures}
    assert counted == Counter(bucket for record in chain.records for bucket in record["fired"])

    found = chain.ask("query_exemplars", query='agent_bucket_failures_total{bucket="tool_loop"}', **chain.period)
    examples = {exemplar["labels"]["trace_id"] for series in found for exemplar in series["exemplars"]}
    assert examples
    assert examples <= {record["trace_id"] for record in chain.records if "tool_loop" in record["fired"]}


def test_every_dashboard_query_returns_data(chain):
    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
    queries += [annotation["expr"] for annotation in DASHBOARD["annotations"]["list"]]
    assert len(queries) > 25
    assert [query for query in queries if not points(chain, as_grafana_sends_it(query))] == []

    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
            assert chain.ask(f"label/{label}/values", **{"match[]": metric})


def test_the_dashboard_shows_a_blind_bucket_as_no_data_and_not_as_zero(chain):
    (panel,) = [panel for panel in DASHBOARD["panels"] if panel.get("repeat") == "bucket"]
    rate, coverage = (as_grafana_sends_it(each["expr"], agent="notes", bucket="no_answer") for each in panel["targets"])
    assert points(chain, rate) == []
    assert set(points(chain, coverage)) == {0}
