"""One Kafka node on loopback, run from Apache's jars, which Maven fetches into the user's cache."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from classifier.model.errors import UsageError

# Before raising it, read "A hanging transaction" in docs/delivery.md.
KAFKA_VERSION = "4.2.2"
LOOPBACK = "127.0.0.1"

Progress = Callable[[str], None]

_ONE_NODE = Path(__file__).with_name("one_node.properties").read_text()
ONE_NODE_PROPERTIES = dict(line.split("=") for line in _ONE_NODE.splitlines() if not line.startswith("#"))

START_SECONDS = 180
STOP_SECONDS = 60
STARTED = b"Kafka Server started"
QUICK_START = ("-Xms64m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
LOGGING = (
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)
# Reads the JVM's latest process id until its input ends, as that does however this process dies, and then cleans up.
CLEANUP_SCRIPT = 'while read -r line; do pid=$line; done; [ -z "$pid" ] || { kill -9 "$pid"; sleep 1; }; rm -rf "$1"'

OLDEST_JAVA = 17
FETCH_SECONDS = 600
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


class NoBroker(UsageError):
    """No Kafka can be had on this machine. The message says why, and what to install."""


@dataclass(frozen=True, slots=True)
class Broker:
    bootstrap_servers: str
    description: str
    throwaway: bool = True
    """False for one that was given, which others may be using."""


def silently(message: str) -> None:
    """The progress callback of those who want none."""


def free_port() -> int:
    """A free port below the range that the system hands out, where a client could take it during a restart."""
    for _ in range(100):
        port = 10_000 + secrets.randbelow(22_000)
        with suppress(UsageError):
            require_free(port)
            return port
    raise NoBroker(f"no port on {LOOPBACK} can be listened on")


def require_free(port: int) -> None:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError as error:
            raise UsageError(
                f"cannot listen on {LOOPBACK}:{port} ({error.strerror}): stop what uses that port, or pick another"
            ) from None


class JarBroker:
    """A context manager that starts the node, and on leaving ends it and removes its data.

    Until then, its `properties` (server.properties), `format_arguments` (the storage tool's) and `java` may be changed.
    """

    def __init__(self, port: int, progress: Progress = silently) -> None:
        if os.name != "posix":
            raise NoBroker("Kafka's jars are run on Linux and macOS only")
        self.port, self.bootstrap_servers, controller = port, f"{LOOPBACK}:{port}", f"{LOOPBACK}:{free_port()}"
        self.properties = ONE_NODE_PROPERTIES | {
            "listeners": f"PLAINTEXT://{self.bootstrap_servers},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAINTEXT://{self.bootstrap_servers}",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
            "controller.quorum.voters": f"1@{controller}",
        }
        self.format_arguments = [f"--cluster-id={secrets.token_urlsafe(16)}"]
        self.java = [find_java(), *QUICK_START, *LOGGING, "-cp", f"{kafka_jars(progress)}/*"]
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        require_free(self.port)
        self.directory = Path(tempfile.mkdtemp(prefix="trace-classifier-kafka-"))
        self.log_path = self.directory / "kafka.log"
        self._config = self.directory / "server.properties"
        self._cleanup = subprocess.Popen(
            ["/bin/sh", "-c", CLEANUP_SCRIPT, "cleanup", self.directory],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        try:
            self._format()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.directory, ignore_errors=True)
        self._cleanup.communicate()

    def start(self) -> None:
        """Return once the node serves clients."""
        process = self._launch("kafka.Kafka", str(self._config))
        deadline = time.monotonic() + START_SECONDS
        while STARTED not in self.log_path.read_bytes():
            if process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise NoBroker(f"Kafka did not start ({self._complaint()})")
            time.sleep(0.1)

    def kill(self) -> None:
        """End the node as a crash would."""
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None
            self._tell_cleanup("")

    def _format(self) -> None:
        properties = self.properties | {"log.dirs": self.directory / "data"}
        self._config.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        options = (f"--config={self._config}", *self.format_arguments)
        failed = self._launch("kafka.tools.StorageTool", "format", *options).wait()
        self.kill()
        if failed:
            raise NoBroker(f"Kafka's storage could not be formatted ({self._complaint()})")

    def _launch(self, *arguments: str) -> subprocess.Popen[bytes]:
        with self.log_path.open("wb") as log:
            # In its own session, so that Ctrl-C reaches the broker's clients first and they can still commit.
            self.process = subprocess.Popen(
                [*self.java, *arguments],
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self._tell_cleanup(str(self.process.pid))
        return self.process

    def _tell_cleanup(self, pid: str) -> None:
        assert self._cleanup.stdin is not None
        self._cleanup.stdin.write(f"{pid}\n".encode())

    def _complaint(self) -> str:
        lines = self.log_path.read_text(errors="replace").splitlines()
        causes = [line for line in lines if "Exception" in line and not line.startswith("\t")]
        return (causes or lines or ["it logged nothing"])[-1].strip()[:300]


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    candidates = [shutil.which("java", path=f"{home}/bin") if home else None, shutil.which("java")]
    for java in filter(None, candidates):
        banner = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace").stderr
        version = re.search(r'version "(\d+)', banner)
        if version and int(version[1]) >= OLDEST_JAVA:
            return java
    raise NoBroker(f"Java {OLDEST_JAVA} or newer is not on PATH")


def kafka_jars(progress: Progress) -> Path:
    """The folder of jars. It appears whole or not at all, so finding it needs no lock."""
    import fcntl  # absent on Windows, where the rest of the package must still import

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trace-classifier"
    jars = cache / f"kafka-{KAFKA_VERSION}"
    if jars.is_dir():
        return jars
    maven = shutil.which("mvn")
    if maven is None:
        raise NoBroker("Maven (mvn), which fetches Kafka's jars, is not on PATH")
    progress(f"Fetching Apache Kafka {KAFKA_VERSION} with Maven into {cache} (once)")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "fetch.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not jars.is_dir():
                _fetch(maven, jars)
    except OSError as error:
        raise NoBroker(f"cannot write to {cache} ({error.strerror}); XDG_CACHE_HOME moves it") from None
    return jars


def _fetch(maven: str, jars: Path) -> None:
    with tempfile.TemporaryDirectory(dir=jars.parent, prefix="fetching-") as scratch:
        shutil.copy(Path(__file__).with_name("pom.xml"), scratch)
        options = ["--batch-mode", "--quiet", "--strict-checksums", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
        try:
            done = subprocess.run(
                [maven, *options, f"-Dkafka.version={KAFKA_VERSION}", COPY_DEPENDENCIES],
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=FETCH_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise NoBroker(f"Maven did not fetch Kafka's jars within {FETCH_SECONDS} s") from None
        if done.returncode != 0:
            complaint = re.search(r"ERROR\S* (.{1,300})", done.stdout + done.stderr)
            cause = complaint[1] if complaint else f"exit code {done.returncode}"
            raise NoBroker(f"Maven could not fetch Kafka's jars ({cause})")
        Path(scratch, "jars").rename(jars)
