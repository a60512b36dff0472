"""What `/healthz` and `/readyz` say. The poll loop writes; the web server's threads read."""

import time

_SILENCE_SECONDS = 10


class Health:
    def __init__(self, stall_seconds: float) -> None:
        self.problem: str | None = "starting"
        self._stall_seconds = stall_seconds
        self._turned_at = self._heard_at = time.monotonic()

    def turned(self) -> None:
        self._turned_at = time.monotonic()

    def heard_from_broker(self) -> None:
        self._heard_at = time.monotonic()

    def healthy(self) -> str | None:
        still = time.monotonic() - self._turned_at
        return f"the poll loop has not turned for {still:.0f} s" if still > self._stall_seconds else None

    def ready(self) -> str | None:
        silent = time.monotonic() - self._heard_at
        return self.problem or (f"no answer from Kafka for {silent:.0f} s" if silent > _SILENCE_SECONDS else None)
