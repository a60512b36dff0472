"""Telling a JSON object's format from its keys, and turning it into fragments."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from classifier.config.settings import LimitSettings
from classifier.decode.fields import WrongShape, sections
from classifier.decode.formats.atif import is_atif, read_atif
from classifier.decode.formats.downloads import read_download
from classifier.decode.formats.jaeger import read_jaeger
from classifier.decode.formats.mini_swe_agent import is_mini_swe_agent, read_mini_swe_agent
from classifier.decode.formats.refusals import refuse_by_name
from classifier.decode.formats.tau import read_tau2, read_tau_bench
from classifier.decode.formats.transcript import transcript_fragment
from classifier.decode.jsontext import check_depth
from classifier.decode.otlp.json_encoding import LOG_KEYS, SPAN_KEYS, read_logs, read_traces
from classifier.decode.otlp.protobuf import Export, split_by_trace
from classifier.decode.rejections import PartlyRejected
from classifier.model.errors import Rejected, did_you_mean
from classifier.model.spans import Fragment

Decoded = Fragment | Rejected
Converted = Export | dict[str, Any]

_ENVELOPES = ("trace", "result")
"""Tempo's and Jaeger's APIs put an OTLP export under one of these."""


def is_record(document: dict[str, Any]) -> bool:
    """It is a classification record, such as `classify` writes."""
    return "schema_version" in document and "buckets" in document


def decode_document(document: dict[str, Any], limits: LimitSettings) -> Iterator[Decoded]:
    try:
        parts = _parts(document)
        if parts is None:
            yield from _decode_download(document, limits)
            return
    except Rejected as error:
        yield error
        return
    except WrongShape as error:
        yield Rejected("wrong_shape", str(error))
        return
    for name, convert in parts:
        yield from decode_part(name, convert, limits)


def _decode_download(document: dict[str, Any], limits: LimitSettings) -> Iterator[Decoded]:
    is_download = False
    for piece in read_download(document):
        is_download = True
        yield from [piece] if isinstance(piece, Rejected) else outcomes(partial(split_by_trace, piece, limits))
    if not is_download:
        yield _unknown(document)


def decode_part(name: str, convert: Callable[[], Converted], limits: LimitSettings) -> Iterator[Decoded]:
    """`name` says, in a rejection, what was being read."""

    def decode() -> list[Fragment]:
        try:
            converted = convert()
        except WrongShape as error:
            raise Rejected("wrong_shape", f"{name}: {error}") from None
        if isinstance(converted, dict):
            return [transcript_fragment(converted, limits)]
        return split_by_trace(converted, limits)

    return outcomes(decode)


def outcomes(decode: Callable[[], list[Fragment]]) -> Iterator[Decoded]:
    try:
        yield from decode()
    except Rejected as error:
        yield error
        if isinstance(error, PartlyRejected):
            yield from error.fragments


def _parts(document: dict[str, Any]) -> list[tuple[str, Callable[[], Converted]]] | None:
    """The pieces of the document that can fail apart from one another. None for a download, or an unknown format."""
    for key in _ENVELOPES:
        inner = document.get(key)
        if isinstance(inner, dict) and not inner.keys().isdisjoint(SPAN_KEYS):
            document = inner
    keys = document.keys()
    if not keys.isdisjoint(SPAN_KEYS + LOG_KEYS):
        readers = ((SPAN_KEYS, read_traces), (LOG_KEYS, read_logs))
        return [("OTLP/JSON", partial(read, document)) for names, read in readers if not keys.isdisjoint(names)]
    if keys >= {"traj", "task_id"}:
        check_depth(document)
        return [("tau-bench result", partial(read_tau_bench, document))]
    if "simulations" in keys:
        check_depth(document)
        simulations = enumerate(sections(document, "simulations"))
        return [(f"tau2 simulations[{index}]", partial(read_tau2, run, document)) for index, run in simulations]
    if keys >= {"messages", "termination_reason", "reward_info"}:
        check_depth(document)
        return [("tau2 simulation", partial(read_tau2, document, {}))]
    if is_atif(document):
        check_depth(document)
        return [("ATIF", partial(read_atif, [document]))]
    if is_mini_swe_agent(document):
        check_depth(document)
        return [("mini-swe-agent trajectory", partial(read_mini_swe_agent, document))]
    if "messages" in keys:
        return [("transcript", lambda: document)]
    if keys >= {"traceID", "spans"}:
        return [("Jaeger trace", partial(read_jaeger, document))]
    if _is_jaeger_download(document):
        traces = enumerate(sections(document, "data"))
        return [(f"Jaeger data[{index}]", partial(read_jaeger, trace)) for index, trace in traces]
    return None


def _is_jaeger_download(document: dict[str, Any]) -> bool:
    traces = document.get("data")
    return isinstance(traces, list) and (
        any(isinstance(trace, dict) and _is_jaeger_trace(trace) for trace in traces)
        or (not traces and "total" in document)
    )


def _is_jaeger_trace(trace: dict[str, Any]) -> bool:
    return "spans" in trace and not trace.keys().isdisjoint(("traceID", "processes"))


def _unknown(document: dict[str, Any]) -> Rejected:
    if is_record(document):
        return Rejected(
            "already_classified", "this is a record, not a trace. `report`, `compare` and `gate` read those."
        )
    if "resourceMetrics" in document or "resource_metrics" in document:
        return Rejected("unknown_format", "these are OTLP metrics. Send traces, or logs that carry a trace id.")
    if refusal := refuse_by_name(document):
        return refusal
    if any(document.get(key) == [] for key in ("data", "spans", "runs", "traces", "observations")):
        return Rejected(
            "empty", "this download lists no spans. Check the filter and the time range that it was made with."
        )
    if "role" in document:
        return Rejected("unknown_format", 'this is one chat message. Put a whole run in {"messages": [...]}.')
    hints = (did_you_mean(key[:40], ("messages", "resourceSpans")) for key in list(document)[:20])
    return Rejected(
        "unknown_format",
        f"a JSON object with neither `resourceSpans` nor `messages`{next(filter(None, hints), '')}. "
        "docs/inputs.md lists the formats.",
    )
