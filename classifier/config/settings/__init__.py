"""Settings: one YAML file, overridden by environment variables, then by flags."""

from pathlib import Path
from typing import Any

from pydantic import Field

from classifier.config.settings.assembly import AssemblySettings
from classifier.config.settings.base import SettingsSection
from classifier.config.settings.http import HttpSettings
from classifier.config.settings.kafka import KafkaSettings
from classifier.config.settings.limits import LimitSettings
from classifier.config.settings.log import LogSettings
from classifier.config.settings.metrics import MetricsSettings
from classifier.config.settings.runs import RunSettings


class Settings(SettingsSection):
    """trace-classifier's settings."""

    rubric: Path | None = None
    """The rubric file; the shipped default when unset. In a settings file, relative to that file."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Rubric parameters, as `--set` gives them."""
    kafka: KafkaSettings = Field(default_factory=KafkaSettings)
    assembly: AssemblySettings = Field(default_factory=AssemblySettings)
    runs: RunSettings = Field(default_factory=RunSettings)
    limits: LimitSettings = Field(default_factory=LimitSettings)
    http: HttpSettings = Field(default_factory=HttpSettings)
    metrics: MetricsSettings = Field(default_factory=MetricsSettings)
    log: LogSettings = Field(default_factory=LogSettings)
