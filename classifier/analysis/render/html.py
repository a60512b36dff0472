"""Renders a report as one HTML file, which loads no script, font or other resource."""

from collections.abc import Callable

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from classifier.analysis.render.document import Report, printable

_PACKAGE = "classifier.analysis.render"


def templates(package: str, **filters: Callable[..., str]) -> Environment:
    """Loads from the package's `templates` folder, then from this one's, which has the palette. Values are escaped."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(_PACKAGE)])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(filters, printable=printable)
    return environment


def as_html(document: Report) -> str:
    return templates(_PACKAGE).get_template("page.html").render(document=document) + "\n"
