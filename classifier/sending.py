"""`classifier.feedback`: sends one verdict, as a `gen_ai.evaluation.result` log event in the trace that it judges."""

import math
import os
import re
import time
import uuid
from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from kafka.errors import KafkaError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.util.re import parse_env_headers

from classifier.kafka.connection import Connection, producer_config
from classifier.kafka.keys import trace_key
from classifier.model.feedback import (
    EVALUATION_COMMENT,
    EVALUATION_EVENT,
    EVALUATION_LABEL,
    EVALUATION_NAME,
    EVALUATION_SCORE,
    FEEDBACK_ID,
    MAX_NAME_LENGTH,
)

_PROTOBUF = "application/x-protobuf"
_LOGS_PATH = "/v1/logs"
_MAX_COMMENT = 10_000


def feedback(
    trace_id: str | int,
    verdict: str | bool | None = None,
    *,
    evaluator: str = "user",
    score: float | None = None,
    comment: str | None = None,
    span_id: str | int | None = None,
    feedback_id: str | None = None,
    endpoint: str | None = None,
    bootstrap_servers: str | None = None,
    topic: str = "otlp_spans",
    producer_options: Mapping[str, Any] | None = None,
    timeout_seconds: float = 10,
) -> None:
    """Send a verdict, such as "thumbs_down" or False, or a score, for the run in a trace.

    It goes to Kafka if `bootstrap_servers` is given, and otherwise to the OTLP/HTTP `endpoint`, which defaults to the
    one in the OTEL_EXPORTER_OTLP_* variables. Calls with the same `feedback_id` and verdict count once.
    Returns once the verdict is acknowledged. Raises ValueError for a wrong argument, and otherwise ConnectionError.
    """
    if endpoint is not None and bootstrap_servers is not None:
        raise ValueError("give endpoint or bootstrap_servers, not both")
    if timeout_seconds <= 0:
        raise ValueError("timeout_seconds must be above 0")
    trace = _id("trace_id", trace_id, 32)
    span = b"" if span_id is None else _id("span_id", span_id, 16)
    message = _encode(trace, span, evaluator, verdict, score, str(feedback_id or uuid.uuid4()), comment)
    if bootstrap_servers is None:
        _post(_logs_url(endpoint), message, timeout_seconds)
        return
    options = {"allow_auto_create_topics": False, **(producer_options or {})}  # or a misspelt topic would swallow it
    with closing(Connection(producer_config(bootstrap_servers, timeout_seconds, options), topic)) as connection:
        try:
            connection.publish([(trace_key(trace.hex()), message)], timeout_seconds)
        except (KafkaError, ConnectionError) as error:
            cure = "Check the broker, and the topic's name."
            raise ConnectionError(f"feedback may not have reached the topic {topic!r}: {error}. {cure}") from None


def _id(name: str, given: str | int, digits: int) -> bytes:
    text = f"{given:0{digits}x}" if type(given) is int else str(given).strip().removeprefix("0x")
    text = text.replace("-", "") if len(text) == 36 else text
    if not re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", text):
        raise ValueError(f"{name} must be {digits} hex digits, or the SDK's number, and not {given!r:.80}")
    if not int(text, 16):
        raise ValueError(f"{name} is zero, which the SDK gives outside a span. Read it while the run's span is open.")
    return bytes.fromhex(text)


def _encode(
    trace: bytes, span: bytes, evaluator: str, verdict: Any, score: Any, feedback_id: str, comment: Any
) -> bytes:
    if verdict is None and score is None:
        raise ValueError("give a verdict or a score")
    if score is not None and not (isinstance(score, int | float) and math.isfinite(score)):
        raise ValueError(f"score must be a finite number, and not {score!r:.80}")
    if not isinstance(verdict, str | bool | None):
        raise ValueError("verdict must be a label, True or False. Give a number as score=.")
    label = str(verdict).lower() if isinstance(verdict, bool) else verdict
    for name, text in (("evaluator", evaluator), ("verdict", "-" if label is None else label)):
        if not isinstance(text, str) or not 0 < len(text) <= MAX_NAME_LENGTH:
            raise ValueError(f"{name} must be a text of 1 to {MAX_NAME_LENGTH} characters")
    request = ExportLogsServiceRequest()
    records = request.resource_logs.add().scope_logs.add(scope={"name": "classifier.feedback"}).log_records
    event = records.add(time_unix_nano=time.time_ns(), trace_id=trace, span_id=span)
    event.event_name = EVALUATION_EVENT
    texts = {EVALUATION_NAME: evaluator, EVALUATION_LABEL: label, FEEDBACK_ID: feedback_id}
    if comment:
        texts[EVALUATION_COMMENT] = str(comment)[:_MAX_COMMENT].encode(errors="replace").decode()
    for key, value in texts.items():
        if value is not None:
            event.attributes.add(key=key).value.string_value = value
    if score is not None:
        event.attributes.add(key=EVALUATION_SCORE).value.double_value = score
    return request.SerializeToString()


def _logs_url(endpoint: str | None) -> str:
    url = os.environ.get("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT") if endpoint is None else None
    if not url:
        base = os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") if endpoint is None else endpoint
        if not base:
            raise ValueError("give endpoint or bootstrap_servers, or set OTEL_EXPORTER_OTLP_ENDPOINT")
        url = base.rstrip("/").removesuffix("/v1/traces").removesuffix(_LOGS_PATH) + _LOGS_PATH
    if not url.startswith(("http://", "https://")):
        raise ValueError("the endpoint must begin with http:// or https://")
    return url


class _NoRedirects(HTTPRedirectHandler):
    """urllib would follow one with a GET that has no body, and take the answer for a success."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _post(url: str, message: bytes, timeout: float) -> None:
    written = os.environ.get("OTEL_EXPORTER_OTLP_LOGS_HEADERS") or os.environ.get("OTEL_EXPORTER_OTLP_HEADERS", "")
    request = Request(url, message, {**parse_env_headers(written, liberal=True), "Content-Type": _PROTOBUF})
    try:
        with build_opener(_NoRedirects).open(request, timeout=timeout) as response:
            answer = response.read() if response.headers.get_content_type() == _PROTOBUF else b""
    except HTTPError as error:
        error.close()
        hint = " A Collector needs a `logs` pipeline." if error.code == 404 else ""
        raise ConnectionError(f"{url} refused the feedback: HTTP {error.code} {error.reason}.{hint}") from None
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", error)
        raise ConnectionError(f"feedback may not have reached {url}: {cause!r}. Is that an OTLP/HTTP port?") from None
    if (partial := ExportLogsServiceResponse.FromString(answer).partial_success).rejected_log_records:
        raise ConnectionError(f"{url} refused the feedback: {partial.error_message}")
