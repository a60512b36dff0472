import pytest

from classifier.analysis.render.document import Report
from classifier.analysis.render.html import as_html
from classifier.config.settings import HttpSettings
from classifier.monitoring.web import serve_status
from tests.monitoring.samples import new_metrics


@pytest.mark.server
@pytest.mark.parametrize(("scheme", "background"), [("light", "rgb(244, 245, 247)"), ("dark", "rgb(16, 19, 24)")])
def test_the_page_and_the_reports_take_the_same_palette(chromium, scheme, background):
    colour = "getComputedStyle(document.body).backgroundColor"
    with chromium.new_context(color_scheme=scheme) as context:
        report, page = context.new_page(), context.new_page()
        report.set_content(as_html(Report("A report", [])))
        with serve_status(new_metrics(), HttpSettings(port=0)) as listener:
            page.goto(listener.url)
            assert report.evaluate(colour) == page.evaluate(colour) == background
