"""Loading a rubric with the real readers and a real deadline."""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from classifier.config.settings import Settings
from classifier.pipeline.cases import build_run
from classifier.pipeline.runs import RunReader
from classifier.rubric import Rubric
from classifier.rubric.facts.context import RuleTimeout
from classifier.rubric.loading import load
from classifier.rubric.loading.compile import Host

T = TypeVar("T")


def load_rubric(
    path: Path | None = None, parameters: Mapping[str, Any] | None = None, settings: Settings | None = None
) -> Rubric:
    """Raises UsageError, with all of the rubric's problems."""
    return check_rubric(path, parameters, settings, every_case=False).rubric_or_raise()


def try_rubric(settings: Settings) -> load.Checked:
    """For every command but the worker. A bucket that lacks its cases gives a warning. Raises UsageError."""
    checked = check_rubric(settings.rubric, settings.parameters, settings, every_case=False)
    checked.rubric_or_raise(drafts=True)
    if drafts := ", ".join(dict.fromkeys(checked.draft.lacking_cases.values())):
        advice = "A worker will refuse this rubric until `rubric check` passes."
        print(f"warning: these buckets lack cases, and are tried as drafts: {drafts}. {advice}", file=sys.stderr)
    return checked


def check_rubric(
    path: Path | None = None,
    parameters: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    every_case: bool = True,
) -> load.Checked:
    """`settings` give the attribute aliases, and say how the cases' trace files are read."""
    settings = settings or Settings()
    reader = RunReader(settings)
    own = [one.model_dump(exclude={"name", "content_switch"}, exclude_defaults=True) for one in reader.conventions.own]
    host = Host(build_run, reader.read_file, run_with_deadline, own)
    return load.check_rubric(path, parameters or {}, settings.runs.attribute_aliases, host, every_case)


def run_with_deadline(function: Callable[[], T], seconds: float) -> T:
    """Run a team's function for a bounded time. Raises RuleTimeout.

    Only a signal can interrupt `re` or a sleep, and only the main thread gets signals.
    """
    if hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
        return _under_alarm(function, seconds)
    return _in_thread(function, seconds)


def _under_alarm(function: Callable[[], T], seconds: float) -> T:
    running = True

    def interrupt(*_: object) -> None:
        if running:
            raise RuleTimeout

    started = time.monotonic()
    handler = signal.signal(signal.SIGALRM, interrupt)
    # It repeats, in case the function swallows the first one.
    remaining, interval = signal.setitimer(signal.ITIMER_REAL, seconds, 0.05)
    try:
        return function()
    finally:
        running = False
        elapsed = time.monotonic() - started
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        if remaining:
            signal.setitimer(signal.ITIMER_REAL, max(remaining - elapsed, 0.001), interval)
        if elapsed >= seconds:
            raise RuleTimeout


def _in_thread(function: Callable[[], T], seconds: float) -> T:
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=work, name="detector", daemon=True)
    thread.start()
    thread.join(seconds)
    if outcome.done():
        return outcome.result()
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(RuleTimeout))
    raise RuleTimeout
