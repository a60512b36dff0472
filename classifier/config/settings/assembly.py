from pydantic import Field

from classifier.config.settings.base import SettingsSection


class ServiceWaits(SettingsSection):
    """One service's waits. Those left out are the general ones."""

    grace_seconds: float | None = Field(None, ge=0)
    """The wait after the root span."""
    judge_grace_seconds: float | None = Field(None, ge=0)
    """The wait after the root span where a judge is required."""
    idle_seconds: float | None = Field(None, gt=0)
    """The wait when no root has come."""


class AssemblySettings(SettingsSection):
    """When a trace is taken to be over. Each wait starts again with every message of the trace."""

    grace_seconds: float = Field(30, ge=0)
    """The wait after a trace's root span. It outlasts a Collector's first two retries. `local` waits 10 s."""
    judge_grace_seconds: float = Field(120, ge=0)
    """The longer wait for a trace that needs a judge (by `agent.judge.required` or the rubric), for a later verdict."""
    idle_seconds: float = Field(3900, gt=0)
    """The wait when no root has come. A span is exported only when it ends, and a step can take an hour."""
    outage_grace_seconds: float = Field(60, ge=0)
    """The longest extra wait after Kafka was away, for what producers held back. Collectors retry up to 45 s apart."""
    services: dict[str, ServiceWaits] = Field(default_factory=dict)
    """Waits by service name (`*` and `?` are wildcards; the first match counts). A trace waits for its slowest."""
    max_age_seconds: float = Field(4 * 3600, gt=0)
    """A trace that is still open after this long closes as incomplete. A restart may read this far back."""
    late_window_seconds: float = Field(3600, ge=0)
    """How long a closed trace's shape is remembered, to tell its late spans from another run."""
    max_remembered_traces: int = Field(150_000, gt=0)
    """The most closed traces that are remembered. Past it the late window shortens."""
    feedback_wait_seconds: float = Field(600, ge=0)
    """How long feedback on an unknown run waits for that run's first span, after its own grace."""
    feedback_window_seconds: float = Field(24 * 3600, ge=0)
    """How long a run is remembered, so that feedback gets its labels and outcome, and late spans give no record."""
    max_remembered_runs: int = Field(1_000_000, gt=0)
    """The most runs that a worker remembers for feedback. Past it the feedback window shortens."""
    max_buffered_bytes: int = Field(160 * 1024 * 1024, gt=0)
    """The memory for open traces. At the cap the grace shortens, and then the oldest close early, as incomplete."""
    max_trace_bytes: int = Field(32 * 1024 * 1024, gt=0)
    """The most that one open trace holds, with a repeated history counted once. Past it the run is incomplete."""
    whole_traces: bool = False
    """Each trace is sent at once, so it waits only 1 s and keys do not matter. Not so after a tail sampler."""
    trust_keys: bool = False
    """All messages of a trace share one key, such as a conversation id, though it is not the trace id."""
