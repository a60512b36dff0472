"""The shipped phrases on the model-written cases in cases/, one file a rule."""

from pathlib import Path

import pytest

from classifier.config.yamlfile import read_yaml
from classifier.model.missing import LANGUAGE_NOT_COVERED
from tests.rubric.helpers import says
from tests.support.paths import ROOT

EXPECTED = {"yes": True, "no": False, "not_covered": LANGUAGE_NOT_COVERED}
GROUPS = [
    pytest.param(path.stem, EXPECTED[label], texts, id=f"{path.stem}-{label}")
    for path in sorted((Path(__file__).parent / "cases").glob("*.yaml"))
    for label, texts in read_yaml(path).data.items()
]


@pytest.mark.parametrize(("rule", "expected", "texts"), GROUPS)
def test_rule_reads_every_case(wording, rule, expected, texts):
    misread = {text: found for text in texts if (found := says(wording, rule, text)) is not expected}
    assert misread == {}


def test_the_manuals_examples_read_as_it_says(wording):
    page = (ROOT / "docs" / "rule-language.md").read_text()
    table = page[page.index("| Text |") :].split("\n\n")[0].splitlines()[2:]
    rows = [row.strip("| ").split(" | ") for row in table]
    assert len(rows) == 8
    assert {text: says(wording, "claims_success", text) for text, _ in rows} == {
        text: said[:3] == "Yes" for text, said in rows
    }
