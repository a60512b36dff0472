"""A real, throwaway Kafka for the demo, tests and benchmarks: one that is given, a container, or Kafka's jars."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from classifier.broker import jar_broker
from classifier.broker.jar_broker import LOOPBACK, Broker, JarBroker, NoBroker, Progress, free_port, silently

__all__ = ["ADDRESS_VARIABLE", "Broker", "JarBroker", "NoBroker", "find_broker", "free_port"]

ADDRESS_VARIABLE = "TRACE_CLASSIFIER_BROKER"

IMAGE = f"apache/kafka:{jar_broker.KAFKA_VERSION}"
DEFAULT_SOCKET = Path("/var/run/docker.sock")


@contextmanager
def find_broker(progress: Progress = silently) -> Iterator[Broker]:
    if given := os.environ.get(ADDRESS_VARIABLE, "").strip():
        yield Broker(given, f"Kafka, from {ADDRESS_VARIABLE}", throwaway=False)
        return
    with new_broker(free_port(), progress) as broker:
        yield broker


@contextmanager
def new_broker(port: int, progress: Progress = silently) -> Iterator[Broker]:
    with ExitStack() as stack:
        try:
            address, how = stack.enter_context(container_broker(port, progress)), "in Docker"
        except NoBroker as no_container:
            try:
                node = JarBroker(port, progress)
                progress(f"Starting Apache Kafka {jar_broker.KAFKA_VERSION}")
                address, how = stack.enter_context(node).bootstrap_servers, "from its jars"
            except NoBroker as no_jars:
                raise NoBroker(
                    f"no Kafka can be started here: {no_container}, and {no_jars}. "
                    f"Start Docker, install Java 17 and Maven, or set {ADDRESS_VARIABLE} to a broker's HOST:PORT"
                ) from None
        yield Broker(address, f"Apache Kafka {jar_broker.KAFKA_VERSION}, {how}")


@contextmanager
def container_broker(port: int, progress: Progress) -> Iterator[str]:
    """The node's address. testcontainers' reaper removes the container should this process be killed."""
    _require_engine()
    jar_broker.require_free(port)
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    progress(f"Starting {IMAGE} in Docker")
    with ExitStack() as stack:
        try:
            container = DockerContainer(IMAGE).with_envs(**container_environment(port))
            container.ports["9092/tcp"] = (LOOPBACK, port)  # with_bind_ports would publish on every interface
            started = LogMessageWaitStrategy(jar_broker.STARTED.decode())
            container.waiting_for(started.with_startup_timeout(jar_broker.START_SECONDS))
            stack.callback(container.stop)
            container.start()
        except Exception as error:  # the Docker SDK, requests and testcontainers each raise their own
            raise NoBroker(f"Docker could not run {IMAGE} ({type(error).__name__})") from error
        yield f"{LOOPBACK}:{port}"


def container_environment(port: int) -> dict[str, str]:
    """server.properties, spelled as the image takes them."""
    properties = {
        **jar_broker.ONE_NODE_PROPERTIES,
        "listeners": "HOST://:9092,INSIDE://:19092,CONTROLLER://:9093",
        "advertised.listeners": f"HOST://{LOOPBACK}:{port},INSIDE://localhost:19092",
        "listener.security.protocol.map": "HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT",
        "inter.broker.listener.name": "INSIDE",
        "controller.quorum.voters": "1@localhost:9093",
    }
    return {f"KAFKA_{name.upper().replace('.', '_')}": value for name, value in properties.items()}


def _require_engine() -> None:
    if find_spec("testcontainers") is None:
        raise NoBroker("testcontainers is not installed")
    import docker
    from testcontainers.core.docker_client import get_docker_host

    host = get_docker_host()
    if host is None and not DEFAULT_SOCKET.exists():
        raise NoBroker("no Docker engine is running")
    try:
        client = docker.DockerClient(host, timeout=5) if host else docker.from_env(timeout=5)
        with closing(client):
            client.ping()
    except (docker.errors.DockerException, OSError):
        raise NoBroker("the Docker engine does not answer") from None
