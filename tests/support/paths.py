"""Where test data lives."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CAPTURES = ROOT / "tests" / "fixtures" / "captures"
MORE_CAPTURES = CAPTURES.with_name("captures-more")
LATER_CAPTURES = CAPTURES.with_name("captures-later")
"""Recorded after the readers were written, and scored once before any was changed."""
PUBLIC = ROOT.parent / "shared" / "public"


def public(name):
    """A public data set, which is not part of this repository."""
    if not (PUBLIC / name).exists():
        pytest.skip(f"the public data set {name} is not beside this checkout")
    return PUBLIC / name
