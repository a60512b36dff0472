"""The `trace-classifier` command. Each subcommand is a function, or a Typer `app`, in a module here."""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from classifier import __version__
from classifier.model.errors import UsageError

COMMANDS = {
    "run": "Run the Kafka worker: traces in; records, dead letters and metrics out.",
    "local": "Receive OTLP/HTTP from your agent, and classify its runs with no broker.",
    "serve": "Serve the page from records and feedback: kafka: for the whole fleet, or files for an evaluation.",
    "doctor": "Check the cluster, and say what each agent's traces can show.",
    "demo": "Run scripted agents through a real broker and worker.",
    "classify": "Classify trace files, and print one JSON record for each agent run.",
    "publish": "Put trace files on the input topic.",
    "replay": "Classify a time range of the input topic again.",
    "dead-letters": "List the messages that the worker could not read, or send them again.",
    "report": "Show each bucket's rate and coverage, and what to fix first.",
    "compare": "Show how each bucket changed between two arms, and how sure that is.",
    "gate": "Decide on a release, and say so in the exit code.",
    "breakdown": "Say where a bucket's failures concentrate, and when they began.",
    "runs": "List the runs where a bucket fired, with their evidence and links.",
    "explain": "Show runs step by step, and the clause that decided each bucket.",
    "rubric": "Find, write, test and compare buckets.",
    "generate": "Write Prometheus rules, a Grafana dashboard or a JSON Schema.",
}
"""Each command with its line in `--help`, which can thus list them without importing any."""
_SHARED_MODULES = {"breakdown": "report", "runs": "report", "gate": "compare"}
"""The commands that are in another's module. Each other one is in the module of its own name."""


class _PlainHelp:
    """Leaves Python's types, such as `<bool>` and `<list[str]>`, out of the help for flags and arguments."""

    def get_params(self, ctx: Any) -> Any:
        params = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            if getattr(param, "is_flag", False) or param.param_type_name == "argument":
                param.display_type_rich = lambda ctx: None
        return params


class _Command(_PlainHelp, TyperCommand):
    pass


class _Group(_PlainHelp, TyperGroup):
    pass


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


def build_app(names: tuple[str, ...] = tuple(COMMANDS)) -> typer.Typer:
    """The application with these commands imported. The others are only listed, for help and for suggestions."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name, summary in COMMANDS.items():
        if name not in names:
            app.command(name, help=summary)(lambda: None)
            continue
        module = import_module(f"{__name__}.{_SHARED_MODULES.get(name, name).replace('-', '_')}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(getattr(module, name))
    _set_help_classes(app)
    return app


def _set_help_classes(app: typer.Typer) -> None:
    app.info.cls = _Group
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        if group.typer_instance:
            _set_help_classes(group.typer_instance)


def main() -> None:
    """Run the command that the arguments name. No other is imported, so that start-up stays quick."""
    words = [word for word in sys.argv[1:] if not word.startswith("-")]
    gc.disable()  # Modules stay for good, and walking them would take a tenth of the start-up.
    app = build_app(tuple(words[:1]))
    gc.freeze()
    gc.enable()
    try:
        app(prog_name="trace-classifier")
    except UsageError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
