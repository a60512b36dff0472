from pydantic import Field

from classifier.config.settings.base import SettingsSection


class LimitSettings(SettingsSection):
    max_message_bytes: int = Field(64 * 1024 * 1024, gt=0)
    """The largest message after decompression. In a file: the largest line, array item or protobuf message."""
    max_spans_per_trace: int = Field(100_000, gt=0)
    """The most spans and log events that one trace may have."""
    max_trace_bytes: int = Field(256 * 1024 * 1024, gt=0)
    """The largest trace that is read from files, as protobuf. The worker has a memory cap instead."""
