"""Exactly once, in the commit logic alone: a fault at every step, and then many at once."""

from collections import Counter
from operator import itemgetter

import pytest
from hypothesis import strategies as st

from classifier.worker.commit_log import Committed
from tests.assemble.feeding import classified
from tests.support.sweeps import swept
from tests.worker.simulation import FAULTS, World, feedback_scenario, scattered, scenario

by_id = itemgetter("id")
many_faults = st.dictionaries(st.integers(0, 45), st.sampled_from([*FAULTS, "compact"]), max_size=25)


def expected_records(made):
    return sorted((record for turn in made.turns for record in classified(*turn)), key=by_id)


def check_nothing_is_left(world, made):
    assert len(world.dead_letters) == len(set(world.dead_letters)) == made.garbage
    assert world.written["messages"] == len(made.messages)
    assert world.counted <= world.written
    assert {number: each.offset for number, each in world.committed.items()} == {
        number: len(messages) for number, messages in world.input.items()
    }
    world.compact()
    assert not any(world.state_from(number, 0) for number in world.state)
    assert world.worker.stream.assembler.buffered_bytes == 0


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("commit_every", [1, 3])
def test_a_fault_at_every_step(fault, commit_every, sample):
    made = scenario(commit_every)
    expected = expected_records(made)
    for step in sample(range(World().play(made, {})), 12):
        world = World()
        world.play(made, {step: fault}, commit_every)
        assert sorted(world.records, key=by_id) == expected, step
        assert (world.written["late_spans"], world.written["skipped"]) == (made.late_spans, made.skipped), step
        assert fault == "crash_after_commit" or world.counted == world.written, step
        check_nothing_is_left(world, made)


@swept(120, st.integers(0, 10**6), many_faults, st.integers(1, 5), st.sampled_from([None, 1, 2]))
def test_many_faults_and_slow_reading(seed, faults, commit_every, read_at_most):
    made, world = scenario(seed), World()
    world.play(made, faults, commit_every, read_at_most)
    assert sorted(world.records, key=by_id) == expected_records(made)
    assert (world.written["late_spans"], world.written["skipped"]) == (made.late_spans, made.skipped)
    check_nothing_is_left(world, made)


@swept(120, st.integers(0, 10**6), many_faults, st.integers(1, 5), st.sampled_from([None, 1, 2]))
def test_closing_at_the_memory_cap_doubles_no_run(seed, faults, commit_every, read_at_most):
    made, world = scenario(seed), World(max_buffered_bytes=5000)
    world.play(made, faults, commit_every, read_at_most)
    expected = {record["id"]: record for record in expected_records(made)}
    assert set(Counter(map(by_id, world.records)).values()) == {1}
    assert {record["id"] for record in world.records} <= expected.keys()
    check_nothing_is_left(world, made)


@swept(120, st.integers(0, 10**6), many_faults, st.integers(1, 3), st.sampled_from([None, 1, 2]))
def test_unkeyed_input_with_many_faults(seed, faults, commit_every, read_at_most):
    made, world = scattered(scenario(seed, turns=False), seed), World()
    world.play(made, faults, commit_every, read_at_most)
    assert sorted(world.records, key=by_id) == expected_records(made)
    assert world.written["duplicate_spans"] == 0
    check_nothing_is_left(world, made)


def check_feedback(world, made):
    records = {record["trace_id"]: record for record in world.records}
    assert sorted(world.records, key=by_id) == expected_records(made)
    assert sorted(one["evaluator"] for one in world.feedback) == sorted(made.feedback)
    for one in world.feedback:
        run = records.get(made.feedback[one["evaluator"]], {})
        assert [one[name] for name in ("run_id", "labels", "fired")] == list(map(run.get, ("id", "labels", "fired")))
    assert world.written["late_spans"] == world.written["skipped"] == 0
    check_nothing_is_left(world, made)


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_feedback_with_a_fault_at_every_step(fault, sample):
    made = feedback_scenario(FAULTS.index(fault), traces=3)
    for step in sample(range(World().play(made, {})), 12):
        world = World()
        world.play(made, {step: fault})
        check_feedback(world, made)


@swept(
    40, st.integers(0, 10**6), st.dictionaries(st.integers(0, 70), st.sampled_from([*FAULTS, "compact"]), max_size=30)
)
def test_feedback_with_many_faults(seed, faults):
    made, world = feedback_scenario(seed), World(max_remembered_runs=130)  # Blocks of three lines.
    world.play(made, faults, 1 + seed % 3)
    check_feedback(world, made)


def test_offsets_reset_by_an_operator_are_read_afresh():
    made, world = scenario(1), World(late_window_seconds=10**6)
    world.play(made, {})
    world.committed = dict.fromkeys(world.committed, Committed(0, ""))
    world.worker = world.start()
    world.read(world.worker, None)
    world.commit(world.worker)
    assert sorted(world.records, key=by_id) == sorted(expected_records(made) * 2, key=by_id)


def test_a_lost_state_topic_is_noticed_and_loses_no_run():
    made, world = scenario(1), World()
    for world.now, number, key, value in made.messages[:20]:
        world.input[number].append((world.now, key, value))
        world.read(world.worker, None)
        world.commit(world.worker)
    world.worker.reconcile({})
    restored = [
        world.worker.restore(number, each, each.offset, [], world.now) for number, each in world.committed.items()
    ]
    assert not any(restored)
    made.messages = made.messages[20:]
    world.play(made, {})
    expected = expected_records(made)
    assert {record["id"] for record in world.records} == set(map(by_id, expected))
    assert all(record in world.records for record in expected if record["complete"])
    assert all(record in expected for record in world.records if record["complete"])
    assert (len(world.dead_letters), world.written["messages"]) == (made.garbage, sum(map(len, world.input.values())))
