"""Tasks that go through their stages together."""

from contextvars import ContextVar

import pytest

from classifier.model.staging import alone, together

OWNER = ContextVar("owner", default=None)


def task(name, stages, log, fails=False):
    OWNER.set(name)
    for stage in range(stages):
        log.append(f"{OWNER.get()}{stage}")
        yield
    if fails:
        raise KeyError(name)
    return OWNER.get()


def test_each_stage_is_run_for_all_and_no_task_sees_anothers_context_or_error():
    log = []
    first, second, third = together([task("a", 3, log), task("b", 1, log, fails=True), task("c", 2, log)])
    assert log == ["a0", "b0", "c0", "a1", "c1", "a2"]
    assert (first, type(second), third, OWNER.get()) == ("a", KeyError, "c", None)


def test_one_task_gives_its_result_or_raises():
    assert alone(task("a", 2, [])) == "a"
    with pytest.raises(KeyError):
        alone(task("b", 2, [], fails=True))
    assert OWNER.get() is None
