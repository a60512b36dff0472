"""MLflow's traces, versions 2 and 3. Their spans are flat ones, with every attribute's value written as JSON."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from classifier.decode.fields import Row, object_at, parsed, pick, rows_at
from classifier.decode.formats.downloads import flat
from classifier.decode.formats.downloads.layout import Found, Layout, add_metadata

_JSON_STARTS = '{["-0123456789tfn'
_INFO = "info trace_info"


def is_span(row: Row) -> bool:
    """MLflow writes this attribute on every span."""
    attributes = row.get("attributes")
    names = attributes if type(attributes) is dict else [pair.get("key") for pair in rows_at(row, "attributes")]
    return "mlflow.traceRequestId" in names


def trace_rows(trace: Row) -> Iterator[Row]:
    """A trace's spans, the root with the trace's `info` beside it, and then its assessments."""
    info = object_at(trace, _INFO) or trace
    trace_id = None
    for span in rows_at(trace, "data.spans spans"):
        trace_id = pick(span, SPAN.trace_id)
        yield span if pick(span, SPAN.parent_id) else {**span, "info": info}
    for assessment in rows_at(info, "assessments") if trace_id else ():
        # An expectation is no verdict, and a verdict that a person has overridden is marked invalid.
        if pick(assessment, "feedback") is not None and assessment.get("valid") is not False:
            yield {"assessment_name": assessment.get("name"), **assessment, "trace_id": trace_id}


def _decode_attributes(row: Row, found: Found) -> None:
    """MLflow's own attributes stay JSON, as in its OTLP. The others were plain before it stored them."""
    is_encoded = type(row.get("attributes")) is dict  # the REST API gives OTLP's typed values instead
    for key, value in found.attributes.items():
        if not key.startswith("mlflow."):
            found.attributes[key] = parsed(value, _JSON_STARTS) if is_encoded else value
        elif type(value) is not str:
            found.attributes[key] = msgspec.json.encode(value).decode()
    metadata = object_at(row, "info.trace_metadata info.request_metadata")
    if session := metadata.get("mlflow.trace.session"):
        found.attributes.setdefault("session.id", session)
    own = {key: value for key, value in (metadata | object_at(row, "info.tags")).items() if key[:7] != "mlflow."}
    add_metadata(found, own, "mlflow.traceTag.")


def _add_assessment(row: Row, found: Found) -> None:
    broke = pick(row, "feedback.error") is not None
    value, identity, comment = pick(row, "feedback.value"), pick(row, "assessment_id"), pick(row, "rationale")
    found.add_evaluation(found.span.name, value, broke=broke, identity=identity, comment=comment)


SPAN = replace(flat.SPAN, name="MLflow span", adjust=(*flat.SPAN.adjust, _decode_attributes))

ASSESSMENT = Layout(
    name="MLflow assessment",
    marks=("assessment_name feedback trace_id",),
    is_span=False,
    span_id="span_id",
    span_name="assessment_name",
    start="create_time create_time_ms",
    adjust=(_add_assessment,),
)
