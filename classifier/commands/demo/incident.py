"""An incident: one tenant's tool gets stuck while an innocent canary rolls out."""

import random
from collections import Counter
from dataclasses import replace

from classifier.commands.demo.scripts import Say, Script, ScriptedAgent, ScriptedCall, ScriptedRun

RUNS_AN_HOUR = 160
TENANTS = ("acme", "globex", "initech")
_TOOLS = {"track_parcel": ["order_id"], "get_invoice": ["order_id"]}
STABLE = ScriptedAgent("shop", "orders", "3.0", "scripted-large", _TOOLS, scripts=())
CANARY = replace(STABLE, version="3.1")

_ORDER, _WHERE = {"order_id": "A-1042"}, "Where is order A-1042?"
_TRACKS = Script(_WHERE, [ScriptedCall("track_parcel", _ORDER, {"due": "Friday"}), Say("It is due on Friday.")])
_BILLS = Script(
    "What did order A-1042 cost?", [ScriptedCall("get_invoice", _ORDER, {"total": "59.00"}), Say("It cost 59.00.")]
)
_TIMES_OUT = ScriptedCall("track_parcel", _ORDER, "the carrier did not answer in 30 s", error_type="TimeoutError")
_STUCK = Script(_WHERE, [_TIMES_OUT] * 3 + [Say("Sorry, I could not reach the carrier.")])


def one_hour(stuck: bool, seed: int, hours_ago: int | None = None) -> list[ScriptedRun]:
    """The canary takes a tenth of the runs before the tool sticks, and most of them after. It changes nothing.

    It takes that share of each tenant's each request, so that chance cannot make it guilty in so few runs.
    """
    chance = random.Random(2 * seed + stuck)
    runs, seen = [], Counter[tuple[str, str]]()
    for number in range(RUNS_AN_HOUR):
        tenant, script = chance.choice(TENANTS), _TRACKS if chance.random() < 0.7 else _BILLS
        seen[tenant, script.prompt] += 1
        agent = CANARY if seen[tenant, script.prompt] * 3 % 10 < (8 if stuck else 1) else STABLE
        if script is _TRACKS and chance.random() < (1 if stuck and tenant == "acme" else 0.01):
            script = _STUCK
        age = 0 if hours_ago is None else (hours_ago - number / RUNS_AN_HOUR) * 3600
        runs.append(ScriptedRun(agent, script, tenant, age))
    return runs
