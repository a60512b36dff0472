"""ClickHouse reads the output topic by itself."""

import json

from kafka import KafkaProducer

from classifier.config.settings import Settings
from tests.support.command import classify
from tests.support.paths import CAPTURES
from tests.support.servers import wait_for
from tests.warehouses import engines


def test_clickhouse_reads_committed_records_from_the_topic(broker, name):
    *records, aborted = classify(CAPTURES / "strands")
    producer = KafkaProducer(bootstrap_servers=broker.bootstrap_servers, transactional_id=name)
    producer.init_transactions()
    for batch, end in (([aborted], producer.abort_transaction), (records, producer.commit_transaction)):
        producer.begin_transaction()
        for record in batch:
            producer.send(name, json.dumps(record).encode(), partition=0).get(60)
        end()
    producer.close()

    script = (engines.SQL / "clickhouse-kafka.sql").read_text()
    topics = f"{Settings().kafka.output_topic},{Settings().kafka.effective_feedback_topic}"
    assert topics in script
    with engines.clickhouse() as engine:
        engine.create()
        script = script.replace(topics, name)
        engine.session.query(script.replace("localhost:9092", broker.bootstrap_servers))

        def stored():
            ids = {row["id"] for row in engine.rows("SELECT id FROM classifier.runs")}
            return ids if len(ids) >= len(records) else None

        assert wait_for(stored, "the records", timeout=60) == {record["id"] for record in records}
