"""Formats that are known and not read. Each is refused by its name, with the way out."""

import re
from typing import Any

from classifier.model.errors import Rejected

_SEND_OTLP = "Export the same traces as OTLP, through its OpenTelemetry exporter or a Collector's file exporter."
_AS_TRANSCRIPT = 'Write each run as a transcript, {"messages": [...]}, or convert it to ATIF (docs/inputs.md).'
_AS_JSON = 'Save its rows as JSON Lines, as pandas does with to_json(path, orient="records", lines=True).'
_INSPECT = ("an Inspect log", "Write each of its samples as a line of JSON, which is read as a transcript.")

# What it is, the way out, and the sets of keys that tell it.
_DOCUMENTS: tuple[tuple[str, str, tuple[str, ...]], ...] = (
    (
        "a Zipkin span",
        "Send it through a Collector, from the zipkin receiver to the file exporter.",
        ("traceId id localEndpoint", "traceId id timestamp duration tags", "traceId id binaryAnnotations"),
    ),
    (*_INSPECT, ("eval plan", "eval samples", "eval results status")),
    ("a W&B Weave call", _SEND_OTLP, ("op_name trace_id started_at",)),
    ("a Braintrust span", _SEND_OTLP, ("root_span_id span_attributes", "root_span_id span_parents")),
    (
        "a Datadog span",
        _SEND_OTLP,
        ("span_id start_ns meta", "span_id ml_app", "span_id service resource start", "_dd.stage spans"),
    ),
    ("an Opik trace or span", _SEND_OTLP, ("project_id start_time last_updated_at", "start_time feedback_scores")),
    ("an AWS X-Ray trace", "Export the aws/spans log group of CloudWatch.", ("Segments", "Traces", "subsegments")),
    (
        "a line of a Claude Code session",
        _AS_TRANSCRIPT,
        ("sessionId type", "parentUuid type", "leafUuid type", "messageId snapshot", "session_id type uuid"),
    ),
    ("a line of a Codex session", _AS_TRANSCRIPT, ("timestamp type payload",)),
    ("a SWE-agent trajectory", _AS_TRANSCRIPT, ("trajectory history", "trajectory environment info")),
    ("an OpenHands trajectory", _AS_TRANSCRIPT, ("source action args", "source observation extras", "history metrics")),
    ("a span in the OpenAI Agents SDK's own form", _SEND_OTLP, ("span_data trace_id", "object workflow_name")),
    (
        "a Phoenix annotation, which names no trace",
        "List it under `annotations` on its span, or join the two data frames.",
        ("annotator_kind",),
    ),
    (
        "a Langfuse trace without its observations",
        "Download it from the trace's own page, or export the observations.",
        ("htmlPath", "timestamp bookmarked", "timestamp observations", "timestamp sessionId userId"),
    ),
    (
        "an MLflow trace without its spans",
        "Fetch it with mlflow.get_trace, and save its to_json().",
        ("trace_location", "info data", "request_id experiment_id"),
    ),
    (
        "the second half of a LangSmith run",
        "Put it in one file with its first half, the `post`.",
        ("dotted_order id",),
    ),
)
_FILES = (
    (b"PAR1", "a Parquet file", _AS_JSON),
    (b"ARROW1", "an Arrow file", _AS_JSON),
    (b"SQLite format 3", "an SQLite database", "Export its traces as JSON with the tool that made it."),
)
_COLUMNS = re.compile(rb'(?:\xef\xbb\xbf)?(?:sep=.\r?\n)?(?>"?[\w.@ -]*+"?[,;\t]){2,}+"?[\w.@ -]*+"?(?:\r?\n|\Z)')
_INSPECT_ENTRY = re.compile(rb"PK\x03\x04.{26}(?:_journal/|header\.json|samples/)", re.DOTALL)


def refuse_by_name(document: dict[str, Any], is_readable: bool = False) -> Rejected | None:
    """`is_readable` says that it has the keys of a format that is read, which settles all but its shape."""
    if type(document.get("start_time")) is dict and type(document.get("name")) is dict:
        return _refusal("a data frame that was saved by columns", _AS_JSON)
    for name, way_out, marks in () if is_readable else _DOCUMENTS:
        if any(all(key in document for key in keys.split()) for keys in marks):
            return _refusal(name, way_out)
    return None


def refuse_file_by_name(head: bytes) -> Rejected | None:
    """From a file's first bytes."""
    for magic, name, way_out in _FILES:
        if head.startswith(magic):
            return _refusal(name, way_out)
    if _INSPECT_ENTRY.match(head):
        return _refusal(*_INSPECT)
    if _COLUMNS.match(head):
        return _refusal("a CSV table", "Download the same rows as JSON or JSON Lines.")
    return None


def _refusal(name: str, way_out: str) -> Rejected:
    return Rejected("unknown_format", f"this is {name}. It is not read. {way_out}")
