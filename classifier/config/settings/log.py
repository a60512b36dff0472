from typing import Literal

from classifier.config.settings.base import SettingsSection

Level = Literal["debug", "info", "warning", "error", "critical"]


class LogSettings(SettingsSection):
    level: Level = "info"
    """The least level that is logged."""
    format: Literal["auto", "json", "text"] = "auto"
    """`auto` is text on a terminal and JSON elsewhere."""
    kafka_level: Literal["info", "warning", "error", "critical"] = "critical"
    """The same for the Kafka client's own log, which repeats every retry. Not `debug`, which would show secrets."""
