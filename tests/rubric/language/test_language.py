from dataclasses import replace

import pytest

from classifier.model.missing import CONTENT_REDACTED
from classifier.model.run import Conversation
from classifier.rubric.facts.context import RuleTimeout
from tests.rubric.helpers import hidden, holds, run_of

SHOP = """
attributes: {tenant: acme, cost: "2.5", service.name: shop}
steps:
  - user: Refund order A-81, please.
  - {call: find_order, arguments: {order_id: A-81}, result: {items: [{sku: S1234}], total: 40}}
  - {call: verify_identity, error: wrong postcode}
  - {call: refund, arguments: {order_id: A-81, amount: 400, sku: S123}, attributes: {retries: 2}}
  - say: I have refunded the order.
"""


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("{service_name: shop, attributes.tenant: [acme, globex]}", True),
        ("{attributes.cost: {above: 2, at_most: 2.5}}", True),
        ("{attributes.cost: {below: 2}}", False),
        ("{attributes.budget: {above: 2}}", "attribute_missing"),
        ("{attributes.budget: {exists: true, above: 2}}", False),
        ("{input_tokens: {above: 10}}", "usage_missing"),
        ("{calls: {any: {name: refund, arguments.amount: {above: 100}}}}", True),
        ("{calls: {any: {result.items.0.sku: S1234}}}", True),
        ("{calls: {any: {attributes.retries: 2}}}", True),
        ("{calls: {any: {arguments: {contains: a-81}, name: {like: FIND_*}}}}", True),
        ("{calls: {all: {outcome: ok}}}", False),
        ("{calls: {none: {error_message: {matches: 'time.?out'}}}}", True),
        ("{calls: {count: 3}}", True),
        ("{calls: {count: {where: {outcome: ok}, at_least: 3}}}", False),
        ("{calls: {any: {name: refund, earlier_calls: {none: {name: verify_identity, outcome: ok}}}}}", True),
        ("{calls: {any: {name: refund, earlier_calls: {none: {name: find_order, outcome: ok}}}}}", False),
        ("{calls: {any: {name: find_order, later_calls: {any: {outcome: failed}}}}}", True),
        ("{calls: {any: {name: refund, later_messages: {any: {text: {says: success}}}}}}", True),
        ("{calls: {any: {earlier_calls: {any: {result.total: {below: {field: outer.arguments.amount}}}}}}}", True),
        ("{calls: {any: {earlier_calls: {any: {name: {equals: {field: outer.name}}}}}}}", False),
        ("{calls: {any: {argument_values: {any: {key: order_id, seen_earlier: false}}}}}", False),
        ("{calls: {any: {argument_values: {any: {key: sku, seen_earlier: false}}}}}", True),
        ("{calls: {any: {name: refund, run.answer: {says: success}}}}", True),
        ("{any_of: [{ending: budget}, {not: {answer: {empty: true}}}]}", True),
        ("{answer: {contains: [$100, $$refunded]}}", False),
    ],
)
def test_a_rule_on_a_whole_run(rule, expected):
    assert holds(rule, SHOP) == expected


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("{calls: {any: {name: refund}}}", True),
        ("{calls: {any: {name: delete}}}", "spans_missing"),
        ("{calls: {all: {outcome: ok}}}", False),
        ("{calls: {none: {name: delete}}}", "spans_missing"),
        ("{calls: {count: {at_least: 3}}}", True),
        ("{calls: {count: {at_most: 2}}}", False),
        ("{calls: {count: {equals: 5}}}", "spans_missing"),
        ("{calls: {count: {not_equals: 5}}}", "spans_missing"),
        ("{calls: {any: {name: refund, earlier_calls: {none: {name: approve}}}}}", "spans_missing"),
        ("{calls: {any: {argument_values: {any: {key: sku, seen_earlier: false}}}}}", "spans_missing"),
        ("{attributes.tenant: {exists: true}}", "spans_missing"),
    ],
)
def test_lost_spans_leave_witnesses_and_void_absences(rule, expected):
    assert holds(rule, hidden(run_of(SHOP), "root_span")) == expected


def test_a_count_is_settled_when_the_hidden_items_cannot_change_it():
    run = hidden(run_of(SHOP), "content")
    assert holds("{calls: {count: {where: {arguments.amount: 1}, at_least: 4}}}", run) is False
    assert holds("{calls: {count: {where: {arguments.amount: 1}, at_least: 3}}}", run) == "content_not_captured"


def test_one_scrubbed_value_leaves_its_neighbours_readable():
    run = run_of("steps: [{call: mail, arguments: {to: x, subject: hello}}]")
    run.calls[0].arguments["to"] = CONTENT_REDACTED
    assert holds("{calls: {any: {arguments: {contains: hello}}}}", run) is True
    assert holds("{calls: {any: {arguments: {contains: goodbye}}}}", run) == "content_redacted"
    assert holds("{calls: {any: {arguments.subject: goodbye}}}", run) is False


def test_a_parallel_call_is_not_earlier():
    run = """
    steps:
      - {call: verify_identity, result: {token: T9}}
      - {call: refund, arguments: {token: T9}, parallel: true}
    """
    assert holds("{calls: {any: {name: refund, earlier_calls: {empty: true}}}}", run) is True
    assert holds("{calls: {any: {argument_values: {any: {seen_earlier: false}}}}}", run) is True


def test_calls_of_earlier_turns_are_context_and_never_fire():
    run = run_of("steps: [{call: refund}]")
    earlier = replace(run.calls[0], name="verify_identity", position=-1, turn=-1)
    run.conversation = Conversation(earlier_calls=[earlier])
    assert holds("{calls: {any: {name: refund, earlier_calls: {any: {name: verify_identity}}}}}", run) is True
    assert holds("{calls: {any: {name: verify_identity}}}", run) is False


def test_parameters_are_operands():
    assert holds("{calls: {any: {name: $risky}}}", SHOP, risky=["refund", "delete"]) is True
    assert holds("{$limit: {exists: true}}", SHOP, limit=None) is False


def test_order_rules_fit_the_step_budget_unless_they_compare_every_pair():
    run = run_of({"steps": [{"call": f"tool{number}"} for number in range(3000)]})
    assert holds("{calls: {any: {earlier_calls: {any: {outcome: failed}}}}}", run) is False
    with pytest.raises(RuleTimeout):
        holds("{calls: {any: {earlier_calls: {any: {outcome: {equals: {field: outer.name}}}}}}}", run)
