"""The template set-up and the palette that the page and the HTML reports share."""

from collections.abc import Callable

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def templates(package: str, **filters: Callable[..., str]) -> Environment:
    """Loads from the package's `templates` folder, then from the one beside this file. Values are escaped."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("classifier.monitoring")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(filters)
    return environment
