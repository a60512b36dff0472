"""Today's worker takes over from each release, which stopped with traces open.

`pinned/worker-1.json` is what the first left on a real broker after `leave_open_traces`.
"""

import base64
import json
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from classifier.kafka.topics import read_configs
from classifier.worker.commit_log import Committed
from tests.assemble.feeding import classified
from tests.compatibility.surface import PINNED
from tests.support.paths import ROOT
from tests.support.servers import wait_for
from tests.worker.harness import QUICK, Site
from tests.worker.memory_kafka import MemoryKafka
from tests.worker.traces import message, run_spans, span, trace_id, verdict

FIRST, SECOND = "22bc3ef", "172f419"
SLOW, DONE, WEB, JUDGED = map(trace_id, range(4))
*SLOW_CHILDREN, SLOW_ROOT = map(message, run_spans(SLOW, tools=2))
DONE_RUN = message(*run_spans(DONE))
JUDGED_RUN = message(*run_spans(JUDGED, root={"agent.judge.required": True}))
BEFORE = [
    *((SLOW, value) for value in SLOW_CHILDREN[:2]),
    (DONE, DONE_RUN),
    ("junk", b"not a trace"),
    (WEB, message(span(WEB, 2, 1, "GET /cart", 0, 1), service="web")),
    (JUDGED, JUDGED_RUN),
    *((SLOW, value) for value in SLOW_CHILDREN[2:]),
]
"""One run is recorded. One lacks its root, one waits for a verdict, and a web trace waits for its parent."""
AFTER = [(SLOW, SLOW_ROOT), (DONE, DONE_RUN)]


def leave_open_traces(site, command, open_traces):
    for key, value in BEFORE:
        site.send(key, value)
    old = site.start({"assembly__grace_seconds": 1}, command)
    old.reaches("classifier_messages_total", len(BEFORE))
    old.reaches("agent_runs_total", 1)
    assert (old.metric("classifier_open_traces"), old.stop()) == (open_traces, 0)


def by_trace(records):
    return sorted(records, key=lambda record: record["trace_id"])


def test_the_bytes_that_the_release_stored_are_taken_over():
    stored, kafka = json.loads((PINNED / "worker-1.json").read_text()), MemoryKafka()
    kafka.input = [
        SimpleNamespace(offset=offset, timestamp=timestamp, key=key.encode(), value=base64.b64decode(value))
        for offset, (timestamp, key, value) in enumerate(stored["input"])
    ]
    kafka.state_entries = [(key.encode(), value.encode()) for key, value in stored["state"]]
    kafka.last_commit = Committed(*stored["committed"])
    kafka.clock.start = kafka.input[-1].timestamp / 1000 + 30
    for key, value in AFTER:
        kafka.send(value)
        kafka.input[-1].key = key.encode()
    kafka.run_worker(1000)
    assert by_trace(kafka.records) == by_trace(classified(*SLOW_CHILDREN, SLOW_ROOT) + classified(JUDGED_RUN))
    assert (kafka.dead_letters, kafka.last_commit.offset) == ([], len(kafka.input))


@pytest.fixture(params=[FIRST, SECOND])
def release(request):
    return request.param


@pytest.fixture
def released_command(release, tmp_path):
    """The release's source, from the repository's history, on today's libraries."""
    archive = tmp_path / "release.tar"
    if subprocess.run(["git", "archive", "-o", archive, release, "classifier", "configs"], cwd=ROOT).returncode:
        pytest.skip(f"this checkout's history does not have the release, {release}")
    subprocess.run(["tar", "-xf", archive], cwd=tmp_path, check=True)
    start = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from classifier.cli import main; main()"
    return [sys.executable, "-c", start]


def test_a_real_group_is_upgraded(broker, tmp_path, release, released_command):
    with closing(Site(broker.bootstrap_servers, tmp_path)) as site:
        # The second release sets a web trace aside, and does not count it as open.
        leave_open_traces(site, released_command, 3 if release == FIRST else 2)
        kept = read_configs(site.admin, "topic", site.state)["delete.retention.ms"]
        assert kept == ("600000" if release == FIRST else "604800000")
        for key, value in AFTER:
            site.send(key, value)
        new = site.start(QUICK, assembly__judge_grace_seconds=1, assembly__feedback_wait_seconds=0)
        new.reaches("agent_runs_total", 2)
        new.reaches("classifier_late_spans_total", 4)

        first, *later = site.records(3)
        assert first["trace_id"] == DONE
        assert by_trace(later) == by_trace(classified(*SLOW_CHILDREN, SLOW_ROOT) + classified(JUDGED_RUN))
        assert (len(list(site.read(site.dead))), new.metric("classifier_messages_total")) == (1, len(AFTER))
        assert read_configs(site.admin, "topic", site.state)["delete.retention.ms"] == "604800000"

        # The first release kept no labels of its runs, so feedback on one of those is written unmatched.
        site.send(SLOW, verdict(SLOW))
        site.send(DONE, verdict(DONE))
        assert {one["trace_id"]: bool(one["labels"]) for one in site.feedback_records(2)} == {
            SLOW: True,
            DONE: release != FIRST,
        }
        assert (len(site.records(3)), new.metric("classifier_late_spans_total")) == (3, 4)


def test_unkeyed_traces_that_a_release_left_scattered_are_joined(broker, tmp_path, released_command):
    with closing(Site(broker.bootstrap_servers, tmp_path, 3)) as site:
        for index, value in enumerate(SLOW_CHILDREN):
            site.send(None, value, partition=index % 3)
        old = site.start({"assembly__grace_seconds": 1}, released_command)
        old.reaches("classifier_messages_total", len(SLOW_CHILDREN))
        new = site.start()
        new.until_ready()
        assert old.stop() == 0
        site.send(None, SLOW_ROOT, partition=0)
        assert site.records(1) == classified(*SLOW_CHILDREN, SLOW_ROOT)
        wait_for(lambda: new.metric("classifier_open_traces") == 0, "no trace to be left open")
        assert (len(site.records(1)), new.metric("classifier_messages_total")) == (1, 1)
