"""What the formats that become transcripts share."""

import hashlib
import re
from typing import Any

import msgspec

from classifier.decode.blobs import without_blobs

_TRACE_ID = re.compile(r"(?!0{32})[0-9a-fA-F]{32}")


def function_call(call_id: object, name: object, arguments: object) -> dict[str, Any]:
    """A tool call in OpenAI's form."""
    written = (
        arguments if isinstance(arguments, str | None) else msgspec.json.encode(arguments, order="sorted").decode()
    )
    return {"id": call_id or None, "type": "function", "function": {"name": name, "arguments": written}}


def trace_id_of(transcript: dict[str, Any]) -> str:
    """Its `id` if that is a trace id, and else a hash of it.

    A converter that adds a field gives the hash without that field as the `id`, so that stored records keep their ids.
    """
    given = transcript.get("id")
    if isinstance(given, str) and _TRACE_ID.fullmatch(given):
        return given.lower()
    return hashlib.sha256(without_blobs(msgspec.json.encode(transcript, order="sorted"))).hexdigest()[:32]
