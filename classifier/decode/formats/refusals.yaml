# Formats that are known and not read. The first entry that fits gives the rejection its words.
by_columns:
  name: a data frame that was saved by columns
  instead: &as_json Save its rows as JSON Lines, as pandas does with to_json(path, orient="records", lines=True).

# A JSON object is of the format if it has all the keys of any one of these sets.
documents:
  - name: a Zipkin span
    keys: [traceId id localEndpoint, traceId id timestamp duration tags, traceId id binaryAnnotations]
    instead: Send it through a Collector, from the zipkin receiver to the file exporter.
  - name: an Inspect log
    keys: [eval plan, eval samples, eval results status]
    instead: &inspect Write each of its samples as a line of JSON, which is read as a transcript.
  - name: a W&B Weave call
    keys: [op_name trace_id started_at]
    instead: &as_otlp Export the same traces as OTLP, through its OpenTelemetry exporter or a Collector's file exporter.
  - name: a Braintrust span
    keys: [root_span_id span_attributes, root_span_id span_parents]
    instead: *as_otlp
  - name: a Datadog span
    keys: [span_id start_ns meta, span_id ml_app, span_id service resource start, _dd.stage spans]
    instead: *as_otlp
  - name: an Opik trace or span
    keys: [project_id start_time last_updated_at, start_time feedback_scores]
    instead: *as_otlp
  - name: an AWS X-Ray trace
    keys: [Segments, Traces, subsegments]
    instead: Export the aws/spans log group of CloudWatch.
  - name: a line of a Claude Code session
    keys: [sessionId type, parentUuid type, leafUuid type, messageId snapshot, session_id type uuid]
    instead: &as_transcript 'Write each run as a transcript, {"messages": [...]}, or convert it to ATIF (docs/inputs.md).'
  - name: a line of a Codex session
    keys: [timestamp type payload]
    instead: *as_transcript
  - name: a SWE-agent trajectory
    keys: [trajectory history, trajectory environment info]
    instead: *as_transcript
  - name: an OpenHands trajectory
    keys: [source action args, source observation extras, history metrics]
    instead: *as_transcript
  - name: a span in the OpenAI Agents SDK's own form
    keys: [span_data trace_id, object workflow_name]
    instead: *as_otlp
  - name: a Phoenix annotation, which names no trace
    keys: [annotator_kind]
    instead: List it under `annotations` on its span, or join the two data frames.
  - name: a Langfuse trace without its observations
    keys: [htmlPath, timestamp bookmarked, timestamp observations, timestamp sessionId userId]
    instead: Download it from the trace's own page, or export the observations.
  - name: an MLflow trace without its spans
    keys: [trace_location, info data, request_id experiment_id]
    instead: Fetch it with mlflow.get_trace, and save its to_json().
  - name: a LangSmith run without its type
    keys: [parent_run_ids id, is_root id]
    instead: Add RUN_TYPE, INPUTS and OUTPUTS to the query's `selects`.
  - name: the second half of a LangSmith run
    keys: [dotted_order id]
    instead: Put it in one file with its first half, the `post`.

# A file is of the format if its bytes start with this pattern.
files:
  - {name: a Parquet file, starts: PAR1, instead: *as_json}
  - {name: an Arrow file, starts: ARROW1, instead: *as_json}
  - {name: an SQLite database, starts: SQLite format 3, instead: Export its traces as JSON with the tool that made it.}
  - {name: an Inspect log, starts: 'PK\x03\x04.{26}(?:_journal/|header\.json|samples/)', instead: *inspect}
  - name: a CSV table
    starts: '(?:\xef\xbb\xbf)?(?:sep=.\r?\n)?(?>"?[\w.@ -]*+"?[,;\t]){2,}+"?[\w.@ -]*+"?(?:\r?\n|\Z)'
    instead: Download the same rows as JSON or JSON Lines.
archives:
  - {name: a zip archive, starts: 'PK\x03\x04'}
  - {name: bzip2 data, starts: BZh}
  - {name: xz data, starts: '\xfd7zXZ'}
  - {name: a 7z archive, starts: '7z\xbc\xaf'}
  - {name: lz4 data, starts: '\x04\x22\x4d\x18'}
  - {name: a tar archive, starts: '.{257}ustar'}
