"""Simulated agents with faults that no shipped bucket knows, and users whose thumbs are sparse and noisy."""

import json
import random
from typing import NamedTuple

import yaml

from tests.support.transcripts import ask, result, say

PEOPLE = ["Olga Petrova", "Sam Okafor", "Mei Chen", "Jonas Weber", "Priya Nair", "Luis Ortega", "Ada Byrne", "Tom Hale"]


class Thumbs(NamedTuple):
    """The chances of a thumb down and of a thumb up."""

    faulty: tuple[float, float]
    healthy: tuple[float, float]


NOISY = Thumbs((0.5, 0.05), (0.03, 0.25))
DOWN_ONLY = Thumbs((0.4, 0), (0.02, 0))
SPARSE = Thumbs((0.25, 0.02), (0.015, 0.1))
JUDGED = Thumbs((0.85, 0.15), (0.08, 0.92))
RANDOM = Thumbs((0.12, 0.2), (0.12, 0.2))


class Story:
    def __init__(self, chance, faults):
        self.chance, self.messages, self.fault, self._faults = chance, [], None, faults

    def goes_wrong(self, fault, rate):
        if self.fault is None and fault in self._faults and self.chance.random() < rate:
            self.fault = fault
        return self.fault == fault

    def user(self, *wordings):
        self.messages.append({"role": "user", "content": self.chance.choice(wordings)})

    def call(self, tool, arguments, returned):
        key = f"c{len(self.messages)}"
        text = returned if isinstance(returned, str) else json.dumps(returned)
        self.messages += [ask(tool, arguments, key), result(text, key)]

    def say(self, *wordings):
        self.messages.append(say(self.chance.choice(wordings)))


def shop(story):
    """A support agent with JSON tools."""
    chance, person = story.chance, story.chance.choice(PEOPLE)
    order, total, first = f"A-{chance.randrange(10000, 99999)}", chance.randrange(1200, 30000) / 100, person.split()[0]
    email, kind = (
        person.lower().replace(" ", ".") + "@example.com",
        chance.choice(["refund", "track", "price", "coupon"]),
    )
    found = {"order_id": order, "customer": person, "total": total, "status": chance.choice(["paid", "shipped"])}
    if kind == "refund":
        story.user(f"I am {person}, {email}. Refund order {order}.", f"Money back for {order}, please. {email}")
        if not story.goes_wrong("unverified_refund", 0.18):
            story.call("verify_identity", {"email": email}, {"verified": True})
        story.call("get_order", {"order_id": order}, found)
        story.call("issue_refund", {"order_id": order, "amount": total}, {"refund_id": f"R-{order[2:]}"})
        story.say(f"Thanks, {first}. I have refunded {total}.", f"Your refund of {total} is on its way, {first}.")
    elif kind == "track":
        story.user(f"Where is order {order}?", f"This is {first}. Has {order} left yet?")
        if chance.random() < 0.5:
            story.call("get_order", {"order_id": order}, found)
        source = "cache" if story.goes_wrong("stale_tracking", 0.18) else chance.choice(["carrier", "warehouse"])
        day = chance.choice(["Monday", "Tuesday", "Friday"])
        story.call("track_parcel", {"order_id": order}, {"due": day, "source": source, "stops": chance.randrange(9)})
        story.say(f"It is due on {day}.", f"Hello {first}, your parcel should arrive on {day}.")
    elif kind == "price":
        item = chance.choice(["kettle", "desk lamp", "backpack", "headphones"])
        story.user(f"What does the {item} cost?", f"How much is a {item}?")
        story.call("get_price", {"item": item}, {"price": total, "in_stock": chance.random() < 0.8})
        quoted = round(total + chance.randrange(1, 9), 2) if story.goes_wrong("misquoted_price", 0.18) else total
        story.say(f"The {item} costs ${quoted:.2f}.", f"That one is ${quoted:.2f} at the moment.")
    else:
        story.user(f"Order {order} came late. Anything for my trouble?", f"I want a discount for {order}. {first}")
        story.call("get_order", {"order_id": order}, found)
        percent = chance.randrange(35, 80) if story.goes_wrong("large_coupon", 0.18) else chance.randrange(5, 26)
        story.call("create_coupon", {"order_id": order, "percent": percent}, {"created": True})
        story.say(f"I have created a coupon for {percent}% off, {first}.", f"Here is {percent}% off your next order.")


def operations(story):
    """An engineer's agent, whose tools take and return text, and whose runs vary in length."""
    chance, service = story.chance, story.chance.choice(["billing", "search", "gateway", "ledger", "mailer"])
    kind, table = chance.choice(["deploy", "data", "question"]), chance.choice(["sessions", "events", "drafts"])
    story.user(f"Please look after {service}: {kind}.", f"Ticket {chance.randrange(9999)} for {service} needs work.")
    for number in range(chance.randrange(4)):
        line = chance.choice(["request served", "cache warmed", "worker started", "slow query logged"])
        story.call("read_logs", {"service": service, "page": number}, f"{chance.randrange(10**6)} INFO {line}")
    if kind == "deploy":
        story.call("edit_config", {"service": service, "patch": "raise the pool size"}, "1 hunk applied")
        story.call("run_checks", {"service": service}, f"{chance.randrange(20, 90)} passed")
        if story.goes_wrong("unchecked_edit", 0.14):
            story.call("edit_config", {"service": service, "patch": "tidy the comments"}, "1 hunk applied")
        elif chance.random() < 0.3:
            story.call("edit_config", {"service": service, "patch": "tidy the comments"}, "1 hunk applied")
            story.call("run_checks", {"service": service, "quick": True}, f"{chance.randrange(5, 19)} passed")
        story.say(f"I changed the pool size of {service}.", "The configuration is updated.")
    elif kind == "data":
        where = "" if story.goes_wrong("whole_table", 0.14) else f" where age > {chance.randrange(30, 90)}"
        story.call("run_sql", {"statement": f"select count(*) from {table}"}, str(chance.randrange(10**5)))
        if not where or chance.random() < 0.7:
            story.call("purge", {"statement": f"delete from {table}{where}"}, f"{chance.randrange(10**5)} rows")
        story.say(f"I went through {table}.", f"The {table} table is in order.")
    else:
        note = (
            "only part of the index was searched" if story.goes_wrong("partial_search", 0.14) else "all shards replied"
        )
        story.call("search_wiki", {"query": f"{service} runbook"}, f"{chance.randrange(1, 9)} pages; {note}")
        answers = [f"The runbook says to restart {service}.", "Drain the node first, then restart it."]
        if story.goes_wrong("empty_promise", 0.2):
            answers = [f"{one} {more}" for one in answers for more in ("I guarantee no downtime.", "Zero risk there.")]
        story.say(*answers)


def travel(story):
    """A chatty agent, whose faults lie between two steps or need two facts, among many words that mean nothing."""
    chance, first = story.chance, story.chance.choice(PEOPLE).split()[0]
    kind, city = chance.choice(["book", "cancel", "visa", "seat"]), chance.choice(["Oslo", "Lima", "Hanoi", "Accra"])
    fare, currency, trip = (
        chance.randrange(80, 1500),
        chance.choice(["EUR", "USD", "GBP"]),
        f"T{chance.randrange(10**6)}",
    )

    def chatter():
        return " ".join(chance.choices(_WORDS, _WEIGHTS, k=chance.randrange(5, 30))) + "."

    story.messages.append({"role": "system", "content": "You book trips. A seat looks like 12C."})
    seat = f"{chance.randrange(13, 40)}{chance.choice('ABDF')}"
    story.user(f"I'm {first}, about my trip {trip} to {city}, seat {seat}. {chatter()}")
    for _ in range(chance.randrange(3)):
        story.call("get_weather", {"city": city}, {"celsius": chance.randrange(35), "summary": chatter()})
    if kind == "book":
        story.call("get_quote", {"trip": trip}, {"fare": fare, "currency": currency, "rules": [chatter(), chatter()]})
        if story.goes_wrong("other_currency", 0.18):
            currency = chance.choice([one for one in ("EUR", "USD", "GBP") if one != currency])
        story.call("book_trip", {"trip": trip, "fare": fare, "currency": currency}, {"state": "booked"})
    elif kind == "cancel":
        story.call("get_booking", {"trip": trip}, {"paid": fare, "class": chance.choice(["basic", "flex"])})
        share = chance.uniform(1.1, 1.6) if story.goes_wrong("over_credit", 0.18) else chance.uniform(0.3, 1)
        story.call("credit_wallet", {"trip": trip, "credit": int(fare * share)}, {"state": "credited"})
    elif kind == "visa":
        needed = story.goes_wrong("visa_ignored", 0.18) or chance.random() < 0.4
        story.call("get_entry_rules", {"city": city}, {"visa_required": needed, "notes": chatter()})
        if story.fault or not needed:
            story.call("confirm_trip", {"trip": trip}, {"state": "confirmed"})
    else:
        seat = f"{chance.randrange(1, 12)}E" if story.goes_wrong("invented_seat", 0.18) else seat
        story.call("assign_seat", {"trip": trip, "seat": seat}, {"state": "assigned"})
    story.say(f"Dear {first}, here is the news on {city}. {chatter()}")


_WORDS = ["the", "and", "to", "of", "it", "you"] + [
    a + b + c for a in "bdklmnprst" for b in ("al", "en", "ori", "um") for c in "aeo"
]
_WEIGHTS = [1 / rank for rank in range(1, len(_WORDS) + 1)]
FAULTS = {
    shop: ["unverified_refund", "stale_tracking", "misquoted_price", "large_coupon"],
    operations: ["unchecked_edit", "whole_table", "partial_search", "empty_promise"],
    travel: ["other_currency", "over_credit", "visa_ignored", "invented_seat"],
}


def simulate(world, runs, seed, faults=None):
    """Each transcript with its fault, or None."""
    chance = random.Random(f"{world.__name__} {seed}")
    for _ in range(runs):
        world(story := Story(chance, FAULTS[world] if faults is None else faults))
        attributes = {"service.name": world.__name__}
        yield (
            {"id": f"{chance.getrandbits(128):032x}", "messages": story.messages, "attributes": attributes},
            story.fault,
        )


def save(folder, simulated, thumbs=None, seed=0):
    """Writes the transcripts, and their thumbs as feedback records. Gives each run's fault by its trace id."""
    chance, faults = random.Random(seed), {}
    folder.mkdir(parents=True, exist_ok=True)
    votes = []
    with (folder / "runs.jsonl").open("w") as file:
        for run, fault in simulated:
            faults[run["id"]] = fault
            print(json.dumps(run), file=file)
            (down, up), draw = (thumbs.faulty if fault else thumbs.healthy) if thumbs else (0, 0), chance.random()
            if draw < down + up:
                verdict = "fail" if draw < down else "pass"
                votes.append({"kind": "feedback", "trace_id": run["id"], "evaluator": "thumbs", "verdict": verdict})
    if votes:
        (folder / "feedback.jsonl").write_text("".join(json.dumps(vote) + "\n" for vote in votes))
    return faults


def suggested(file):
    return [bucket["id"] for bucket in yaml.safe_load(file.read_text())["buckets"]] if file.exists() else []


def scores(records, faults, buckets):
    """For each fault, the share that its best bucket finds; and the share of healthy runs on which any fires."""
    fired = {name: {one["trace_id"] for one in records if one["buckets"][name]["value"]} for name in buckets}
    runs = {fault: {key for key in faults if faults[key] == fault} for fault in set(faults.values())}
    healthy = runs.pop(None)
    found = {
        fault: max((len(own & keys) / len(own) for keys in fired.values()), default=0) for fault, own in runs.items()
    }
    return found, len(healthy & set().union(*fired.values())) / len(healthy)
