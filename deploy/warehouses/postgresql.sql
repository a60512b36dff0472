-- Tables and views of trace-classifier's records, for PostgreSQL. It is safe to run again.
-- Write each record to classifier.inbox as a line of JSON. docs/records.md shows how, and describes the views.

CREATE SCHEMA IF NOT EXISTS classifier;

CREATE TABLE IF NOT EXISTS classifier.runs (
    id text PRIMARY KEY,
    trace_id text NOT NULL,
    span_id text NOT NULL,
    conversation_id text,
    task_id text,
    started_at timestamptz,
    ended_at timestamptz,
    duration_seconds double precision,
    sampling_weight double precision NOT NULL,
    environment text,
    service_name text,
    agent text,
    cohort text,
    model text,
    version text,
    rubric_name text,
    rubric_version text,
    complete boolean,
    ending text,
    outcome text,
    primary_bucket text,
    severity text,
    judge_success boolean,
    model_calls bigint,
    tool_calls bigint,
    input_tokens bigint,
    output_tokens bigint,
    record jsonb NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_started_at ON classifier.runs (started_at);
CREATE INDEX IF NOT EXISTS runs_trace_id ON classifier.runs (trace_id);

CREATE TABLE IF NOT EXISTS classifier.feedback (
    id text PRIMARY KEY,
    trace_id text NOT NULL,
    span_id text,
    run_id text,
    evaluator text,
    verdict text NOT NULL,
    reason text,
    score double precision,
    evaluated_at timestamptz
);
CREATE INDEX IF NOT EXISTS feedback_trace_id ON classifier.feedback (trace_id);

-- The inbox holds nothing. Its trigger stores each line, in place of any row with the same id.
-- An incomplete record may be only the tail of a run, so it does not replace a complete one.
CREATE OR REPLACE VIEW classifier.inbox AS SELECT NULL::text AS line WHERE false;

CREATE OR REPLACE FUNCTION classifier.store_line() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    -- jsonb cannot hold the character U+0000, so it becomes U+FFFD.
    r jsonb := regexp_replace(nullif(btrim(NEW.line), ''), '(?<!\\)((?:\\\\)*)\\u0000', '\1\\ufffd', 'g');
BEGIN
    IF r ->> 'kind' = 'feedback' THEN
        DELETE FROM classifier.feedback WHERE id = r ->> 'id';
        INSERT INTO classifier.feedback SELECT * FROM jsonb_populate_record(NULL::classifier.feedback, r);
    ELSIF r -> 'buckets' IS NOT NULL THEN
        DELETE FROM classifier.runs
        WHERE id = r ->> 'id' AND (complete IS FALSE OR (r ->> 'complete')::boolean IS NOT FALSE);
        INSERT INTO classifier.runs SELECT * FROM jsonb_populate_record(
            NULL::classifier.runs,
            r || (r -> 'labels') || (r -> 'usage') || jsonb_build_object(
                'sampling_weight', coalesce(r -> 'sampling_weight', '1'),
                'rubric_name', r #> '{rubric,name}',
                'rubric_version', r #> '{rubric,version}',
                'judge_success', r #> '{judge,success}',
                'record', r
            )
        ) ON CONFLICT (id) DO NOTHING;
    END IF;
    RETURN NEW;
END $$;

DROP TRIGGER IF EXISTS store_line ON classifier.inbox;
CREATE TRIGGER store_line INSTEAD OF INSERT ON classifier.inbox FOR EACH ROW EXECUTE FUNCTION classifier.store_line();

CREATE OR REPLACE VIEW classifier.measurements AS
SELECT r.id AS run_id, r.trace_id, r.started_at, r.sampling_weight,
       r.environment, r.service_name, r.agent, r.cohort, r.model, r.version, r.rubric_version,
       b.key AS bucket,
       b.value ->> 'measurement_status' AS status,
       (b.value ->> 'value')::boolean AS fired,
       b.value ->> 'reason' AS reason,
       coalesce((b.value ->> 'shadow')::boolean, false) AS shadow,
       b.value #>> '{evidence,0,agent}' AS sub_agent
FROM classifier.runs AS r, jsonb_each(r.record -> 'buckets') AS b;

CREATE OR REPLACE VIEW classifier.tools AS
SELECT r.id AS run_id, r.started_at, r.sampling_weight, r.service_name, r.agent, r.version,
       t.key AS tool,
       (t.value ->> 'calls')::bigint AS calls,
       (t.value ->> 'failures')::bigint AS failures,
       (t.value ->> 'unknown')::bigint AS unknown
FROM classifier.runs AS r, jsonb_each(r.record -> 'tools') AS t;

CREATE OR REPLACE VIEW classifier.sub_agents AS
SELECT r.id AS run_id, r.started_at, r.sampling_weight, r.service_name, r.agent, r.version, a.key AS sub_agent, u.*
FROM classifier.runs AS r, jsonb_each(r.record -> 'agents') AS a, jsonb_to_record(a.value) AS u (
    turns bigint, failed_turns bigint, calls bigint, failures bigint, input_tokens bigint, output_tokens bigint
);

-- Feedback that names no run is joined to every run of its trace.
CREATE OR REPLACE VIEW classifier.runs_with_feedback AS
SELECT r.id AS run_id, r.trace_id, r.started_at, r.sampling_weight, r.service_name, r.agent, r.version,
       r.outcome, r.primary_bucket,
       f.id AS feedback_id, f.evaluator, f.verdict, f.reason, f.score, f.evaluated_at
FROM classifier.runs AS r
LEFT JOIN classifier.feedback AS f ON f.trace_id = r.trace_id AND (f.run_id IS NULL OR f.run_id = r.id);

CREATE OR REPLACE VIEW classifier.hourly_rates AS
SELECT *,
       weighted_failures / nullif(weighted_observed, 0) AS rate,
       weighted_observed / nullif(weighted_observed + weighted_unavailable, 0) AS coverage
FROM (
    SELECT date_trunc('hour', started_at, 'UTC') AS hour,
           environment, service_name, agent, cohort, model, version, bucket, shadow,
           count(*) FILTER (WHERE fired) AS failures,
           count(*) FILTER (WHERE status = 'observed') AS observed,
           count(*) FILTER (WHERE status = 'unavailable') AS unavailable,
           count(*) FILTER (WHERE status = 'not_applicable') AS not_applicable,
           sum(CASE WHEN fired THEN sampling_weight ELSE 0 END) AS weighted_failures,
           sum(CASE WHEN status = 'observed' THEN sampling_weight ELSE 0 END) AS weighted_observed,
           sum(CASE WHEN status = 'unavailable' THEN sampling_weight ELSE 0 END) AS weighted_unavailable
    FROM classifier.measurements
    GROUP BY 1, environment, service_name, agent, cohort, model, version, bucket, shadow
) AS counted;
