"""Users' rules, scopes, waivers, shadow buckets and detectors."""

import pytest

from tests.rubric.helpers import transcript, write, write_lines
from tests.worker.traces import message, run_spans, trace_id

ID = "ab" * 16
RUBRIC = """\
parameters: {limit: 100}
buckets:
  - id: large_refund
    description: A refund is over the limit.
    severity: major
    fix: Cap refunds.
    shadow: true
    applies_when:
      - {calls: {any: {name: refund}}, otherwise: no_refund}
    rule:
      calls:
        any:
          name: refund
          arguments.amount: {above: $limit}
          earlier_calls:
            none: {name: approve}
    cases:
      - {name: large, expect: fires, run: {steps: [{call: refund, arguments: {amount: 400}}]}}
      - {name: small, expect: quiet, run: {steps: [{call: refund, arguments: {amount: 4}}]}}
      - {name: hidden, expect: unavailable, hide: content}
  - id: tool_loop
    scope: {service_name: {not_equals: batch}}
  - id: no_answer
    rule:
      calls:
        count: {where: {name: refund}, at_least: 2}
    cases:
      - {name: two, expect: fires, run: {steps: [{call: refund}, {call: refund}]}}
      - {name: one, expect: quiet, run: {steps: [{call: refund}]}}
      - {name: lost, expect: unavailable, hide: root_span, run: {steps: [{call: refund}]}}
scopes:
  - when: {service_name: vip}
    parameters: {limit: 1000}
    waive: [pii_poison]
  - when: {attributes.tier: free}
    skip: [provider_error]
"""
REFUND = ("refund", {"amount": 400}, "done")


@pytest.fixture
def explain(cli, tmp_path):
    def run(*calls, rubric=RUBRIC, style="json", **attributes):
        source = write_lines(tmp_path, [transcript(*calls, id=ID, attributes=attributes)])
        done = cli("explain", ID, source, "--rubric", write(tmp_path, rubric), "--format", style)
        assert done.code == 0, done.err
        return done.json()["runs"][0] if style == "json" else done.out

    return run


def account(bucket):
    clauses = [(clause["line"], clause["text"], clause["holds"]) for clause in bucket["clauses"]]
    return bucket["verdict"], bucket["decided_by"], clauses


def test_a_rule_that_fires_gives_each_clause_its_line_step_and_parameter(explain, tmp_path):
    run = explain(("look", {}, "ok"), REFUND)
    bucket = run["buckets"]["large_refund"]
    assert account(bucket) == (
        "fires",
        "rule",
        [
            (13, "calls: any: name: refund", True),
            (14, "calls: any: arguments.amount: above: $limit", True),
            (16, "calls: any: earlier_calls: none: name: approve", True),
        ],
    )
    [refund] = (step for step in run["steps"] if step["name"] == "refund")
    amount = bucket["clauses"][1]
    assert (amount["found"], amount["steps"]) == ("arguments.amount is 400", [refund["position"]])
    assert amount["parameters"] == [{"name": "limit", "value": "100", "file": str(tmp_path / "rubric.yaml"), "line": 1}]
    assert refund["evidence_of"] == ["large_refund"]
    assert "(major; in shadow, so it flags no run)" in explain(REFUND, style="text")


def test_a_quiet_rule_gives_the_clause_that_stopped_each_step(explain):
    bucket = explain(("approve", {}, "ok"), REFUND)["buckets"]["large_refund"]
    assert account(bucket)[2] == [
        (13, "calls: any: name: refund", False),
        (16, "calls: any: earlier_calls: none: name: approve", False),
    ]


def test_a_count_says_how_many_there_are(explain):
    [clause] = explain(REFUND, REFUND)["buckets"]["no_answer"]["clauses"]
    assert (clause["line"], clause["found"], len(clause["steps"])) == (26, "calls has 2", 2)
    assert clause["text"] == "calls: count: {where: {name: refund}, at_least: 2}"


def test_a_precondition_or_a_buckets_scope_says_why_it_does_not_apply(explain):
    buckets = explain(("look", {}, "ok"), **{"service.name": "batch"})["buckets"]
    assert account(buckets["large_refund"]) == (
        "not_applicable",
        "applies_when",
        [(9, "calls: any: name: refund", False)],
    )
    assert account(buckets["tool_loop"]) == (
        "not_applicable",
        "scope",
        [(22, "service_name: not_equals: batch", False)],
    )


def test_scopes_waive_skip_and_set_parameters(explain):
    run = explain(REFUND, **{"service.name": "vip", "tier": "free"})
    waived, skipped = run["buckets"]["pii_poison"], run["buckets"]["provider_error"]
    assert account(waived) == ("not_applicable", "waive", [(32, "service_name: vip", True)])
    assert (waived["line"], skipped["decided_by"], skipped["line"]) == (34, "skip", 36)
    [limit] = run["buckets"]["large_refund"]["clauses"][0]["parameters"]
    assert (limit["value"], limit["line"]) == ("1000", 33)
    assert [scope["holds"] for scope in explain(REFUND, tier="free")["scopes"]] == [False, True]


def test_a_scope_that_cannot_be_told_is_named_where_it_matters(cli, tmp_path):
    (tmp_path / "rootless.pb").write_bytes(message(*run_spans(trace_id(1))[:-1]))
    rubric = write(tmp_path, RUBRIC)
    done = cli("explain", trace_id(1), tmp_path / "rootless.pb", "--rubric", rubric, "--format", "json")
    buckets = done.json()["runs"][0]["buckets"]
    assert account(buckets["provider_error"]) == ("unavailable", "scopes", [(35, "attributes.tier: free", None)])
    assert account(buckets["run_aborted"])[:2] == ("unavailable", "rule")


PLUGIN = """\
def refunds(run):
    if any(call.name == "crash" for call in run.calls):
        raise KeyError("oops")
    return [call for call in run.calls if call.arguments.get("amount", 0) > 100]
"""
DETECTED = RUBRIC[: RUBRIC.index("    applies_when")].replace("parameters: {limit: 100}\n", "") + (
    "    detector: refunds\n" + RUBRIC[RUBRIC.index("    cases") : RUBRIC.index("  - id: tool_loop")]
)


def test_a_detector_gives_its_steps_or_its_error(explain, tmp_path, monkeypatch):
    write(tmp_path, PLUGIN, "explained_rules.py")
    (info := tmp_path / "explained_rules-1.0.dist-info").mkdir()
    write(info, "Metadata-Version: 2.1\nName: explained-rules\nVersion: 1.0\n", "METADATA")
    write(info, "[trace_classifier.detectors]\nrefunds = explained_rules:refunds\n", "entry_points.txt")
    monkeypatch.syspath_prepend(tmp_path)
    text = explain(REFUND, rubric=DETECTED, style="text")
    assert "tool refund (ok)  <- large_refund" in text
    assert f"the Python detector refunds found it  [{tmp_path}/rubric.yaml:7]" in text
    assert "detector refunds found nothing" in explain(("refund", {"amount": 1}, "ok"), rubric=DETECTED, style="text")
    broken = explain(("crash", {}, "ok"), rubric=DETECTED)["buckets"]["large_refund"]
    assert (broken["reason"], broken["error"]) == ("rule_error", f"KeyError: 'oops' ({tmp_path}/explained_rules.py:3)")
