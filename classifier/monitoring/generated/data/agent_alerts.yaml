# The alerts about agents and their buckets. Buckets that are routed alike share a rule.
let:
  who: '{{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
  rate: "{{ $value | humanizePercentage }}"
  share: "{{ .Value | humanizePercentage }}"
  bucket_share: "{{ .Labels.bucket }} ${share}"
  window_share: "${share} ({{ .Labels.window }})"
  culprits: agent:culprit{$own,sub_agent!=$agent}
  mostly_in: ", mostly in its sub-agent {{ .Labels.sub_agent }}"
  culprit: ${for_each('topk(1, ' ~ culprits ~ ' and agent:culprit{bucket=$bucket})', mostly_in)}
  observed: agent:count{$own,bucket=$bucket,signal="bucket",count="trials"}
  applicable: agent:count{$own,bucket=$bucket,signal="coverage",count="trials"}
rules:
# It fires first and ends last, so that Alertmanager can fold the outage's other alerts into it.
- alert: AgentFailing
  let:
    suspects: agent:suspect{$own,signal="bucket"}
    worst: topk(1, ${suspects})
    culprit: ${for_each('topk(1, ' ~ culprits ~ ' and on (bucket) ' ~ suspects ~ ')', mostly_in)}
    tool: ; {{ .Labels.tool }} fails on ${share} of its calls
    tools: ${for_each('topk(3, agent:suspect{$own,signal="tool"})', tool)}
  expr: max without (signal) (agent:rising{signal="runs"})
  keep_firing_for: ${2 * quick}
  labels: {category: failures, severity: critical, route: page}
  annotations:
    summary: ${rate} of runs are failing for ${who}${culprit}${tools}
    buckets: ${listing(suspects, 'bucket', bucket_share, 'none stands out')}
    fix: If the summary names a tool, restore it. If not, run `breakdown`, and undo what it points to.
    breakdown: ${for_each(worst, command('breakdown', '.Labels.bucket'))}
    examples: ${for_each(worst, command('runs', '.Labels.bucket'))}

- alert: AgentToolFailing
  let:
    always: agent:rate{signal="tool"} == 1 and agent:failures >= ${MIN_RUNS} unless agent:set_aside
  expr: |-
    max without (signal) (agent:rising{signal="tool"})
    or max without (signal, window) (${always})
  for: ${step}
  keep_firing_for: ${quick}
  labels: {category: failures, severity: major, route: ticket}
  annotations:
    summary: "{{ $labels.tool }} fails on ${rate} of its calls for ${who}"
    fix: See to the service behind the tool, or to the arguments that the agent gives it.

- alert: AgentBucketRising
  each: route
  let: {summary: "{{ $labels.bucket }} rose to ${rate} for ${who}"}
  expr: max without (signal) (agent:rising{signal="bucket",${route.matcher}})
  # The wait lets AgentFailing come first, if this is an outage.
  for: ${step if route.severity == 'critical' else 2 * step}
  keep_firing_for: ${step}
  labels: &bucket_labels
    category: failures
    severity: ${route.severity}
    route: ${route.name}
    team: ${literal(route.team)}
  annotations: &bucket_annotations
    summary: ${summary}${culprit}
    description: ${route.texts('description')}
    rate: ${listing('agent:weighted_rate{$own,bucket=$bucket,signal="bucket"} > 0', 'window', window_share)}
    coverage: ${listing(observed ~ ' / ignoring (signal) ' ~ applicable, 'window', window_share)}
    baseline: ${listing('agent:weighted_rate:baseline{$own,bucket=$bucket,signal="bucket"}', 'window', window_share)}
    fix: ${route.texts('fix')}
    breakdown: ${command('breakdown', '$labels.bucket')}
    examples: ${command('runs', '$labels.bucket')}

- each: ceiling
  rules:
  - alert: AgentBucketOverCeiling
    if: ceiling == 0
    let: {summary: "{{ $labels.bucket }} fired for ${who}, which it never should"}
    expr: ${moved('agent_bucket_failures_total{' ~ route.matcher ~ '}', agent ~ ', bucket')}
    keep_firing_for: 55m
    # The label lets Alertmanager send it at once, and keeps it from being folded into an outage.
    labels: {<<: *bucket_labels, ceiling: "0"}
    annotations: *bucket_annotations
  - alert: AgentBucketOverCeiling
    if: ceiling > 0
    let:
      summary: "{{ $labels.bucket }} is at ${rate} for ${who}, over its ceiling of ${ceiling * 100}%"
      error: sqrt(${ceiling * (1 - ceiling)} * agent:burst / agent:trials)
    # The shorter windows must be sure. The long one has had time to even out, so its plain rate decides.
    expr: |-
      max without (signal, window) (
        agent:weighted_rate{signal="bucket",${route.matcher}} > ${ceiling}
        and agent:failures >= ${MIN_FAILURES} and agent:trials >= ${MIN_RUNS}
        and (agent:weighted_rate > ${ceiling} + ${CEILING_Z} * ${error}
          or agent:trials{window="${long}"})
        unless agent:set_aside
        unless ignoring (signal, window) (agent:rise{signal="coverage"}
          unless ignoring (signal, window) agent:raised{signal="bucket"}))
    for: ${step}
    keep_firing_for: ${step}
    labels: *bucket_labels
    annotations: *bucket_annotations

# A critical bucket that fired often in one window, or lately and on earlier days too, with no rise to show it.
- alert: AgentBucketPersistent
  each: critical_ticket
  let:
    summary: "{{ $labels.bucket }} is critical and keeps firing for ${who}: {{ $value }} runs in ${long}"
    earlier: agent:count:baseline{count="failures",signal="bucket",${route.matcher}}
  expr: |-
    max without (signal, window) (
      agent:failures{signal="bucket",${route.matcher}}
      and (agent:failures >= ${MIN_FAILURES} or agent:failures and ignoring (window, count)
        ${latest(earlier, long)} >= ${MIN_FAILURES - 1})
      unless agent:set_aside
      unless ignoring (window) agent:rise)
  for: ${quick}
  keep_firing_for: ${step}
  labels: *bucket_labels
  annotations: *bucket_annotations

# One alert for each team and agent, routed as its most urgent bucket is, because one cause hides many buckets.
- let:
    rates: agent:weighted_rate{$own,signal="bucket",window="${short}"}
    reasons: sum by (reason) (rate(agent_bucket_measurements_total{$own,status="unavailable"}[${short}])) > 0
  rules:
  - alert: AgentBucketBlind
    each: route
    let: {state: "agent:blind", summary: Coverage fell}
    expr: ${route.least(state)}
    for: ${step}
    keep_firing_for: ${quick}
    labels: {<<: *bucket_labels, category: coverage}
    annotations: &coverage_annotations
      summary: ${summary} for ${who}
      coverage: ${listing(state ~ '{$own}', 'bucket', bucket_share)}
      rate: ${listing(rates ~ ' and on (bucket) ' ~ state ~ '{$own}', 'bucket', bucket_share)}
      reasons: ${listing(reasons, 'reason', '{{ .Labels.reason }}')}
      fix: "Run `trace-classifier doctor`: it says what evidence this agent's traces lack and how to turn it on."
  - alert: AgentBucketUnmeasured
    each: ticket
    let: {state: "agent:unmeasured", summary: Some buckets cannot be measured}
    expr: ${route.least(state)}
    for: ${short}
    keep_firing_for: ${quick}
    labels: {<<: *bucket_labels, category: coverage}
    annotations: *coverage_annotations

# An agent that sleeps at night or at the weekend was as quiet a day or a week ago. When the workers are down or behind
# every agent looks silent, and they have alerts of their own.
- alert: AgentStoppedSending
  let:
    runs: agent:count{signal="runs",count="trials",agent!="${OVERFLOW}",window!="${quick}"}
  expr: |-
    group by (${agent}) (max_over_time(${runs}[${2 * long}]) >= ${MIN_RUNS}
      unless ${runs} > 0
      unless ${runs} offset 1d < ${MIN_FAILURES}
      unless ${runs} offset 7d < ${MIN_FAILURES})
    unless on (${agent}) max_over_time(agent:runs_read[${short}]) > 0
    and on () classifier_ready == 1
    unless on () (classifier_delay_seconds > ${BEHIND_SECONDS} or last_over_time(classifier:left_out[${short}]))
  for: ${step}
  labels: {category: coverage, severity: major, route: ticket}
  annotations:
    summary: No run has come from ${who} for ${short} or more
    fix: See that the agent is up and exporting. `trace-classifier doctor` says if traces give no run.

# With a thumbs-down button alone every verdict fails, so its failures are taken as a share of the runs.
- alert: AgentFailingFeedbackRising
  expr: |-
    max without (signal) (agent:rising{signal="verdicts"})
    or (max without (signal) (agent:rising{signal="complaints"})
      unless ignoring (signal, window) (agent:rate{signal="verdicts"} < 1 or agent:rate:baseline{signal="verdicts"} < 1))
  for: ${step}
  keep_firing_for: ${quick}
  labels: {category: feedback, severity: major, route: ticket}
  annotations:
    summary: Failing feedback from {{ $labels.evaluator }} rose to ${rate} for ${who}
    fix: Read the runs that it failed. If they are clean, the rubric lacks a bucket for what went wrong.
