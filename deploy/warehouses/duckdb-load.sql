-- Loads JSON Lines of records into the tables of duckdb.sql. Each replaces any row with the same id.
-- First name the file, or a pattern of files: SET VARIABLE records = 'records.jsonl';

BEGIN;

-- Of the lines with one id, the last stands. An incomplete record may be only the tail of a run,
-- so it does not replace a complete one.
CREATE OR REPLACE TEMPORARY TABLE incoming AS
SELECT arg_max(json, ((json ->> 'complete') IS DISTINCT FROM 'false', line)) AS r
FROM (SELECT json, row_number() OVER () AS line FROM read_ndjson_objects(getvariable('records')))
GROUP BY json ->> 'kind', json ->> 'id';

INSERT OR REPLACE INTO classifier.runs
SELECT r ->> 'id', r ->> 'trace_id', r ->> 'span_id', r ->> 'conversation_id', r ->> 'task_id',
       r ->> 'started_at', r ->> 'ended_at', r ->> 'duration_seconds', coalesce(r ->> 'sampling_weight', '1'),
       r ->> '$.labels.environment', r ->> '$.labels.service_name', r ->> '$.labels.agent',
       r ->> '$.labels.cohort', r ->> '$.labels.model', r ->> '$.labels.version',
       r ->> '$.rubric.name', r ->> '$.rubric.version',
       r ->> 'complete', r ->> 'ending', r ->> 'outcome', r ->> 'primary_bucket', r ->> 'severity',
       r ->> '$.judge.success',
       r ->> '$.usage.model_calls', r ->> '$.usage.tool_calls',
       r ->> '$.usage.input_tokens', r ->> '$.usage.output_tokens',
       r
FROM incoming
WHERE json_exists(r, '$.buckets') AND (
    (r ->> 'complete') IS DISTINCT FROM 'false'
    OR (r ->> 'id') NOT IN (SELECT id FROM classifier.runs WHERE complete IS NOT FALSE)
);

INSERT OR REPLACE INTO classifier.feedback
SELECT r ->> 'id', r ->> 'trace_id', r ->> 'span_id', r ->> 'run_id', r ->> 'evaluator',
       r ->> 'verdict', r ->> 'reason', r ->> 'score', r ->> 'evaluated_at'
FROM incoming
WHERE (r ->> 'kind') = 'feedback';

DROP TABLE incoming;

COMMIT;
