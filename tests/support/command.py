"""Running the command: in this process, which is quick, or as its own where the process is what is tested."""

import io
import json
import logging
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

import structlog

from classifier.cli import main

COMMAND = str(Path(sys.executable).parent / "trace-classifier")


def run_process(*arguments, stdin=None, env=None, cwd=None, timeout=300):
    """The installed command. For start-up, signals, locales, plug-ins and commands that serve until stopped."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )


def run_command(*arguments, stdin=None, env=None, cwd=None):
    """The same entry point and result as `run_process`, without a second of start-up. A crash is raised."""
    argv = ["trace-classifier", *map(str, arguments)]
    given = io.TextIOWrapper(io.BufferedReader(io.BytesIO((stdin or "").encode())), encoding="utf-8")
    stdout, stderr = _stream("strict"), _stream("backslashreplace")
    with (
        patch.multiple(sys, argv=argv, stdin=given, stdout=stdout, stderr=stderr, path=list(sys.path)),
        patch.dict(os.environ, env or {}),
        patch("gc.freeze"),  # it would keep every earlier test's garbage for good
        chdir(cwd or "."),
        _process_state_restored(),
    ):
        try:
            main()
            code = 0
        except SystemExit as exit:
            code = exit.code or 0
    return subprocess.CompletedProcess(argv, code, _text(stdout), _text(stderr))


def classify(*arguments):
    done = run_command("classify", *arguments)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def _stream(errors):
    return io.TextIOWrapper(io.BytesIO(), encoding="utf-8", errors=errors, write_through=True)


def _text(stream):
    return stream.buffer.getvalue().decode()


@contextmanager
def _process_state_restored():
    """A command sets up logging and signal handlers for the life of its process."""
    root, kafka = logging.getLogger(), logging.getLogger("kafka")
    with ExitStack() as undo:
        undo.callback(structlog.configure, **structlog.get_config())
        undo.enter_context(patch.object(root, "handlers", []))
        for logger in (root, kafka):
            undo.callback(logger.setLevel, logger.level)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            undo.callback(_restore_handler, number, signal.getsignal(number))
        yield


def _restore_handler(number, handler):
    if signal.getsignal(number) is not handler:  # only the main thread may set one
        signal.signal(number, handler)
