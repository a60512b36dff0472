from pydantic import Field

from classifier.config.settings.base import SettingsSection


class LimitSettings(SettingsSection):
    max_message_bytes: int = Field(64 * 1024 * 1024, gt=0)
    """The largest message after decompression. In a file: the largest line, array item or protobuf message."""
    max_spans_per_trace: int = Field(100_000, gt=0)
    """The most spans and different log events that one trace may have."""
    max_trace_memory_bytes: int = Field(96 * 1024 * 1024, gt=0)
    """The memory for reading one trace, in which a repeated history counts once. Past it the run is incomplete."""
    max_trace_bytes: int = Field(4 * 1024 * 1024 * 1024, gt=0)
    """The largest trace that is read from files, as protobuf. It waits in a temporary file."""
