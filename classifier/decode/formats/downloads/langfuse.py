"""Langfuse's traces, observations and scores. An observation is what OpenTelemetry calls a span."""

import re
from collections.abc import Iterator

from classifier.decode.fields import Row, as_span_id, as_text, as_time, as_trace_id, object_at, parsed, pick, rows_at
from classifier.decode.formats.downloads.layout import Found, FoundEvent, add_metadata

_PREFIX = "langfuse.observation."
_ORIGIN = ("attributes", "resourceAttributes", "scope")
"""Where, in the metadata, Langfuse keeps the rest of the OpenTelemetry span that an observation was made from."""
_CONTENT_NAMES = {
    "openinference.span.kind": ("input.value", "output.value"),
    "langsmith.span.kind": ("gen_ai.prompt", "gen_ai.completion"),
    "mlflow.spanType": ("mlflow.spanInputs", "mlflow.spanOutputs"),
}
"""Langfuse may move a span's input and output out of its attributes. These are where each convention had them."""
_CUT_AT = 200
_NUMBERED = re.compile(r"\.[0-9]+\.")
_STEPS = ("GENERATION", "TOOL", "EMBEDDING", "RETRIEVER", "EVENT")


def trace_rows(trace: Row, observations: list[Row]) -> Iterator[Row]:
    """The observations under one top, which also gets what the trace says of the whole run. Then the scores."""
    whole = {key: pick(trace, key) for key in ("session_id", "user_id", "release", "version", "environment")}
    whole |= {"trace_name": pick(trace, "name"), "trace_metadata": pick(trace, "metadata")}
    whole |= {key: parsed(pick(trace, key), '"') for key in ("input", "output")}
    ids = {as_text(pick(row, "id")) for row in observations}
    tops = [row for row in observations if as_text(pick(row, "parent_observation_id")) not in ids]
    if len(tops) == 1 and as_text(pick(tops[0], "type")).upper() not in _STEPS:
        # Its parent, if it names one, is a span that was never sent to Langfuse.
        top = {**whole, **{key: value for key, value in tops[0].items() if value is not None}}
        rows = [top | {"is_root_observation": True} if row is tops[0] else row for row in observations]
    else:
        # Older SDKs hang observations straight under the trace.
        top = whole | _top_span(trace, observations)
        adopted = {"parent_observation_id": top["id"], "is_root_observation": False}
        rows = [top, *(row if pick(row, "parent_observation_id") else row | adopted for row in observations)]
    for row in (*rows, *rows_at(trace, "scores")):
        yield {"trace_id": pick(trace, "id") or pick(observations[0], "trace_id"), **row}


def _top_span(trace: Row, observations: list[Row]) -> Row:
    times = [as_time(pick(row, key)) for row in observations for key in ("start_time", "end_time")]
    return {
        "id": f"trace {as_text(pick(trace, 'id'))}",
        "type": "SPAN",
        "name": pick(trace, "name"),
        "start_time": min(filter(None, (*times, as_time(pick(trace, "timestamp")))), default=0),
        "end_time": max(times),
    }


def adjust_observation(row: Row, found: Found) -> None:
    attributes, kind = found.attributes, as_text(pick(row, "type")).lower()
    attributes[_PREFIX + "type"] = kind
    _add_flat_origin(object_at(row, "metadata"), found)
    _restore_origin(attributes)
    for paths, prefix in (("metadata", _PREFIX + "metadata."), ("trace_metadata", "langfuse.trace.metadata.")):
        own = {key: one for key, one in object_at(row, paths).items() if key.partition(".")[0] not in _ORIGIN}
        add_metadata(found, own, prefix)
    if kind == "generation":
        _add_usage(row, attributes)
    if pick(row, "is_root_observation") is True:
        found.span.parent_span_id = b""
    if not (has_failed := pick(row, "level") == "ERROR"):
        found.span.status.message = ""
    found.end(is_unfinished=not has_failed and kind != "event" and "output" in row and pick(row, "output") is None)


def _add_flat_origin(metadata: Row, found: Found) -> None:
    """Version 4 has a key for each value, as in `attributes.gen_ai.agent.name`, and by default cuts long ones."""
    found.scope = found.scope or as_text(metadata.get("scope.name"))
    for key, value in metadata.items():
        origin, _, name = key.partition(".")
        if origin == "resourceAttributes" and name:
            found.resource[name] = value
        elif origin == "attributes" and name and value is not None:
            if type(value) is not str or len(value) != _CUT_AT:
                found.attributes[name] = as_text(value) if type(value) is dict else value
            elif name.startswith("agent.") or _NUMBERED.search(name):
                # Any other is left out, so that the observation's whole input or output is read in its place.
                found.attributes[name] = "[truncated]"


def _restore_origin(attributes: Row) -> None:
    """Langfuse stores every value as text, and may have taken a wrong attribute for the input or output."""
    for key, value in attributes.items():
        if "token" in key and type(value) is str and value.isascii() and value.isdigit() and len(value) < 16:
            attributes[key] = int(value)
    for mark, names in _CONTENT_NAMES.items():
        for side, name in zip(("input", "output"), names, strict=True) if mark in attributes else ():
            if (value := attributes.pop(_PREFIX + side, None)) is not None:
                attributes.setdefault(name, value)


def _add_usage(row: Row, attributes: Row) -> None:
    """Cached and reasoning tokens are listed apart, under names that hold `input` or `output`."""
    details = object_at(row, "usage_details")
    for side, older in (("input", "prompt_tokens"), ("output", "completion_tokens")):
        counts = [count for name, count in details.items() if side in name and type(count) is int]
        if total := sum(counts) or pick(row, f"usage.{side} {older}"):
            attributes.setdefault(f"gen_ai.usage.{side}_tokens", total)


def add_score(row: Row, found: Found) -> None:
    span, subject = found.span, pick(row, "subject.kind")
    if subject in ("trace", "observation"):  # a session's or an experiment's score judges no one run
        span.trace_id = as_trace_id(pick(row, "subject.id" if subject == "trace" else "subject.trace_id"))
        span.span_id = b"" if subject == "trace" else as_span_id(pick(row, "subject.id"))
    value, label, kind = pick(row, "value"), pick(row, "string_value"), pick(row, "data_type")
    if kind in ("CORRECTION", "TEXT"):  # these judge nothing
        found.events.append(FoundEvent("langfuse.note", span.start_time_unix_nano, {}))
    else:
        # A category's number only stands for its label.
        given = label or (bool(value) if kind == "BOOLEAN" and type(value) in (int, float) else value)
        found.add_evaluation(span.name, given, identity=pick(row, "id"), comment=pick(row, "comment"))
