-- Tables and views of trace-classifier's records, for DuckDB. It is safe to run again.
-- duckdb-load.sql fills the tables. docs/records.md shows how, and describes the views. Times are in UTC.

CREATE SCHEMA IF NOT EXISTS classifier;

CREATE TABLE IF NOT EXISTS classifier.runs (
    id VARCHAR PRIMARY KEY,
    trace_id VARCHAR NOT NULL,
    span_id VARCHAR NOT NULL,
    conversation_id VARCHAR,
    task_id VARCHAR,
    started_at TIMESTAMP,
    ended_at TIMESTAMP,
    duration_seconds DOUBLE,
    sampling_weight DOUBLE NOT NULL,
    environment VARCHAR,
    service_name VARCHAR,
    agent VARCHAR,
    cohort VARCHAR,
    model VARCHAR,
    version VARCHAR,
    rubric_name VARCHAR,
    rubric_version VARCHAR,
    complete BOOLEAN,
    ending VARCHAR,
    outcome VARCHAR,
    primary_bucket VARCHAR,
    severity VARCHAR,
    judge_success BOOLEAN,
    model_calls BIGINT,
    tool_calls BIGINT,
    input_tokens BIGINT,
    output_tokens BIGINT,
    record JSON NOT NULL
);

CREATE TABLE IF NOT EXISTS classifier.feedback (
    id VARCHAR PRIMARY KEY,
    trace_id VARCHAR NOT NULL,
    span_id VARCHAR,
    run_id VARCHAR,
    evaluator VARCHAR,
    verdict VARCHAR NOT NULL,
    reason VARCHAR,
    score DOUBLE,
    evaluated_at TIMESTAMP
);

CREATE OR REPLACE VIEW classifier.measurements AS
SELECT * EXCLUDE (b),
       b.key AS bucket,
       b.value.measurement_status AS status,
       b.value.value AS fired,
       b.value.reason AS reason,
       coalesce(b.value.shadow, false) AS shadow,
       b.value.evidence[1].agent AS sub_agent
FROM (
    SELECT id AS run_id, trace_id, started_at, sampling_weight,
           environment, service_name, agent, cohort, model, version, rubric_version,
           unnest(map_entries(json_transform(
               record -> 'buckets',
               '"MAP(VARCHAR, STRUCT(measurement_status VARCHAR, value BOOLEAN, reason VARCHAR, shadow BOOLEAN, '
               || 'evidence STRUCT(agent VARCHAR)[]))"'
           ))) AS b
    FROM classifier.runs
);

CREATE OR REPLACE VIEW classifier.tools AS
SELECT * EXCLUDE (t), t.key AS tool, t.value.calls AS calls, t.value.failures AS failures, t.value.unknown AS unknown
FROM (
    SELECT id AS run_id, started_at, sampling_weight, service_name, agent, version,
           unnest(map_entries(json_transform(
               record -> 'tools', '"MAP(VARCHAR, STRUCT(calls BIGINT, failures BIGINT, unknown BIGINT))"'
           ))) AS t
    FROM classifier.runs
);

CREATE OR REPLACE VIEW classifier.sub_agents AS
SELECT * EXCLUDE (a), a.key AS sub_agent, unnest(a.value)
FROM (
    SELECT id AS run_id, started_at, sampling_weight, service_name, agent, version,
           unnest(map_entries(json_transform(
               record -> 'agents',
               '"MAP(VARCHAR, STRUCT(turns BIGINT, failed_turns BIGINT, calls BIGINT, failures BIGINT, '
               || 'input_tokens BIGINT, output_tokens BIGINT))"'
           ))) AS a
    FROM classifier.runs
);

-- Feedback that names no run is joined to every run of its trace.
CREATE OR REPLACE VIEW classifier.runs_with_feedback AS
SELECT r.id AS run_id, r.trace_id, r.started_at, r.sampling_weight, r.service_name, r.agent, r.version,
       r.outcome, r.primary_bucket,
       f.id AS feedback_id, f.evaluator, f.verdict, f.reason, f.score, f.evaluated_at
FROM classifier.runs AS r
LEFT JOIN classifier.feedback AS f ON f.trace_id = r.trace_id AND coalesce(f.run_id, r.id) = r.id;

CREATE OR REPLACE VIEW classifier.hourly_rates AS
SELECT date_trunc('hour', started_at) AS hour,
       environment, service_name, agent, cohort, model, version, bucket, shadow,
       count(*) FILTER (fired) AS failures,
       count(*) FILTER (status = 'observed') AS observed,
       count(*) FILTER (status = 'unavailable') AS unavailable,
       count(*) FILTER (status = 'not_applicable') AS not_applicable,
       sum(if(fired, sampling_weight, 0)) AS weighted_failures,
       sum(if(status = 'observed', sampling_weight, 0)) AS weighted_observed,
       sum(if(status = 'unavailable', sampling_weight, 0)) AS weighted_unavailable,
       weighted_failures / nullif(weighted_observed, 0) AS rate,
       weighted_observed / nullif(weighted_observed + weighted_unavailable, 0) AS coverage
FROM classifier.measurements
GROUP BY hour, environment, service_name, agent, cohort, model, version, bucket, shadow;
