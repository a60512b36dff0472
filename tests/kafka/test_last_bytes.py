"""A broker refuses a login and hangs up at once, so the client can meet both in one read."""

import socket
from types import SimpleNamespace

from kafka.errors import KafkaConnectionError
from kafka.net.transport import KafkaTCPTransport

from classifier.kafka.patches import apply_patches


def test_an_answer_is_delivered_before_the_disconnection_that_follows_it():
    apply_patches()
    client, broker = socket.socketpair()
    with client:
        with broker:
            broker.sendall(b"refused")
        transport = SimpleNamespace(_sock=client)
        assert KafkaTCPTransport._sock_recv(transport) == (b"refused", None)
        data, problem = KafkaTCPTransport._sock_recv(transport)
    assert data == b""
    assert isinstance(problem, KafkaConnectionError)
