"""How long each service's traces wait."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from classifier.config.settings.assembly import AssemblySettings


class Waits(NamedTuple):
    grace: float
    judge_grace: float
    idle: float

    def longest(self, other: "Waits") -> "Waits":
        return self if other is self else Waits(*map(max, self, other))


class WaitsByService:
    def __init__(self, settings: AssemblySettings) -> None:
        self._general = general = Waits(settings.grace_seconds, settings.judge_grace_seconds, settings.idle_seconds)
        self._special = {
            pattern: Waits(
                general.grace if own.grace_seconds is None else own.grace_seconds,
                general.judge_grace if own.judge_grace_seconds is None else own.judge_grace_seconds,
                general.idle if own.idle_seconds is None else own.idle_seconds,
            )
            for pattern, own in settings.services.items()
        }

    def __getitem__(self, service: str | None) -> Waits:
        for pattern, waits in self._special.items():
            if fnmatchcase(service or "", pattern):
                return waits
        return self._general
