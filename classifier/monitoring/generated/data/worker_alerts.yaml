# The alerts about the worker itself.
rules:
- record: classifier:restarted
  expr: |-
    group by (job, instance) (
      process_start_time_seconds != last_over_time(process_start_time_seconds[1d] offset 5m)
        and on (job, instance) classifier_build_info
      or classifier_messages_total < last_over_time(classifier_messages_total[1d] offset 5m))

- alert: ClassifierAbsent
  expr: absent(classifier_build_info)
  for: 5m
  labels: &page {category: worker, severity: critical, route: page}
  annotations:
    summary: No worker is being scraped, so no bucket can alert
    fix: Start a worker, or repair its scrape target.
- alert: ClassifierStalled
  expr: |-
    group by (job, instance) (
      classifier_healthy == 0 or classifier_ready == 0
      or (classifier_lag_messages > 0 and on (job, instance) increase(classifier_messages_total[5m]) == 0))
  for: 5m
  labels: *page
  annotations:
    summary: Worker {{ $labels.instance }} is making no progress
    fix: Read its /readyz, its /healthz and its log.
- alert: ClassifierLagging
  expr: max by (job) (classifier_delay_seconds) > ${BEHIND_SECONDS}
  for: 15m
  labels: *page
  annotations:
    summary: Classification is {{ $value | humanizeDuration }} behind
    fix: Add workers, up to one for each partition.
- alert: ClassifierCatchingUp
  expr: max by (job) (classifier_delay_seconds) > ${BEHIND_SECONDS}
  keep_firing_for: 5m
  labels: {category: worker, severity: minor, route: none}
  annotations:
    summary: The worker is reading a backlog, so rising alerts are held back
    fix: "Nothing: it ends when the backlog does."
- alert: ClassifierRubricReloadFailed
  expr: max by (job) (classifier_rubric_stale) > 0
  for: 5m
  labels: &ticket {category: worker, severity: minor, route: ticket}
  annotations:
    summary: The changed rubric could not be loaded, and the old one is still in force
    fix: Mend the file and line that the worker's log names. Until then, a worker that restarts will not start.

# These counters should never move. `moved` holds for five minutes, so each alert fires for an hour in all.
- alert: ClassifierInputLost
  expr: ${moved('classifier_lost_messages_total', 'job')}
  keep_firing_for: 55m
  labels: *page
  annotations:
    summary: Input was deleted before it was classified
    fix: Unless the input topic was recreated, lengthen its retention, and find why the workers fell behind.
- alert: ClassifierDeadLetters
  expr: ${moved('classifier_dead_letters_total', 'job, reason')}
  keep_firing_for: 55m
  labels: *ticket
  annotations:
    summary: "Input is being dead-lettered: {{ $labels.reason }}"
    fix: List it with `trace-classifier dead-letters`, and repair the producer or raise the limit.
- alert: ClassifierSkippingAgentTraces
  expr: ${moved('classifier_skipped_agent_traces_total', 'job, reason, scope')}
  keep_firing_for: 55m
  labels: *ticket
  annotations:
    summary: Traces from {{ or $labels.scope "an unnamed scope" }} look like an agent's, but give no run
    fix: ${cures_by_reason}
- alert: ClassifierLateSpans
  expr: ${moved('classifier_late_spans_total', 'job')}
  keep_firing_for: 55m
  labels: *ticket
  annotations:
    summary: Spans came after their run was recorded, so those records may be wrong
    fix: >-
      Raise the setting that the worker's log names: assembly.grace_seconds for late batches,
      assembly.idle_seconds for steps of over an hour. Then replay that time.
- alert: ClassifierLabelOverflow
  expr: ${moved('classifier_overflow_runs_total', 'job')}
  keep_firing_for: 55m
  labels: *ticket
  annotations:
    summary: Some agents or cohorts are counted together under ${OVERFLOW}
    fix: Take ids out of agent and cohort names, or raise metrics.max_label_sets.
- alert: ClassifierRuleFailing
  if: live_buckets
  expr: ${moved('classifier_rule_failures_total{' ~ one_of('bucket', live_buckets) ~ '}', 'job, bucket, reason')}
  keep_firing_for: 55m
  labels: *ticket
  annotations:
    summary: "The rule of {{ $labels.bucket }} is failing: {{ $labels.reason }}"
    fix: Run `trace-classifier classify` on an affected trace, and repair the rule.
