# Every metric that is exported. `catalogue.py` says what the keys mean.
agent:
- name: agent_runs_total
  help: Runs classified.
  labels: [outcome]
  counts: [outcome, outcome]
- name: agent_bucket_failures_total
  help: Runs on which the bucket fired.
  labels: [bucket, severity]
  counts: [fired, bucket]
- name: agent_bucket_measurements_total
  help: Measurements, one a run and bucket.
  labels: [bucket, status, reason]
  counts: [measured, bucket, status, reason]
- name: agent_primary_bucket_total
  help: Flagged runs, each under its primary bucket alone.
  labels: [bucket]
  counts: [primary, bucket]
- name: agent_judge_verdicts_total
  help: Runs on which a judge gave a verdict.
  labels: [verdict]
  counts: [judge, verdict]
  only: {verdict: [pass, fail]}
- name: agent_tool_calls_total
  help: Calls of a tool.
  labels: [tool]
  counts: [tool_calls, tool]
- name: agent_tool_failures_total
  help: Calls of a tool that failed.
  labels: [tool]
  counts: [tool_failures, tool]
- name: agent_tool_unknown_outcomes_total
  help: Calls of a tool whose outcome the trace does not show.
  labels: [tool]
  counts: [tool_unknown, tool]
- name: agent_sub_agent_turns_total
  help: Turns that one agent of a team took.
  labels: [sub_agent]
  counts: [agent_turns, sub_agent]
- name: agent_sub_agent_failed_turns_total
  help: Turns of one agent that failed.
  labels: [sub_agent]
  counts: [agent_failed_turns, sub_agent]
- name: agent_sub_agent_findings_total
  help: Runs on which the bucket's evidence blames the agent.
  labels: [bucket, sub_agent]
  counts: [agent_findings, bucket, sub_agent]
- name: agent_run_age_seconds_total
  help: Time from each complete run's end to its being counted, up to 6 hours.
  counts: [age]
- name: agent_tokens_total
  help: Tokens of the runs that report them.
  labels: [direction, primary_bucket]
  counts: [tokens, direction, primary_bucket]
- name: agent_run_seconds_total
  help: Duration of the runs that report it.
  labels: [primary_bucket]
  counts: [seconds, primary_bucket]
- name: agent_feedback_total
  help: Evaluations, under the judged run's labels.
  labels: [evaluator, verdict, outcome]
  counts: [feedback, evaluator, outcome, verdict]
- name: agent_bucket_feedback_total
  help: Evaluations of runs on which the bucket fired.
  labels: [bucket, verdict]
  counts: [bucket_feedback, bucket, verdict]
- name: agent_weighted_runs_total
  help: Runs, each counted by its sampling weight.
  labels: [outcome]
  counts: [outcome, outcome]
  weighted: true
- name: agent_weighted_failures_total
  help: Runs on which the bucket fired, weighted.
  labels: [bucket]
  counts: [fired, bucket]
  weighted: true
- name: agent_weighted_measurements_total
  help: Measurements that apply, weighted.
  labels: [bucket, status]
  counts: [measured, bucket, status, reason]
  weighted: true
  only: {status: [observed, unavailable]}
- name: agent_weighted_primary_bucket_total
  help: Flagged runs by primary bucket, weighted.
  labels: [bucket]
  counts: [primary, bucket]
  weighted: true
- name: agent_weighted_verdicts_total
  help: Runs that a judge settled or never reached, weighted.
  labels: [verdict]
  counts: [judge, verdict]
  weighted: true
  only: {verdict: [pass, fail, not_reached]}

worker:
- name: classifier_messages_total
  help: Input messages handled, dead letters included.
- name: classifier_dead_letters_total
  help: Input that could not be read.
  labels: [reason]
- name: classifier_unkeyed_messages_total
  help: Messages that were not keyed by trace, and were repartitioned.
- name: classifier_lost_messages_total
  help: Input offsets that were deleted, or lost with their topic, unhandled.
- name: classifier_late_spans_total
  help: Spans that came after their run was recorded.
- name: classifier_duplicate_spans_total
  help: Spans that were sent again and ignored.
- name: classifier_skipped_traces_total
  help: Traces that gave no record.
  labels: [reason]
- name: classifier_skipped_agent_traces_total
  help: Traces that look like an agent's and gave no record, once for each of their scopes.
  labels: [reason, scope]
- name: classifier_traces_closed_total
  help: Traces closed, by what ended the wait.
  labels: [reason]
- name: classifier_commits_total
  help: Kafka transactions committed.
- name: classifier_commit_failures_total
  help: Kafka transactions that failed or went unconfirmed.
- name: classifier_rubric_reloads_total
  help: Attempts to load a changed rubric.
  labels: [result]
- name: classifier_rule_failures_total
  help: Rules that raised or ran out of time.
  labels: [bucket, reason]
- name: classifier_overflow_runs_total
  help: Runs counted with `__overflow__` in a label.
- name: classifier_label_sets
  kind: gauge
  help: Label sets in use, the overflow set aside.
- name: classifier_open_traces
  kind: gauge
  help: Traces that are waiting for more spans.
- name: classifier_buffered_bytes
  kind: gauge
  help: The size of the open traces.
- name: classifier_lag_messages
  kind: gauge
  help: Messages not yet read, on each partition that this worker holds.
  labels: [partition]
- name: classifier_delay_seconds
  kind: gauge
  help: How far reading is behind, by message time; 0 when there is no lag.
- name: classifier_record_delay_seconds
  kind: histogram
  help: Time from a trace closing to its records' commit.
- name: classifier_healthy
  kind: gauge
  help: 1 while /healthz passes, else 0.
- name: classifier_ready
  kind: gauge
  help: 1 while /readyz passes, else 0.
- name: classifier_rubric_stale
  kind: gauge
  help: 1 from a failed reload until the next good one, else 0.
- name: classifier_rubric_info
  kind: gauge
  help: Always 1; names the rubric in force.
  labels: [rubric, rubric_version]
- name: classifier_build_info
  kind: gauge
  help: Always 1; names the release.
  labels: [product_version]

# What a worker's page shows of these, in order.
figures:
  Messages: classifier_messages_total
  Lag, in messages: classifier_lag_messages
  Seconds behind: classifier_delay_seconds
  Open traces: classifier_open_traces
  Buffered bytes: classifier_buffered_bytes
  Traces closed: classifier_traces_closed_total
  Traces skipped: classifier_skipped_traces_total
  Dead letters: classifier_dead_letters_total
  Late spans: classifier_late_spans_total
  Duplicate spans: classifier_duplicate_spans_total
  Unkeyed messages: classifier_unkeyed_messages_total
  Rule failures: classifier_rule_failures_total
