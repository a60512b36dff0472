"""The installed `serve`, in a real browser, over files and over a real broker."""

import html
import json
import os
import re
import shlex
import signal
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.monitoring.samples import copies, feedback, record
from tests.support.command import COMMAND, classify, run_command
from tests.support.paths import CAPTURES
from tests.support.servers import free_port, wait_for
from tests.support.transcripts import USER, ask, result, say
from tests.worker.harness import QUICK, Site, WorkerProcess
from tests.worker.traces import EPOCH, message, run_spans, trace_id, verdict

FALSE_DONE = CAPTURES / "pydantic_ai/false_done.on.pb.gz"


class Served(WorkerProcess):
    def __init__(self, arguments, environment, log_path, stdin):
        self.port, self.log_path = free_port(), log_path
        self.url = f"http://127.0.0.1:{self.port}/"
        command = [COMMAND, "serve", *map(str, arguments), "--port", str(self.port)]
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(command, env=os.environ | environment, stdin=stdin, stdout=log, stderr=log)


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(*arguments, environment=None, stdin=None):
        started.append(Served(arguments, environment or {}, tmp_path / f"serve-{len(started)}.log", stdin))
        wait_for(lambda: started[-1].get("/healthz")[0] == 200, "serve to listen")
        return started[-1]

    yield start
    for each in started:
        each.stop(signal.SIGKILL)


@pytest.fixture
def page(chromium):
    expect.set_options(timeout=30_000)
    with chromium.new_context() as context:
        yield context.new_page()


def lines(path, entries):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path


def ago(seconds):
    return {"ended_at": datetime.fromtimestamp(time.time() - seconds, UTC).isoformat()}


def assert_figures_are_reports(page, address, *arguments, env=None):
    (group,) = json.loads(run_command("report", *arguments, "--format", "json", env=env).stdout)["groups"]
    page.goto(f"{address}?window=all")
    expect(page.locator("#total-runs b")).to_have_text(f"{group['runs']:,}")
    for outcome in ("flagged", "inconclusive"):
        expect(page.locator(f"#total-{outcome} small")).to_have_text(
            f"{group['outcomes'].get(outcome, 0)} of {group['runs']}"
        )
    spot = group["blind_spot"]
    expect(page.locator("#unexplained h2")).to_contain_text(f"{spot['unexplained']} of the {spot['failed']} runs")
    observed = [row for row in group["buckets"] if row["observed"]]
    assert any(row["failures"] for row in observed)
    for row in observed:
        expect(page.locator(f"#bucket-{row['bucket']} .recent")).to_contain_text(
            f"{row['failures']} of {row['observed']}"
        )
    return group


def test_over_two_workers_and_a_restart_it_gives_the_figures_that_report_gives(broker, tmp_path, serve, page):
    with closing(Site(broker.bootstrap_servers, tmp_path, 4)) as site:
        environment = site.environment(**QUICK)
        server = serve("kafka:", environment=environment)
        page.goto(server.url)
        expect(page.locator("#notice-kafka")).to_contain_text(f"there is no topic {site.output} yet")
        expect(page.locator("#empty")).to_contain_text("trace-classifier run")

        def send(numbers, age):
            for n in numbers:
                spans = run_spans(trace_id(n), start=time.time() - age - EPOCH, fails=n % 4 == 0, agent="ab"[n % 2])
                site.send(trace_id(n), message(*spans))
            site.producer.flush()

        first, second = site.start(), site.start()
        wait_for(
            lambda: all("classifier_lag_messages{" in each.get("/metrics")[1] for each in site.workers),
            "their partitions",
        )
        send(range(40), age=3 * 3600)
        send([99], age=8 * 86400)
        site.records(41)
        assert all(0 < each.metric("agent_runs_total") < 41 for each in (first, second))
        first.stop()
        site.start()
        send(range(40, 60), age=60)
        records = site.records(61)
        for n in (0, 1, 2, 41):
            site.send(trace_id(n), verdict(trace_id(n), passed=False, name="thumbs"))
        site.producer.send(site.output, json.dumps(records[-1]).encode())  # as a replay would
        site.producer.send(site.output, b"not a record")
        site.producer.flush()
        site.feedback_records(4)

        restarted = serve("kafka:", environment=environment).until_ready()
        for each in (server, restarted):
            page.goto(each.url)
            expect(page.locator("#health")).to_contain_text(re.compile(r"Records read62\s+Feedback read4"))
            expect(page.locator("#notice-unreadable")).to_contain_text(f"{site.output}[")
            group = assert_figures_are_reports(page, each.url, "kafka:", "--since", "7d", env=environment)
            assert group["runs"] == 60
        page.goto(f"{restarted.url}?window=1h")
        expect(page.locator("#total-runs dd b")).to_have_text(["20", "40"])

        page.goto(f"{restarted.url}?evaluator=thumbs")
        page.locator(".example summary").last.click()
        expect(page.locator(".example[open] .steps")).to_contain_text("asked for tools")
        expect(page.locator(".steps blockquote")).to_have_count(0)
        assert restarted.stop() == 0


def test_a_run_with_no_time_counts_at_its_messages_time_as_in_a_report(broker, tmp_path, serve):
    with closing(Site(broker.bootstrap_servers, tmp_path)) as site:
        site.create(site.output)
        for each in copies(record(), 3):
            site.producer.send(site.output, json.dumps(each).encode()).get(60)
        report = run_command("report", "kafka:", "--since", "7d", "--format", "json", env=site.environment())
        assert json.loads(report.stdout)["runs"] == 3
        server = serve("kafka:", environment=site.environment()).until_ready()
        assert '<b class="figure">3</b>' in server.get("/?window=all")[1]


@pytest.mark.full
def test_it_follows_partitions_that_are_added_and_a_topic_that_is_made_again(broker, tmp_path, serve):
    with closing(Site(broker.bootstrap_servers, tmp_path)) as site:
        site.create(site.output)
        server = serve("kafka:", environment=site.environment()).until_ready()

        def arrives(partition, runs, total):
            with closing(site.new_producer()) as producer:
                for each in copies(record(fields=ago(5)), runs):
                    producer.send(site.output, json.dumps(each).encode(), partition=partition).get(60)
            wait_for(lambda: f'<b class="figure">{total}</b>' in server.get("/?window=all")[1], f"{total} runs")

        arrives(0, 5, total=5)
        site.admin.create_partitions({site.output: 2})
        arrives(1, 1, total=6)
        site.recreate(site.output, 1)
        arrives(0, 2, total=8)
        assert site.feedback not in site.admin.list_topics()


def test_files_give_the_figures_that_report_gives_whatever_their_age_and_rubric(tmp_path, serve, page):
    old = [record({"leak": n % 5 == 0, "loop": n % 7 == 0 and "spans_missing"}, fields=ago(4e7 + n)) for n in range(50)]
    timeless = copies(record(), 30) + copies(record({"loop": True}), 30)
    records = lines(tmp_path / "records.jsonl", [*old, *timeless, old[0]])
    verdicts = lines(tmp_path / "feedback.jsonl", [feedback("fail", run) for run in old[:9]])
    server = serve(verdicts, records).until_ready()
    assert assert_figures_are_reports(page, server.url, verdicts, records)["runs"] == 110
    page.locator("#bucket-leak a").click()
    expect(page.locator("#about")).to_contain_text("Not in the rubric in force")
    expect(page.locator(".example").first).to_contain_text("start `serve` with --traces")
    expect(page.locator("#command")).to_have_text(f"trace-classifier breakdown {verdicts} {records} --bucket leak")
    assert server.get("/metrics")[0] == 404


@pytest.mark.parametrize(("query", "runs"), [("", 7), ("window=all", 7), ("window=20m", 2)])
def test_the_commands_that_it_offers_for_files_cover_the_runs_of_the_view(tmp_path, serve, query, runs):
    records = [record({"loop": False}, fields=ago(60 * minutes)) for minutes in (1, 10, 30, 50, 70, 90, 110, 150, 500)]
    path = lines(tmp_path / "records.jsonl", [*records, *(feedback("fail", run) for run in records)])
    server = serve(path, "--since", "2h").until_ready()

    def runs_of(command, view):
        words = shlex.split(html.unescape(re.search(f'<pre id="{command}">(.*?)</pre>', server.get(view)[1])[1]))
        since = words[words.index("--since") + 1]
        return json.loads(run_command("report", path, "--since", since, "--format", "json").stdout)["runs"]

    assert f"of the {runs} runs that a judge or feedback failed" in server.get(f"/?{query}")[1]
    assert runs_of("suggest", f"/?{query}") == runs
    assert runs_of("command", f"/?{query}&bucket=loop") == 7  # a breakdown looks back beyond the window


def test_a_transcripts_false_claim_is_marked_at_the_step_at_fault(tmp_path, serve, page):
    looked_up = [ask("lookup_order", {"id": "A-100"}), result('{"status": "delivered"}')]
    refused = [ask("refund", {"id": "A-100"}, "c2"), result('{"error": "closed"}', "c2")]
    claim = say("Your refund was completed successfully.")
    path = lines(tmp_path / "run.jsonl", [{"messages": [USER, *looked_up, *refused, claim]}])
    page.goto(serve(path).until_ready().url + "?bucket=hallucinated_done")
    expect(page.locator(".steps .n")).to_have_text(list("123456"))
    expect(page.locator(".steps .cited")).to_contain_text(["5 tool refund failed", "6 model replied"])
    expect(page.locator(".steps .cited")).to_have_count(2)
    expect(page.locator("main")).not_to_contain_text(re.compile("A-100|delivered|closed|successfully"))


def test_steps_come_from_the_trace_files_and_have_content_only_when_asked(tmp_path, serve, page):
    records = lines(tmp_path / "records.jsonl", classify(FALSE_DONE))
    server = serve(records, "--traces", FALSE_DONE, "--show-content").until_ready()
    assert "B-404" not in server.get("/?bucket=hallucinated_done")[1]
    page.goto(f"{server.url}?bucket=hallucinated_done")
    expect(page.locator(".steps")).to_contain_text("Your refund for order B-404 was completed successfully.")
    assert server.get("/steps?run=unknown")[0] == 404


def test_it_shows_its_progress_and_is_not_ready_until_it_has_caught_up(serve, page):
    server = serve("-", "--since", "1d", stdin=subprocess.PIPE)
    entries = copies(record(fields=ago(60)), 3000) + copies(record(fields=ago(2 * 86400)), 5)
    server.process.stdin.write("".join(json.dumps(entry) + "\n" for entry in entries).encode())
    server.process.stdin.flush()
    page.goto(server.url)
    expect(page.locator("#catching-up")).to_contain_text(re.compile(r"the [1-9][0-9,]+ records read so far"))
    expect(page.locator("main")).not_to_contain_text("nothing is rising")
    assert server.get("/readyz") == (503, "catching up\n")
    server.process.stdin.close()
    expect(page.locator("#status")).to_have_text("ready")
    expect(page.locator("#total-runs b")).to_have_text("3,000")
    assert '"url": "http://127.0.0.1:' in server.log


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["absent.jsonl"], "absent.jsonl: No such file"),
        ([FALSE_DONE, "--traces", "absent"], "absent: No such file"),
        ([FALSE_DONE, "--since", "soon"], "--since 'soon' is not a time"),
        (["kafka:otlp_spans"], "otlp_spans holds traces, not records"),
    ],
)
def test_a_bad_source_is_refused_before_it_listens(arguments, error):
    done = run_command("serve", *arguments)
    assert done.returncode == 2
    assert error in done.stderr
