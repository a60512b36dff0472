"""A Kafka node that a test can configure, stop and start again."""

from classifier.broker.jar_broker import LOOPBACK, JarBroker, free_port

STOP_SECONDS = 60


class Node(JarBroker):
    """`stop` or `kill` and then `start` restart it with the same data and ports.

    `properties` override server.properties. `listeners` adds listeners by security protocol, such as
    `{"SASL_SSL": port}`. `format_arguments` go to the storage tool, as `--add-scram` does.
    """

    def __init__(self, properties=None, *, port=None, listeners=None, format_arguments=()):
        super().__init__(port or free_port())
        for name, number in (listeners or {}).items():
            self.properties["listeners"] += f",{name}://{LOOPBACK}:{number}"
            self.properties["advertised.listeners"] += f",{name}://{LOOPBACK}:{number}"
            self.properties["listener.security.protocol.map"] += f",{name}:{name}"
        self.properties |= properties or {}
        self.format_arguments += format_arguments

    @property
    def pid(self):
        """None while the node is down."""
        return self.process.pid if self.process and self.process.poll() is None else None

    def start(self):
        if self.pid is None:
            super().start()

    def stop(self):
        """Shut down in good order."""
        if self.process is not None:
            self.process.terminate()
            try:
                self.process.wait(STOP_SECONDS)
            finally:
                self.kill()
