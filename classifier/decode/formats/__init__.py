"""Telling a JSON object's format from its keys, and turning it into fragments."""

from collections.abc import Callable, Iterator
from functools import partial

from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.config.settings import LimitSettings
from classifier.decode.fields import Row, sections, within
from classifier.decode.formats.atif import is_atif, read_atif
from classifier.decode.formats.downloads import read_download
from classifier.decode.formats.jaeger import is_jaeger_download, read_jaeger
from classifier.decode.formats.mini_swe_agent import is_mini_swe_agent, read_mini_swe_agent
from classifier.decode.formats.refusals import refuse_by_name
from classifier.decode.formats.tau import read_tau2, read_tau_bench
from classifier.decode.formats.transcript import transcript_fragment
from classifier.decode.jsontext import check_depth
from classifier.decode.otlp.json_encoding import LOG_KEYS, SPAN_KEYS, read_message
from classifier.decode.otlp.protobuf import split_by_trace
from classifier.decode.otlp.wire import Export
from classifier.decode.rejections import PartlyRejected, only_metrics
from classifier.model.errors import Rejected, did_you_mean
from classifier.model.spans import Fragment

Decoded = Fragment | Rejected
Convert = Callable[[], Export | Row | Rejected]
"""Gives an export or a transcript. It may also raise Rejected."""

_ENVELOPES = ("trace", "result")
"""Tempo's and Jaeger's APIs put an OTLP export under one of these."""


def decode_document(document: Row | Rejected, limits: LimitSettings) -> Iterator[Decoded]:
    if isinstance(document, Rejected):
        yield document
        return
    try:
        for name, convert in _parts(document):
            yield from decode_part(name, convert, limits)
    except Rejected as error:
        yield error


def decode_part(name: str, convert: Convert, limits: LimitSettings) -> Iterator[Decoded]:
    """`name` says, in a rejection, what was being read."""
    try:
        if isinstance(converted := convert(), Rejected):
            yield converted
        elif isinstance(converted, dict):
            yield transcript_fragment(converted, limits)
        else:
            yield from split_by_trace(converted, limits)
    except Rejected as error:
        yield within(name, error)
        yield from error.fragments if isinstance(error, PartlyRejected) else ()


def _parts(document: Row) -> Iterator[tuple[str, Convert]]:
    """The pieces of the document that can fail apart from one another."""
    for inner in map(document.get, _ENVELOPES):
        if isinstance(inner, dict) and not inner.keys().isdisjoint(SPAN_KEYS):
            document = inner
    keys = document.keys()
    if not keys.isdisjoint(SPAN_KEYS + LOG_KEYS):
        kinds = (kind for names, kind in ((SPAN_KEYS, TracesData), (LOG_KEYS, LogsData)) if not keys.isdisjoint(names))
        yield from (("OTLP/JSON", partial(read_message, kind(), document)) for kind in kinds)
        return
    check_depth(document)
    if keys >= {"traj", "task_id"}:
        yield "tau-bench result", partial(read_tau_bench, document)
    elif "simulations" in keys:
        for index, run in enumerate(sections(document, "simulations")):
            yield f"tau2 simulations[{index}]", partial(read_tau2, run, document)
    elif keys >= {"messages", "termination_reason", "reward_info"}:
        yield "tau2 simulation", partial(read_tau2, document, {})
    elif is_atif(document):
        yield "ATIF", partial(read_atif, [document])
    elif is_mini_swe_agent(document):
        yield "mini-swe-agent trajectory", partial(read_mini_swe_agent, document)
    elif "messages" in keys:
        yield "transcript", lambda: document
    elif keys >= {"traceID", "spans"}:
        yield "Jaeger trace", partial(read_jaeger, document)
    elif is_jaeger_download(document):
        for index, trace in enumerate(sections(document, "data")):
            yield f"Jaeger data[{index}]", partial(read_jaeger, trace)
    else:
        for one in read_download(document) or [_unknown(document)]:
            yield "download", partial(lambda found: found, one)


def _unknown(document: Row) -> Rejected:
    if "schema_version" in document and "buckets" in document:
        return Rejected(
            "already_classified", "this is a record, not a trace. `report`, `compare` and `gate` read those."
        )
    if "resourceMetrics" in document or "resource_metrics" in document:
        return only_metrics()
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
