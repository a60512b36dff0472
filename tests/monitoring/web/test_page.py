import json
import re
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from classifier.config.settings import HttpSettings, KafkaSettings
from classifier.monitoring.web import kafka_source, otlp_source, serve_status
from classifier.monitoring.web.page import percent
from classifier.rubric.values import clean_text
from classifier.tally.ledger import Step
from tests.monitoring.samples import Clock, bucket, copies, feedback, new_metrics, record
from tests.monitoring.web.traffic import play
from tests.support.command import classify, run_command
from tests.support.paths import CAPTURES

MARKUP = '</main><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{7*7}}'


@pytest.fixture
def server():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def visit(chromium, server):
    context = chromium.new_context()
    expect.set_options(timeout=30_000)

    def open_page(metrics, trace_url=None, query="", **probes):
        listener = server.enter_context(serve_status(metrics, HttpSettings(port=0, trace_url=trace_url), **probes))
        page = context.new_page()
        page.clock.install()
        page.goto(f"{listener.url}/{query}")
        return page

    yield open_page
    context.close()


def counted(*records, **options):
    metrics = new_metrics(**options)
    metrics.count_records(records)
    return metrics


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (0.0001, "<0.1%"), (0.125, "12.5%"), (0.9999, ">99.9%"), (1, "100%")]
)
def test_rounding_keeps_some_apart_from_none_and_all(share, text):
    assert percent(share) == text


def figure(page, row, period="recent"):
    return page.locator(row).locator(f".{period} .figure")


def refreshed(page):
    with page.expect_response(lambda response: response.request.resource_type == "fetch"):
        page.clock.fast_forward(5000)


def incident(before_seconds=600):
    """`refunds` goes from 1% to 14%, beside a busier agent that is steadily worse."""
    clock = Clock()
    metrics = new_metrics(clock)
    for seconds, failing, steps in ((before_seconds, 1, 20), (60, 14, 6)):
        for _ in range(steps):
            play(metrics, clock, 0, 60, runs=200, steps=1, agent="steady")
            play(metrics, clock, seconds / steps, failing, steps=1)
    return metrics, clock


@pytest.mark.server
class TestInChromium:
    def test_a_rate_stands_beside_its_coverage_and_a_blind_bucket_has_a_cure(self, visit):
        results = (True, False, False, False, "spans_missing")
        page = visit(counted(*(record({"leak": r, "loop": "content_not_captured", "trial": None}) for r in results)))
        expect(figure(page, "#bucket-leak")).to_have_text("25%")
        expect(page.locator("#bucket-leak .coverage")).to_have_text("80%")
        expect(page.locator("#bucket-leak")).to_contain_text("Title of leak")
        expect(figure(page, "#blind #bucket-loop")).to_have_text("unavailable")
        expect(page.locator("#reason-content_not_captured")).to_contain_text("Turn content capture on")
        expect(page.locator("#not-applicable")).to_contain_text("trial")

    @pytest.mark.parametrize("uptime", [600, 6 * 86400])
    def test_a_rise_comes_first_undiluted_and_leads_to_its_command(self, visit, uptime):
        page = visit(incident(uptime)[0], source=kafka_source(KafkaSettings()))
        expect(page.locator("#rising .change")).to_have_text("1% → 14%")
        expect(figure(page, "#agents tbody tr")).to_have_text(["14%", "30%"])
        expect(figure(page, "#agents tbody tr", "earlier")).to_have_text(["1%", "30%"])
        page.locator("#rising a").click()
        expect(page.get_by_text("Mend loop.")).to_be_visible()
        expect(page.locator("#command")).to_have_text(
            "trace-classifier breakdown kafka: --bucket loop "
            "--where agent=refunds --where service_name=support --where environment=prod --since 6h"
        )

    def test_it_narrows_to_an_agent_a_version_and_a_time_in_its_address(self, visit):
        clock = Clock()
        metrics = new_metrics(clock)
        play(metrics, clock, 3600, 50, version="7")
        for version in range(1, 8):
            play(metrics, clock, 1, version, steps=1, version=str(version))
        play(metrics, clock, 1, 90, steps=1, agent="other", version="7")
        page = visit(metrics)
        page.get_by_label("Agent").select_option("refunds")
        page.get_by_label("Recent means").select_option("5m")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("#by-version tbody tr")).to_have_count(7)
        page.locator("#by-version").get_by_role("link", name="7", exact=True).click()
        expect(page).to_have_url(re.compile(r"/\?agent=refunds&window=5m&version=7$"))
        page.reload()
        expect(page.locator("#total-flagged .figure")).to_have_text(["7%", "50%"])
        expect(page.get_by_label("Version")).to_have_value("7")

    def test_a_quiet_failing_agent_keeps_its_row_and_its_examples(self, visit):
        busy = [record({"leak": n % 5 == 0}, agent=f"busy {n // 50}") for n in range(2000)]
        page = visit(counted(*copies(record({"leak": True}, agent="quiet"), 8), *busy))
        expect(page.locator("#agents tbody tr")).to_have_count(41)
        expect(page.locator("#agents tbody tr").first).to_contain_text("quiet")
        page.locator("#bucket-leak a").click()
        expect(page.locator(".example").first).to_contain_text("quiet")

    def test_an_example_shows_its_steps_and_links_to_the_span_of_its_evidence(self, visit):
        failing = record({"leak": True}, trace_id="a/1", evidence={"tool": "lookup", "detail": "placeholder in id"})
        steps = [
            Step(1, "model", "", "asked for tools", False, None, ()),
            Step(9, "tool", "lookup", "failed: Timeout", True, "cd" * 8, ("leak",)),
        ]
        metrics = new_metrics()
        metrics.count_records([failing], {failing["id"]: steps})
        page = visit(metrics, "https://viewer.example/t/{trace_id}?s={span_id}", "?bucket=leak")
        expect(page.locator(".example")).to_contain_text("lookup: placeholder in id")
        expect(page.locator(".steps li")).to_contain_text(["asked for tools", "7 more", "lookup", "answered"])
        expect(page.locator(".steps .cited")).to_contain_text("failed: Timeout")
        expect(page.locator("a.trace")).to_have_attribute("href", "https://viewer.example/t/a%2F1?s=cdcdcdcdcdcdcdcd")

    def test_cohorts_stand_side_by_side(self, visit):
        metrics = counted(record({"leak": True}, cohort="a"), record({"leak": "spans_missing"}, cohort="b"))
        expect(figure(visit(metrics, query="?bucket=leak"), "#by-cohort tbody tr")).to_have_text(
            ["100%", "unavailable"]
        )

    def test_the_charts_colours_are_severities_and_a_part_filled_bar_makes_no_spike(self, visit):
        clock = Clock()
        metrics = new_metrics(clock)
        play(metrics, clock, 10, 2)
        metrics.count_records([record({"leak": True})])
        clock.now += 0.5
        page = visit(metrics)
        expect(page.locator("#chart rect.critical title")).to_contain_text(["leak: 1 of 101"])
        expect(page.locator("#chart rect.major")).to_have_count(10)

    def test_the_pass_rate_counts_a_judge_that_was_not_reached_as_report_does(self, visit):
        unreached = record(fields={"judge": {"success": None, "reason": "judge_not_reached"}})
        page = visit(counted(record(success=True), record(success=False), *copies(unreached, 2), record()))
        expect(page.locator("#total-pass-rate .figure")).to_have_text("25%")

    def test_rates_are_weighted_for_sampling(self, visit):
        page = visit(counted(*copies(record({"leak": True}), 16), *copies(record(fields={"sampling_weight": 10}), 98)))
        expect(page.locator("#bucket-leak .recent")).to_have_text("1.6% 16 of 114")
        expect(page.locator("#summary h2")).to_contain_text("weighted for sampling")

    def test_failing_feedback_on_clean_runs_has_examples_and_each_bucket_its_ratio(self, visit):
        clean, flagged = copies(record(trace_id="c1"), 11), copies(record({"loop": True}), 5)
        metrics = counted(*clean, *flagged)
        verdicts = ["fail", *["pass"] * 9, "unavailable", *["fail"] * 3, "pass", "pass", "fail"]
        metrics.count_feedback(map(feedback, verdicts, [*clean, *flagged, None]))
        page = visit(metrics)
        expect(page.locator("#evaluator-thumbs .on-clean")).to_have_text("10% 1 of 10")
        expect(page.locator("#feedback-loop .ratio b")).to_have_text("6.0×")
        expect(page.locator("#unexplained .example")).to_contain_text(["Trace c1"])
        expect(page.locator("#health")).to_contain_text("Feedback on unknown runs1")

    @pytest.mark.parametrize("query", ["", "?bucket=leak", "?" + urlencode({"agent": MARKUP, "bucket": MARKUP})])
    def test_text_stays_text_and_nothing_else_is_loaded(self, visit, query):
        evidence = dict.fromkeys(("span_id", "tool", "error_type", "detail", "excerpt"), clean_text(MARKUP + "\ud800"))
        names = dict.fromkeys(("environment", "service_name", "agent", "trace_id"), MARKUP)
        names["fields"] = {"tools": {MARKUP: {"calls": 1, "failures": 1, "unknown": 0}}}
        records = [record({"leak": True, "loop": MARKUP}, evidence=evidence, cohort=c, **names) for c in (MARKUP, "b")]
        buckets = (bucket("leak", description=MARKUP, fix=MARKUP, team=MARKUP, title=MARKUP), bucket("loop"))
        metrics = counted(*records, buckets=buckets)
        metrics.count_feedback([feedback("fail", record(**names), MARKUP)])
        metrics.skipped_traces.labels("unrecognised_spans").inc()
        metrics.count_skipped_agent_traces("unrecognised_spans", MARKUP, 1)
        page = visit(metrics, "https://viewer.example/{trace_id}", query, ready=lambda: MARKUP)
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.reload()
        metrics.count_records([record(**names)])
        refreshed(page)
        expect(page.locator("#total-runs .figure")).to_have_text("3")
        expect(page.locator("#status")).to_have_text(MARKUP)
        expect(page.locator(".notice code").first).to_have_text(MARKUP)
        expect(page.locator("blockquote")).to_have_text([MARKUP + "?"] * (2 if query == "?bucket=leak" else 0))
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("window.ran") is None
        assert set(requests) == {page.url}
        assert complaints == []

    def test_a_refresh_keeps_the_focus_the_selection_and_the_example_being_read(self, visit):
        metrics = counted(record({"leak": True}, trace_id="first"), record(agent="second"))
        page = visit(metrics, query="?bucket=leak")
        page.locator("#agents").get_by_role("link", name="second").focus()
        page.get_by_label("Recent means").evaluate("select => select.value = '1h'")
        page.evaluate("getSelection().selectAllChildren(document.querySelector('#total-runs b'))")
        metrics.count_records(
            copies(record({"leak": True}, agent="second"), 4) + copies(record({"leak": True}), 3) + [record()]
        )
        metrics.count_records(copies(record(), 2))
        refreshed(page)
        expect(figure(page, "#agents tbody tr")).to_have_text(["80%", "57.1%"])
        expect(page.locator("#agents").get_by_role("link", name="second")).to_be_focused()
        expect(page.get_by_label("Recent means")).to_have_value("1h")
        expect(page.locator("#held")).to_be_visible()
        assert page.evaluate("getSelection().toString()") == "2"
        expect(page.locator(".example[open]")).to_contain_text(["Trace first"])
        page.evaluate("getSelection().removeAllRanges()")
        refreshed(page)
        expect(page.locator("#total-runs b")).to_have_text("12")
        expect(page.locator("#held")).to_be_hidden()
        page.get_by_role("link", name="Show newer examples").click()
        expect(page.locator(".example")).to_have_count(6)

    def test_a_stopped_service_is_not_ready_and_the_warning_stays_in_view(self, visit, server):
        page = visit(counted(*(record({"leak": True}, agent=str(number)) for number in range(40))))
        page.locator("#health").scroll_into_view_if_needed()
        server.close()
        page.clock.fast_forward(5000)
        expect(page.locator("#stale")).to_be_in_viewport()
        expect(page.locator("#status")).to_have_text("not answering")

    def test_with_no_runs_it_says_where_to_send_what_and_then_shows_the_first(self, visit):
        metrics = new_metrics()
        metrics.skipped_traces.labels("no_agent_span").inc(3)
        page = visit(metrics, source=otlp_source("http://127.0.0.1:4318"))
        expect(page.locator("#empty")).to_contain_text("OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318")
        expect(page.locator("#empty pre").last).to_have_text("trace-classifier demo --send-to http://127.0.0.1:4318")
        expect(page.locator("main")).not_to_contain_text("%")
        expect(page.locator(".notice")).to_contain_text("3 traces gave no run")
        metrics.count_records([record()])
        refreshed(page)
        expect(page.locator("#total-runs b")).to_have_text("1")
        expect(page.locator(".notice, #empty")).to_have_count(0)

    def test_it_follows_the_colour_scheme_and_shows_the_rates_on_a_phone(self, visit):
        metrics, _ = incident()
        metrics.count_records([record({"leak": True}, agent="x" * 500)])
        page = visit(metrics)

        def brightness(part):
            return int(re.search(r"\d+", page.evaluate(f"getComputedStyle(document.body).{part}"))[0])

        page.emulate_media(color_scheme="light")
        assert brightness("color") < 60 < 200 < brightness("backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert brightness("backgroundColor") < 60 < 200 < brightness("color")
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        expect(page.locator("#rising .change")).to_be_in_viewport(ratio=1)

    def test_on_a_phone_the_agents_table_keeps_its_buckets_its_counts_and_what_a_rate_leaves_out(self, visit):
        page = visit(counted(*copies(record({"leak": "content_not_captured"}), 6), record({"leak": True}), record()))
        page.set_viewport_size({"width": 390, "height": 800})
        for text in ("leak", "1 of 8", "75%", "6 of 8"):
            expect(page.locator("#agents").get_by_text(text, exact=True)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.goto(f"{page.url}?bucket=leak")
        expect(page.locator("#agents").get_by_text("1 of 2")).to_be_visible()
        expect(page.locator("#agents .coverage").get_by_text("25%")).to_be_visible()

    def test_each_bucket_has_its_own_change_point(self, visit):
        clock = Clock()
        metrics = new_metrics(clock)
        for steps, loops, leaks in ((20, 1, 1), (30, 30, 1), (3, 30, 50)):
            for _ in range(steps):
                metrics.count_records(record({"loop": n < loops, "leak": n >= 100 - leaks}) for n in range(100))
                clock.now += 240
        page = visit(metrics)
        expect(page.locator("#rising .change")).to_have_text(["1% → 50%", "1% → 30%"])
        expect(page.locator("#rising li")).to_contain_text(["since 11:20:00", "since 09:20:00"])
        expect(figure(page, "#bucket-loop", "earlier")).to_have_text("1%")
        for name, change in (("leak", "1% → 50%"), ("loop", "1% → 30%")):
            page.goto(f"{page.url.partition('?')[0]}?agent=refunds&bucket={name}")
            expect(page.locator("#rising .change")).to_have_text(change)
            expect(page.locator("main")).not_to_contain_text("nothing is rising")

    @pytest.mark.parametrize(("old_runs", "beside"), [(100, "1%"), (0, "no runs")])
    def test_the_version_that_caused_a_rise_stands_against_the_others(self, visit, old_runs, beside):
        clock = Clock()
        metrics = new_metrics(clock)
        play(metrics, clock, 600, 1)
        for _ in range(4):
            play(metrics, clock, 0, old_runs // 100, runs=old_runs, steps=1)
            play(metrics, clock, 10, 40, steps=1, version="2")
        page = visit(metrics)
        page.locator("#rising a").click()
        page.locator("#by-version").get_by_role("link", name="2", exact=True).click()
        expect(page.locator("#against h2")).to_contain_text("Version 2 against the others")
        expect(page.locator("#against .figure")).to_have_text(["40%", beside, "1%"])
        expect(page.locator("#against .critical")).to_have_text("higher")
        expect(page.locator("main")).not_to_contain_text("nothing is rising")
        page.goto(page.url.replace("version=2", "version=1"))
        expect(page.locator("#against")).to_contain_text("does not fire clearly more")

    @pytest.mark.parametrize("query", ["", "?bucket=loop", "?window=1h"])
    def test_a_failure_that_stopped_has_ended_and_says_when(self, visit, query):
        metrics, clock = incident()
        play(metrics, clock, 20, 0, steps=2)
        page = visit(metrics, query=query)
        expect(page.locator("#ended .change")).to_have_text("14% → 0%")
        expect(page.locator("#ended")).to_contain_text("It ended at 08:11:00")
        expect(page.locator("#rising")).to_have_count(0)
        expect(page.get_by_text("rising", exact=True)).to_have_count(0)

    def test_an_agent_with_content_off_is_named_with_the_switch_that_explain_gives(self, visit):
        path = CAPTURES / "pydantic_ai/false_done.off.pb.gz"
        (blind,) = classify(path)
        explained = json.loads(run_command("explain", blind["trace_id"], path, "--format", "json").stdout)
        switch = explained["runs"][0]["buckets"]["hallucinated_done"]["cure"].partition(": ")[2]
        page = visit(counted(blind, record(agent="sighted")))
        expect(page.locator("#reason-content_not_captured .switch")).to_have_text(
            re.compile(rf"support_agent.*\(pydantic-ai\) {re.escape(switch.replace('`', ''))}", re.DOTALL)
        )
        assert "include_content" in switch

    def test_a_tools_rate_says_how_many_outcomes_are_unknown(self, visit):
        tools = {"refund": {"calls": 49, "failures": 2, "unknown": 47}, "search": {"calls": 5, "unknown": 5}}
        page = visit(counted(record(fields={"tools": tools})))
        expect(page.locator("#tool-refund .recent")).to_have_text(
            "at least 4.1% 2 of 49 4.1% coverage: the outcome of 47 of 49 is unknown"
        )
        expect(figure(page, "#tool-search")).to_have_text("unavailable")

    def test_every_failed_run_with_no_cause_can_be_reached_by_evaluator(self, visit):
        runs = [record({"leak": n % 2 == 0 and "content_not_captured"}, trace_id=f"t{n}") for n in range(44)]
        explained, metrics = record({"loop": True}), new_metrics()
        outlines = {run["id"]: [Step(1, "tool", f"for-{run['trace_id']}", "ok", False, None, ())] for run in runs}
        metrics.count_records([*runs, explained], outlines)
        metrics.count_feedback(feedback("fail", run) for run in (*runs[:19], explained))
        metrics.count_feedback(feedback("fail", run, "review") for run in runs[19:])
        page = visit(metrics, source=kafka_source(KafkaSettings()), query="?agent=refunds")
        expect(page.locator("#unexplained h2")).to_contain_text("44 of the 45 runs")
        page.get_by_role("link", name="thumbs (19)").click()
        expect(page.locator("#pages")).to_contain_text("1 to 19 of 19")
        expect(page.locator(".example .pill")).to_have_text(["inconclusive"] * 10)
        page.locator(".example summary").first.click()
        expect(page.locator(".example[open] .steps code")).to_be_visible()
        page.get_by_role("link", name="review (25)").click()
        expect(page.locator("#pages")).to_contain_text("1 to 20 of 25")
        seen = page.locator(".steps code").all_text_contents()
        page.get_by_role("link", name="Next").click()
        expect(page.locator("#pages")).to_contain_text("21 to 25 of 25")
        assert {*seen, *page.locator(".steps code").all_text_contents()} == {f"for-t{n}" for n in range(19, 44)}
        expect(page.locator("#suggest")).to_have_text(
            "trace-classifier rubric suggest kafka: --where agent=refunds --since 1h --output suggested.yaml"
        )

    def test_a_bucket_that_has_all_the_failing_feedback_reads_as_the_strongest(self, visit):
        failed = copies(record({"loop": True}), 6) + copies(record({"loop": True, "leak": True}), 3)
        passed = copies(record({"leak": True}), 2) + copies(record(), 24)
        metrics = counted(*failed, *passed)
        metrics.count_feedback(map(feedback, ["fail"] * 9 + ["pass"] * 26, failed + passed))
        first = visit(metrics).locator("#feedback-by-bucket tbody tr").first
        expect(first.locator("td")).to_contain_text(["loop", "9 of 9", "0 of 26", "∞, only where it fired"])
        expect(first).not_to_contain_text("chance")

    def test_the_controls_match_the_view(self, visit):
        page = visit(counted(record(), *copies(record(agent="orders", service_name="shop", version="2"), 2)))
        page.locator("#agents").get_by_role("link", name="refunds").click()
        expect(page.get_by_label("Service")).to_have_value("support")
        page.get_by_label("Agent").select_option("orders")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("#total-runs b")).to_have_text("2")
        page.go_back()
        expect(page.locator("#total-runs b")).to_have_text("1")
        expect(page.get_by_label("Agent")).to_have_value("refunds")
        expect(page.get_by_label("Service")).to_have_value("support")

    @pytest.mark.parametrize("query", ["?bucket=leak&window=1m", "?window=1m"])
    def test_an_open_example_stays_as_it_ages(self, visit, query):
        clock, disliked = Clock(), record()
        metrics = counted(record({"leak": True}), disliked, clock=clock)
        metrics.count_feedback([feedback("fail", disliked)])
        page = visit(metrics, query=query)
        page.locator(".example").evaluate("example => example.open = true")
        clock.now += 600
        refreshed(page)
        expect(page.locator("#total-runs dd b").first).to_have_text("0")
        expect(page.locator(".example[open]")).to_be_visible()

    def test_any_duration_is_a_window(self, visit):
        clock = Clock()
        metrics = new_metrics(clock)
        play(metrics, clock, 4 * 3600, 0, runs=1, steps=8)
        page = visit(metrics)
        address = page.url
        for window, runs in (("2h", "4"), ("1h30m", "3"), ("0.5h", "1"), ("9999w", "8"), ("all", "8")):
            page.goto(f"{address}?window={window}")
            expect(page.locator("#total-runs dd b").first).to_have_text(runs)
            expect(page.get_by_label("Recent means")).to_have_value(window)
        page.goto(f"{address}?window=soon")
        refreshed(page)
        expect(page.locator("#bad-window")).to_contain_text("is not a duration")
        expect(page.locator("#agents")).to_be_visible()
        expect(page.locator("#stale")).to_be_hidden()

    def test_a_buckets_view_has_the_breakdown(self, visit):
        tenants = [(name, n) for n in range(60) for name in ("acme", "globex", "initech")]
        runs = (
            record({"loop": n % 2 == 0 and name == "acme"}, fields={"attributes": {"tenant": name}})
            for name, n in tenants
        )
        page = visit(counted(*runs), query="?bucket=loop")
        expect(page.locator("#causes")).to_contain_text("1. tenant=acme has 30 of the 30 failures")
        expect(page.locator("#causes .example .pill")).to_have_text("tenant=acme")

    def test_an_agents_view_has_its_workers_and_whose_fault_it_was(self, visit):
        def team(failed):
            agents = {"refunds": {"turns": 2}, "billing": {"turns": 1, "failed_turns": int(failed)}}
            return record({"loop": failed}, evidence={"agent": "billing"}, fields={"agents": agents})

        page = visit(counted(team(True), *copies(team(False), 3), record(agent="alone")), query="?agent=refunds")
        expect(page.locator("#sub-agents tbody tr").first.locator("td")).to_have_text(
            ["billing", "25% 1 of 4", "no turns", "loop 1"]
        )

    def test_a_workers_page_says_that_it_has_only_its_share_and_how_to_fill_it(self, visit):
        page = visit(new_metrics(), source=kafka_source(KafkaSettings(bootstrap_servers="b:1", input_topic="spans")))
        expect(page.locator("#scope")).to_contain_text("Only this worker's share")
        expect(page.locator("#empty pre").last).to_have_text(
            "CLASSIFIER_KAFKA__INPUT_TOPIC=spans trace-classifier publish TRACE_FILES --bootstrap-servers b:1"
        )
