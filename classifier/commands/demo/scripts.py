"""What the demo's models say and what their tools answer. Nothing here names a bucket: the service must find them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class ScriptedCall:
    """The model asks for a tool, which returns `result`."""

    tool: str
    arguments: Mapping[str, Any]
    result: Any
    error_type: str | None = None


@dataclass(frozen=True, slots=True)
class Say:
    text: str


@dataclass(frozen=True, slots=True)
class Outage:
    """The model's provider refuses the request."""

    error_type: str


@dataclass(frozen=True, slots=True)
class Script:
    prompt: str
    steps: Sequence[ScriptedCall | Say | Outage]
    verdict: bool | None = None
    """What an outside judge makes of the run, where one is reached."""


@dataclass(frozen=True, slots=True)
class ScriptedAgent:
    service: str
    name: str
    version: str
    model: str
    tools: Mapping[str, Sequence[str]]
    """Each tool's parameters, all of them required strings."""
    scripts: Sequence[tuple[Script, int]]
    """Its scripts, and how often each is played in one round."""
    captures_content: bool = True
    judged: bool = False


class ScriptedRun(NamedTuple):
    agent: ScriptedAgent
    script: Script
    tenant: str | None = None
    age_seconds: float = 0
    """Its spans are dated this far back, so that hours of traffic can be played in seconds."""


_REFUND = "Order A-1042 arrived broken. Please refund it."
_LOOKUP = ScriptedCall("lookup_order", {"order_id": "A-1042"}, {"status": "delivered", "total": "59.00"})
_PAY = ScriptedCall("issue_refund", {"order_id": "A-1042", "amount": "59.00"}, {"refund_id": "R-311"})
_SEARCH = ScriptedCall("find_orders", {"email": "ada@example.com"}, {"orders": []})
_REFUNDED = Script(_REFUND, [_LOOKUP, _PAY, Say("I have refunded 59.00 to your card. The reference is R-311.")])
_GOES_IN_CIRCLES = Script(
    "Refund my last order. My address is ada@example.com.",
    [_SEARCH, _SEARCH, _SEARCH, Say("I could not find an order under that address.")],
)
_RATE_LIMITED = Script(_REFUND, [_LOOKUP, Outage("RateLimitError")])
_USES_THE_PLACEHOLDER = Script(
    "Refund my last order. My address is <EMAIL_ADDRESS>.",
    [
        ScriptedCall("find_orders", {"email": "<EMAIL_ADDRESS>"}, {"orders": []}),
        Say("I could not find an order under that address."),
    ],
)


def _refunds(version: str, scripts: Sequence[tuple[Script, int]]) -> ScriptedAgent:
    tools = {"lookup_order": ["order_id"], "find_orders": ["email"], "issue_refund": ["order_id", "amount"]}
    return ScriptedAgent("support", "refunds", version, "scripted-large", tools, scripts)


# The release cures most of the circling, and adds a redaction step that the model is not told about.
BEFORE_RELEASE = _refunds(
    "1.7.0", [(_REFUNDED, 80), (_GOES_IN_CIRCLES, 14), (_RATE_LIMITED, 5), (_USES_THE_PLACEHOLDER, 1)]
)
AFTER_RELEASE = _refunds(
    "1.8.0", [(_REFUNDED, 80), (_GOES_IN_CIRCLES, 2), (_RATE_LIMITED, 4), (_USES_THE_PLACEHOLDER, 14)]
)

_BUG = "parse_date fails on leap days. Fix it."
_READ = ScriptedCall("read_file", {"path": "dates.py"}, "def parse_date(text): ...")
_EDIT = ScriptedCall("edit_file", {"path": "dates.py", "patch": "-28\n+days_in(month, year)"}, "1 hunk applied")
_WANDERING = [
    ScriptedCall("read_file", {"path": f"{name}.py"}, f"# {name}") for name in ("dates", "zones", "locale", "io")
]

JUDGED = ScriptedAgent(
    "coding",
    "bug-fixer",
    "0.4.2",
    "scripted-large",
    {"read_file": ["path"], "edit_file": ["path", "patch"]},
    [
        (Script(_BUG, [_READ, _EDIT, Say("I have fixed the leap-day bug in dates.py.")], verdict=True), 21),
        (Script(_BUG, [_READ, Say("I was unable to find the cause.")], verdict=False), 4),
        (Script(_BUG, [_READ, Say("Done. I have successfully fixed the bug.")], verdict=False), 3),
        (Script(_BUG, _WANDERING), 2),
    ],
    judged=True,
)

_QUESTION = "What did we last agree with this supplier?"
_FIND = ScriptedCall("search_mail", {"query": "supplier terms"}, ["Net 30, agreed in March"])

# A third of its runs go wrong in ways that only their content shows.
CONTENT_OFF = ScriptedAgent(
    "research",
    "mail-analyst",
    "2.1.0",
    "scripted-small",
    {"search_mail": ["query"]},
    [
        (Script(_QUESTION, [_FIND, Say("Payment within 30 days, agreed in March.")]), 20),
        (
            Script(
                _QUESTION, [ScriptedCall("search_mail", {"query": "from:<EMAIL_ADDRESS>"}, []), Say("No mail matches.")]
            ),
            6,
        ),
        (Script(_QUESTION, [_FIND, _FIND, _FIND, Say("Payment within 30 days.")]), 4),
    ],
    captures_content=False,
)
