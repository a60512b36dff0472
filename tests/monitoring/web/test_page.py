import re
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from classifier.config.settings import HttpSettings
from classifier.monitoring.web import kafka_source, otlp_source, serve_status
from classifier.monitoring.web.page import percent
from classifier.rubric.values import clean_text
from classifier.tally.ledger import Step
from tests.monitoring.samples import Clock, bucket, copies, feedback, new_metrics, record
from tests.monitoring.web.traffic import play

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
        page = visit(incident(uptime)[0], source=kafka_source("spans"))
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
        expect(page.locator("#feedback .example")).to_contain_text(["Trace c1"])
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

    def test_on_a_phone_a_blind_agents_zero_says_what_it_leaves_out(self, visit):
        page = visit(counted(*copies(record({"leak": "content_not_captured"}), 3), record()))
        expect(page.locator("#agents .narrow")).to_be_hidden()
        page.set_viewport_size({"width": 390, "height": 800})
        expect(page.locator("#agents").get_by_text("75% inconclusive")).to_be_visible()
        page.goto(f"{page.url}?bucket=leak")
        expect(page.locator("#agents").get_by_text("25% coverage")).to_be_visible()
