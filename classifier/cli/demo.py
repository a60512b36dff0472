"""`trace-classifier demo`: scripted agents, a broker, the worker and the page."""

import signal
from typing import Annotated

import typer

from classifier.cli.options import Shared, option
from classifier.commands.demo import run_demo, send_for_ever
from classifier.model.errors import UsageError


def demo(
    keep_running: Annotated[
        bool, typer.Option("--keep-running", help="Leave the agents, the worker and the page up until Ctrl-C.")
    ] = False,
    send_to: Annotated[
        str | None, option("URL", "Start nothing: send the agents' traces to this OTLP/HTTP endpoint for ever.")
    ] = None,
) -> None:
    """Run scripted agents through a real broker and worker, and show what was found."""
    settings = Shared().start({"log.level": "warning"})
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if send_to is None:
        run_demo(settings.http, keep_running)
    elif keep_running:
        raise UsageError("--send-to runs until it is stopped and starts no worker: leave --keep-running out.")
    else:
        send_for_ever(send_to)
