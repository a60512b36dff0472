"""What several commands share: options, the settings that they add up to, and stopping on a signal."""

import functools
import inspect
import shlex
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from classifier.config.settings import Settings
from classifier.config.settings.load import Dotted, load_settings, parse_assignments
from classifier.model.time_range import TimeRange, parse_time_range


def option(metavar: str, help: str, *flags: str, **settings: Any) -> Any:
    """An option that takes a value. Give the flag if the metavar spells its name, or Typer would capitalise it."""
    return typer.Option(*flags, metavar=metavar, help=help, **settings)


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help)


FilesArgument = Annotated[list[str], argument("FILE", "Trace files, folders of them, or - for standard input.")]
SOURCE_KINDS = "files, folders, quoted patterns, - for standard input, or kafka:"
TracesArgument = Annotated[list[str], argument("SOURCE", f"Traces: {SOURCE_KINDS} for the topic.")]
FeedbackOutputOption = Annotated[Path | None, option("FILE", "Write feedback records to this file.")]
FormatOption = Annotated[Literal["text", "json", "markdown", "html"], typer.Option("--format")]
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@dataclass
class Shared:
    """The values of the shared options. One that a command does not take is None."""

    where: Annotated[
        list[str] | None, option("LABEL=VALUE", "Only runs with this value, or with != without it. Repeatable.")
    ] = None
    since: Annotated[str | None, option("TIME", "Read from this time (UTC) or age: 2026-03-02T10:00, 7d.")] = None
    until: Annotated[str | None, option("TIME", "Read up to this time or age.")] = None
    config: Annotated[Path | None, option("FILE", "A YAML settings file.", envvar="CLASSIFIER_CONFIG")] = None
    rubric: Annotated[Path | None, option("FILE", "A rubric in place of the default.")] = None
    assignments: Annotated[
        list[str] | None, option("NAME=VALUE", "Set a rubric parameter; the value is YAML.", "--set")
    ] = None
    bootstrap_servers: Annotated[str | None, option("HOST:PORT", "Kafka's addresses, comma-separated.")] = None

    def start(self, overrides: Dotted | None = None, defaults: Dotted | None = None, *, logs: bool = True) -> Settings:
        """Load the settings and set up logging. `defaults` are the command's own, for settings that are not given."""
        flags = {"rubric": self.rubric, "kafka.bootstrap_servers": self.bootstrap_servers, **(overrides or {})}
        given = {name: value for name, value in flags.items() if value is not None}
        settings = load_settings(self.config, given, parse_assignments(self.assignments or ()), defaults=defaults)
        if logs:
            from classifier.config.logs import configure_logging  # a seventh of the start-up, for a command with no log

            configure_logging(settings.log)
        return settings

    def window(self) -> TimeRange:
        return parse_time_range(self.since, self.until, time.time())

    def command_line(self, words: Sequence[str], flags: Mapping[str, object]) -> str:
        """A follow-up command to copy, with these same settings. A flag's value may be None, or a list to repeat it."""
        flags = {**flags, "--until": self.until, "--set": self.assignments, "--config": self.config}
        flags |= {"--rubric": self.rubric, "--bootstrap-servers": self.bootstrap_servers}
        pairs = [(flag, one) for flag, each in flags.items() for one in (each if isinstance(each, list) else [each])]
        return shlex.join(["trace-classifier", *words, *(str(word) for pair in pairs if pair[1] for word in pair)])


Group = Literal["where", "time", "rubric", "kafka"]
_GROUPS = {
    "where": {"where"},
    "time": {"since", "until"},
    "rubric": {"rubric", "assignments"},
    "kafka": {"bootstrap_servers"},
}


def shared_options(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command `--config` and the options of these groups. Their values arrive as its parameter `shared`."""
    names = {"config"}.union(*(_GROUPS[group] for group in groups))
    added = [option for name, option in inspect.signature(Shared).parameters.items() if name in names]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def with_shared(**values: Any) -> None:
            command(shared=Shared(**{name: values.pop(name) for name in names}), **values)

        own = [option for name, option in inspect.signature(command).parameters.items() if name != "shared"]
        with_shared.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]  # Typer reads it
        with_shared.__annotations__ = {option.name: option.annotation for option in own + added}
        return with_shared

    return decorate


def stop_on_signals(stop: Callable[[], None]) -> None:
    """The first SIGINT or SIGTERM calls `stop`, and a second ends the process at once."""

    def handle(*_: object) -> None:
        stop()
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    for number in _STOP_SIGNALS:
        signal.signal(number, handle)
