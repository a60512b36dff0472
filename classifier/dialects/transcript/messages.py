"""A transcript's messages. The user wrote the file, so a message that makes no sense is refused by its number."""

from typing import Any

from classifier.dialects.content.messages import add_message, read_message, read_role
from classifier.dialects.content.parts import item_role
from classifier.dialects.content.said import Said
from classifier.model.errors import Rejected
from classifier.model.missing import CONTENT_NOT_CAPTURED, CONTENT_UNREADABLE, Missing


def read_transcript_messages(transcript: dict[str, Any]) -> list[Said]:
    listed = transcript.get("messages")
    if type(listed) is not list:
        raise Rejected("invalid_transcript", "`messages` must be a list")
    for index, message in enumerate(listed):
        if problem := _problem(message):
            raise Rejected("invalid_transcript", f"messages[{index}] {problem}")
    listed = [message for message in listed if not from_harness(message)]
    # Models do send null content, but users do not: where a user's is null, content was taken out.
    if any(one.get("role") == "user" and one.get("content") is None and not _has_other_body(one) for one in listed):
        listed = [
            one | {"content": CONTENT_NOT_CAPTURED} if "role" in one and one.get("content") is None else one
            for one in listed
        ]
    system = [{"role": "system", "content": transcript["system"]}] if transcript.get("system") else []
    messages: list[Said] = []
    for message in (*system, *listed):
        said = read_message(message, "assistant") if _names_its_speaker(message) else CONTENT_UNREADABLE
        add_message(messages, Said("system", said, unreadable=True) if isinstance(said, Missing) else said)
    return messages


def from_harness(message: dict[str, Any]) -> bool:
    """It is a call that the harness made with no model asking, or the result of one."""
    return message.get("requestor") == "harness"


def _has_other_body(message: dict[str, Any]) -> bool:
    return bool(message.get("tool_calls") or message.get("parts"))


def _names_its_speaker(message: dict[str, Any]) -> bool:
    return bool(message.get("role") or read_role(message["type"]) or item_role(message["type"], "assistant"))


def _problem(message: Any) -> str | None:
    if type(message) is not dict or type(message.get("role") or message.get("type")) is not str:
        return "must be an object with a `role`"
    if message.get("role") and read_role(message["role"]) is None:
        return "has an unknown `role`. Use system, user, assistant or tool."
    calls = message.get("tool_calls") or {}
    if type(calls) is not dict and not (type(calls) is list and all(type(call) is dict for call in calls)):
        return "must have a list of objects in `tool_calls`"
    return None
