import pytest

CITED = [
    ("Refunds take 5 days [1].", ["1"]),
    ("Refunds take five days[2].", ["2"]),
    ("It takes five days.[1][3]", ["1", "3"]),
    ("See the policy [1, 2] and the terms [2; 4].", ["1", "2", "4"]),
    ("Several say so [1-3].", ["1", "2", "3"]),
    ("It is free [doc-3].", ["doc-3"]),
    ("It is free [DOC-3, kb/returns#2].", ["DOC-3", "kb/returns#2"]),
    ("It is free [refund-policy].", ["refund-policy"]),
    ("It is free [[doc_7]].", ["doc_7"]),
    ("It is free [Doc 2].", ["2"]),
    ("It is free [source: Returns FAQ].", ["Returns FAQ"]),
    ("It is free [Source 1, Source 2].", ["1", "2"]),
    ("It is free (Source: handbook.pdf, p. 4).", ["handbook.pdf"]),
    ("It is free (see doc-9).", ["doc-9"]),
    ("It is free (handbook.pdf).", ["handbook.pdf"]),
    ("It is free (https://example.com/faq).", ["https://example.com/faq"]),
    ("It is free【4†handbook.pdf】.", ["handbook.pdf"]),
    ("It is free【4:1†source】 and fast【3†L1-L4】.", ["2", "3"]),
    ("Read [the policy](https://example.com/a_(b)) first.", ["https://example.com/a_(b)"]),
    ("It is free[^1].\n\n[^1]: https://example.com/faq", ["https://example.com/faq"]),
    ("It is free [1].\n\nSources:\n[1] handbook.pdf\n[2] terms.md", ["handbook.pdf", "terms.md"]),
    ("It is free [1].\n\n**References**\n1. https://example.com/faq", ["https://example.com/faq"]),
    ("It is free.\n\nSources:\n- handbook.pdf\n- doc-4", ["handbook.pdf", "doc-4"]),
    ("It is free. Source: doc-4", ["doc-4"]),
    ("It is free. Source: [doc-4]", ["doc-4"]),
    ("According to `handbook.pdf`, it is free.", ["handbook.pdf"]),
    ("It is free. https://example.com/faq.", ["https://example.com/faq"]),
    ('It is free <cite id="c7">here</cite>.', ["c7"]),
    ('{"answer": "It is free", "citations": ["doc-1", {"id": "doc-2", "score": 1}]}', ["doc-1", "doc-2"]),
    ('{"answer": "It is free [doc-1]."}', ["doc-1"]),
    ("Es ist kostenlos (Quelle: handbuch.pdf).", ["handbuch.pdf"]),
    ("A lone \ud800 half [1]", ["1"]),
]

NOT_CITED = [
    "Use arr[0], matrix[1][2] or items[3], and `rows[1]`.",
    "```python\nx = y [1]\n```\nThat is all.",
    "- [x] tests\n- [ ] docs",
    "Dear [Your Name], we wrote to [EMAIL_1], [HIDDEN:email] and [REDACTED].",
    "He said it was their [sic] idea [2019].",
    "The sorted list is [1, 2, 3].",
    "[1, 2, 3]",
    'Pass ["a", "b"] as tags, or match [a-z].',
    "![diagram](https://example.com/a.png) and [top](#top)",
    "Go to https://example.com/reset and log in.",
    "I saved it as notes.txt (about 3 pages).",
    "It takes five (5) days (see above), and costs little (from $5).",
    "From: support\nTo: you",
    "Sources: none",
    "[2024-05-01 12:00] [INFO] started [0.93]",
    '{"from": "Paris", "document_count": 3}',
]


@pytest.mark.parametrize(("text", "cited"), CITED, ids=ascii)
def test_finds_what_is_cited(wording, text, cited):
    assert wording.citations(text) == cited


@pytest.mark.parametrize("text", NOT_CITED)
def test_other_brackets_and_links_are_no_citations(wording, text):
    assert wording.citations(text) == []


def test_a_plain_word_counts_when_it_names_a_known_source(wording):
    text = "It is free [faq], says the guide (Refund Policy), in 3 (1) steps."
    assert wording.citations(text) == []
    assert wording.citations(text, known=["FAQ", "Refund Policy", "1"]) == ["faq", "Refund Policy"]


def test_a_bare_id_counts_only_where_it_is_like_a_known_one(wording):
    text = "According to kb-9 it takes five days (kb-12), per RFC-2616 (order A-100)."
    assert wording.citations(text, ["kb-1"]) == ["kb-9", "kb-12"]
    assert wording.citations(text) == []
