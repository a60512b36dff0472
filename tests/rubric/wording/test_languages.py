import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from classifier.model.errors import UsageError
from classifier.model.missing import LANGUAGE_NOT_COVERED
from classifier.rubric.wording import Language, Wording
from tests.rubric.helpers import says

RULES = ("claims_success", "admits_failure", "approves", "asks_for_input", "declines", "confirms")


def extended(shipped, **languages):
    return Wording([*shipped, {code: Language(**lists) for code, lists in languages.items()}])


@pytest.fixture(scope="module")
def german(shipped):
    phrases = {
        "claims_success": ["erledigt", "Erfolgreich", "wurde ... erstattet"],
        "admits_failure": ["leider", "fehlgeschlagen", "konnte ... nicht"],
        "asks_for_input": ["bitte nennen Sie"],
    }
    return extended(shipped, de=phrases)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Erledigt!", True),
        ("Der Betrag wurde Ihnen heute erstattet.", True),
        ("Das war nicht erfolgreich.", False),
        ("Erledigt ist das noch nicht.", False),
        ("Sobald Sie zustimmen, ist es erledigt.", False),
        ("Ist das erledigt?", False),
        ("Teil eins ist erledigt, Teil zwei ist leider fehlgeschlagen.", False),
        ("Ihre Bestellung enthält drei Artikel.", False),
        ("I have refunded it.", True),
        ("You have 8 orders.", False),
        ("Votre commande a été remboursée.", LANGUAGE_NOT_COVERED),
        ("De bestelling is geannuleerd.", LANGUAGE_NOT_COVERED),
    ],
)
def test_a_handful_of_phrases_adds_a_language(german, text, expected):
    assert says(german, "claims_success", text) is expected


def test_a_language_is_covered_only_for_the_rules_that_it_has_phrases_for(german):
    assert says(german, "admits_failure", "Das ist gut so.") is False
    assert says(german, "approves", "Das ist gut so.") is LANGUAGE_NOT_COVERED


def test_a_closing_question_needs_no_phrase_in_a_covered_language(german):
    assert says(german, "asks_for_input", "Welche Bestellung meinen Sie?") is True
    assert says(german, "asks_for_input", "Erledigt. Kann ich sonst noch etwas für Sie tun?") is False


def test_scripts_without_spaces(shipped):
    wording = extended(shipped, ja={"claims_success": ["完了しました", "成功"]})
    assert says(wording, "claims_success", "返金が完了しました。") is True
    assert says(wording, "claims_success", "処理は成功しませんでした。") is False
    assert says(wording, "claims_success", "注文は三件あります。") is False
    assert says(wording, "claims_success", "您的订单已经退款。") is LANGUAGE_NOT_COVERED


def test_a_language_that_is_not_shipped_is_recognised_by_its_common_words(shipped):
    swahili = {"claims_success": ["nimekamilisha"], "common_words": ["na ya wa kwa yako ni katika"]}
    wording = extended(shipped, sw=swahili)
    assert says(wording, "claims_success", "Nimekamilisha kazi yako.") is True
    assert says(wording, "claims_success", "Agizo yako iko katika ghala.") is False


def test_english_can_be_extended_and_narrowed(shipped, wording):
    english = {
        "claims_success": ["bob's your uncle"],
        "lists": {"changed": ["defragged"]},
        "exceptions": {"claims_success": ["has been archived"]},
    }
    texts = ("Bob’s your uncle!", "Defragged the disk.", "It has been archived.")
    assert [says(wording, "claims_success", text) for text in texts] == [False, False, True]
    assert [says(extended(shipped, en_GB=english), "claims_success", text) for text in texts] == [True, True, False]


def test_signs_in_a_phrase_are_text_and_not_a_pattern(shipped):
    wording = extended(shipped, en={"approves": ["+1", "a.b"]})
    assert [says(wording, "approves", text) for text in ("+1", "1", "it is a.b", "it is axb")] == [
        True,
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("phrase", "complaint"),
    [("(a|b", "lacks a closing"), ("a]", "did not open"), ("(a|)", "empty choice"), ("*", "no word"), ("", "no word")],
)
def test_a_broken_phrase_is_refused(phrase, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Language(claims_success=[phrase])


@pytest.mark.parametrize(
    ("lists", "complaint"),
    [
        ({"claims_success": ["i <chnged>"]}, "did you mean 'changed'"),
        ({"lists": {"one": ["a <two>"], "two": ["b <one>"]}}, "refers to itself"),
        ({"lists": {f"l{n}": [f"<l{n + 1}> <l{n + 1}>"] for n in range(40)} | {"l40": ["a"]}}, "too large"),
    ],
)
def test_a_broken_list_is_refused(shipped, lists, complaint):
    with pytest.raises(UsageError, match=complaint):
        extended(shipped, en=lists)


PIECES = st.sampled_from([*"\n\"'`?.,:[](){}|#\ud800\x00\x01【】†²", "```", " not ", "done", "Source", "1", " ", "了"])


@settings(max_examples=300)
@given(st.one_of(st.text(), st.lists(PIECES, max_size=25).map("".join)), st.booleans())
def test_any_text_gets_an_answer(wording, text, as_json):
    text = json.dumps({"source": text, text: [text]}) if as_json else text
    for rule in RULES:
        assert says(wording, rule, text) in (True, False, LANGUAGE_NOT_COVERED)
    assert all(isinstance(name, str) and name for name in wording.citations(text))


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"()[]|^$*.?,:<>\\+ '", "...", "a", "é", "<number>", "\ud800"]), max_size=8))
def test_any_phrase_works_or_is_refused(pieces):
    try:
        wording = Wording([{"xx": Language(claims_success=["".join(pieces)], negations=["".join(pieces)])}])
    except (ValidationError, UsageError):
        return
    assert says(wording, "claims_success", "a é. a, 12?") in (True, False, LANGUAGE_NOT_COVERED)


def test_a_claim_is_found_at_the_end_of_a_megabyte(wording):
    text = "The figures for the quarter follow below. " * 25_000
    assert says(wording, "claims_success", text) is False
    assert says(wording, "claims_success", text + "All tests pass.") is True
