"""A schema from a trace is checked within bounds, and is missing evidence past them."""

import pytest

from classifier.rubric.facts.json_schemas import SCHEMA_UNUSABLE, breaks_schema


def with_patterns(count, pattern):
    return {"properties": {f"f{n}": {"pattern": pattern.replace("N", str(30 + n))} for n in range(count)}}


@pytest.mark.parametrize(("count", "pattern"), [(1, r"^[\p{L} ]{1,N}(-\d+)?$"), (150, "^[a-z]{1,N}$")])
def test_usual_patterns_are_checked(count, pattern):
    schema = with_patterns(count, pattern)
    assert (breaks_schema({"f0": "kim"}, schema), breaks_schema({"f0": "7"}, schema)) == (False, True)


@pytest.mark.parametrize(("count", "pattern"), [(150, r"^[\p{L} ]{1,N}(-\d+)?$"), (300, "^N$")])
def test_patterns_past_the_bound_are_not_compiled(count, pattern):
    assert breaks_schema({"f0": "7"}, with_patterns(count, pattern)) is SCHEMA_UNUSABLE


def test_a_rubrics_own_schema_is_trusted():
    assert breaks_schema({"f0": "7"}, with_patterns(300, "^N$"), trusted=True) is True


def test_work_that_doubles_at_each_level_is_bounded():
    branch = {"type": "array", "items": {"$ref": "#/$defs/tree"}}
    schema = {"$ref": "#/$defs/tree", "$defs": {"tree": {"anyOf": [branch, {**branch, "minItems": 1}]}}}
    deep = 1
    for _ in range(60):
        deep = [deep]
    assert (breaks_schema([[1]], schema), breaks_schema(deep, schema)) == (True, SCHEMA_UNUSABLE)
