"""The closed traces of one partition that are still remembered."""

from collections import OrderedDict

from classifier.assemble.state import Marker


class Markers(OrderedDict[str, Marker]):
    """By trace id, oldest first."""

    _used = 0

    def add(self, marker: Marker, room: int, expired: float) -> None:
        """Keep the newest that fit in `room`, and none that closed before `expired`."""
        if replaced := self.pop(marker.trace_id, None):
            self._used -= _cost(replaced)
        self[marker.trace_id] = marker
        self._used += _cost(marker)
        room = max(room, _cost(marker))
        while self and (self._used > room or next(iter(self.values())).closed_at < expired):
            self._used -= _cost(self.popitem(last=False)[1])


def _cost(marker: Marker) -> int:
    """A marker's memory, in plain markers: four span ids take about as much as one."""
    return 1 + (len(marker.run_ids) + len(marker.outside)) // 4
