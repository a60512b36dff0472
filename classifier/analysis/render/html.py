"""One page that needs nothing else: no script, no font, no request."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from classifier.analysis.render.document import Report, printable


def as_html(document: Report) -> str:
    environment = Environment(
        loader=PackageLoader("classifier.analysis.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["printable"] = printable
    return environment.get_template("page.html").render(document=document)
