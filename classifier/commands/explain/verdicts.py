"""What decided each bucket and scope. The structs are part of `explain`'s JSON, so fields are only ever added."""

import traceback
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from classifier.commands.explain.steps import Step, shortened
from classifier.model.bucket import Bucket
from classifier.model.missing import TOOL_OUTCOME_MISSING, Missing
from classifier.model.reasons import CURED_BY_CONTENT, REASONS
from classifier.model.record import Evidence, Measurement
from classifier.rubric.engine.rules import verdict_of
from classifier.rubric.explaining import Compared, Deciding, Decision, Listed, PlacedClause, ScopeResult
from classifier.rubric.loading.bucket_draft import Place
from classifier.rubric.logic import Truth

_VALUE_LENGTH, _VALUES_SHOWN = 60, 3


class Parameter(Struct):
    name: str
    value: str
    file: str
    line: int | None


class Clause(Struct):
    text: str
    file: str
    line: int | None
    holds: bool | None
    """Null when it cannot be told, and then `reason` says why."""
    reason: str | None
    found: str
    """What the run shows, in words; empty where `holds` says it all."""
    steps: list[int]
    meaning: str
    parameters: list[Parameter]


class BucketVerdict(Struct, kw_only=True):
    title: str
    verdict: str
    """`fires`, `quiet`, `unavailable` or `not_applicable`, as in a rubric's cases."""
    value: bool | None
    measurement_status: str
    reason: str | None
    meaning: str | None
    cure: str | None
    severity: str
    shadow: bool
    description: str
    fix: str
    evidence: list[Evidence]
    decided_by: str
    """The key of the rubric that decided, which is at `file` and `line`."""
    file: str
    line: int | None
    clauses: list[Clause]
    detector: str | None
    error: str | None


class ScopeVerdict(Struct):
    file: str
    line: int | None
    holds: bool | None
    clauses: list[Clause]
    parameters: dict[str, str]
    waive: list[str]
    skip: list[str]


def bucket_verdict(
    bucket: Bucket, measurement: Measurement, decision: Decision, detector: str | None, cures: Mapping[str, str]
) -> BucketVerdict:
    """A bucket's verdict, taken from the record, with an account of what decided it."""
    reason = measurement["reason"]
    known = REASONS.get(reason or "")
    file, line = _file_and_line(decision.place)
    return BucketVerdict(
        title=bucket.title,
        verdict=verdict_of(measurement),
        value=measurement["value"],
        measurement_status=measurement["measurement_status"],
        reason=reason,
        meaning=known.meaning if known else None,
        cure=cures.get(reason or ""),
        severity=bucket.severity,
        shadow=bucket.shadow,
        description=" ".join(bucket.description.split()),
        fix=" ".join(bucket.fix.split()),
        evidence=measurement.get("evidence", []),
        decided_by=decision.part,
        file=file,
        line=line,
        clauses=[_clause(one) for one in decision.clauses],
        detector=detector,
        error=_error(decision.error, detector) if decision.error else None,
    )


def scope_verdict(result: ScopeResult) -> ScopeVerdict:
    scope, clauses = result.scope, [_clause(one) for one in result.clauses]
    values = {name: _value(value) for name, value in scope.parameters.items()}
    return ScopeVerdict(*_file_and_line(result.place), _known(result.holds), clauses, values, scope.waive, scope.skip)


def cures_for(steps: Sequence[Step], content_switch: str) -> dict[str, str]:
    """Each reason's cure, as it applies to this run and its stack."""
    cures = {reason: known.cure for reason, known in REASONS.items() if known.cure}
    if content_switch:
        cures |= {reason: f"{cures[reason]}: {content_switch}" for reason in CURED_BY_CONTENT}
    unknown = [step for step in steps if step.kind == "tool_call" and "outcome" in step.missing]
    if unknown and all("result" in step.content for step in unknown):  # so content is on already
        cures[TOOL_OUTCOME_MISSING.reason] = (
            'Have the tool return JSON, with an "error" key when it fails. Its result is there, but bears no mark'
        )
    cures["rule_error"] = "Mend the rule"  # the usual cure is a way to see the error, which is shown here
    return cures


def _error(error: Exception, detector: str | None) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-1:] if detector else []
    place = "".join(f" ({frame.filename}:{frame.lineno})" for frame in frames)
    return f"{type(error).__name__}: {shortened(str(error), 200)}{place}"


def _clause(placed: PlacedClause) -> Clause:
    one = placed.deciding
    reason = one.holds.reason if isinstance(one.holds, Missing) else None
    steps = sorted({step.position for step in one.steps})
    read = [Parameter(name, _value(value), *_file_and_line(place)) for name, value, place in placed.parameters]
    file, line = _file_and_line(placed.place)
    return Clause(one.text, file, line, _known(one.holds), reason, _found(one), steps, one.meaning, read)


def _found(deciding: Deciding) -> str:
    """What the clause read, in words. Empty where the result says it all, as for a flag."""
    if all(isinstance(value, bool | Missing) for value in deciding.values):
        return ""
    values = list(dict.fromkeys(map(_value, deciding.values)))
    more = " and more" * (len(values) > _VALUES_SHOWN or deciding.partial)
    verb = "has" if isinstance(deciding.values[0], Listed) else "is"
    return f"{deciding.path} {verb} {', '.join(values[:_VALUES_SHOWN])}{more}"


def _value(value: Any) -> str:
    if isinstance(value, Missing):
        return "unknown"
    if isinstance(value, Listed):
        return f"{value.count or 'none'}" + (" in sight, and may have more" if value.gap is not None else "")
    if isinstance(value, Compared):
        return f"{_value(value.value)} against {_value(value.other)}"
    return shortened(value, _VALUE_LENGTH, quoted=True)


def _known(truth: Truth) -> bool | None:
    return None if isinstance(truth, Missing) else truth


def _file_and_line(place: Place) -> tuple[str, int | None]:
    """Where a part of the rubric is written. A parameter from the command line has no line."""
    if not place.document.lines:
        return place.document.source, None
    return place.document.source, int(str(place).rpartition(":")[2])
