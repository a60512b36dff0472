"""A command imports only what it uses."""

import re
import subprocess
import sys

import pytest
import typer.main
from typer.testing import CliRunner

from classifier.cli import COMMANDS, build_app
from tests.support.command import run_process
from tests.support.paths import CAPTURES

TRACE = CAPTURES / "pydantic_ai/loop.on.pb.gz"
SERVICES = {"kafka", "flask", "waitress", "prometheus_client", "grafana_foundation_sdk", "opentelemetry.sdk"}
REPORTS = {f"classifier.analysis.{name}" for name in ("report.view", "suggest", "compare.gate", "sources.reader")}
"""Of the rest of `analysis`, the page uses `breakdown`."""
LIST_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from classifier.cli import main
main()
"""


def loaded_by(*arguments):
    done = subprocess.run([sys.executable, "-c", LIST_MODULES, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.splitlines()[-1].split())


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_the_version_and_the_help_load_no_command(flag):
    modules = loaded_by(flag)
    ours = {name for name in modules if name.startswith("classifier.")}
    assert ours == {"classifier.cli", "classifier.model", "classifier.model.errors"}
    assert not modules & {"pydantic", "structlog", "msgspec", "yaml", *SERVICES}


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["classify", TRACE], {*SERVICES, "jinja2", "classifier.analysis"}),
        (["report", TRACE], {*SERVICES, "jinja2"}),
        (["rubric", "init"], {*SERVICES, "classifier.dialects", "google.protobuf"}),
        (["generate", "schema", "record"], {*SERVICES, "classifier.dialects", "google.protobuf"}),
        (["publish", "--help"], {"flask", "prometheus_client", "classifier.rubric", "classifier.dialects"}),
        (["local", "--help"], {"kafka", *REPORTS}),
        (["run", "--help"], {"opentelemetry.sdk", *REPORTS, "classifier.commands", "testcontainers"}),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_command_loads_only_what_it_uses(arguments, unused):
    modules = loaded_by(*arguments)
    assert f"classifier.cli.{arguments[0]}" in modules
    assert not modules & unused


def test_the_help_lists_every_command():
    shown = run_process("--help", env={"COLUMNS": "200"}).stdout
    assert [name for name, summary in COMMANDS.items() if f" {name} " not in shown or summary not in shown] == []


def test_a_command_after_the_end_of_options_still_runs():
    assert '"tool_loop"' in run_process("--", "classify", TRACE).stdout


def test_a_misspelt_command_is_refused():
    done = run_process("clasify")
    assert done.returncode == 2
    assert "No such command" in done.stderr


def test_no_help_shows_a_python_type():
    app = build_app()

    def every(command, words):
        yield words
        for name, inner in getattr(command, "commands", {}).items():
            yield from every(inner, [*words, name])

    for words in every(typer.main.get_command(app), []):
        shown = CliRunner().invoke(app, [*words, "--help"], env={"COLUMNS": "200"}).output
        assert "Usage" in shown
        assert re.findall(r"<(?:bool|str|int|float|list|path)\b|\.\.\.\}", shown) == [], words
