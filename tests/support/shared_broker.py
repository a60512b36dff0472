"""One broker for all of pytest's processes. The first process keeps it, and starts it when another asks."""

import json
import socket
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cache
from socketserver import StreamRequestHandler, TCPServer
from threading import Thread

from classifier.broker import Broker, NoBroker, find_broker

LOOPBACK = "127.0.0.1"


@contextmanager
def offering_broker():
    """The port to ask at. Requests are answered one at a time, so the later ones wait for the start."""
    with ExitStack() as stack:

        @cache
        def answer():
            try:
                return asdict(stack.enter_context(find_broker()))
            except NoBroker as error:
                return {"error": str(error)}

        class Handler(StreamRequestHandler):
            def handle(self):
                self.wfile.write(json.dumps(answer()).encode())

        with TCPServer((LOOPBACK, 0), Handler) as server:
            Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield server.server_address[1]
            finally:
                server.shutdown()


def ask_for_broker(port):
    with socket.create_connection((LOOPBACK, port)) as connection, connection.makefile() as reply:
        answer = json.load(reply)
    if "error" in answer:
        raise NoBroker(answer["error"])
    return Broker(**answer)
