"""A WSGI application served from background threads."""

import errno
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.server import create_server

from classifier.model.errors import UsageError


@dataclass(frozen=True, slots=True)
class Listener:
    host: str
    port: int
    """The port that was bound, which differs from the one asked for when that was 0."""

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


@contextmanager
def serve(app: WSGIApplication, host: str, port: int, *, setting: str, **options: Any) -> Iterator[Listener]:
    """Listen until the block ends. `setting` is what an error tells the user to change; `options` go to waitress."""
    listening = _bind(host, port, setting)
    # It warns each time that a request has to wait for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    server: Any = create_server(
        app, map=channels, sockets=[listening], ident="trace-classifier", asyncore_use_poll=True, **options
    )
    thread = threading.Thread(target=server.run, name=f"http-{port}", daemon=True)
    thread.start()
    try:
        yield Listener(host, listening.getsockname()[1])
    finally:
        server.task_dispatcher.shutdown(cancel_pending=False)
        # Sockets are closed by the thread that polls them; its loop ends when none is left.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join(timeout=5)


def _bind(host: str, port: int, setting: str) -> socket.socket:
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
