# The dashboard's rows of charts. A chart's `queries` are by legend, and call the functions of `dashboard.py`.
# Its `unit` is a share unless it says otherwise. `across` charts stand side by side.
- title: The mix
  across: 2
  charts:
  - title: Primary bucket mix
    about: Each flagged run under its primary bucket, as a share of all runs. Weighted for sampling.
    style: stacked
    queries:
      "{{bucket}}": |-
        (${weighted('agent_primary_bucket_total', BUCKET, by='bucket')} > 0)
        / on () group_left () (${weighted('agent_runs_total')} > 0)
  - title: Outcomes and the judge's pass rate
    about: These can hold still while the mix changes. Inconclusive runs are not clean.
    queries:
      "{{outcome}}": |-
        (${weighted('agent_runs_total', by='outcome')} > 0)
        / on () group_left () (${weighted('agent_runs_total')} > 0)
      pass rate: ${pass_rate()}
  - title: Why measurements are unavailable
    about: As a share of all that apply.
    style: stacked
    queries:
      "{{reason}}": |-
        (${count('agent_bucket_measurements_total', BUCKET, 'status="unavailable"', by='reason')} > 0)
        / on () group_left () (${count('agent_bucket_measurements_total', BUCKET, 'status=~"observed|unavailable"')} > 0)
  - title: Failures, with example traces
    about: Each dot is an exemplar that holds a trace id.
    unit: ops
    style: exemplars
    queries:
      "{{bucket}}": sum by (bucket) (rate(agent_bucket_failures_total{${CHOSEN},${BUCKET}}[$__rate_interval])) > 0

- title: Each bucket's rate beside its coverage
  across: 4
  charts:
  - title: $bucket
    about: "Rate: failures / observed. Coverage (right axis): observed / (observed + unavailable)."
    style: each_bucket
    queries:
      rate: ${rate('bucket')}
      coverage: ${coverage('bucket')}
    overrides:
      coverage:
        custom.axisPlacement: right
        custom.lineStyle: {fill: dash, dash: [6, 6]}
        max: 1
        color: {mode: fixed, fixedColor: blue}

# Buckets that fired in no cohort would bury the rest.
- title: Cohorts side by side
  across: 3
  charts:
  - title: Rate by cohort
    about: For buckets that fired in any cohort.
    queries:
      "{{bucket}}: {{cohort}}": |-
        ${rate('cohort, bucket')}
        and on (bucket) ${count('agent_bucket_failures_total', BUCKET, by='bucket')} > 0
  - title: Coverage by cohort
    about: Rates compare only where these agree.
    queries:
      "{{bucket}}: {{cohort}}": |-
        ${coverage('cohort, bucket')}
        and on (bucket) ${count('agent_bucket_failures_total', BUCKET, by='bucket')} > 0
  - title: Pass rate by cohort
    about: As in `report`.
    queries:
      "{{cohort}}": ${pass_rate('cohort')}

- title: Tools and costs
  across: 3
  charts:
  - title: Failed calls by tool
    about: Of the calls whose outcome is known.
    let:
      calls: ${count('agent_tool_calls_total', by='tool')}
    queries:
      "{{tool}}": |-
        ${count('agent_tool_failures_total', by='tool')}
        / ((${calls} - ${count('agent_tool_unknown_outcomes_total', by='tool')} or ${calls}) > 0)
  - each:
    - {cost: Tokens, metric: agent_tokens_total}
    - {cost: Time, metric: agent_run_seconds_total}
    title: ${cost} by primary bucket
    about: As a share of that of all runs.
    style: stacked
    queries:
      "{{primary_bucket}}": |-
        label_replace(${count(metric, by='primary_bucket')}, "primary_bucket", "none", "primary_bucket", "")
        / on () group_left () (${count(metric)} > 0)

- title: Sub-agents
  across: 2
  charts:
  - title: Failed turns by sub-agent
    about: As a share of its own turns.
    let:
      turns: ${count('agent_sub_agent_turns_total', by='agent, sub_agent')}
    queries:
      "{{sub_agent}} of {{agent}}": |-
        (${count('agent_sub_agent_failed_turns_total', by='agent, sub_agent')} or 0 * ${turns})
        / (${turns} > 0)
  - title: Findings by sub-agent
    about: Runs that it is blamed for.
    unit: short
    queries:
      "{{bucket}}: {{sub_agent}} of {{agent}}":
        ${count('agent_sub_agent_findings_total', BUCKET, by='agent, sub_agent, bucket')} > 0

- title: Feedback
  across: 4
  charts:
  - title: Failing feedback on clean runs
    about: Failures that no bucket saw, as a share of the verdicts on clean runs. The page has examples.
    queries:
      "{{evaluator}}": ${failing_feedback('outcome="clean"', by='evaluator')}
  - title: Failing feedback by outcome
    about: As a share of the verdicts on runs with that outcome.
    queries:
      "{{outcome}}": ${failing_feedback(by='outcome')}
  - title: How much more often a bucket's runs are failed
    about: Failing feedback where the bucket fired, over that on other runs, in the time range before each point.
    unit: "suffix:×"
    # Over the dashboard's whole range, since feedback is too sparse for a ratio of each minute.
    let:
      failed: ${count('agent_bucket_feedback_total', BUCKET, FAILED, by='bucket', window='$__range')}
      judged: ${count('agent_bucket_feedback_total', BUCKET, JUDGED, by='bucket', window='$__range')}
      all_failed: ${count('agent_feedback_total', 'outcome!="unmatched"', FAILED, window='$__range')}
      all_judged: ${count('agent_feedback_total', 'outcome!="unmatched"', JUDGED, window='$__range')}
    queries:
      "{{bucket}}": |-
        (${failed}
        / (${judged} > 0))
        / (((scalar(${all_failed}) - ${failed})
        / ((scalar(${all_judged}) - ${judged}) > 0)) > 0)
  - title: Feedback received
    about: "`unmatched` is feedback on a run that no worker knows. It shows only while the run labels are All."
    unit: short
    queries:
      "{{verdict}} on {{outcome}}": ${count('agent_feedback_total', by='verdict, outcome')}

- title: The worker
  across: 4
  charts:
  - title: Workers
    unit: short
    queries:
      scraped: count(classifier_ready)
      ready: sum(classifier_ready)
  - title: Throughput
    unit: ops
    queries:
      messages: sum(rate(classifier_messages_total[$__rate_interval]))
      runs: sum(rate(agent_runs_total[$__rate_interval]))
  - title: Lag
    unit: short
    queries:
      partition {{partition}}: max by (partition) (classifier_lag_messages)
  - title: Delay
    unit: s
    queries:
      behind the topic: max(classifier_delay_seconds)
      close to commit, p99:
        histogram_quantile(0.99, sum by (le) (rate(classifier_record_delay_seconds_bucket[$__rate_interval])))
  - title: Open traces
    unit: short
    queries: {"{{instance}}": classifier_open_traces}
  - title: Buffered
    unit: bytes
    queries: {"{{instance}}": classifier_buffered_bytes}
  - each:
    - {title: Traces closed, metric: classifier_traces_closed_total}
    - {title: Traces skipped, metric: classifier_skipped_traces_total}
    - {title: Dead letters, metric: classifier_dead_letters_total}
    - {title: Rule failures, metric: classifier_rule_failures_total}
    title: ${title}
    unit: short
    # The zero is there only while a worker is.
    queries:
      "{{reason}}": |-
        ${gained(metric, 'reason')}
        or on () label_replace(0 * sum(rate(classifier_messages_total[$__rate_interval])), "reason", "none", "", "")
  - title: Oddities
    unit: ops
    queries:
      late spans: sum(rate(classifier_late_spans_total[$__rate_interval]))
      duplicate spans: sum(rate(classifier_duplicate_spans_total[$__rate_interval]))
      repartitioned messages: sum(rate(classifier_unkeyed_messages_total[$__rate_interval]))
      lost messages: sum(rate(classifier_lost_messages_total[$__rate_interval]))
      failed commits: sum(rate(classifier_commit_failures_total[$__rate_interval]))
      overflow runs: sum(rate(classifier_overflow_runs_total[$__rate_interval]))
  - title: Label sets
    unit: short
    queries: {"{{instance}}": classifier_label_sets}
