"""What is kept of a record in order to count it, and how the JSON of a record or of feedback is read."""

from collections.abc import Collection
from itertools import starmap
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from classifier.model.errors import Rejected
from classifier.model.feedback import FeedbackVerdict
from classifier.tally.codes import CODES, Codes, RunSummary
from classifier.tally.stored import (
    StoredAgentUse,
    StoredEvidence,
    StoredFeedback,
    StoredJudge,
    StoredMeasurement,
    StoredRecord,
    StoredToolUse,
    StoredUsage,
    seconds_of,
)

TOOL, ERROR_TYPE, SUB_AGENT = "tool", "error_type", "sub_agent"
EVIDENCE_DIMENSIONS = (TOOL, ERROR_TYPE, SUB_AGENT)
_NO_USAGE, _NO_JUDGE = StoredUsage(), StoredJudge()
_REFUSAL_BUCKETS = frozenset({"gave_up", "content_blocked"})
_MAX_KNOWN_TEXTS = 10_000
_START, _BETWEEN, _END = b',"buckets":{"', b'},"', b'}},"tools":'
_Buckets = dict[str, StoredMeasurement]


class CountedRun(Struct, array_like=True, gc=False):
    """A figure that the record does not hold is None, never 0."""

    codes: Codes
    id: str | None
    trace_id: str | None
    span_id: str | None
    task: str | None
    conversation: str | None
    time: float | None
    """When it started or, failing that, ended."""
    ended: float | None
    """When it ended or, failing that, started."""
    weight: float
    score: float | None
    evidence: dict[str, tuple[StoredEvidence, ...]]
    """For each bucket that fired."""
    awaiting: dict[str, StoredMeasurement]
    """The measurements that a late verdict would change."""
    input_tokens: float | None
    output_tokens: float | None
    seconds: float | None
    tool_calls: float | None
    ending: str | None
    answered_without_call: bool | None
    refused: bool | None
    tools: dict[str, StoredToolUse] | None
    agents: dict[str, StoredAgentUse] | None
    """Those that took a turn. Empty for an agent that worked alone."""
    labels: dict[str, Any]
    attributes: dict[str, Any]
    response_id: str | None
    source: str | None = None
    """The file that it came from. The reader sets it; no record holds it."""
    clean_but_for_verdict: bool = False
    """Only a late verdict flagged it."""
    feedback: FeedbackVerdict | None = None
    """`fail` if any evaluator's latest verdict is. None with no feedback."""
    evaluator: str | None = None
    """One that gave that verdict."""

    @property
    def summary(self) -> RunSummary:
        return CODES.summaries[self.codes[0]]

    @property
    def failed(self) -> bool:
        """Whether its judge or any feedback failed it."""
        return self.feedback == "fail" or self.summary.verdict == "failed"

    @property
    def unexplained(self) -> bool:
        """Whether it failed and no bucket says why. One that fired only because the judge said no does not."""
        if CODES.summaries[self.codes[0]].verdict == "failed":
            return CODES.causes.isdisjoint(self.codes)
        return self.feedback == "fail" and CODES.findings.isdisjoint(self.codes)

    def replaces(self, earlier: "CountedRun") -> bool:
        """Whether it takes the place of an earlier record with its id. An incomplete one may be only the run's tail."""
        return earlier.summary.incomplete or not self.summary.incomplete

    def named_by(self, bucket: str, dimension: str) -> set[str]:
        """The tools, error types or sub-agents that a bucket's evidence names.

        Of agents, those at fault: the first entry's, and any other of which the evidence says the same.
        """
        evidence = self.evidence.get(bucket, ())
        if dimension != SUB_AGENT:
            return {name for each in evidence if (name := getattr(each, dimension))}
        if self.agents == {}:
            return set()
        return {each.agent for each in evidence if each.agent and each.detail == evidence[0].detail}

    def used(self, dimension: str) -> set[str]:
        """The tools that it called, the error types that it met, or the agents that took a turn."""
        if dimension == ERROR_TYPE:
            return {kind for use in (self.tools or {}).values() for kind in use.error_types or ()}
        return set(self.participants(dimension) or ())

    def participants(self, dimension: str) -> Collection[str] | None:
        """Its tools or its agents. None if the record does not list them."""
        return self.tools if dimension == TOOL else self.agents


Entry = CountedRun | StoredFeedback


class _Kind(Struct):
    kind: Any = None


_decode_record = msgspec.json.Decoder(StoredRecord).decode
_decode_buckets = msgspec.json.Decoder(_Buckets).decode
_decode_evidence = msgspec.json.Decoder(tuple[StoredEvidence, ...]).decode
_known_texts: dict[bytes, int] = {}
_known_findings: dict[bytes, int] = {}
"""The codes of measurements by their JSON: of those that did not fire, and of those that did, up to their evidence."""


def decode_entry(text: bytes) -> Entry:
    try:
        return _read_compact(text)
    except (ValueError, msgspec.DecodeError, RecursionError):
        pass
    try:
        try:
            return _read_whole(text)
        except msgspec.ValidationError:
            if msgspec.json.decode(text, type=_Kind).kind != "feedback":
                raise
            return msgspec.json.decode(text, type=StoredFeedback)
    except msgspec.ValidationError as error:
        raise Rejected("not_a_record", str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Rejected("invalid_json", str(error)) from None


def id_text(value: str | int | None) -> str | None:
    return None if value is None or value == "" else str(value)


def _read_compact(text: bytes) -> CountedRun:
    """Cuts a record, as we write it, between its measurements, and decodes only those not seen before.

    They are most of its text, so this takes half the time. A cut in any other place leaves a piece that is not JSON,
    which raises.
    """
    start, end = text.index(_START), text.rindex(_END)
    record = _decode_record(b'%b,"buckets":{%b' % (text[:start], text[end + 1 :]))
    if record.buckets:
        raise ValueError("the cut was inside another field")
    pieces = text[start + len(_START) : end].split(_BETWEEN)
    codes: list[Any] = [*map(_known_texts.get, pieces), None]  # the last ends the search for unknown ones
    place, evidence = 0, {}
    while (place := codes.index(None, place)) < len(pieces):
        result, _, cited = pieces[place].partition(b',"evidence":')
        codes[place] = code = _known_findings.get(result) or _learn(result)
        name, (_, fired, _) = CODES.results[code]
        entries = _decode_evidence(cited) if cited else ()
        if fired:
            evidence[name] = entries
    codes.pop()
    return _counted_run(record, codes, evidence, {})


def _learn(piece: bytes) -> int:
    ((name, measured),) = _decode_buckets(b'{"%b}}' % piece).items()
    code = CODES.code(name, measured)
    if CODES.measurements[code][1] != measured:
        raise ValueError("the code leaves something out")
    known = _known_findings if measured.value else _known_texts
    if len(known) < _MAX_KNOWN_TEXTS:
        known[piece] = code
    return code


def _read_whole(text: bytes) -> CountedRun:
    record = _decode_record(text)
    buckets = record.buckets.items()
    evidence = {name: each.evidence or () for name, each in buckets if each.value and each.result().fired}
    awaiting = {name: each for name, each in buckets if each.on_pass and each.on_fail}
    return _counted_run(record, list(starmap(CODES.code, buckets)), evidence, awaiting)


def _counted_run(
    record: StoredRecord, codes: list[int], evidence: dict[str, tuple[StoredEvidence, ...]], awaiting: _Buckets
) -> CountedRun:
    judge, usage, labels = record.judge or _NO_JUDGE, record.usage or _NO_USAGE, record.labels or {}
    verdict, refused = judge.verdict(), record.refused or not _REFUSAL_BUCKETS.isdisjoint(evidence)
    # Without the record's own field, a refusal is known only where both buckets were observed.
    unknown_refusal = record.refused is None and any(CODES.observed[one].isdisjoint(codes) for one in _REFUSAL_BUCKETS)
    summary = RunSummary(
        verdict,
        judge.reason if verdict == "unavailable" else None,
        record.outcome or CODES.outcome(codes),
        CODES.primary(codes) if record.primary_bucket is UNSET else record.primary_bucket or None,
        record.complete is False,
        record.rubric,
        record.stack,
    )
    started, ended = seconds_of(record.started_at), seconds_of(record.ended_at)
    unknown_ending = usage.tool_calls is None or record.ending in (None, "missing")
    # By position, since Python passes this many keywords through a dictionary, which is slow.
    return CountedRun(
        (CODES[summary], *codes),
        id_text(record.id),
        record.trace_id,
        record.span_id,
        id_text(record.task_id),
        id_text(record.conversation_id),
        ended if started is None else started,
        started if ended is None else ended,
        record.sampling_weight or 1.0,
        judge.pass_percentage,
        evidence,
        awaiting,
        usage.input_tokens,
        usage.output_tokens,
        record.duration_seconds,
        usage.tool_calls,
        record.ending,
        None if unknown_ending else record.ending == "answered" and not usage.tool_calls,
        None if unknown_refusal else refused,
        record.tools,
        {} if record.agents and list(record.agents) == [labels.get("agent")] else record.agents,
        labels,
        record.attributes or {},
        record.response_id,
    )
