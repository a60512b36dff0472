"""Running someone else's function for a bounded time."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from classifier.rubric.facts.context import RuleTimeout

T = TypeVar("T")


def run_with_deadline(function: Callable[[], T], seconds: float) -> T:
    """Raises RuleTimeout. Only a signal can interrupt `re` or a sleep, and only the main thread gets signals."""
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
