"""From the JSON of a record or of feedback to what is counted."""

from typing import Any

import msgspec
from msgspec import UNSET, Struct

from classifier.model.errors import Rejected
from classifier.tally.codes import CODES, RunSummary
from classifier.tally.counted_run import CountedRun
from classifier.tally.stored import (
    StoredEvidence,
    StoredFeedback,
    StoredJudge,
    StoredMeasurement,
    StoredRecord,
    StoredUsage,
    seconds_of,
)

Entry = CountedRun | StoredFeedback
_NO_USAGE, _NO_JUDGE = StoredUsage(), StoredJudge()
_REFUSAL_BUCKETS = frozenset({"gave_up", "content_blocked"})
_MAX_KNOWN_TEXTS = 10_000


class _Kind(Struct):
    kind: Any = None


_decode_record = msgspec.json.Decoder(StoredRecord).decode
_decode_buckets = msgspec.json.Decoder(dict[str, StoredMeasurement]).decode
_known_texts: dict[bytes, int] = {}
"""The codes of measurements that hold nothing of their own run, by their JSON."""


def decode_entry(text: bytes) -> Entry:
    try:
        try:
            return _counted_run(_decode_record(text))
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


class _Buckets:
    """A record's measurements: a code for each, and what the codes leave out."""

    __slots__ = ("awaiting", "codes", "evidence")

    def __init__(self, text: bytes) -> None:
        self.evidence: dict[str, tuple[StoredEvidence, ...]] = {}
        self.awaiting: dict[str, StoredMeasurement] = {}
        self.codes: list[Any]
        try:
            self._read_pieces(text)
        except (msgspec.DecodeError, ValueError):
            self.evidence, self.awaiting = {}, {}
            self._read_whole(text)

    def _read_whole(self, text: bytes) -> None:
        try:
            buckets = _decode_buckets(text)
        except msgspec.ValidationError as error:
            what, _, where = str(error).partition(" - at `$")
            raise msgspec.ValidationError(f"{what} - at `$.buckets{where or '`'}") from None
        self.codes = [self._code(name, measured) for name, measured in buckets.items()]

    def _read_pieces(self, text: bytes) -> None:
        """Cuts compact JSON between its measurements and decodes only those not seen before, in half the time.

        A cut in any other place leaves a piece that is not JSON, which raises.
        """
        pieces = text[2:-2].split(b'},"')
        if len(pieces) == 1 or not text.startswith(b'{"') or not text.endswith(b"}}"):
            raise ValueError("not compact")
        self.codes = codes = list(map(_known_texts.get, pieces))
        place = 0
        for _ in range(codes.count(None)):
            place = codes.index(None, place)
            ((name, measured),) = _decode_buckets(b'{"%b}}' % pieces[place]).items()
            codes[place] = code = self._code(name, measured)
            if not measured.value and CODES.measurements[code][1] == measured and len(_known_texts) < _MAX_KNOWN_TEXTS:
                _known_texts[pieces[place]] = code

    def _code(self, name: str, measured: StoredMeasurement) -> int:
        code = CODES.code(name, measured)
        if measured.value and CODES.results[code][1].fired:
            self.evidence[name] = measured.evidence or ()
        if measured.on_pass and measured.on_fail:
            self.awaiting[name] = measured
        return code


def _counted_run(record: StoredRecord) -> CountedRun:
    buckets, judge = _Buckets(bytes(record.buckets)), record.judge or _NO_JUDGE
    usage, labels, verdict = record.usage or _NO_USAGE, record.labels or {}, judge.verdict()
    summary = RunSummary(
        verdict,
        judge.reason if verdict == "unavailable" else None,
        record.outcome or CODES.outcome(buckets.codes),
        CODES.primary(buckets.codes) if record.primary_bucket is UNSET else record.primary_bucket or None,
        record.complete is False,
        record.rubric,
        record.stack,
    )
    started, ended = seconds_of(record.started_at), seconds_of(record.ended_at)
    unknown_ending = usage.tool_calls is None or record.ending in (None, "missing")
    return CountedRun(
        codes=(CODES[summary], *buckets.codes),
        id=id_text(record.id),
        trace_id=record.trace_id,
        span_id=record.span_id,
        task=id_text(record.task_id),
        conversation=id_text(record.conversation_id),
        time=ended if started is None else started,
        ended=started if ended is None else ended,
        weight=record.sampling_weight or 1.0,
        score=judge.pass_percentage,
        evidence=buckets.evidence,
        awaiting=buckets.awaiting,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        seconds=record.duration_seconds,
        tool_calls=usage.tool_calls,
        ending=record.ending,
        answered_without_call=None if unknown_ending else record.ending == "answered" and not usage.tool_calls,
        refused=_refused(record.refused, buckets),
        tools=record.tools,
        agents={} if record.agents and list(record.agents) == [labels.get("agent")] else record.agents,
        labels=labels,
        attributes=record.attributes or {},
        response_id=record.response_id,
    )


def _refused(recorded: bool | None, buckets: _Buckets) -> bool | None:
    """Whether the run refused. Without the record's own field it is known only where both buckets were observed."""
    if recorded is None and any(CODES.observed[name].isdisjoint(buckets.codes) for name in _REFUSAL_BUCKETS):
        return None
    return recorded or not _REFUSAL_BUCKETS.isdisjoint(buckets.evidence)
