"""The `trace-classifier` command. Each subcommand is the `command` (or Typer `app`) of one module here."""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from classifier import __version__
from classifier.model.errors import UsageError

COMMANDS = (
    "run",
    "local",
    "doctor",
    "demo",
    "classify",
    "publish",
    "replay",
    "dead-letters",
    "report",
    "compare",
    "gate",
    "rubric",
    "generate",
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"trace-classifier {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Sort AI agents' traces into failure buckets."""


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in names:
        module = import_module(f"{__name__}.{name.replace('-', '_')}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    return app


def main() -> None:
    # Import only the command that was asked for, so that start-up stays quick.
    asked = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    try:
        build_app(asked or COMMANDS)(prog_name="trace-classifier")
    except UsageError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
