"""What `/healthz` and `/readyz` say. The poll loop writes; the web server's threads read."""

from classifier.worker.clock import WallClock

_SILENCE_SECONDS = 10


class Health:
    def __init__(self, stall_seconds: float, clock: WallClock) -> None:
        self.problem: str | None = "starting"
        self._stall_seconds, self._clock = stall_seconds, clock
        self._ran_at = self._heard_at = self._clock.monotonic()

    def note_loop_ran(self) -> None:
        self._ran_at = self._clock.monotonic()

    def heard_from_broker(self) -> None:
        self._heard_at = self._clock.monotonic()

    def healthy(self) -> str | None:
        still = self._clock.monotonic() - self._ran_at
        return f"the poll loop has not turned for {still:.0f} s" if still > self._stall_seconds else None

    def ready(self) -> str | None:
        silent = self._clock.monotonic() - self._heard_at
        return self.problem or (f"no answer from Kafka for {silent:.0f} s" if silent > _SILENCE_SECONDS else None)
