"""Sweeps that `make test` samples and `make test-all` runs whole."""

import random

import pytest


def sampled(cases, size, seed=0):
    """The cases of a `parametrize`, with all but a seeded sample of `size` marked `full`."""
    cases = list(cases)
    chosen = set(random.Random(seed).sample(range(len(cases)), min(size, len(cases))))
    return [case if number in chosen else _full(case) for number, case in enumerate(cases)]


def _full(case):
    if hasattr(case, "marks"):
        return pytest.param(*case.values, id=case.id, marks=[*case.marks, pytest.mark.full])
    return pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.full)
