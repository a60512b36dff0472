"""What the page shows beyond the counters: the mix over time and the latest examples. Bounded; not thread-safe."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from classifier.model.record import Evidence, Record
from classifier.monitoring.metrics.counts import label_value

EXAMPLES_A_BUCKET = 5
MAX_SLOTS = 60
FIRST_SLOT_SECONDS = 1

MixKey = tuple[str, str | None]
"""A run's outcome and primary bucket."""


@dataclass(frozen=True, slots=True)
class Example:
    counted_at: float
    trace_id: str
    span_id: str
    service_name: str
    agent: str
    evidence: Sequence[Evidence]


class Recent:
    def __init__(self) -> None:
        self.slot_seconds = FIRST_SLOT_SECONDS
        self.slots: dict[int, Counter[MixKey]] = {}
        """By slot number since the epoch. Slots widen as the process ages, so that they span its whole life."""
        self.examples: dict[str, deque[Example]] = defaultdict(lambda: deque(maxlen=EXAMPLES_A_BUCKET))

    def add(self, record: Record, fired: Sequence[str], now: float) -> None:
        slot = self.slots.get(int(now // self.slot_seconds)) or self._open_slot(now)
        slot[record["outcome"], record["primary_bucket"]] += 1
        if fired:
            service = label_value(record["labels"]["service_name"] or "")
            agent = label_value(record["labels"]["agent"] or "")
            for bucket in fired:
                evidence = record["buckets"][bucket].get("evidence", ())
                example = Example(now, record["trace_id"], record["span_id"], service, agent, evidence)
                self.examples[bucket].append(example)

    def _open_slot(self, now: float) -> Counter[MixKey]:
        while any(abs(now // self.slot_seconds - number) >= MAX_SLOTS for number in self.slots):
            self._widen()
        return self.slots.setdefault(int(now // self.slot_seconds), Counter())

    def _widen(self) -> None:
        merged: dict[int, Counter[MixKey]] = {}
        for number, slot in self.slots.items():
            merged.setdefault(number // 2, Counter()).update(slot)
        self.slots = merged
        self.slot_seconds *= 2
