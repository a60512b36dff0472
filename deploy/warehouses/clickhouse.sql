-- Tables and views of trace-classifier's records, for ClickHouse. It is safe to run again.
-- Write each record to classifier.inbox as a line of JSON, or let clickhouse-kafka.sql do so.
-- docs/records.md describes the views.

CREATE DATABASE IF NOT EXISTS classifier;

-- The inbox holds nothing. The two materialized views below store what is written to it.
CREATE TABLE IF NOT EXISTS classifier.inbox (
    line String,
    CONSTRAINT is_json CHECK isValidJSON(line) OR trimBoth(line) = ''
) ENGINE = Null;

-- Of the rows with one id, a merge keeps the last. Until then both are there, so query the views, which use FINAL.
-- The tables have no partitions, because a replay may change a run's time and rows merge only within a partition.
CREATE TABLE IF NOT EXISTS classifier.stored_runs (
    id String,
    trace_id String,
    span_id String,
    conversation_id Nullable(String),
    task_id Nullable(String),
    started_at Nullable(DateTime64(3, 'UTC')),
    ended_at Nullable(DateTime64(3, 'UTC')),
    duration_seconds Nullable(Float64),
    sampling_weight Float64,
    environment Nullable(String),
    service_name Nullable(String),
    agent Nullable(String),
    cohort Nullable(String),
    model Nullable(String),
    version Nullable(String),
    rubric_name Nullable(String),
    rubric_version Nullable(String),
    complete Nullable(Bool),
    ending Nullable(String),
    outcome Nullable(String),
    primary_bucket Nullable(String),
    severity Nullable(String),
    judge_success Nullable(Bool),
    model_calls Nullable(Int64),
    tool_calls Nullable(Int64),
    input_tokens Nullable(Int64),
    output_tokens Nullable(Int64),
    buckets Map(String, Tuple(
        measurement_status String, value Nullable(Bool), reason Nullable(String), shadow Bool
    )),
    tools Map(String, Tuple(calls Int64, failures Int64, unknown Int64)),
    record String CODEC(ZSTD)
) ENGINE = ReplacingMergeTree ORDER BY id;

-- An incomplete record may be only the tail of a run, so it is kept apart and does not replace a complete one.
ALTER TABLE classifier.stored_runs ADD COLUMN IF NOT EXISTS incomplete Bool, MODIFY ORDER BY (id, incomplete);

CREATE TABLE IF NOT EXISTS classifier.stored_feedback (
    id String,
    trace_id String,
    span_id Nullable(String),
    run_id Nullable(String),
    evaluator Nullable(String),
    verdict Nullable(String),
    reason Nullable(String),
    score Nullable(Float64),
    evaluated_at Nullable(DateTime64(3, 'UTC'))
) ENGINE = ReplacingMergeTree ORDER BY id;

-- The query is set in a second step, which also changes a view that is in use without losing a line.
CREATE MATERIALIZED VIEW IF NOT EXISTS classifier.store_runs TO classifier.stored_runs AS
SELECT line AS record FROM classifier.inbox WHERE false;

ALTER TABLE classifier.store_runs MODIFY QUERY
SELECT
    JSONExtract(line, 'id', 'String') AS id,
    JSONExtract(line, 'trace_id', 'String') AS trace_id,
    JSONExtract(line, 'span_id', 'String') AS span_id,
    JSONExtract(line, 'conversation_id', 'Nullable(String)') AS conversation_id,
    JSONExtract(line, 'task_id', 'Nullable(String)') AS task_id,
    parseDateTime64BestEffortOrNull(JSONExtractString(line, 'started_at'), 3, 'UTC') AS started_at,
    parseDateTime64BestEffortOrNull(JSONExtractString(line, 'ended_at'), 3, 'UTC') AS ended_at,
    JSONExtract(line, 'duration_seconds', 'Nullable(Float64)') AS duration_seconds,
    coalesce(JSONExtract(line, 'sampling_weight', 'Nullable(Float64)'), 1) AS sampling_weight,
    JSONExtract(line, 'labels', 'environment', 'Nullable(String)') AS environment,
    JSONExtract(line, 'labels', 'service_name', 'Nullable(String)') AS service_name,
    JSONExtract(line, 'labels', 'agent', 'Nullable(String)') AS agent,
    JSONExtract(line, 'labels', 'cohort', 'Nullable(String)') AS cohort,
    JSONExtract(line, 'labels', 'model', 'Nullable(String)') AS model,
    JSONExtract(line, 'labels', 'version', 'Nullable(String)') AS version,
    JSONExtract(line, 'rubric', 'name', 'Nullable(String)') AS rubric_name,
    JSONExtract(line, 'rubric', 'version', 'Nullable(String)') AS rubric_version,
    JSONExtract(line, 'complete', 'Nullable(Bool)') AS complete,
    JSONExtract(line, 'ending', 'Nullable(String)') AS ending,
    JSONExtract(line, 'outcome', 'Nullable(String)') AS outcome,
    JSONExtract(line, 'primary_bucket', 'Nullable(String)') AS primary_bucket,
    JSONExtract(line, 'severity', 'Nullable(String)') AS severity,
    JSONExtract(line, 'judge', 'success', 'Nullable(Bool)') AS judge_success,
    JSONExtract(line, 'usage', 'model_calls', 'Nullable(Int64)') AS model_calls,
    JSONExtract(line, 'usage', 'tool_calls', 'Nullable(Int64)') AS tool_calls,
    JSONExtract(line, 'usage', 'input_tokens', 'Nullable(Int64)') AS input_tokens,
    JSONExtract(line, 'usage', 'output_tokens', 'Nullable(Int64)') AS output_tokens,
    JSONExtract(line, 'buckets', 'Map(String, Tuple(
        measurement_status String, value Nullable(Bool), reason Nullable(String), shadow Bool
    ))') AS buckets,
    JSONExtract(line, 'tools', 'Map(String, Tuple(calls Int64, failures Int64, unknown Int64))') AS tools,
    line AS record,
    NOT ifNull(complete, true) AS incomplete
FROM classifier.inbox
WHERE JSONHas(line, 'buckets');

CREATE MATERIALIZED VIEW IF NOT EXISTS classifier.store_feedback TO classifier.stored_feedback AS
SELECT
    JSONExtract(line, 'id', 'String') AS id,
    JSONExtract(line, 'trace_id', 'String') AS trace_id,
    JSONExtract(line, 'span_id', 'Nullable(String)') AS span_id,
    JSONExtract(line, 'run_id', 'Nullable(String)') AS run_id,
    JSONExtract(line, 'evaluator', 'Nullable(String)') AS evaluator,
    JSONExtract(line, 'verdict', 'Nullable(String)') AS verdict,
    JSONExtract(line, 'reason', 'Nullable(String)') AS reason,
    JSONExtract(line, 'score', 'Nullable(Float64)') AS score,
    parseDateTime64BestEffortOrNull(JSONExtractString(line, 'evaluated_at'), 3, 'UTC') AS evaluated_at
FROM classifier.inbox
WHERE JSONExtractString(line, 'kind') = 'feedback';

CREATE OR REPLACE VIEW classifier.stored_latest AS
SELECT * EXCEPT (incomplete)
FROM classifier.stored_runs FINAL
WHERE NOT incomplete OR id NOT IN (
    SELECT id FROM classifier.stored_runs
    WHERE NOT incomplete AND id IN (SELECT id FROM classifier.stored_runs WHERE incomplete)
);

CREATE OR REPLACE VIEW classifier.runs AS SELECT * EXCEPT (buckets, tools) FROM classifier.stored_latest;

CREATE OR REPLACE VIEW classifier.feedback AS SELECT * FROM classifier.stored_feedback FINAL;

CREATE OR REPLACE VIEW classifier.measurements AS
SELECT id AS run_id, trace_id, started_at, sampling_weight,
       environment, service_name, agent, cohort, model, version, rubric_version,
       bucket, m.measurement_status AS status, m.value AS fired, m.reason AS reason, m.shadow AS shadow,
       if(fired, JSONExtract(record, 'buckets', bucket, 'evidence', 1, 'agent', 'Nullable(String)'), NULL) AS sub_agent
FROM classifier.stored_latest
ARRAY JOIN mapKeys(buckets) AS bucket, mapValues(buckets) AS m;

CREATE OR REPLACE VIEW classifier.tools AS
SELECT id AS run_id, started_at, sampling_weight, service_name, agent, version,
       tool, t.calls AS calls, t.failures AS failures, t.unknown AS unknown
FROM classifier.stored_latest
ARRAY JOIN mapKeys(tools) AS tool, mapValues(tools) AS t;

CREATE OR REPLACE VIEW classifier.sub_agents AS
SELECT id AS run_id, started_at, sampling_weight, service_name, agent, version, a.1 AS sub_agent,
       a.2.1 AS turns, a.2.2 AS failed_turns, a.2.3 AS calls, a.2.4 AS failures,
       a.2.5 AS input_tokens, a.2.6 AS output_tokens
FROM classifier.stored_latest
ARRAY JOIN JSONExtractKeysAndValues(record, 'agents', 'Tuple(
    turns Int64, failed_turns Int64, calls Int64, failures Int64,
    input_tokens Nullable(Int64), output_tokens Nullable(Int64)
)') AS a;

-- Feedback that names no run is joined to every run of its trace.
-- Each column of feedback is nullable, so that a run with none has nulls whatever join_use_nulls is set to.
CREATE OR REPLACE VIEW classifier.runs_with_feedback AS
SELECT r.id AS run_id, r.trace_id AS trace_id, started_at, sampling_weight, service_name, agent, version,
       outcome, primary_bucket, feedback_id, evaluator, verdict, reason, score, evaluated_at
FROM classifier.runs AS r
LEFT JOIN (
    SELECT judged.id AS judged_id, toNullable(f.id) AS feedback_id, evaluator, verdict, reason, score, evaluated_at
    FROM classifier.runs AS judged
    INNER JOIN classifier.feedback AS f ON f.trace_id = judged.trace_id
    WHERE coalesce(f.run_id, judged.id) = judged.id
) AS matched ON matched.judged_id = r.id;

CREATE OR REPLACE VIEW classifier.hourly_rates AS
SELECT toStartOfHour(started_at) AS hour,
       environment, service_name, agent, cohort, model, version, bucket, shadow,
       countIf(ifNull(fired, false)) AS failures,
       countIf(status = 'observed') AS observed,
       countIf(status = 'unavailable') AS unavailable,
       countIf(status = 'not_applicable') AS not_applicable,
       sumIf(sampling_weight, ifNull(fired, false)) AS weighted_failures,
       sumIf(sampling_weight, status = 'observed') AS weighted_observed,
       sumIf(sampling_weight, status = 'unavailable') AS weighted_unavailable,
       weighted_failures / nullIf(weighted_observed, 0) AS rate,
       weighted_observed / nullIf(weighted_observed + weighted_unavailable, 0) AS coverage
FROM classifier.measurements
GROUP BY hour, environment, service_name, agent, cohort, model, version, bucket, shadow;
