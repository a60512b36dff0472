import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from classifier.config.settings.http import HttpSettings
from classifier.monitoring.web import serve_status
from classifier.monitoring.web.page import percent
from tests.monitoring.samples import Clock, bucket, new_metrics, record

MARKUP = '</main><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{7*7}}'


@pytest.fixture
def server():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def visit(chromium, server):
    context = chromium.new_context()
    expect.set_options(timeout=30_000)

    def open_page(metrics, trace_url=None, **probes):
        listener = server.enter_context(serve_status(metrics, HttpSettings(port=0, trace_url=trace_url), **probes))
        page = context.new_page()
        page.clock.install()
        page.goto(listener.url)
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


@pytest.mark.server
class TestInChromium:
    def test_a_rate_stands_beside_its_coverage_and_a_blind_bucket_has_no_rate(self, visit):
        results = (True, False, False, False, "spans_missing")
        page = visit(counted(*(record({"leak": r, "loop": "content_not_captured", "trial": None}) for r in results)))
        expect(page.locator("#bucket-leak .rate")).to_have_text("25%")
        expect(page.locator("#bucket-leak .coverage")).to_have_text("80%")
        expect(page.locator("#bucket-loop .rate")).to_have_text("unavailable")
        expect(page.locator("#bucket-loop summary")).to_contain_text("content_not_captured")
        expect(page.locator("#not-applicable")).to_contain_text("trial")

    def test_a_row_opens_on_the_fix_the_evidence_and_a_link_to_the_trace(self, visit):
        failing = record({"leak": True}, trace_id="a/1", evidence={"tool": "lookup", "detail": "placeholder in id"})
        row = visit(counted(failing), "https://viewer.example/t/{trace_id}?s={span_id}").locator("#bucket-leak")
        expect(row.get_by_text("Mend leak.")).to_be_hidden()
        row.locator("summary").click()
        expect(row.get_by_text("Mend leak.")).to_be_visible()
        expect(row).to_contain_text("lookup: placeholder in id")
        expect(row.get_by_role("link")).to_have_attribute("href", "https://viewer.example/t/a%2F1?s=efefefefefefefef")

    def test_cohorts_stand_side_by_side(self, visit):
        page = visit(counted(record({"leak": True}, cohort="a"), record({"leak": "spans_missing"}, cohort="b")))
        cells = page.locator(".cohorts tr", has_text="leak").locator("td")
        expect(cells).to_have_text(["leak", "100% of 1, coverage 100%", "unavailable"])

    def test_the_chart_shows_the_mix_changing(self, visit):
        clock = Clock()
        metrics = counted(record({"loop": True}), record(), clock=clock)
        clock.now += 5
        metrics.count_records([record({"leak": True}), record()])
        titles = visit(metrics).locator("#mix rect title")
        expect(titles).to_contain_text(["loop: 1 of 2", "clean runs: 1 of 2", "leak: 1 of 2", "clean runs: 1 of 2"])

    def test_text_stays_text_and_nothing_else_is_loaded(self, visit):
        evidence = dict.fromkeys(("span_id", "tool", "error_type", "detail", "excerpt"), MARKUP + "\ud800")
        names = dict.fromkeys(("environment", "service_name", "agent", "trace_id"), MARKUP)
        records = [record({"leak": True, "loop": MARKUP}, evidence=evidence, cohort=c, **names) for c in (MARKUP, "b")]
        buckets = (bucket("leak", description=MARKUP, fix=MARKUP, team=MARKUP), bucket("loop"))
        metrics = counted(*records, buckets=buckets)
        page = visit(metrics, "https://viewer.example/{trace_id}", ready=lambda: MARKUP)
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.reload()
        metrics.count_records([record()])
        page.clock.fast_forward(5000)
        expect(page.locator("#totals dd").first).to_have_text("3")
        expect(page.locator("#status")).to_have_text(MARKUP)
        expect(page.locator("blockquote").first).to_have_text(MARKUP + "?")
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("window.ran") is None
        assert set(requests) == {page.url}
        assert complaints == []

    def test_it_refreshes_in_place_and_says_when_it_cannot(self, visit, server):
        metrics = counted(record({"leak": True}))
        page = visit(metrics)
        page.locator("#bucket-leak summary").click()
        metrics.count_records([record()])
        page.clock.fast_forward(5000)
        expect(page.locator("#bucket-leak .rate")).to_have_text("50%")
        expect(page.get_by_text("Mend leak.")).to_be_visible()
        expect(page.locator("#stale")).to_be_hidden()
        server.close()
        page.clock.fast_forward(5000)
        expect(page.locator("#stale")).to_be_visible()

    def test_with_no_runs_it_shows_no_rates_but_says_where_the_input_went(self, visit):
        metrics = new_metrics()
        metrics.skipped_traces.labels("bare_model_call").inc(3)
        page = visit(metrics)
        expect(page.locator("#empty")).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("%")
        expect(page.locator("#health")).to_contain_text("bare_model_call 3")

    def test_it_follows_the_colour_scheme_and_fits_a_phone(self, visit):
        page = visit(counted(record({"leak": True}, agent="x" * 500)))

        def brightness(part):
            return int(re.search(r"\d+", page.evaluate(f"getComputedStyle(document.body).{part}"))[0])

        page.emulate_media(color_scheme="light")
        assert brightness("color") < 60 < 200 < brightness("backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert brightness("backgroundColor") < 60 < 200 < brightness("color")
        page.set_viewport_size({"width": 380, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 380
