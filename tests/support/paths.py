"""Where test data lives."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CAPTURES = ROOT / "tests" / "fixtures" / "captures"
INTEGRATION_CAPTURES = CAPTURES.with_name("captures-integrations")
INDEPENDENT_CAPTURES = CAPTURES.with_name("captures-independent")
"""Recorded without a look at the readers."""
PUBLIC = ROOT.parent / "shared" / "public"


def public(name):
    """A public data set, which is not part of this repository."""
    if not (PUBLIC / name).exists():
        pytest.skip(f"the public data set {name} is not beside this checkout")
    return PUBLIC / name
