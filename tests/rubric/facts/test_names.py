"""No content in a name: what the application does not vouch for is kept only if it is a few plain words."""

import random
import string

import pytest

from classifier.model.names import plain_code, plain_name, plain_span_name
from classifier.model.record import encode_record
from tests.dialects.recorded import records_of, traces_in
from tests.dialects.scripts import Agent, Call, Say
from tests.dialects.tracing import Standard
from tests.monitoring.metrics.test_metrics import samples
from tests.monitoring.samples import new_metrics
from tests.rubric.helpers import record_of

CONTENT = """sk-live-9fQ2xLm4Tz7Rb1Wc ghp_aBcDeFgHiJkLmNoPqRsTuV AKIAIOSFODNN7EXAMPLE xoxb-12-qwrtpzkdhs ana@example.com
card_4111111111111111 a3f9c2e1 eyJhbGciOiJIUzI1NiJ9 deadbeefcafebabe sk-proj-madeupkey
hf_kWnRoaTeuPbiLsoVaeMx 我的订单在哪里
please_send_the_money_to_my_old_account_by_noon_or_i_will_call_the_bank
""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", ["search_web", "getOrderV2", "mcp__github__create_issue", "s3.put_object", "HTTPGet"])
def test_plain_names_are_kept(name):
    assert plain_name(name) == name


@pytest.mark.parametrize("code", ["404", "-32602", "ORA-00942", "42P01", "ECONNRESET", "openai.BadRequestError"])
def test_codes_are_kept(code):
    assert plain_code(code) == code


def test_random_keys_are_not_kept():
    draw = random.Random(3).choices
    alphabets = (string.ascii_letters + string.digits, string.hexdigits[:16], string.ascii_uppercase + string.digits)
    keys = ["key_" + "".join(draw(alphabet, k=size)) for alphabet in alphabets for size in (24, 32) for _ in range(200)]
    assert [key for key in keys if plain_name(key) or plain_code(key)] == []


@pytest.mark.parametrize("content", CONTENT)
def test_content_reaches_no_record_as_a_tool_a_key_or_a_code(content):
    steps = [
        {"call": content, "error": "no such tool"},
        {"call": "refund", "arguments": {content: "<EMAIL_ADDRESS>"}, "result": {"error": {"code": content}}},
        {"say": "That did not work."},
    ]
    record = record_of({"tools": {"refund": None}, "steps": steps})
    assert {"unknown_tool", "pii_poison"} <= set(record["fired"])
    assert content.encode() not in encode_record(record)


@pytest.mark.parametrize(("offered", "error"), [(True, "timed out"), (False, None)])
def test_an_odd_name_is_kept_when_it_is_offered_or_worked(offered, error):
    name = "fn_7f3a9c2e_lookup"
    step = {"call": name, "error": error} if error else {"call": name}
    record = record_of({"steps": [step], **({"tools": {name: None}} if offered else {})})
    assert list(record["tools"]) == [name]
    assert "unconfirmed" not in record["tools"][name]


def test_a_name_that_only_the_model_wrote_is_no_metric_label():
    steps = [{"call": "search_web", "error": "no such tool"}, {"call": "refund", "error": "timed out"}]
    record = record_of({"tools": {"refund": None}, "steps": steps})
    assert list(record["tools"]) == ["search_web", "refund"]
    metrics = new_metrics()
    metrics.count_records([record])
    assert {one.labels["tool"] for one in samples(metrics, "agent_tool_calls_total")} == {"(other)", "refund"}


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("Support Agent", True),
        ("POST /chat", True),
        ("agent_run [billing]", True),
        ("Senior Research Analyst", True),
        ("customer support agent", True),
        ("book flight to Paris", False),
        ("Wo ist meine Bestellung", False),
        ("Refund Jane Miller today", False),
        ("reset my password", False),
        ("Order 88231 late?", False),
        ("tell Ana that the lease ends soon", False),
    ],
)
def test_a_span_names_an_agent_only_in_plain_words(name, kept):
    traced = Standard(Agent(Call("get_order"), Say("It has shipped."), name=None))
    traced.spans[-1]["name"] = name
    (record,) = records_of(*traces_in(*traced.messages()))
    assert record["labels"]["agent"] == plain_span_name(name) == (name if kept else None)
