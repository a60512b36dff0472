# Recording rules from the workers' counters to counts in each window. They do not depend on the rubric.
#
# Everything that can rise is a `signal` with a `count` of failures and one of trials, so the windows and the test are
# written once. The signals are a `bucket`, its `coverage`, an agent's `runs`, a `tool`, and an evaluator's `verdicts`
# or `complaints`. A count of zero has no series, which keeps most of them from being stored at all.
let:
  # Runs that are counted this much later than usual say nothing about the present, and are left out.
  backlog_seconds: 900
  alive: '{__name__=~"classifier_build_info|agent_runs_total"}'
  on_time: unless on (${agent}) agent:backlog
rules:
- record: classifier:scraped
  expr: group by (job, instance) (last_over_time(${alive}[${reach}]))
# After a gap in the scrapes every series looks new, and would bring its whole lifetime into one step.
- record: classifier:left_out
  expr: |-
    (classifier:scraped unless on (job, instance) last_over_time(${alive}[${reach}] offset ${step}))
    and on (job, instance) (last_over_time(classifier:scraped[${baseline}] offset ${step})
      or process_start_time_seconds < time() - ${2 * reach.total_seconds() | int})
    or on (job, instance) max_over_time(classifier_delay_seconds[${reach}]) > ${backlog_seconds}
- record: agent:runs_read
  expr: ${gained('agent_runs_total')}
- record: agent:run_age
  expr: |-
    ${gained('agent_run_age_seconds_total')}
    / (agent:runs_read > 0)
# Runs that have been as late for an hour come from a slow exporter or a wrong clock, and do count.
- record: agent:backlog
  expr: |-
    agent:run_age - quantile_over_time(0.5, agent:run_age[1d]) > ${backlog_seconds}
    unless abs(agent:run_age - last_over_time(agent:run_age[1h] offset 1h)) < ${backlog_seconds}

# What each counter gained in the last step, in whole runs. The `unsampled` counts are the runs that a sampler dropped.
- record: agent:step
  labels: {signal: runs, count: trials}
  # Its zeros are kept, since they tell an idle agent from a gap.
  expr: |-
    agent:runs_read
    ${on_time}
- record: agent:step
  labels: {signal: runs, count: failures}
  expr: |-
    ${gained('agent_runs_total{outcome="flagged"}')} > 0
    ${on_time}
- record: agent:step
  labels: {signal: runs, count: unsampled_trials}
  expr: |-
    ${gained('agent_weighted_runs_total')}
    - sum without (signal, count) (agent:step{signal="runs",count="trials"}) > 0.001
    ${on_time}
- record: agent:step
  labels: {signal: runs, count: unsampled_failures}
  expr: |-
    ${gained('agent_weighted_runs_total{outcome="flagged"}')}
    - sum without (signal, count) (agent:step{signal="runs",count="failures"}) > 0.001
    ${on_time}
- record: agent:step
  labels: {signal: bucket, count: trials}
  expr: |-
    ${gained('agent_bucket_measurements_total{status="observed"}', 'bucket')} > 0
    ${on_time}
- record: agent:step
  labels: {signal: bucket, count: failures}
  expr: |-
    ${gained('agent_bucket_failures_total', 'bucket')} > 0
    ${on_time}
- record: agent:step
  labels: {signal: bucket, count: unsampled_trials}
  expr: |-
    ${gained('agent_weighted_measurements_total{status="observed"}', 'bucket')}
    - sum without (signal, count) (agent:step{signal="bucket",count="trials"}) > 0.001
    ${on_time}
- record: agent:step
  labels: {signal: bucket, count: unsampled_failures}
  expr: |-
    ${gained('agent_weighted_failures_total', 'bucket')}
    - sum without (signal, count) (agent:step{signal="bucket",count="failures"}) > 0.001
    ${on_time}
- record: agent:step
  labels: {signal: bucket, count: findings}
  expr: |-
    ${gained('agent_sub_agent_findings_total', 'bucket', 'sub_agent')} > 0
    ${on_time}
- record: agent:step
  labels: {signal: coverage, count: failures}
  expr: |-
    ${gained('agent_bucket_measurements_total{status="unavailable",reason!="verdict_pending"}', 'bucket')} > 0
    ${on_time}
- record: agent:step
  labels: {signal: coverage, count: trials}
  let: {observed: 'agent:step{signal="bucket",count="trials"}'}
  expr: |-
    sum without (signal, count) (${observed} or agent:step{signal="coverage",count="failures"}) > 0
    ${on_time}
- record: agent:step
  labels: {signal: tool, count: failures}
  expr: |-
    ${gained('agent_tool_failures_total', 'tool')} > 0
    ${on_time}
- record: agent:step
  labels: {signal: tool, count: trials}
  # The label keeps the unknown calls apart in `or`, so that they are subtracted where there are any.
  expr: |-
    sum without (sign) (${gained('agent_tool_calls_total', 'tool')}
    or label_replace(-${gained('agent_tool_unknown_outcomes_total', 'tool')}, "sign", "-", "", "")) > 0
    ${on_time}
- record: agent:step
  labels: {signal: verdicts, count: failures}
  expr: |-
    ${gained('agent_feedback_total{outcome!="unmatched",verdict="fail"}', 'evaluator')} > 0
    ${on_time}
- record: agent:step
  labels: {signal: verdicts, count: trials}
  expr: |-
    ${gained('agent_feedback_total{outcome!="unmatched",verdict=~"pass|fail"}', 'evaluator')} > 0
    ${on_time}
- record: agent:step
  labels: {signal: complaints, count: failures}
  expr: |-
    sum without (signal, count) (agent:step{signal="verdicts",count="failures"}) > 0
    ${on_time}
- record: agent:step
  labels: {signal: complaints, count: trials}
  expr: |-
    group by (${agent}, evaluator) (agent_feedback_total)
    * on (${agent}) group_left () agent:runs_read > 0
    ${on_time}

- record: agent:count
  each: window
  if: window < long
  labels: {window: "${window}"}
  expr: sum_over_time(agent:step${steps(window, step)})
- record: agent:count
  labels: {window: "${long}"}
  expr: last_over_time(agent:count:long[${2 * short}])

# How much the runs of three windows in a row differ from a straight line, and how much independent runs would.
# A line leaves the daily cycle out.
- each: window
  if: window <= short
  let:
    each_step: agent:step{signal="runs",count="trials"}${steps(window, step)}
    runs: agent:runs{window="${window}"}
    most: ${LARGEST_DISPERSION} * agent:dispersion:expected{window="${window}"}
  rules:
  - record: agent:runs
    labels: {window: "${window}"}
    # A window with a gap in it would look like a lull between bursts.
    expr: |-
      sum_over_time(${each_step})
      and count_over_time(${each_step}) >= ${window // step}
  - record: agent:dispersion:expected
    labels: {window: "${window}"}
    expr: |-
      ${runs} + 4 * ${runs} offset ${window}
      + ${runs} offset ${2 * window}
  - record: agent:dispersion:seen
    labels: {window: "${window}"}
    expr: |-
      (${runs} - 2 * ${runs} offset ${window}
        + ${runs} offset ${2 * window}) ^ 2 < ${most}
      or ${most}
