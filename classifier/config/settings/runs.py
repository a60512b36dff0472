from pathlib import Path

from pydantic import Field

from classifier.config.settings.base import SettingsSection


class RunSettings(SettingsSection):
    """Which traces become runs, and what their records carry."""

    include_services: tuple[str, ...] = ()
    """Classify only these services (`*` and `?` are wildcards). Empty means all."""
    exclude_services: tuple[str, ...] = ()
    """Never classify these services."""
    bare_model_calls: bool = False
    """Treat a trace that is one parentless model span as a run."""
    conventions: tuple[Path, ...] = ()
    """Files that say where your own spans keep their kind, input and output. See docs/stacks.md."""
    sampling_weight_attribute: str | None = None
    """An attribute that says how many runs a sampled run stands for. Without it, `ot=th:` in the tracestate does."""
    attribute_aliases: dict[str, str] = Field(default_factory=dict)
    """Your attribute's name for each of ours, such as `agent.cohort: experiment.arm`."""
    record_attributes: tuple[str, ...] = ()
    """Attributes of the top span or resource to copy into the record's `attributes`."""
    excerpts: bool = False
    """Add a short excerpt of trace content to each piece of evidence."""
