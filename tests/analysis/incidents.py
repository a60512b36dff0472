"""Simulated traffic for `breakdown`. `python -m tests.analysis.incidents` prints the table of docs/investigating.md."""

import json
import random
from datetime import UTC, datetime, timedelta

from classifier.analysis.breakdown import break_down
from classifier.analysis.sources.store import stored
from classifier.tally.entries import decode_entry
from classifier.tally.selection import Selection
from tests.analysis.making import record

START = datetime(2026, 3, 2, 8, tzinfo=UTC)
TOOLS = ("lookup_order", "search_faq", "refund", "send_email")
TENANTS = ("acme", *(f"tenant-{number}" for number in range(11)))


def at(hours):
    return (START + timedelta(hours=hours)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def traffic(seed, runs=1500, hours=6, stuck=0.0, late_rate=0.02, turns=1, sampled=False, rollout=None):
    """2% of runs loop, and `late_rate` in the last third of the time, when a canary also takes half of the traffic.

    From then on `stuck` of acme's runs loop on lookup_order. With `turns`, a conversation's turns all end alike.
    With `sampled`, half of the tenants keep their failures and a fifth of their other runs.
    """
    chance, records = random.Random(seed), []
    for number in range(runs // turns):
        moment = number * turns / runs
        late, tenant, tools = moment >= 2 / 3, chance.choice(TENANTS), chance.sample(TOOLS, 2)
        fired, error = chance.random() < (late_rate if late else 0.02), chance.choice((None, "not_found", "timeout"))
        if late and tenant == "acme" and chance.random() < stuck:
            fired, error, tools = True, "timeout", ["lookup_order", chance.choice(TOOLS[1:])]
        weight = 5 if sampled and not fired and TENANTS.index(tenant) % 2 else 1
        if chance.random() >= 1 / weight:
            continue
        canary = chance.random() < (rollout or (lambda moment: 0.5 if moment >= 0.62 else 0.02))(moment)
        labels = {"service_name": "support", "agent": "helper", "environment": None, "cohort": chance.choice("ab")}
        labels |= {"version": "1.8" if canary else "1.7", "model": chance.choice(("large", "small", "small"))}
        evidence = [{"span_id": "53995c3f42cd8ad8", "tool": tools[0], "error_type": error, "detail": "called 3 times"}]
        fields = {
            "started_at": at(moment * hours),
            "conversation_id": f"c{number}",
            "labels": labels,
            "attributes": {"tenant": tenant, "user": f"user-{chance.randrange(400)}"},
            "tools": {tool: {"calls": 1, "failures": 0, "unknown": 0, "error_types": {}} for tool in tools},
            "sampling_weight": weight,
            "outcome": "flagged" if fired else "clean",
            "primary_bucket": "tool_loop" if fired else None,
        }
        loop = {"value": True, "measurement_status": "observed", "evidence": evidence} if fired else False
        records += [record({"tool_loop": loop}, **fields) for _ in range(turns)]
    return records


def broken_down(records):
    with stored((decode_entry(json.dumps(each).encode()) for each in records), Selection()) as store:
        return break_down(store, "tool_loop", {})


def names(rows):
    return {(row.dimension, row.value) for row in rows}


CAUSES = {("tenant", "acme"), ("tool", "lookup_order"), ("error_type", "timeout")}
SCENARIOS = {
    "Nothing happens": {},
    "Every run gets worse while a canary rolls out": {"late_rate": 0.15},
    "The same, in conversations of 5 turns that fail together": {"late_rate": 0.15, "turns": 5},
    "The same, with half of the tenants sampled": {"late_rate": 0.15, "sampled": True},
    "One tenant's tool sticks while a canary rolls out": {"stuck": 0.8},
}


def rates(scenario, repeats, **shape):
    """The false discovery rate, and how often both the tenant and the tool were found."""
    false = found = 0
    for seed in range(repeats):
        findings = names(broken_down(traffic(seed, **scenario, **shape)).findings)
        false += len(findings - (CAUSES if "stuck" in scenario else set())) / max(1, len(findings))
        found += findings >= {("tenant", "acme"), ("tool", "lookup_order")}
    return false / repeats, found / repeats


if __name__ == "__main__":
    print("| What happens | False discovery rate | Tenant and tool found |\n|---|--:|--:|")
    for label, scenario in SCENARIOS.items():
        false, found = rates(scenario, 60, runs=600)
        print(f"| {label} | {false:.1%} | {f'{found:.1%}' if 'stuck' in scenario else '-'} |", flush=True)
