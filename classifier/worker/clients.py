"""The worker's ways to Kafka. It is given this object, so a test can give it a log in memory instead."""

from classifier.config.settings.kafka import KafkaSettings
from classifier.kafka.clients import make_admin
from classifier.kafka.topics import Topics, ensure_topics
from classifier.worker.reader import InputReader
from classifier.worker.writer import Writer, fence


class KafkaClients:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings

    def ensure_topics(self) -> Topics:
        with make_admin(self._settings) as admin:
            return ensure_topics(admin, self._settings)

    def open_reader(self) -> InputReader:
        return InputReader(self._settings)

    def open_writer(self, partitions: list[int], size_limits: dict[str, int]) -> Writer:
        """A writer for these input partitions, after aborting what their earlier owners left open."""
        if partitions[1:]:
            with make_admin(self._settings) as admin:
                fence(self._settings, admin, partitions[1:])
        return Writer(self._settings, partitions[0], size_limits)
