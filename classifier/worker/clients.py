"""The worker's ways to Kafka. It is given this object, so a test can give it a log in memory instead."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kafka import errors as kafka_errors

from classifier.config.settings import KafkaSettings
from classifier.kafka.clients import Unreachable, make_admin
from classifier.kafka.errors import client_faults
from classifier.kafka.topics import Topics, ensure_topics
from classifier.worker.reader import InputReader, request_timeout
from classifier.worker.writer import CommitFailed, Writer, fence


class KafkaClients:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._spare_id = False

    @client_faults()
    def prepare(self, partitions: Sequence[int] = ()) -> Topics:
        """Check and create the topics, and abort what these input partitions' earlier owners left open."""
        with self._admin() as admin:
            topics = ensure_topics(admin, self._settings)
            if partitions:
                fence(self._settings, admin, partitions)
        return topics

    def open_reader(self) -> InputReader:
        return InputReader(self._settings)

    def open_writer(self, partitions: list[int], size_limits: dict[str, int], feedback_topic: str | None) -> Writer:
        try:
            return Writer(self._settings, partitions[0], size_limits, feedback_topic, spare=self._spare_id)
        except CommitFailed:
            self._spare_id = not self._spare_id
            raise

    def broker_time(self, writer: Writer) -> float | None:
        """When the writer's last transaction began, by the broker's clock. None if the broker does not say."""
        with suppress(kafka_errors.KafkaError, Unreachable), client_faults(), self._admin() as admin:
            (transaction,) = admin.describe_transactions([writer.transactional_id]).values()
            if transaction.transaction_start_time_ms > 0:
                return float(transaction.transaction_start_time_ms / 1000)
        return None

    def _admin(self) -> Any:
        return make_admin(self._settings, **request_timeout(self._settings))
