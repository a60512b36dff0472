"""Long property tests, of which `make test` tries a share and `make test-all` the whole."""

import pytest
from hypothesis import given, settings


def swept(examples, *strategies):
    """As `given`, with a quarter of the examples. The test's twin in `make test-all` gets them all."""

    def decorate(test):
        @pytest.mark.parametrize("count", [examples // 4, pytest.param(examples, marks=pytest.mark.full)])
        def twins(count):
            settings(max_examples=count)(given(*strategies)(test))()

        return twins

    return decorate
