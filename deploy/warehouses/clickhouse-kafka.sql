-- Has ClickHouse read the output and feedback topics into the inbox of clickhouse.sql.
-- Set your own brokers and topics first, and leave out the feedback topic if you have none.

CREATE TABLE IF NOT EXISTS classifier.topic (line String)
ENGINE = Kafka
SETTINGS kafka_broker_list = 'localhost:9092',
         kafka_topic_list = 'agent-classifications,trace-classifier-feedback',
         kafka_group_name = 'trace-classifier-clickhouse',
         kafka_format = 'JSONAsString';

CREATE MATERIALIZED VIEW IF NOT EXISTS classifier.read_topic TO classifier.inbox AS SELECT line FROM classifier.topic;
