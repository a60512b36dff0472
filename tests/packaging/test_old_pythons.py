"""What the oldest supported Python needs, checked on whichever one runs the tests."""

import ast
import re

import pytest

from tests.support.paths import ROOT

_PARTS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?>|\(|\)(?:(?:[*+?]|\{[^}]*\})\+)?", re.DOTALL)


def repeats_a_plain_group_possessively(pattern):
    opened = []
    for part in _PARTS.findall(pattern):
        if part.startswith("("):
            opened.append(part)
        elif part.startswith(")") and opened and opened.pop() == "(" and part != ")":
            return True
    return False


@pytest.mark.parametrize(
    ("pattern", "found"),
    [("(?:ab?c)*+", True), ("(?>a(b){2,}+)*+", True), ("(?>ab?c)*+", False), (r"(a)+[)*+]\)*+", False)],
)
def test_a_possessive_repeat_of_a_plain_group_is_found(pattern, found):
    assert repeats_a_plain_group_possessively(pattern) is found


def test_only_atomic_groups_are_repeated_possessively():
    """Before Python 3.11.5, as on Debian 12, `(?:x)*+` keeps the text of its last, failed try. `(?>x)*+` does not."""
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in sorted((ROOT / "classifier").rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(text := node.value, str | bytes)
        if repeats_a_plain_group_possessively(text if isinstance(text, str) else text.decode("latin-1"))
    ]
    assert found == []
