"""The ways in which input is refused."""

from classifier.config.settings import LimitSettings
from classifier.model.errors import Rejected
from classifier.model.spans import Fragment

MAX_JSON_DEPTH = 128
MAX_VALUE_DEPTH = 30
"""Protobuf parsers stop at 100 nested messages, and each level of a map takes three."""


class PartlyRejected(Rejected):
    """Some of a message cannot be read. `fragments` is the rest, which should be used all the same."""

    def __init__(self, reason: str, detail: str, fragments: list[Fragment], lost: int, unread: bytes = b"") -> None:
        super().__init__(reason, detail)
        self.fragments = fragments
        self.lost = lost
        """The spans or log records that were refused. A JSON object that could not be read counts as one."""
        self.unread = unread
        """Only what was refused, as a message of its own. Empty until `cut_rejected` has cut it out."""


def too_large(limits: LimitSettings, what: str = "the message") -> Rejected:
    return Rejected(
        "too_large", f"{what} is over {limits.max_message_bytes:,} bytes. Split it, or raise limits.max_message_bytes."
    )


def too_many_spans(limits: LimitSettings, trace_id: str) -> Rejected:
    return Rejected(
        "too_many_spans",
        f"trace {trace_id} has over {limits.max_spans_per_trace:,} spans. Raise limits.max_spans_per_trace.",
    )


def damaged_protobuf() -> Rejected:
    return Rejected("invalid_protobuf", "the OTLP protobuf is cut short or damaged")


def only_metrics() -> Rejected:
    return Rejected("unknown_format", "these are OTLP metrics. Send traces, or logs that carry a trace id.")


def json_too_deep() -> Rejected:
    return Rejected("too_deep", f"the JSON is nested past the limit of {MAX_JSON_DEPTH} levels")


def value_too_deep() -> Rejected:
    return Rejected("too_deep", f"an attribute's value is nested past the limit of {MAX_VALUE_DEPTH} levels")
