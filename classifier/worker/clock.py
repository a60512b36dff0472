"""The time that the worker goes by."""

from typing import Protocol

import structlog

TOLERANCE_SECONDS = 2
"""Clocks that differ by no more than this are taken to agree."""

log = structlog.get_logger()


class WallClock(Protocol):
    """What the worker needs of the `time` module, which is what it is given outside tests."""

    def time(self) -> float: ...
    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


class CheckedClock:
    """The machine's clock, held back to the broker's where it is ahead of that.

    It is never put forward: a clock that lags only makes traces wait, and one that leads closes them early.
    """

    def __init__(self, machine: WallClock) -> None:
        self._machine, self.monotonic, self.sleep = machine, machine.monotonic, machine.sleep
        self.checked = False
        """Whether it was compared with the broker's since the machine's clock was last set."""
        self._lead = 0.0
        self._booted_at = machine.time() - machine.monotonic()

    def time(self) -> float:
        before, now = self._machine.monotonic(), self._machine.time()
        booted_at = now - before
        # A pause between the readings would look like a clock that was set, so such readings are not compared.
        if abs(step := booted_at - self._booted_at) > TOLERANCE_SECONDS and self._machine.monotonic() - before < 1:
            self._lead, self._booted_at, self.checked = max(0, self._lead + step), booted_at, False
        return now - self._lead

    def compare(self, broker_time: float | None, not_before: float) -> bool:
        """`broker_time` is what the broker's clock showed at some moment since the monotonic time `not_before`.

        True if that made this clock jump, so that times taken from it earlier are wrong.
        """
        self.checked, earlier_lead = True, self._lead
        if broker_time is None:
            return False
        most = self._machine.time() - broker_time
        least = most - (self._machine.monotonic() - not_before)
        self._lead = least if least > TOLERANCE_SECONDS else 0
        if self._lead:
            log.warning("this machine's clock is ahead of the broker's, so the broker's is used", seconds=round(least))
        elif most < -TOLERANCE_SECONDS:
            log.warning("this machine's clock is behind the broker's: set both by NTP", seconds=round(-most))
        return abs(self._lead - earlier_lead) > TOLERANCE_SECONDS
