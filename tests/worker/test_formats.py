"""Running groups hold these bytes, so every later release must read them."""

import zlib

import pytest
from msgspec.structs import replace

from classifier.assemble import Marker, Opened
from classifier.config.settings import KafkaSettings
from classifier.kafka.dead_letters import DeadLetter
from classifier.kafka.topics import transactional_id
from classifier.worker.commit_log import Committed
from classifier.worker.formats import (
    Checkpoint,
    NewerFormat,
    decode_block,
    decode_checkpoint,
    decode_entry,
    decode_waiting,
    encode_block,
    encode_checkpoint,
    encode_entries,
    encode_waiting,
)
from tests.assemble.feeding import T0, classified, key_of
from tests.worker.simulation import World
from tests.worker.traces import message, run_spans

MARKER = Marker("4bf92f3577b34da6a3ce929d0e0e4736", 1800000010.5, ("00f067aa0ba902b7",), 1750000003000, True)
STORED_MARKER = b'["4bf92f3577b34da6a3ce929d0e0e4736",1800000010.5,["00f067aa0ba902b7"],1750000003000,true]'


def test_commit_metadata():
    stored = '{"trace_classifier":1,"handled":42,"time":1800000011.25,"first":3,"next":9,"began_with":8,"commit":"0f"}'
    checkpoint = Checkpoint(handled=42, time=1800000011.25, first=3, next=9, began_with=8, commit="0f")
    assert decode_checkpoint(stored) == checkpoint

    stored = stored[:-1] + ',"state_offset":17,"postponed":[1800000001.0,1800000061.0]}'
    checkpoint = replace(checkpoint, state_offset=17, postponed=(1800000001.0, 1800000061.0))
    assert decode_checkpoint(stored) == checkpoint

    added = {"topic_ids": ("a", "b"), "lost_before": None, "forwarding_from": 7, "first_piece": 2, "watermark": 5.5}
    checkpoint = replace(checkpoint, trace_classifier=2, handled=42 + 3 * 2**64, **added)
    stored = stored[:-1].replace(":1,", ":2,", 1).replace(":42,", ":55340232221128654890,")
    stored += ',"topic_ids":["a","b"],"lost_before":null,"forwarding_from":7,"first_piece":2,"watermark":5.5'
    stored += ',"leader_epoch":-1}'
    assert (encode_checkpoint(checkpoint), decode_checkpoint(stored)) == (stored, checkpoint)


def test_state_entry():
    opened = [Opened("ab", 7, 1800000001.0, None), Opened(MARKER.trace_id, 40, 1800000011.0, MARKER)]
    stored = (
        b'{"trace_classifier":1,"handled":42,"time":1800000011.25,"closed":[%s],'
        b'"opened":[["ab",7,1800000001.0,null],["4bf92f3577b34da6a3ce929d0e0e4736",40,1800000011.0,%s]]}'
    ) % (STORED_MARKER, STORED_MARKER)
    extended = stored.replace(b"true]]]", b"true],[]]]").replace(b"true]", b"true,[]]").replace(b"null]", b"null,[]]")
    assert list(encode_entries(42, 1800000011.25, [MARKER], opened)) == [extended]
    assert (decode_entry(stored).closed, decode_entry(stored).opened) == ([MARKER], opened)


def test_a_run_memory_and_waiting_feedback_left_in_format_1_are_taken_over():
    """One run is in a block, one in the open block with a settled id, and a handover waits for each."""
    labels = b'{"environment":null,"service_name":"shop","agent":"%b","cohort":null,"model":null,"version":null}'
    run = b'%b["0000000000000001",' + labels + b',"flagged",["tool_loop"],[]]'
    head = b'{"trace_classifier":1,"serial":%d,"time":1800000000.0}\n'
    handover = (
        b'{"trace_classifier":1,"waiting":{"feedback":{"schema_version":1,"kind":"feedback","id":"%b","trace_id":"%b",'
        b'"span_id":null,"run_id":null,"evaluator":"thumbs","verdict":"fail","reason":null,"score":null,'
        b'"evaluated_at":null,"labels":null,"outcome":null,"fired":null},"since":1800000000.0,"home":0,"searched":[1]}}'
    )
    world = World()
    world.state[0] = [
        (b"runs-4", block := head % 4 + zlib.compress(run % (b"a31376fc4e96adf9", b"sealed"))),
        (b"open-runs-0", head % 5 + zlib.compress(run % (b"e32f5aac25b7fa62", b"open") + b"\n473b32473eed48fe")),
        (b"waiting-f1", waiting := handover % (b"f1", b"a1" * 16)),
        (b"handover-00", handover % (b"f2", b"b2" * 16)),
        (b"handover-01", handover % (b"f3", b"b2" * 16)),
    ]
    metadata = '{"trace_classifier":1,"handled":0,"time":1800000020.0,"first":0,"next":0,"began_with":2,"commit":"0f"}'
    world.committed[0] = Committed(0, metadata)
    world.now, world.worker = T0 + 60, world.start()
    world.read(world.worker, None)
    world.commit(world.worker)
    assert {one["id"]: (one["labels"]["agent"], one["fired"]) for one in world.feedback} == {
        "f1": ("sealed", ["tool_loop"]),
        "f2": ("open", ["tool_loop"]),
    }
    assert (encode_block(decode_block(block)), encode_waiting(decode_waiting(waiting))) == (block, waiting)


def test_a_partition_left_in_format_1_is_taken_over():
    """Entry 6 was deleted. One trace is open, one was recorded, and the message between them is a dead letter."""
    slow, done = "a1" * 16, "b2" * 16
    *children, root = run_spans(slow)
    head = b'{"trace_classifier":1,"handled":3,"time":1800000020.0,'
    world = World()
    world.state[0] = [
        (b"6", None),
        (b"7", head + b'"closed":[],"opened":[["%s",0,1800000000.0,null]]}' % slow.encode()),
        (
            b"8",
            head
            + b'"closed":[["%s",1800000010.0,["0000000000000001"],1750000003000,true]],"opened":[]}' % done.encode(),
        ),
    ]
    metadata = '{"trace_classifier":1,"handled":3,"time":1800000020.0,"first":7,"next":9,"began_with":2,"commit":"0f"}'
    world.committed[0] = Committed(0, metadata)
    values = [message(*children), b"junk", message(*run_spans(done)), message(root), message(*run_spans(done))]
    world.input[0] = [(T0 + (0 if offset < 3 else 30), key_of(value), value) for offset, value in enumerate(values)]
    world.now, world.worker = T0 + 60, world.start()
    world.read(world.worker, None)
    world.commit(world.worker)
    assert (world.records, world.dead_letters) == (classified(message(*children, root)), [])
    assert (world.written["late_spans"], world.state[0][3][0], world.committed[0].offset) == (4, b"9", 5)


def test_fields_added_within_a_format_are_passed_over():
    stored = b'{"trace_classifier":1,"handled":1,"time":1,"closed":[%s,[],"new"]],"opened":[],"new":1}'
    assert decode_entry(stored % STORED_MARKER[:-1]).closed == [MARKER]


def test_the_names_by_which_releases_find_and_fence_each_other():
    assert (KafkaSettings().state_topic, transactional_id(KafkaSettings(), 3)) == (
        "trace-classifier-state",
        "trace-classifier-3",
    )


def test_dead_letter_headers():
    assert DeadLetter("invalid_json", "cut short", 3, 17, b"key", b"{").headers("otlp_spans", "kept") == [
        ("classifier.format", b"1"),
        ("classifier.reason", b"invalid_json"),
        ("classifier.detail", b"cut short"),
        ("classifier.topic", b"otlp_spans"),
        ("classifier.partition", b"3"),
        ("classifier.offset", b"17"),
        ("classifier.size", b"1"),
        ("classifier.payload", b"kept"),
    ]


def test_a_large_commit_is_split_into_small_entries_in_order():
    opened = [Opened(f"{number:032x}", number, 1.0, None) for number in range(9000)]
    encoded = list(encode_entries(1, 1.0, [MARKER] * 5000, opened))
    assert max(map(len, encoded)) <= 100_000
    assert [item for entry in map(decode_entry, encoded) for item in entry.closed + entry.opened] == [
        MARKER
    ] * 5000 + opened


@pytest.mark.parametrize("metadata", [None, "", "reset by hand", "{}", "[1]", '{"handled":3}'])
def test_other_programs_metadata_is_not_ours(metadata):
    assert decode_checkpoint(metadata) is None


@pytest.mark.parametrize("decode", [decode_checkpoint, decode_entry])
def test_a_newer_format_is_refused(decode):
    with pytest.raises(NewerFormat, match="format 3"):
        decode('{"trace_classifier":3}')
