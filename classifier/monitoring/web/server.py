"""A WSGI application served from background threads."""

import errno
import logging
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer
from waitress.task import ThreadedTaskDispatcher

from classifier.model.errors import UsageError

MAX_CONNECTIONS = 100


@dataclass(frozen=True, slots=True)
class Listener:
    host: str
    port: int
    """The port that was bound, which differs from the one asked for when that was 0."""

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


class _Server(TcpWSGIServer):
    """waitress, changed so that nothing else can keep a probe waiting.

    Probes have a thread of their own, so they never queue behind scrapes. And where waitress would stop accepting at
    its limit of connections, this closes the one that has been quiet for longest.
    """

    def __init__(self, app: WSGIApplication, listening: socket.socket, probes: Collection[str], **options: Any) -> None:
        self.channels: dict[int, Any] = {}
        self.probes = probes
        self.probe_dispatcher = ThreadedTaskDispatcher()
        self.probe_dispatcher.set_thread_count(1 if probes else 0)
        address = (listening.family, listening.type, listening.proto, listening.getsockname())
        options |= {"_sock": listening, "bind_socket": False, "sockinfo": address, "sockets": [listening]}
        super().__init__(app, self.channels, connection_limit=2 * MAX_CONNECTIONS, **options)

    def add_task(self, task: Any) -> None:
        (self.probe_dispatcher if self._is_probe(task) else self.task_dispatcher).add_task(task)

    def handle_accept(self) -> None:
        channels: list[Any] = [channel for channel in self.channels.values() if isinstance(channel, HTTPChannel)]
        if len(channels) >= MAX_CONNECTIONS:
            if self.probes:  # a request is given up only for their sake
                spare = [channel for channel in channels if not self._is_probe(channel)]
            else:
                spare = [channel for channel in channels if not channel.requests and channel.request is None]
            if spare:
                min(spare, key=lambda channel: channel.last_activity).handle_close()
        super().handle_accept()

    def _is_probe(self, channel: Any) -> bool:
        return any(getattr(request, "path", None) in self.probes for request in channel.requests[:1])


@contextmanager
def serve(
    app: WSGIApplication, host: str, port: int, *, setting: str, probes: Collection[str] = (), **options: Any
) -> Iterator[Listener]:
    """Listen until the block ends. `setting` is what an error tells the user to change, `probes` are the paths that
    must never wait, and `options` go to waitress."""
    listening = bind(host, port, setting)
    # It warns each time that a request has to wait for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server: Any = _Server(app, listening, probes, ident="trace-classifier", asyncore_use_poll=True, **options)
    thread = threading.Thread(target=server.run, name=f"http-{port}", daemon=True)
    thread.start()
    try:
        yield Listener(host, listening.getsockname()[1])
    finally:
        server.task_dispatcher.shutdown(cancel_pending=False)
        server.probe_dispatcher.shutdown(cancel_pending=False)
        # Sockets are closed by the thread that polls them; its loop ends when none is left.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(server.channels))
        thread.join(timeout=5)


def bind(host: str, port: int, setting: str) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, OverflowError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            cause = "the port is already in use. Stop what is using it, or choose another"
        elif code == errno.EACCES:
            cause = "permission denied. Choose a port above 1023"
        else:
            cause = "that is not an address of this machine. Choose one that is"
        raise UsageError(f"cannot listen on {host}:{port}: {cause} ({setting}).") from None
