import pytest
from msgspec.structs import replace

from classifier.dialects.content.documents import as_documents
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


@pytest.mark.parametrize(
    ("value", "answer", "expected"),
    [
        (12.5, "It costs $12.50.", True),
        (1200.5, "Cela fait 1\u202f200,50 €.", True),
        (1200, "Aisle 1 2000", False),
        (7, "It costs USD7.", True),
        (7, "Order AB7", False),
        (0.1 + 0.2, "It costs 0.30.", True),
        ("12.50", "Es kostet 12,5 Euro.", True),
        (1200, "That is 1,200.00 dollars", True),
        (1200.5, "Das sind 1.200,50 €", True),
        (-40, "You owe 40.", True),
        (12, "It costs $120, or 12.99 a month.", False),
        (81, "See order A81.", False),
        ("A-81", "Order a-81 is on its way.", True),
        ("007", "Agent 7", False),
        (["x1", "y2"], "Take y2.", True),
        (None, "None of them.", False),
        ("", "Anything", False),
    ],
)
@pytest.mark.parametrize("test", ["contains", "mentions"])
def test_a_text_can_hold_another_fields_value(test, value, answer, expected):
    rule = {"calls": {"any": {"run.answer": {test: {"field": "result.price"}}}}}
    run = run_of({"steps": [{"call": "quote", "result": {"price": value}}, {"say": answer}]})
    assert holds(rule, run) is expected
    assert holds(rule, hidden(run, "content")) == "content_not_captured"


@pytest.mark.parametrize(
    ("phrase", "expected"), [("late", False), ("CAN'T translate", True), ("that sorry", True), ("退款", True)]
)
def test_mentions_reads_whole_words(phrase, expected):
    run = run_of({"steps": [{"say": "I can’t  translate that, sorry. 无法退款。"}]})
    assert holds({"answer": {"mentions": phrase}}, run) is expected


def test_a_documents_metadata_can_be_read():
    run = run_of("steps: [{retrieve: [{id: a, metadata: {status: archived}}, {id: b}]}]")
    rule = "{documents: {any: {metadata.status: archived}}}"
    assert [holds(rule, run), holds(rule, hidden(run, "content"))] == [True, "content_not_captured"]
    (found,) = as_documents([{"id": "a", "text": "Hello", "year": 2019, "metadata": '{"status": "archived"}'}])
    assert found.metadata == {"id": "a", "year": 2019, "status": "archived"}


@pytest.mark.parametrize("test", ["2", "{exists: true}"])
def test_hiding_attributes_hides_those_of_steps(test):
    rule = f"{{calls: {{any: {{attributes.retries: {test}}}}}}}"
    assert holds(rule, hidden(run_of(SHOP), "attributes")) == "spans_missing"
    assert holds(rule, hidden(run_of(SHOP), "root_span")) is True
