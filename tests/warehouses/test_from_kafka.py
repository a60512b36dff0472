"""The way in from Kafka that docs/records.md gives."""

import json
import re
import shutil
import subprocess

from kafka import KafkaProducer

from classifier.config.settings import Settings
from tests.support.command import classify
from tests.support.paths import CAPTURES
from tests.support.servers import unavailable, wait_for
from tests.warehouses import engines


def test_the_guides_kcat_command_loads_committed_records_only(broker, name, tmp_path):
    if not shutil.which("kcat"):
        unavailable("kcat is not installed")
    *records, aborted = classify(CAPTURES / "strands")
    producer = KafkaProducer(bootstrap_servers=broker.bootstrap_servers, transactional_id=name)
    producer.init_transactions()
    for batch, end in (([aborted], producer.abort_transaction), (records, producer.commit_transaction)):
        producer.begin_transaction()
        for record in batch:
            producer.send(name, json.dumps(record).encode(), partition=0).get(60)
        end()
    producer.close()

    command = re.search(r"kcat -C .*?records\.jsonl", engines.GUIDE, re.DOTALL)[0]
    command = command.replace("localhost:9092", broker.bootstrap_servers).replace(Settings().kafka.output_topic, name)
    with engines.duckdb() as engine:
        engine.create()

        def load():
            subprocess.run(command, shell=True, check=True, cwd=tmp_path, timeout=60)
            engine.load(tmp_path / "records.jsonl")
            return {row["id"] for row in engine.rows("SELECT id FROM classifier.runs")}

        assert wait_for(load, "the records") == {record["id"] for record in records}


def test_clickhouses_kafka_table_names_the_default_topics():
    kafka = Settings().kafka
    assert (
        f"'{kafka.output_topic},{kafka.effective_feedback_topic}'" in (engines.SQL / "clickhouse-kafka.sql").read_text()
    )
