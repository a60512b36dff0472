"""Whether a sampler stands before the topic, and whether its traces say how many runs each stands for.

A sampler that gives no weight can still leave two signs: an attribute of its own, or trace ids that are not evenly
spread. Most samplers turn a trace's id into a number from 0 to 1 and keep the trace if that is under their rate. If all
of 50 ids come out under 0.1, chance is not the cause.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from classifier.analysis.render.phrases import percent
from classifier.commands.doctor.checks import CheckResult, finding
from classifier.model.record import Record
from classifier.model.spans import Attributes, Trace

_THRESHOLD = re.compile(r"(?:^|,)\s*ot=(?:[^,]*;)?th:[0-9a-f]")
_OTHER_STATE = re.compile(r"(?:^|,)\s*ot=(?:[^,]*;)?(?:p|r|rv):")
_SAMPLERS_ATTRIBUTE = re.compile(
    r"(?:_|_ms\.|sentry\.|microsoft\.)?sample_?rate|sampler\.param|sampling\.(?:probability|rate|weight)"
    r"|tailsampling\..*|_dd\.(?:agent|rule)_psr",
    re.IGNORECASE,
)
_CHANCE = 1e-6
_LOWEST_RATE = 1e-4
"""Ids that come out lower than this were counted up, not drawn and sampled."""


@dataclass(slots=True)
class SamplingSigns:
    """Of one service's runs."""

    weights: list[float] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)
    """What a sampler left on traces that have no weight."""
    marks_at_zero: set[str] = field(default_factory=set)
    """The same on traces with `th:0`. A sampler that weighs writes that on those it always keeps, but an SDK that
    keeps everything writes it too, and a later sampler may leave it standing."""
    has_attribute: bool = False
    ids: list[bytes] = field(default_factory=list)
    """Of traces with no weight and no error, since a tail sampler keeps errors whatever their id."""

    def add(self, trace: Trace, records: Sequence[Record], weight_attribute: str | None, of_scopes: Attributes) -> None:
        """`of_scopes` are the attributes of its instrumentation scopes, where the Collector's tail sampler writes."""
        weights = [record.get("sampling_weight", 1) for record in records]
        self.weights += weights
        attributes = {
            name: v for span in trace.spans for of in (span.resource, span.attributes) for name, v in of.items()
        }
        self.has_attribute |= weight_attribute in attributes
        if set(weights) != {1} or weight_attribute in attributes:
            return
        states = {span.trace_state for span in trace.spans}
        has_threshold = any(map(_THRESHOLD.search, states))
        if not has_threshold and any(map(_OTHER_STATE.search, states)):
            self.marks.add("an ot= tracestate with no th:")
        (self.marks_at_zero if has_threshold else self.marks).update(
            f"the attribute {name[:60]}"
            for name, value in {**attributes, **of_scopes}.items()
            if _SAMPLERS_ATTRIBUTE.fullmatch(name) and value not in (1, "1", "1.0")  # a rate of 1 keeps everything
        )
        if re.fullmatch("[0-9a-f]{32}", trace.trace_id) and all(span.status != "error" for span in trace.spans):
            self.ids.append(bytes.fromhex(trace.trace_id))


def check_sampling(by_service: dict[str, SamplingSigns], weight_attribute: str | None) -> Iterator[CheckResult]:
    findings = [each for name, signs in sorted(by_service.items()) for each in _check_service(name, signs)]
    has_weights = any(signs.has_attribute or set(signs.weights) != {1} for signs in by_service.values())
    if weight_attribute and not has_weights:
        findings.append(finding("weight_never_seen", attribute=weight_attribute))
    if by_service:
        yield from findings or [finding("no_sampler")]


def _check_service(name: str, signs: SamplingSigns) -> Iterator[CheckResult]:
    service = name or "(no service)"
    if is_weighted := set(signs.weights) != {1}:
        yield finding("sampled", service=service, runs=len(signs.weights), weight=sum(signs.weights))
    marks = sorted(signs.marks if is_weighted else signs.marks | signs.marks_at_zero)[:3]
    if rate := _rate_shown_by(signs.ids):
        marks.append(f"trace ids that fit a sampler which keeps about {percent(rate)}")
    if marks:
        yield finding("sampled_without_weight", service=service, marks=", ".join(marks))


def _rate_shown_by(ids: Sequence[bytes]) -> float | None:
    # Sampled draws fill the range from 0 to the rate. Ids with fixed bits, such as UUIDs, leave its start empty.
    rates = [max(draws) for draws in zip(*map(_draws, ids), strict=True) if min(draws) < max(draws) / 2]
    return min((rate for rate in rates if rate > _LOWEST_RATE and rate ** len(ids) < _CHANCE), default=None)


def _draws(trace_id: bytes) -> tuple[float, ...]:
    """The number that each common sampler compares with its rate."""
    hashed = 0xCBF29CE484222325  # FNV-1a
    for byte in b"default-hash-seed" + trace_id:
        hashed = (hashed ^ byte) * 0x100000001B3 % 2**64
    return (
        int.from_bytes(trace_id[8:]) / 2**64,  # the Python and Go SDKs
        abs(int.from_bytes(trace_id[8:], signed=True)) / 2**63,  # the Java SDK
        1 - int.from_bytes(trace_id[9:]) / 2**56,  # consistent probability sampling
        hashed / 2**64,  # the Collector's tail_sampling
    )
