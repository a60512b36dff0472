"""The flags that several commands share, and the settings that they add up to."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from classifier.config.logs import configure_logging
from classifier.config.settings import Settings
from classifier.config.settings.load import load_settings, parse_assignments

FilesArgument = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Trace files, folders of them, or - for standard input.")
]
FeedbackOutputOption = Annotated[
    Path | None, typer.Option("--feedback-output", metavar="FILE", help="Write feedback records to this file.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="CLASSIFIER_CONFIG", help="A YAML settings file."),
]
RubricOption = Annotated[
    Path | None, typer.Option("--rubric", metavar="FILE", help="A rubric in place of the default.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Set a rubric parameter; the value is YAML."),
]
BootstrapOption = Annotated[
    str | None,
    typer.Option("--bootstrap-servers", metavar="HOST:PORT", help="Kafka's addresses, comma-separated."),
]


def start(
    config: Path | None,
    rubric: Path | None = None,
    assignments: Sequence[str] | None = None,
    flags: Mapping[str, Any] | None = None,
) -> Settings:
    """Load the settings and set up logging. `flags` maps dotted setting names to values; None is not given."""
    given = {name: value for name, value in {"rubric": rubric, **(flags or {})}.items() if value is not None}
    settings = load_settings(config, given, parse_assignments(assignments or ()))
    configure_logging(settings.log)
    return settings
