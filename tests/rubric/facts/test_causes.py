"""The facts behind the conduct and reference packs, beyond the packs' own cases."""

import json

import pytest

from tests.rubric.helpers import holds, record_of, run_of, verdict

FAILED = {"success": False}
ACTION_BUCKETS = ("wrong_action_argument", "missing_action", "extra_action")


def differences(expected, *steps, judge=FAILED):
    record = record_of({"steps": list(steps), "judge": judge, "attributes": {"agent.reference.actions": expected}})
    return {
        bucket: [one["tool"] for one in record["buckets"][bucket].get("evidence", ())] or verdict(record, bucket)
        for bucket in ACTION_BUCKETS
        if verdict(record, bucket)
    }


def call(name, **arguments):
    return {"call": name, "arguments": arguments}


def action(name, **arguments):
    return {"name": name, "arguments": arguments}


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("read", "get_order shop.listItems mcp__crm__search_contacts order_status can_send_mms Grep run_speed_test"),
        ("write", "refund reseat_sim_card send_message update_search_index get_or_create_cart check_in bash"),
        ("neither", "think calculate transfer_to_human_agents ask_user final_answer reply"),
    ],
)
def test_a_name_tells_reads_from_writes(kind, names):
    steps = [{"call": name} for name in names.split()]
    assert holds({"calls": {"all": {"kind": kind}}}, run_of({"steps": [*steps, {"say": "Bye."}]})) is True


def test_a_parameter_outranks_an_annotation_which_outranks_the_name():
    writes, annotated = {"calls": {"any": {"kind": "write"}}}, "steps: [{call: get_token, read_only: false}]"
    assert holds(writes, annotated) is True
    assert holds(writes, annotated, read_tools=["get_*"]) is False
    assert holds(writes, "steps: [{call: refund, read_only: true}]", write_tools=["refund"]) is True
    assert holds(writes, "steps: [{call: refund}]", write_tools=["cancel"]) is False


def test_each_difference_names_its_tool():
    expected = [action("refund", order="A", amount=5), action("refund", order="B", amount=7), action("close_ticket")]
    made = call("refund", order="B", amount=7), call("refund", order="A", amount=6), call("send_coupon")
    assert differences(expected, *made) == {
        "wrong_action_argument": ["refund"],
        "missing_action": ["close_ticket"],
        "extra_action": ["send_coupon"],
    }


def test_the_evidence_names_the_argument_and_the_check():
    record = record_of(
        {
            "steps": [call("refund", order="A", amount=6), {"say": "Goodbye."}],
            "judge": FAILED | {"failed_checks": {"PASS_TO_PASS": ["tests/test_cart.py::test_total[3-4]"]}},
            "attributes": {"agent.reference.actions": [action("refund", order="A", amount=5)]},
        }
    )
    assert "argument amount differs" in record["buckets"]["wrong_action_argument"]["evidence"][0]["detail"]
    assert "check test_total passed" in record["buckets"]["broke_passing_checks"]["evidence"][0]["detail"]
    assert record["primary_bucket"] == "wrong_action_argument"


@pytest.mark.parametrize(
    "expected",
    [
        [action("book", seats=["2B", "2A"], bags="1", leg={"id": 7})],
        json.dumps([{"name": "book", "kwargs": {"bags": 1.0}}]),
        [json.dumps(action("book", bags=1))],
        [{"function": {"name": "book", "arguments": '{"bags": 1}'}}],
        [action("book", bags=9) | {"compare_args": []}],
        ["book", "get_user"],
        "book,get_user",
    ],
)
def test_spellings_of_one_action_agree(expected):
    assert differences(expected, call("book", seats=["2A", "2B"], bags=1, leg={"id": 7, "price": 90})) == {}


def test_a_reference_that_cannot_be_read_or_a_pass_explains_nothing():
    assert set(differences('[{"name": "bo', call("book")).values()) == {"attribute_unreadable"}
    assert set(differences([], call("book"), judge={"success": True}).values()) == {"judge_did_not_fail"}


def test_a_handoff_is_missing_only_if_the_judge_checks_it():
    expected = [action("transfer_to_human_agents", summary="Locked SIM.")]
    checked = FAILED | {"failed_checks": {"actions": ["transfer_to_human_agents"]}}
    assert differences(expected) == differences([], call("transfer_to_human_agents")) == {}
    assert differences(expected, judge=checked) == {"missing_action": ["transfer_to_human_agents"]}


@pytest.mark.parametrize("checks", ['{"PASS_TO_PASS": ["test_a"]}', ["PASS_TO_PASS:test_a"], "PASS_TO_PASS"])
def test_a_span_gives_failed_checks_in_an_attribute(checks):
    record = record_of({"judge": {"label": "fail"}, "attributes": {"agent.reference.failed_checks": checks}})
    assert (verdict(record, "broke_passing_checks"), verdict(record, "fact_not_communicated")) == (True, False)


@pytest.mark.parametrize(
    ("answer", "result", "expected"),
    [
        ("1,200 km", {"length": "about 1200 km"}, False),
        (["NYC", "New York"], "He moved to New York.", False),
        ("北京", "他住在北京市", False),
        ("12", "Founded in 1912.", True),
        ("yes", "Both are poets.", "no_expected_answer"),
    ],
)
def test_whether_the_expected_answer_was_retrieved(answer, result, expected):
    run = {"steps": [{"call": "search", "result": result}, {"say": "Lyon"}], "judge": FAILED}
    record = record_of(run | {"attributes": {"agent.reference.answer": answer}})
    assert verdict(record, "answer_never_retrieved") == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        *((one, True) for one in ("", [], {"results": [], "query": "x"}, {"data": {"items": []}}, {"count": 0})),
        *((one, True) for one in ({"flights": []}, {"found": False}, {"message": "No orders found"}, "0 results")),
        *((one, True) for one in ("Could not find [Ada]. Similar: ['Adam']", "Your search did not match any pages.")),
        *((one, False) for one in (0, False, [{"id": 1}], {"id": 7, "orders": []}, {"hits": [1], "errors": []})),
        ("The ship sailed from Hull in 1902 and " + "sailed on and " * 30 + "was not found again.", False),
    ],
)
def test_what_an_empty_result_looks_like(result, expected):
    steps = [{"call": "kb", "arguments": {"query": str(n)}, "result": result} for n in range(3)]
    assert verdict(record_of({"steps": [*steps, {"call": "think"}]}), "fruitless_search") is expected
