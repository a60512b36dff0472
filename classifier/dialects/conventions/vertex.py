"""The `gcp.vertex.agent.*` attributes of Google ADK's legacy spans, which write "{}" for hidden content."""

from typing import Any

from classifier.dialects.content.messages import Said, add_content, read_messages
from classifier.dialects.content.values import read_value
from classifier.model.missing import CONTENT_NOT_CAPTURED, CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.spans import Span

REQUEST = "gcp.vertex.agent.llm_request"


def _document(span: Span, key: str) -> Maybe[dict[str, Any]] | None:
    value = span.attributes.get(key)
    if value is None:
        return None
    document = read_value(value)
    if type(document) is dict:
        return document or CONTENT_NOT_CAPTURED
    return document if isinstance(document, Missing) else CONTENT_UNREADABLE


def reply(span: Span) -> Maybe[Said] | None:
    response = _document(span, "gcp.vertex.agent.llm_response")
    if not isinstance(response, dict):
        return response
    said = Said("assistant", finish=response.get("finish_reason"))
    content = response.get("content")
    add_content(said, content.get("parts") if type(content) is dict else content)
    return said


def history(span: Span) -> Maybe[list[Said]] | None:
    request = _document(span, REQUEST)
    if not isinstance(request, dict):
        return request
    return read_messages(request["contents"], "user") if "contents" in request else None


def tools(span: Span) -> Any:
    request = _document(span, REQUEST)
    config = request.get("config") if isinstance(request, dict) else None
    return config.get("tools") if type(config) is dict else None
