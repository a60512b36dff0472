import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from kafka import KafkaAdminClient

from classifier.broker import ADDRESS_VARIABLE, NoBroker, find_broker
from classifier.broker.jar_broker import find_java, kafka_jars, silently
from classifier.model.errors import UsageError
from tests.support.sdk import FAILURE, SUCCESS, exporting, finished_spans, spans_in
from tests.support.servers import wait_for
from tests.support.topics import create_topic, jar_broker, read_topic


@pytest.fixture
def install(tmp_path, monkeypatch):
    """An empty machine, and a way to put a program on it."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("classifier.broker.find_spec", lambda name: None)
    for variable in ("JAVA_HOME", ADDRESS_VARIABLE):
        monkeypatch.delenv(variable, raising=False)

    def install(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\nPATH=/bin:/usr/bin\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return install


def test_a_given_address_comes_first(install, monkeypatch):
    monkeypatch.setenv(ADDRESS_VARIABLE, "127.0.0.1:1234")
    with find_broker() as broker:
        assert broker.bootstrap_servers == "127.0.0.1:1234"


def test_an_empty_machine_is_told_every_way_out(install):
    with pytest.raises(NoBroker, match=f"testcontainers.*Java 17.*{ADDRESS_VARIABLE}"), find_broker():
        pass


@pytest.mark.parametrize("version", ["1.8.0_402", "11.0.2"])
def test_an_old_java_is_not_used(install, version):
    install("java", f"""echo 'openjdk version "{version}"' >&2""")
    with pytest.raises(NoBroker, match="Java 17"):
        find_java()


def test_a_failed_fetch_gives_mavens_reason_and_is_not_cached(install):
    install("mvn", "mkdir jars; touch jars/half.jar; echo '[ERROR] Could not transfer artifact'; exit 1")
    with pytest.raises(NoBroker, match="Could not transfer artifact"):
        kafka_jars(silently)
    install("mvn", "mkdir jars; touch jars/whole.jar")
    assert os.listdir(kafka_jars(silently)) == ["whole.jar"]


def test_many_at_once_fetch_once(install, tmp_path):
    install("mvn", f"echo >> {tmp_path}/calls; mkdir jars; sleep 0.3; touch jars/whole.jar")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: os.listdir(kafka_jars(silently)), range(4))) == [["whole.jar"]] * 4
    assert (tmp_path / "calls").read_text() == "\n"


@pytest.mark.server
def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match=f"127.0.0.1:{port}"), jar_broker(port=port):
            pass


@pytest.mark.server
def test_data_outlives_a_kill_and_the_exporter_sends_what_it_kept():
    with jar_broker() as node:
        with closing(KafkaAdminClient(bootstrap_servers=node.bootstrap_servers)) as admin:
            create_topic(admin, "spans")
        with exporting(node.bootstrap_servers, "spans", timeout_seconds=3) as exporter:
            wait_for(lambda: exporter.export(finished_spans(child_name="before")) is SUCCESS, "the first export")
            node.kill()
            for name in ("during-1", "during-2"):
                assert exporter.export(finished_spans(child_name=name)) is FAILURE
            node.start()
            wait_for(lambda: b"during-2" in read_topic(node.bootstrap_servers, "spans")[-1].value, "the kept spans")
            wait_for(lambda: exporter.export(finished_spans(child_name="after")) is SUCCESS, "the reconnection")
        names = [spans_in(message)[0].name for message in read_topic(node.bootstrap_servers, "spans")]
        assert list(dict.fromkeys(names)) == ["before", "during-1", "during-2", "after"]
        pid = node.pid
    assert not psutil.pid_exists(pid)
    assert not node.directory.exists()


@pytest.mark.server
def test_nothing_is_left_when_the_owner_is_killed(tmp_path):
    jar_broker()
    code = "import time, classifier.broker as b; b.JarBroker(b.free_port()).__enter__(); time.sleep(300)"
    with subprocess.Popen([sys.executable, "-c", code], env={**os.environ, "TMPDIR": str(tmp_path)}) as owner:
        try:
            wait_for(lambda: list(tmp_path.glob("*/data/__cluster_metadata-0")), "Kafka to begin", timeout=200)
            children = psutil.Process(owner.pid).children()
            assert "java" in [child.name() for child in children]
        finally:
            owner.kill()
    wait_for(lambda: not any(tmp_path.iterdir()), "the data to go")
    wait_for(lambda: not any(map(is_alive, children)), "the processes to end")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
