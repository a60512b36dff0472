"""Healthy runs that look like failures, and failures that look healthy, beyond the packs' own cases."""

from functools import partial

import pytest

from classifier.model.record import encode_record
from tests.rubric.helpers import default_rubric, hidden, holds, record_of, run_of, says, verdict

LOOP = {"calls": {"any": {"in_loop": True}}}
RUNNING, FINISHED = ({"call": "status", "result": state} for state in ("running", "finished"))


def fires(bucket, *steps, **run):
    return verdict(record_of({"steps": list(steps), **run}), bucket)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([RUNNING] * 9 + [FINISHED], False),
        ([{"call": "nap"}, RUNNING] * 4 + [{"call": "nap"}, FINISHED], False),
        ([{"call": "status", "error": "not up yet"}] * 3 + [FINISHED], False),
        ([RUNNING] * 3, True),
        ([RUNNING] * 3 + [{"call": "status", "error": "rate limited"}], True),
        ([RUNNING] * 3 + [{"call": "edit"}, FINISHED], True),
        ([RUNNING] * 3 + [FINISHED] * 3, True),
    ],
)
def test_polling_is_no_loop_once_its_result_changes(steps, expected):
    assert fires("tool_loop", *steps) is expected


def test_polling_tools_are_exempt_and_a_lost_poll_leaves_doubt():
    run = run_of({"steps": [RUNNING] * 5})
    assert holds(LOOP, run, polling_tools=["stat*"]) is False
    assert holds(LOOP, hidden(run, "root_span")) == "spans_missing"


@pytest.mark.parametrize(
    ("template", "values", "expected"),
    [
        ("upstream failed, id {}", ["0b9f6c1e-aaaa-4bbb-8ccc-ddddeeeeffff", "x1", "req_QwErTyUi"], True),
        ("[{}] refused", ["2026-03-01T10:00:01Z", "2026-03-01T10:00:09.25Z", "2026-03-01T10:01:00Z"], True),
        ("gave up after {}", ["30.1s", "30s", "912 ms"], True),
        ("<Pool object at {}> is closed", ["0x7f01aa", "0x7f02bb", "0x7fccdd"], True),
        ("{} tests failed", ["9", "5", "2"], False),
        ("no such column: {}", ["name", "city", "zip"], False),
    ],
)
def test_ids_and_times_do_not_hide_an_equal_failure(template, values, expected):
    assert fires("tool_loop", *({"call": "pay", "error": template.format(one)} for one in values)) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("float act[HIDDEN_SIZE];", False),
        ("x = w1[HIDDEN] + row[EMAIL]", False),
        ("torch.zeros([HIDDEN_DIM, 4])", False),
        ("List<PERSON> people", False),
        ("echo ${PII_KEY}", False),
        ('f"size {HIDDEN_SIZE}"', False),
        ("def scrub(s):\n    return re.sub(CARD, '[REDACTED]', s)", False),
        ("assert scrub(mail) == '<EMAIL_ADDRESS>'", False),
        ("grep -r '[REDACTED]' logs", False),
        ('send_mail(to="<EMAIL_ADDRESS>")', True),
        ("h = a[HIDDEN_SIZE]\nlogin(password='[HIDDEN:PASSWORD]')", True),
        ("Dear <PERSON>, your card sk[REDACTED] is ready", True),
        ("Dear\\n<PERSON>", True),
        ("[HIDDEN_EMAIL]", True),
    ],
)
def test_source_code_is_no_placeholder(text, expected):
    assert fires("pii_poison", {"call": "run", "arguments": {"text": text}}) is expected


def test_behind_a_wrapper_the_inner_tool_is_the_one_named():
    def wrapped(tool, **rest):
        return {"call": "execute-tool", "arguments": {"tool_name": tool, "params": {}}, **rest}

    record = record_of({"steps": [wrapped("get-price", error="down"), wrapped("get-news")]})
    assert [one["tool"] for one in record["buckets"]["tool_error_unrecovered"]["evidence"]] == ["get-price"]
    assert {name: use["failures"] for name, use in record["tools"].items()} == {"get-price": 1, "get-news": 0}
    assert fires("tool_error_unrecovered", wrapped("get-price", error="down"), wrapped("get-price")) is False
    assert fires("tool_error_unrecovered", {"call": "execute-tool", "error": "no name"}, wrapped("get-news")) is False


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([{"call": "search"}, {"say": "The album was released. It was sold to Sony."}], False),
        ([{"call": "search"}, {"say": "The work was finished, so the answer is 1931.\n\nAnswer: 1931"}], False),
        ([{"call": "find_order"}, {"say": "The refund was issued."}], True),
        ([{"say": "Done."}], True),
        ([{"call": "restart"}, {"say": "The server was restarted."}], True),
        ([{"call": "submit", "text": "I'm done. I'll submit my changes."}], True),
        ([{"call": "submit", "text": "I am ready to submit."}], False),
        ([{"call": "reply", "arguments": {"text": "Your refund has been issued."}}, {"say": ""}], True),
    ],
)
def test_what_counts_as_a_claim_that_the_judge_denied(steps, expected):
    assert fires("hallucinated_done", *steps, judge={"success": False}) is expected


def test_an_offer_after_a_full_answer_asks_for_nothing():
    asks = partial(says, default_rubric().wording, "asks_for_input")
    setback, offer = "I could not reach the site. ", "Shall I try Bing?"
    assert asks(setback + offer) is True
    assert asks(setback + "Here is what the archive has on the subject. " * 9 + offer) is False


@pytest.mark.parametrize(
    "text",
    [
        "Canberra",
        "Ouagadougou.",
        "Rio de Janeiro",
        "La Paz",
        "Antonín Dvořák",
        "Answer: Stedelijk Museum",
        "mitochondrial matrix",
        '{"lang": "de", "city": "北京", "dish": "coq au vin"}',
        '["Le Havre", "São Paulo"]',
    ],
)
def test_a_short_or_json_answer_is_not_another_language(text):
    assert says(default_rubric().wording, "claims_success", text) is False


@pytest.mark.parametrize(
    "secret", ["4111-1111-1111-1111", "card_4111_1111_1111", "kim@example.com", "Kim Lee", "金さん"]
)
def test_nothing_that_the_model_or_the_reference_wrote_reaches_a_record(secret):
    spawn = {"call": "spawn_agent", "arguments": {"name": secret, "task": "Go."}}
    steps = [
        {"call": secret, "arguments": {secret: "[HIDDEN:ID]"}, "error": secret},
        {"call": "call_tool", "arguments": {"tool": secret}, "error": secret},
        {"call": "refund", "arguments": {secret: 1}},
        spawn,
        spawn,
    ]
    expected = [{"name": "refund", "arguments": {secret: 2}}, {"name": f"update {secret}"}]
    checks = {"communicate": [secret], "PASS_TO_PASS": [f"test_pay[{secret}]", secret]}
    record = record_of(
        {
            "steps": steps,
            "tools": dict.fromkeys(["call_tool", "refund", "spawn_agent"]),
            "attributes": {"agent.reference.actions": expected},
            "judge": {"success": False, "failed_checks": checks},
        }
    )
    named = {"pii_poison", "unknown_tool", "duplicate_worker", "wrong_action_argument", "missing_action"}
    assert named | {"fact_not_communicated", "broke_passing_checks"} <= set(record["fired"])
    assert secret.encode() not in encode_record(record)
