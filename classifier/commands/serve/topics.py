"""Following the records' and the feedback's topics. No group is joined, nothing is committed, and no topic is made."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import structlog
from kafka import TopicPartition

from classifier.analysis.sources.reader import topic_entry, topics_beside, written_in
from classifier.config.settings import KafkaSettings
from classifier.files.reading import OnRejected
from classifier.kafka.clients import make_consumer
from classifier.model.errors import Rejected, UsageError
from classifier.model.time_range import TimeRange
from classifier.tally.entries import Entry

_SURVEY_SECONDS = 2
_LEAD_MS = 3_600_000
"""How far a partition may be read ahead of the slowest, so that feedback comes while its run is still in the ledger."""
_OPTIONS = {"fetch_max_wait_ms": 200, "fetch_max_bytes": 8 << 20, "metadata_max_age_ms": 10_000}


class Follower:
    def __init__(self, settings: KafkaSettings, names: Sequence[str], since: int, reject: OnRejected) -> None:
        """An empty name stands for the output topic. Raises UsageError if Kafka cannot be reached."""
        self._settings, self._reject, self._since = settings, reject, written_in(TimeRange(since)).since
        self._required = [name or settings.output_topic for name in names]
        self._topics = {*self._required, *(each for name in self._required for each in topics_beside(settings, name))}
        make_consumer(settings).close()
        self._positions: dict[TopicPartition, int] = {}
        self._times: dict[TopicPartition, int] = {}
        self._ends: dict[TopicPartition, int] = {}
        self._goals: dict[TopicPartition, int] = {}
        """Where each partition ended when it was first seen."""
        self._backlog = 0
        self.lag: int | None = None
        self.has_caught_up = False
        self.problem: str | None = None

    def progress(self) -> float | None:
        return max(0, 1 - (self.lag or 0) / self._backlog) if self._backlog else None

    def batches(self, stop: threading.Event) -> Iterator[list[Entry]]:
        """Each poll's entries, perhaps none. After any failure it connects again, and goes on from where it was."""
        while not stop.is_set():
            try:
                with closing(make_consumer(self._settings, **_OPTIONS)) as consumer:
                    while not stop.is_set():
                        self._survey(consumer)
                        until = time.monotonic() + _SURVEY_SECONDS
                        while time.monotonic() < until and not stop.is_set():
                            yield self._poll(consumer)
            except Exception as error:  # the client raises more than its own kinds
                self.lag = None
                self._set_problem(str(error) if isinstance(error, UsageError) else repr(error))
                stop.wait(_SURVEY_SECONDS)

    def _survey(self, consumer: Any) -> None:
        """Finds new partitions, and where each one ends. A broker that is away shows here, since a poll would wait."""
        timeout_ms = int(self._settings.connect_timeout_seconds * 1000)
        places = [
            TopicPartition(name, number) for name in self._topics for number in consumer.partitions_for_topic(name)
        ]
        self._ends = consumer.end_offsets(places, timeout_ms) if places else {}
        # A position past the end is of a topic that has been made again.
        known = {place: at for place, at in self._positions.items() if at <= self._ends.get(place, -1)}
        new = {place: self._since for place in places if place not in known}
        for place, found in consumer.offsets_for_times(new, timeout_ms).items() if new else ():
            known[place], self._goals[place] = found.offset if found else self._ends[place], self._ends[place]
            self._backlog += max(0, self._ends[place] - known[place])
        if new or consumer.assignment() != set(known):
            consumer.assign(list(known))
            for place, position in known.items():
                consumer.seek(place, position)
        self._positions = known
        absent = ", ".join(sorted(set(self._required) - {place.topic for place in places}))
        self._set_problem(f"there is no topic {absent} yet, or this user may not see it" if absent else None)

    def _poll(self, consumer: Any) -> list[Entry]:
        entries = []
        if not self._positions:
            time.sleep(0.2)
        for place, messages in consumer.poll(200).items() if self._positions else ():
            self._times[place] = messages[-1].timestamp
            for message in (message for message in messages if message.value is not None):
                try:
                    entries.append(topic_entry(message.value, message.timestamp))
                except Rejected as error:
                    self._reject(f"{place.topic}[{place.partition}]:{message.offset}", error)
        self._positions = {place: consumer.position(place, timeout_ms=0) or at for place, at in self._positions.items()}
        self.lag = sum(max(0, self._ends[place] - at) for place, at in self._positions.items())
        if not self.has_caught_up:
            behind = [place for place, at in self._positions.items() if at < self._goals[place]]
            limit = min((self._times.get(place, 0) for place in behind), default=math.inf) + _LEAD_MS
            for place in self._positions:
                (consumer.pause if self._times.get(place, 0) > limit else consumer.resume)(place)
            self.has_caught_up = not behind and not self.problem
        return entries

    def _set_problem(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            structlog.get_logger().warning("cannot read from Kafka; trying again", cause=problem)
        self.problem = problem
