"""What every way of getting a broker shares."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from classifier.model.errors import UsageError

# Before raising it, read "A hanging transaction" in docs/delivery.md.
KAFKA_VERSION = "4.2.2"
LOOPBACK = "127.0.0.1"

Progress = Callable[[str], None]

ONE_NODE_PROPERTIES = {
    "node.id": "1",
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    # The default reserves 128 MB of heap.
    "log.cleaner.dedupe.buffer.size": str(8 * 1024 * 1024),
    # A restarted broker is refused until its earlier session has run out.
    "broker.heartbeat.interval.ms": "500",
    "broker.session.timeout.ms": "6000",
}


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
    """Below the range that the system hands out, where any client could take it while the broker is down."""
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
