"""What one record adds to the counts, as keys of a Counter. The metrics and the page count the same keys.

A key is a kind followed by its values:

    ("outcome", outcome)        ("measured", bucket, status, reason)    ("fired", bucket)       ("primary", bucket)
    ("judge", state)            ("feedback", evaluator, outcome, verdict)                       ("bucket_feedback", ...)
    ("tool_calls", tool)        ("tool_failures", tool)                 ("tool_unknown", tool)
    ("tokens", direction, primary bucket)                               ("seconds", primary bucket)

A sampled run stands for more runs than itself. Those others are counted under ("unsampled", key), so that the weighted
count of a key is its own count plus that one, and traffic with no sampler costs nothing more.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from operator import itemgetter
from typing import Any

from classifier.model.feedback import FeedbackRecord
from classifier.model.record import OTHER_TOOL, Record
from classifier.monitoring.metrics.catalogue import MAX_LABEL_LENGTH, MAX_REASONS, OVERFLOW

Key = tuple[Any, ...]
Tally = Counter[Key]
"""Weights and seconds make some of its counts fractional."""
LabelSet = tuple[str, ...]

_FEW_SETS = 4
_VALUE, _STATUS, _REASON = itemgetter("value"), itemgetter("measurement_status"), itemgetter("reason")


def label_value(text: str) -> str:
    """Valid UTF-8 of bounded length. A checksum keeps long values with a common start apart."""
    if len(text) <= MAX_LABEL_LENGTH and text.isascii():
        return text
    encoded = text.encode(errors="replace")
    if len(text) <= MAX_LABEL_LENGTH:
        return encoded.decode()
    return f"{encoded.decode()[: MAX_LABEL_LENGTH - 9]}~{zlib.crc32(encoded):08x}"


class CappedNames:
    """Turns names from traces into label values. Past `limit` different names, new ones become OVERFLOW."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._names: set[str] = set()

    def __call__(self, name: str) -> str:
        name = label_value(name)
        if len(self._names) < self._limit:
            self._names.add(name)
        return name if name in self._names else OVERFLOW

    def __contains__(self, name: str) -> bool:
        return label_value(name) in self._names


class LabelRoom:
    """Shares a limited number of label sets out, so that an id in one agent's labels costs only that agent its detail.

    A label set starts with environment, service and agent. An agent gets a further one while it has fewer than are
    free. The last tenth is kept for agents that have few, and is not for new agents of a service that holds half.
    """

    def __init__(self, limit: int, in_use: Iterable[LabelSet] = ()) -> None:
        self._limit = limit
        self._held: Counter[LabelSet] = Counter()
        """How many sets start with these labels."""
        for labels in in_use:
            self.take(labels)

    def fit(self, labels: LabelSet) -> LabelSet:
        """A new label set, with OVERFLOW for the labels that there is no room to tell apart."""
        free, reserved, kept = self._limit - self._held[()], self._limit // 10, len(labels)
        if free <= reserved and self._held[labels[:2]] > self._limit // 2:
            kept = 2
        of_agent = self._held[labels[:3]]
        if of_agent:
            kept = len(labels) if of_agent < free - (reserved if of_agent >= _FEW_SETS else 0) else 3
        return labels[:kept] + (OVERFLOW,) * (len(labels) - kept)

    def take(self, labels: LabelSet) -> None:
        self._held.update(((), labels[:2], labels[:3]))


class RunKeys:
    """Gives the keys under which a run counts once."""

    def __init__(self) -> None:
        self._reason = CappedNames(MAX_REASONS)  # a team's own detector can give any reason
        self._known: set[Key] = set()

    def __call__(self, record: Record) -> tuple[list[Key], list[str]]:
        """The keys, and the buckets that fired, shadow ones too."""
        buckets = record["buckets"]
        measurements = buckets.values()
        keys: list[Key] = list(zip(repeat("measured"), buckets, map(_STATUS, measurements), map(_REASON, measurements)))
        if not self._known.issuperset(keys):
            keys = [(*key[:3], key[3] and self._reason(key[3])) for key in keys]
            self._known.update(keys)
        fired = list(compress(buckets, map(_VALUE, measurements)))
        keys += zip(repeat("fired"), fired)
        keys.append(("outcome", record["outcome"]))
        if record["primary_bucket"] is not None:
            keys.append(("primary", record["primary_bucket"]))
        judge = record["judge"]
        if judge["success"] is not None:
            keys.append(("judge", "pass" if judge["success"] else "fail"))
        elif judge["reason"] == "judge_not_reached":
            keys.append(("judge", "not_reached"))
        return keys, fired


def add_run(tally: Tally, keys: Sequence[Key], weight: float) -> None:
    tally.update(keys)
    if weight != 1:
        others: Any = weight - 1
        for key in keys:
            if key[0] != "measured" or key[2] != "not_applicable":
                tally["unsampled", key] += others


def add_tools(tally: Tally, record: Record, capped: CappedNames) -> None:
    for name, use in record.get("tools", {}).items():
        # A name that only the model wrote makes no new label, though another run may have shown that the tool exists.
        tool = capped(name) if name in capped or not use.get("unconfirmed") else OTHER_TOOL
        tally["tool_calls", tool] += use["calls"]
        tally["tool_failures", tool] += use["failures"]
        if use["unknown"]:
            tally["tool_unknown", tool] += use["unknown"]


def add_costs(tally: Tally, record: Record) -> None:
    """A figure that the trace does not show adds no key, so that it is never exported as 0."""
    primary, usage = record["primary_bucket"] or "", record["usage"]
    amounts: dict[Key, Any] = {
        ("tokens", "input", primary): usage["input_tokens"],
        ("tokens", "output", primary): usage["output_tokens"],
        ("seconds", primary): record.get("duration_seconds"),
    }
    for key, amount in amounts.items():
        if amount is not None:
            tally[key] += amount


def feedback_keys(feedback: FeedbackRecord, capped: CappedNames) -> list[Key]:
    verdict, outcome = feedback["verdict"], feedback["outcome"] or "unmatched"
    keys: list[Key] = [("feedback", capped(feedback["evaluator"] or ""), outcome, verdict)]
    return keys + [("bucket_feedback", bucket, verdict) for bucket in feedback["fired"] or ()]
