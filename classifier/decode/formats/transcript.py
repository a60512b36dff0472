"""A whole run in one message, as a fragment, and what the formats that become one share."""

import hashlib
import re
from typing import Any

import msgspec

from classifier.config.settings import LimitSettings
from classifier.decode.blobs import without_blobs
from classifier.decode.fields import Row
from classifier.decode.rejections import too_large, too_many_spans
from classifier.model.errors import Rejected
from classifier.model.spans import Fragment

_TRACE_ID = re.compile(r"(?!0{32})[0-9a-fA-F]{32}")
_KINDS = {"tools": (list, "a list"), "attributes": (dict, "an object"), "complete": (bool, "true or false")}
ADDED: Any = object()
"""Under this key, which no JSON has, a converter puts fields that the trace id must not depend on."""


def transcript_fragment(transcript: Row, limits: LimitSettings) -> Fragment:
    _check_shape(transcript)
    messages = transcript["messages"]
    if (added := transcript.pop(ADDED, None)) is not None:
        transcript["messages"] = msgspec.Raw(msgspec.json.encode(messages, order="sorted"))  # once, for id and payload
        transcript |= {"id": trace_id_of(transcript), **added}
    payload = _canonical(transcript)
    if len(payload) > limits.max_message_bytes:
        raise too_large(limits, "the transcript")
    trace_id = trace_id_of(transcript, payload)
    if len(messages) > limits.max_spans_per_trace:
        raise too_many_spans(limits, trace_id)
    service = (transcript.get("attributes") or {}).get("service.name")
    return Fragment(trace_id, "transcript", payload, 1, True, service if isinstance(service, str) else None)


def _canonical(transcript: Row) -> bytes:
    """One spelling for each transcript, so that its hash and its duplicates ignore key order and white space."""
    return without_blobs(msgspec.json.encode(transcript, order="sorted"))


def _check_shape(transcript: Row) -> None:
    messages = transcript["messages"]
    if not isinstance(messages, list):
        raise Rejected("invalid_transcript", "`messages` must be a list")
    for index, message in enumerate(messages):
        if not isinstance(message, dict) or not isinstance(message.get("role") or message.get("type"), str):
            raise Rejected("invalid_transcript", f"messages[{index}] must be an object with a `role`")
    for key, (kind, name) in _KINDS.items():
        if not isinstance(transcript.get(key), kind | None):
            raise Rejected("invalid_transcript", f"`{key}` must be {name}")


def function_call(call_id: object, name: object, arguments: object) -> Row:
    """A tool call in OpenAI's form."""
    if not isinstance(arguments, str | None):
        arguments = msgspec.json.encode(arguments, order="sorted").decode()
    return {"id": call_id or None, "type": "function", "function": {"name": name, "arguments": arguments}}


def trace_id_of(transcript: Row, canonical: bytes = b"") -> str:
    """Its `id` if that is a trace id, and else a hash of it.

    A converter that adds a field gives the hash without that field as the `id`, so that stored records keep their ids.
    """
    given = transcript.get("id")
    if isinstance(given, str) and _TRACE_ID.fullmatch(given):
        return given.lower()
    return hashlib.sha256(canonical or _canonical(transcript)).hexdigest()[:32]
