"""How long each service's traces wait, and the clock that they wait by."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from classifier.config.settings import AssemblySettings
from classifier.model.caching import by_name

_BLOCK, _BLOCK_BYTES = 64, 512 * 1024
_WHOLE_TRACE_SECONDS = 1
"""A trace that is sent at once may still be several messages: the Collector's exporter splits it by scope."""


class Waits(NamedTuple):
    grace_seconds: float
    judge_grace_seconds: float
    idle_seconds: float

    def longest(self, other: "Waits") -> "Waits":
        return self if other is self else Waits(*map(max, self, other))


class WaitsByService:
    def __init__(self, settings: AssemblySettings) -> None:
        self._general = Waits(settings.grace_seconds, settings.judge_grace_seconds, settings.idle_seconds)
        self._special = {
            pattern: self._general._replace(**own.model_dump(exclude_none=True))
            for pattern, own in settings.services.items()
        }
        if settings.whole_traces:
            self._general, self._special = Waits(*[_WHOLE_TRACE_SECONDS] * 3), {}
        self.spare_grace = min(each.grace_seconds for each in (self._general, *self._special.values())) * 2 / 3
        """How much sooner traces may close when memory is full. The rest still covers an SDK's batching."""
        self.of = by_name(self._look_up)

    def _look_up(self, service: str | None) -> Waits:
        for pattern, waits in self._special.items():
            if fnmatchcase(service or "", pattern):
                return waits
        return self._general


class Clock:
    """Follows the messages' timestamps, ignoring outliers.

    A clock that lags only makes traces wait. One that jumps ahead closes every open trace early. So each block of
    messages moves it to the block's lower quartile, which stray timestamps on either side do not reach.
    """

    def __init__(self, time: float = 0) -> None:
        self.time = time
        self._block: list[float] = []
        self._block_bytes = 0

    def observe(self, timestamp: float, size: int = 0) -> None:
        """Add a timestamp to the block. Large messages end it sooner, since what the clock lags by is in memory."""
        self._block.append(timestamp)
        self._block_bytes += size
        if len(self._block) == _BLOCK or (self._block_bytes > _BLOCK_BYTES and len(self._block) > 1):
            self.advance(sorted(self._block)[len(self._block) // 4])
            self._block, self._block_bytes = [], 0

    def advance(self, time: float) -> None:
        self.time = max(self.time, time)
