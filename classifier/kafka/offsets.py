"""Asking again and again where partitions end, without being held up by a broker that does not answer."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, wait
from typing import Any

from kafka import errors as kafka_errors

from classifier.kafka.patches import LATEST, ask_for_ends, leader_of, request_metadata

_ANSWER_SECONDS = 2


class EndOffsets:
    """The client's own `end_offsets` gives all or nothing, and waits for its slowest broker every time."""

    def __init__(self, consumer: Any) -> None:
        self._consumer = consumer
        self._silent: dict[int, Future[dict[Any, int]]] = {}
        """The last request to each broker that failed to answer in time. It is not waited for until it answers one."""

    def ask(self, partitions: Iterable[Any], which: int = LATEST) -> dict[Any, int]:
        """The end, or with EARLIEST the beginning, of each partition whose leader answers now."""
        wanted = list(partitions)
        by_leader = defaultdict(list)
        for partition in wanted:
            if (leader := leader_of(self._consumer, partition)) is not None:
                by_leader[leader].append(partition)
        asked = {}
        for leader, led in by_leader.items():
            last = self._silent.get(leader)
            if last is None or (last.done() and not last.exception()):
                self._silent.pop(leader, None)
                asked[leader] = ask_for_ends(self._consumer, led, which)
            elif last.done():
                _raise_if_lasting(last.exception())
                self._silent[leader] = ask_for_ends(self._consumer, led, which)
        wait(asked.values(), _ANSWER_SECONDS)
        ends: dict[Any, int] = {}
        for leader, answer in asked.items():
            if answer.done() and not answer.exception():
                ends |= answer.result()
            else:
                self._silent[leader] = answer
        if len(ends) < len(wanted):
            request_metadata(self._consumer)  # Leaders may have moved, or partitions been added.
        return ends


def _raise_if_lasting(error: BaseException | None) -> None:
    if error and not isinstance(error, kafka_errors.RetriableError):
        raise error
