"""Change that no bucket covers, and arms that are not alike."""

import random

import pytest

from tests.analysis.incidents import at
from tests.analysis.making import EXCLUDED, compared, failing, record, save


def arm(seed, tokens=1500, idle=0.0, tool="search", error="not_found", hour=0, agents="aab", total=200):
    chance, records = random.Random(seed), []
    for number in range(total):
        calls = 0 if chance.random() < idle else chance.randint(1, 5)
        name = chance.choice(("lookup", tool))
        fields = {
            "usage": {"input_tokens": round(tokens * chance.lognormvariate(0, 0.5)), "tool_calls": calls},
            "tools": {name: {"calls": calls, "error_types": {} if number % 10 else {error: 1}}} if calls else {},
            "duration_seconds": chance.expovariate(0.2),
            "started_at": at(hour + chance.random()),
            "labels": {"agent": chance.choice(agents)},
        }
        records.append(record({"tool_loop": False}, ending="answered", refused=not calls, **fields))
    return records


def clear(comparison):
    return {(shift.name, shift.value, shift.finding) for shift in comparison.shifts if shift.is_clear}


def test_a_model_upgrade_that_fires_no_bucket_is_told_of():
    candidate = arm(2, tokens=4120, idle=0.4, tool="browse", error="rate_limit")
    comparison = compared(arm(1), candidate)
    assert clear(comparison) == {
        ("input_tokens", None, "rose"),
        ("tool_calls", None, "fell"),
        ("answers_without_call", None, "rose"),
        ("refusals", None, "rose"),
        ("tool_mix", "search", "fell"),
        ("tool_mix", "browse", "rose"),
        ("new_error_types", "rate_limit", "new"),
    }
    dearest = max(candidate, key=lambda each: each["usage"]["input_tokens"])
    assert comparison.shifts[0].examples[0].trace_id == dearest["trace_id"]
    assert any(text.startswith("Input tokens a run rose from 1,") for text in comparison.conclusions)


def test_arms_that_are_alike_seldom_show_a_shift_or_a_warning():
    comparisons = [compared(arm(seed, total=60), arm(-seed, total=60)) for seed in range(1, 41)]
    assert sum(bool(clear(each)) for each in comparisons) <= 2
    assert sum(bool(each.warnings) for each in comparisons) <= 2


@pytest.mark.parametrize(
    ("change", "words"), [({"hour": 0.5}, "different hours"), ({"agents": "abb"}, "mix of agents")]
)
def test_arms_that_are_not_alike_are_warned_of(change, words):
    (warning,) = compared(arm(1), arm(2, **change)).warnings
    assert words in warning


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ([], 0),
        (["input_tokens"], 1),
        (["input_tokens=300"], 0),
        (["duration"], 0),
        (["output_tokens"], 3),
        (["tokns"], 2),
        (["duration=x"], 2),
    ],
)
def test_a_shift_fails_the_gate_only_when_asked(cli, tmp_path, flags, code):
    (tmp_path / "saved").write_text(cli("report", save(tmp_path / "old", arm(1)), "--format", "baseline").out)
    asked = [word for flag in flags for word in ("--fail-on-shift", flag)]
    done = cli("gate", save(tmp_path / "new", arm(2, tokens=4120)), "--baseline", tmp_path / "saved", *asked)
    assert (done.code, "Input tokens a run rose" in done.out) == (code, code != 2)


def test_the_mix_of_tools_says_which_arm_called_none(cli, tmp_path):
    text = cli("compare", save(tmp_path / "old", arm(1)), save(tmp_path / "new", arm(2, idle=1))).out
    assert "tool_mix is not comparable: the candidate called no tool." in text


def test_figures_that_old_records_lack_are_not_zero():
    assert {shift.finding for shift in compared(failing(0, 200), arm(1)).shifts} == {"unavailable"}


def test_compare_gives_the_gates_decision_and_what_to_do(cli, tmp_path):
    new = failing(40, 200, others={"no_answer": False, "pii_poison": "content_not_captured"})
    old = failing(2, 200, others={"no_answer": False, "pii_poison": False})
    page = cli("compare", save(tmp_path / "old", old), save(tmp_path / "new", new), "--format", "html").out
    findings = page.partition("Findings")[2].partition("</section>")[0]
    assert "what could be seen: pii_poison" in findings
    assert "ruled out for: no_answer" in findings
    assert [
        words for words in ("decision: FAIL", "(major, +19.0 points)", "Fix: ", new[0]["trace_id"]) if words not in page
    ] == []


@pytest.mark.parametrize(("gave_up", "finding"), [(False, "rose"), (EXCLUDED, "unavailable")])
def test_refusals_come_from_the_buckets_only_where_both_apply(gave_up, finding):
    arms = (failing(blocked, 100, "content_blocked", {"gave_up": gave_up}) for blocked in (1, 30))
    assert [shift.finding for shift in compared(*arms).shifts if shift.name == "refusals"] == [finding]
