from pydantic import Field

from classifier.config.settings.base import SettingsSection


class MetricsSettings(SettingsSection):
    """The labels of the `agent_*` counters, and their bounds."""

    model_and_version_labels: bool = False
    """Add `model` and `version` to the labels of the `agent_*` counters."""
    max_label_sets: int = Field(500, ge=1)
    """The most label sets in one process, of which one agent gets under half. The rest count as `__overflow__`."""
    max_tools: int = Field(50, ge=1)
    """The most tool names in one label set. Calls of further tools are counted under `__overflow__`."""
    max_sub_agents: int = Field(20, ge=1)
    """The most sub-agent names in one label set. Further ones are counted under `__overflow__`."""
    max_evaluators: int = Field(20, ge=1)
    """The most evaluator names in one label set. Further evaluators are counted under `__overflow__`."""
    idle_seconds: float = Field(86400, gt=0)
    """A label set with no run for this long is dropped, which frees its place."""
