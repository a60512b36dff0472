"""A partition's time."""

_BLOCK = 64


class Clock:
    """Follows the messages' timestamps, ignoring outliers.

    A clock that lags only makes traces wait. One that jumps ahead closes every open trace early. So each block of
    messages moves it to the block's lower quartile, which stray timestamps on either side do not reach.
    """

    def __init__(self, time: float = 0) -> None:
        self.time = time
        self._block: list[float] = []

    def observe(self, timestamp: float) -> None:
        self._block.append(timestamp)
        if len(self._block) == _BLOCK:
            self.advance(sorted(self._block)[_BLOCK // 4])
            self._block.clear()

    def advance(self, time: float) -> None:
        self.time = max(self.time, time)
