"""Renders a report as one HTML file, which loads no script, font or other resource."""

from classifier.analysis.render.document import Report, printable
from classifier.monitoring.html import templates


def as_html(document: Report) -> str:
    page = templates("classifier.analysis.render", printable=printable).get_template("page.html")
    return page.render(document=document) + "\n"
