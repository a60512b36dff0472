"""Loading the rubric again: in the loop on a log in memory, and in the installed worker."""

import signal

import pytest
from structlog.testing import capture_logs

from classifier.config.settings import Settings
from classifier.worker.reload import RubricReloader
from tests.worker.memory_kafka import MemoryKafka
from tests.worker.traces import message, run_spans, trace_id

*CHILDREN, ROOT = map(message, run_spans(trace_id(1)))
BROKEN = "format: 1\nbuckets: [{id: nonsense}]\n"


def rubric(name, extends="default", drop="[]"):
    return f"format: 1\nname: {name}\nextends: {extends}\ndrop: {drop}\n"


def mount(folder, version, **files):
    """Write files as the kubelet updates a ConfigMap: a new folder, and one symlink swapped."""
    (folder / version).mkdir()
    for name, text in files.items():
        (folder / version / f"{name}.yaml").write_text(text)
        if not (link := folder / f"{name}.yaml").is_symlink():
            link.symlink_to(f"..data/{name}.yaml")
    (folder / "..new").symlink_to(version)
    (folder / "..new").rename(folder / "..data")


def run_with_changes(path, *changes):
    """A trace is open while each change is made. Gives its record and the reloads, loaded and failed."""
    kafka = MemoryKafka()
    reloader = RubricReloader(Settings(rubric=path), kafka.clock.monotonic)
    kafka.send(*CHILDREN)
    events = [(5 + 5 * step, lambda _, change=change: change(reloader)) for step, change in enumerate(changes)]
    kafka.run_worker(45, [*events, (30, lambda _: kafka.send(ROOT))], reloader)
    (record,) = kafka.records
    assert record["usage"]["model_calls"] == 2
    return record, [kafka.metrics.rubric_reloads.labels(result)._value.get() for result in ("loaded", "failed")]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "base.yaml").write_text(rubric("base"))
    (tmp_path / "main.yaml").write_text(rubric("first", "base.yaml"))
    return tmp_path / "main.yaml"


def test_unchanged_files_are_loaded_again_only_on_request(path):
    assert run_with_changes(path)[1] == [0, 0]
    assert run_with_changes(path, RubricReloader.request)[1] == [1, 0]


def test_a_change_to_a_file_that_is_extended_is_followed(path):
    def drop_a_bucket(_):
        path.with_name("base.yaml").write_text(rubric("base", drop="[tool_loop]"))

    record, reloads = run_with_changes(path, drop_a_bucket)
    assert ("tool_loop" in record["buckets"], reloads) == (False, [1, 0])


def test_a_config_map_s_swap_is_followed_each_time(tmp_path):
    def swap(name):
        return lambda _: mount(tmp_path, f"..{name}", main=rubric(name, "base.yaml"), base=rubric("base"))

    swap("one")(None)
    record, reloads = run_with_changes(tmp_path / "main.yaml", swap("two"), swap("six"))
    assert (record["rubric"]["name"], reloads) == ("six", [2, 0])


@pytest.mark.parametrize("content", [BROKEN.encode(), b"", b"\xff\x00\x01", b"buckets: [", None])
def test_a_bad_rubric_is_logged_and_counted_once_and_the_old_one_stays(path, content):
    with capture_logs() as lines:
        record, reloads = run_with_changes(
            path, lambda _: path.unlink() if content is None else path.write_bytes(content)
        )
    assert (record["rubric"]["name"], reloads) == ("first", [0, 1])
    (error,) = [line for line in lines if line["log_level"] == "error"]
    assert "main.yaml" in error["cause"]


def test_a_missing_file_is_loaded_when_it_comes(path):
    record, reloads = run_with_changes(
        path,
        lambda _: path.write_text(rubric("second", "later.yaml")),
        lambda _: path.with_name("later.yaml").write_text(rubric("later")),
    )
    assert (record["rubric"]["name"], reloads) == ("second", [1, 1])


def test_the_installed_worker_reloads_on_sighup_and_on_a_change(site, path):
    worker = site.start(rubric=path).until_ready()
    site.send(trace_id(1), *CHILDREN)
    worker.process.send_signal(signal.SIGHUP)
    worker.reaches("classifier_rubric_reloads_total", 1, result="loaded")
    path.write_text(BROKEN)
    worker.reaches("classifier_rubric_reloads_total", 1, result="failed")
    path.write_text(rubric("second", drop="[tool_loop]"))
    worker.reaches("classifier_rubric_reloads_total", 2, result="loaded")
    site.send(trace_id(1), ROOT)
    (record,) = site.records(1)
    assert (record["rubric"]["name"], record["complete"], "tool_loop" in record["buckets"]) == ("second", True, False)
    assert record["rubric"]["version"] in worker.get("/metrics")[1]
