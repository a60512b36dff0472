"""The demo's agents, from agents.yaml, and the order in which their scripts are played."""

import random
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, convert
from msgspec.structs import replace

from classifier.config.yamlfile import read_yaml

RUNS_PER_SECOND, RELEASE_SECONDS, ORDERS_AN_HOUR = 4, 30 * 60, 160
TENANTS = ("acme", "globex", "initech")


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """The model asks for a tool, says something or, with only an `error_type`, is refused by its provider."""

    call: str | None = None
    arguments: dict[str, Any] = {}
    result: Any = None
    steps: "list[Step]" = []
    """Makes the tool a worker, which takes these steps."""
    say: str | None = None
    error_type: str | None = None


class Script(Struct, frozen=True, forbid_unknown_fields=True):
    prompt: str
    steps: list[Step]
    times: int = 1
    verdict: str | None = None
    """What the agent's judge, or else its user, makes of the run."""
    comment: str = ""


class ScriptedAgent(Struct, frozen=True, forbid_unknown_fields=True):
    service: str
    name: str
    version: str
    tools: dict[str, list[str]]
    scripts: list[Script]
    model: str = "scripted-large"
    captures_content: bool = True
    judged: bool = False


class ScriptedRun(NamedTuple):
    agent: ScriptedAgent
    script: Script
    tenant: str | None = None
    age_seconds: float = 0
    """Its spans are dated this far back, so that hours of traffic can be played in seconds."""


AGENTS = convert(read_yaml(Path(__file__).with_name("agents.yaml")).data, dict[str, ScriptedAgent])


def one_round(released: bool, seed: int = 0, hours_ago: int | None = None) -> list[ScriptedRun]:
    """Every agent's scripts, shuffled together. The incident comes with the release, though in another agent."""
    keys = "after_release" if released else "before_release", "judged", "content_off", "team", "unknown_failure"
    plays = [ScriptedRun(AGENTS[key], one) for key in keys for one in AGENTS[key].scripts for _ in range(one.times)]
    chance = random.Random(seed)
    chance.shuffle(plays)
    places = sorted(chance.sample(range(len(plays) + ORDERS_AN_HOUR), ORDERS_AN_HOUR))
    for place, play in zip(places, _hour_of_orders(released, seed, hours_ago), strict=True):
        plays.insert(place, play)
    return plays


def endless_rounds(released: bool) -> Iterator[ScriptedRun]:
    """Yields runs at a steady pace. The release is rolled out and rolled back by turns."""
    began = time.monotonic()
    for seed in count():
        turns = int((time.monotonic() - began) // RELEASE_SECONDS)
        for play in one_round(released != bool(turns % 2), seed):
            yield play
            time.sleep(1 / RUNS_PER_SECOND)


def _hour_of_orders(stuck: bool, seed: int, hours_ago: int | None) -> Iterator[ScriptedRun]:
    """One tenant's tool gets stuck while an innocent canary goes from a tenth of the runs to most of them.

    It takes that share of each tenant's each request, so that chance cannot make it guilty in so few runs.
    """
    stable, chance, seen = AGENTS["orders"], random.Random(2 * seed + stuck), Counter[tuple[str, str]]()
    canary, (tracks, bills, times_out) = replace(stable, version="3.1"), stable.scripts
    for number in range(ORDERS_AN_HOUR):
        tenant, script = chance.choice(TENANTS), tracks if chance.random() < 0.7 else bills
        seen[tenant, script.prompt] += 1
        agent = canary if seen[tenant, script.prompt] * 3 % 10 < (8 if stuck else 1) else stable
        if script is tracks and chance.random() < (1 if stuck and tenant == "acme" else 0.01):
            script = times_out
        age = 0 if hours_ago is None else (hours_ago - number / ORDERS_AN_HOUR) * 3600
        yield ScriptedRun(agent, script, tenant, age)
