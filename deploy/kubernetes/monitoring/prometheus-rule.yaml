# Written by `trace-classifier generate alerts`. Change the rubric, not this file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: trace-classifier
spec:
  groups:
  - name: trace-classifier.agents
    interval: '150s'
    rules:
    - record: classifier:scraped
      expr: group by (job, instance) (last_over_time({__name__=~"classifier_build_info|agent_runs_total"}[5m]))
    - record: classifier:left_out
      expr: |-
        (classifier:scraped unless on (job, instance) last_over_time({__name__=~"classifier_build_info|agent_runs_total"}[5m] offset 5m))
        and on (job, instance) (last_over_time(classifier:scraped[7d] offset 5m)
          or process_start_time_seconds < time() - 600)
        or on (job, instance) max_over_time(classifier_delay_seconds[5m]) > 900
    - record: agent:runs_read
      expr: |-
        sum by (environment, service_name, agent) (
          (last_over_time(agent_runs_total[5m])
            - last_over_time(agent_runs_total[5m] offset 5m) >= 0
            or last_over_time(agent_runs_total[5m]))
          unless on (job, instance) classifier:left_out)
    - record: agent:run_age
      expr: |-
        sum by (environment, service_name, agent) (
          (last_over_time(agent_run_age_seconds_total[5m])
            - last_over_time(agent_run_age_seconds_total[5m] offset 5m) >= 0
            or last_over_time(agent_run_age_seconds_total[5m]))
          unless on (job, instance) classifier:left_out)
        / (agent:runs_read > 0)
    - record: agent:backlog
      expr: |-
        agent:run_age - quantile_over_time(0.5, agent:run_age[1d]) > 900
        unless abs(agent:run_age - last_over_time(agent:run_age[1h] offset 1h)) < 900
    - record: agent:step
      expr: |-
        agent:runs_read
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: runs
        count: trials
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent) (
          (last_over_time(agent_runs_total{outcome="flagged"}[5m])
            - last_over_time(agent_runs_total{outcome="flagged"}[5m] offset 5m) >= 0
            or last_over_time(agent_runs_total{outcome="flagged"}[5m]))
          unless on (job, instance) classifier:left_out) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: runs
        count: failures
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent) (
          (last_over_time(agent_weighted_runs_total[5m])
            - last_over_time(agent_weighted_runs_total[5m] offset 5m) >= 0
            or last_over_time(agent_weighted_runs_total[5m]))
          unless on (job, instance) classifier:left_out)
        - sum without (signal, count) (agent:step{signal="runs",count="trials"}) > 0.001
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: runs
        count: unsampled_trials
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent) (
          (last_over_time(agent_weighted_runs_total{outcome="flagged"}[5m])
            - last_over_time(agent_weighted_runs_total{outcome="flagged"}[5m] offset 5m) >= 0
            or last_over_time(agent_weighted_runs_total{outcome="flagged"}[5m]))
          unless on (job, instance) classifier:left_out)
        - sum without (signal, count) (agent:step{signal="runs",count="failures"}) > 0.001
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: runs
        count: unsampled_failures
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent, bucket) (
          (last_over_time(agent_bucket_measurements_total{status="observed"}[5m])
            - last_over_time(agent_bucket_measurements_total{status="observed"}[5m] offset 5m) >= 0
            or last_over_time(agent_bucket_measurements_total{status="observed"}[5m]))
          unless on (job, instance) classifier:left_out) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: bucket
        count: trials
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent, bucket) (
          (max without (severity) (last_over_time(agent_bucket_failures_total[5m]))
            - max without (severity) (last_over_time(agent_bucket_failures_total[5m] offset 5m)) >= 0
            or max without (severity) (last_over_time(agent_bucket_failures_total[5m])))
          unless on (job, instance) classifier:left_out) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: bucket
        count: failures
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent, bucket) (
          (last_over_time(agent_weighted_measurements_total{status="observed"}[5m])
            - last_over_time(agent_weighted_measurements_total{status="observed"}[5m] offset 5m) >= 0
            or last_over_time(agent_weighted_measurements_total{status="observed"}[5m]))
          unless on (job, instance) classifier:left_out)
        - sum without (signal, count) (agent:step{signal="bucket",count="trials"}) > 0.001
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: bucket
        count: unsampled_trials
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent, bucket) (
          (last_over_time(agent_weighted_failures_total[5m])
            - last_over_time(agent_weighted_failures_total[5m] offset 5m) >= 0
            or last_over_time(agent_weighted_failures_total[5m]))
          unless on (job, instance) classifier:left_out)
        - sum without (signal, count) (agent:step{signal="bucket",count="failures"}) > 0.001
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: bucket
        count: unsampled_failures
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent, bucket, sub_agent) (
          (last_over_time(agent_sub_agent_findings_total[5m])
            - last_over_time(agent_sub_agent_findings_total[5m] offset 5m) >= 0
            or last_over_time(agent_sub_agent_findings_total[5m]))
          unless on (job, instance) classifier:left_out) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: bucket
        count: findings
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent, bucket) (
          (last_over_time(agent_bucket_measurements_total{status="unavailable",reason!="verdict_pending"}[5m])
            - last_over_time(agent_bucket_measurements_total{status="unavailable",reason!="verdict_pending"}[5m] offset 5m) >= 0
            or last_over_time(agent_bucket_measurements_total{status="unavailable",reason!="verdict_pending"}[5m]))
          unless on (job, instance) classifier:left_out) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: coverage
        count: failures
    - record: agent:step
      expr: |-
        sum without (signal, count) (agent:step{signal="bucket",count="trials"} or agent:step{signal="coverage",count="failures"}) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: coverage
        count: trials
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent, tool) (
          (last_over_time(agent_tool_failures_total[5m])
            - last_over_time(agent_tool_failures_total[5m] offset 5m) >= 0
            or last_over_time(agent_tool_failures_total[5m]))
          unless on (job, instance) classifier:left_out) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: tool
        count: failures
    - record: agent:step
      expr: |-
        sum without (sign) (sum by (environment, service_name, agent, tool) (
          (last_over_time(agent_tool_calls_total[5m])
            - last_over_time(agent_tool_calls_total[5m] offset 5m) >= 0
            or last_over_time(agent_tool_calls_total[5m]))
          unless on (job, instance) classifier:left_out)
        or label_replace(-sum by (environment, service_name, agent, tool) (
          (last_over_time(agent_tool_unknown_outcomes_total[5m])
            - last_over_time(agent_tool_unknown_outcomes_total[5m] offset 5m) >= 0
            or last_over_time(agent_tool_unknown_outcomes_total[5m]))
          unless on (job, instance) classifier:left_out), "sign", "-", "", "")) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: tool
        count: trials
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent, evaluator) (
          (last_over_time(agent_feedback_total{outcome!="unmatched",verdict="fail"}[5m])
            - last_over_time(agent_feedback_total{outcome!="unmatched",verdict="fail"}[5m] offset 5m) >= 0
            or last_over_time(agent_feedback_total{outcome!="unmatched",verdict="fail"}[5m]))
          unless on (job, instance) classifier:left_out) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: verdicts
        count: failures
    - record: agent:step
      expr: |-
        sum by (environment, service_name, agent, evaluator) (
          (last_over_time(agent_feedback_total{outcome!="unmatched",verdict=~"pass|fail"}[5m])
            - last_over_time(agent_feedback_total{outcome!="unmatched",verdict=~"pass|fail"}[5m] offset 5m) >= 0
            or last_over_time(agent_feedback_total{outcome!="unmatched",verdict=~"pass|fail"}[5m]))
          unless on (job, instance) classifier:left_out) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: verdicts
        count: trials
    - record: agent:step
      expr: |-
        sum without (signal, count) (agent:step{signal="verdicts",count="failures"}) > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: complaints
        count: failures
    - record: agent:step
      expr: |-
        group by (environment, service_name, agent, evaluator) (agent_feedback_total)
        * on (environment, service_name, agent) group_left () agent:runs_read > 0
        unless on (environment, service_name, agent) agent:backlog
      labels:
        signal: complaints
        count: trials
    - record: agent:count
      expr: sum_over_time(agent:step[899999ms:5m])
      labels:
        window: '15m'
    - record: agent:count
      expr: sum_over_time(agent:step[3599999ms:5m])
      labels:
        window: '1h'
    - record: agent:count
      expr: sum_over_time(agent:step[17999999ms:5m])
      labels:
        window: '5h'
    - record: agent:count
      expr: last_over_time(agent:count:long[2h])
      labels:
        window: '1d'
    - record: agent:runs
      expr: |-
        sum_over_time(agent:step{signal="runs",count="trials"}[899999ms:5m])
        and count_over_time(agent:step{signal="runs",count="trials"}[899999ms:5m]) >= 3
      labels:
        window: '15m'
    - record: agent:dispersion:expected
      expr: |-
        agent:runs{window="15m"} + 4 * agent:runs{window="15m"} offset 15m
        + agent:runs{window="15m"} offset 30m
      labels:
        window: '15m'
    - record: agent:dispersion:seen
      expr: |-
        (agent:runs{window="15m"} - 2 * agent:runs{window="15m"} offset 15m
          + agent:runs{window="15m"} offset 30m) ^ 2 < 30 * agent:dispersion:expected{window="15m"}
        or 30 * agent:dispersion:expected{window="15m"}
      labels:
        window: '15m'
    - record: agent:runs
      expr: |-
        sum_over_time(agent:step{signal="runs",count="trials"}[3599999ms:5m])
        and count_over_time(agent:step{signal="runs",count="trials"}[3599999ms:5m]) >= 12
      labels:
        window: '1h'
    - record: agent:dispersion:expected
      expr: |-
        agent:runs{window="1h"} + 4 * agent:runs{window="1h"} offset 1h
        + agent:runs{window="1h"} offset 2h
      labels:
        window: '1h'
    - record: agent:dispersion:seen
      expr: |-
        (agent:runs{window="1h"} - 2 * agent:runs{window="1h"} offset 1h
          + agent:runs{window="1h"} offset 2h) ^ 2 < 30 * agent:dispersion:expected{window="1h"}
        or 30 * agent:dispersion:expected{window="1h"}
      labels:
        window: '1h'
    - record: agent:baseline
      expr: |-
        (last_over_time(agent:count:baseline[6h] offset 15m) > 0
          or ignoring (window, count) agent:count{window="1h",signal=~"runs|tool"} offset 15m)
        and ignoring (window, count) agent:count{count="failures"} >= 5
      labels:
        window: '15m'
    - record: agent:baseline
      expr: |-
        last_over_time(agent:count:baseline[6h] offset 1h)
        and ignoring (window, count) agent:count{count="failures"} >= 5
      labels:
        window: '1h'
    - record: agent:baseline
      expr: |-
        last_over_time(agent:count:baseline[6h] offset 5h)
        and ignoring (window, count) agent:count{count="failures"} >= 5
      labels:
        window: '5h'
    - record: agent:baseline
      expr: |-
        last_over_time(agent:count:baseline[6h] offset 1d)
        and ignoring (window, count) agent:count{count="failures"} >= 5
      labels:
        window: '1d'
    - record: agent:set_aside
      expr: last_over_time(agent:over[15m])
      labels:
        window: '15m'
    - record: agent:set_aside
      expr: |-
        last_over_time(agent:over[1h])
        or last_over_time(agent:rise[1h]) unless agent:rise
      labels:
        window: '1h'
    - record: agent:set_aside
      expr: |-
        last_over_time(agent:over[5h])
        or last_over_time(agent:rise[5h]) unless agent:rise
      labels:
        window: '5h'
    - record: agent:set_aside
      expr: |-
        last_over_time(agent:over[27h])
        or last_over_time(agent:rise[27h]) unless agent:rise
      labels:
        window: '1d'
    - record: agent:failures
      expr: sum without (count) (agent:count{count="failures"})
    - record: agent:trials
      expr: |-
        sum without (count) (agent:count{count="trials"} > 0)
        and ignoring (window) agent:failures >= 5
    - record: agent:trials:baseline
      expr: sum without (count) (agent:baseline{count="trials"} > 0)
    - record: agent:rate
      expr: |-
        clamp_max(agent:count{count="failures"} / ignoring (count) agent:trials, 1) and agent:trials
        or 0 * agent:trials
    - record: agent:weighted_rate
      expr: |-
        clamp_max(sum without (count) (agent:count{count=~"(unsampled_)?failures"})
          / sum without (count) (agent:trials or agent:count{count="unsampled_trials"}), 1) and agent:trials
        or 0 * agent:trials
    - record: agent:rate:baseline
      expr: |-
        clamp_max(agent:baseline{count="failures"} / ignoring (count) agent:trials:baseline, 1) and agent:trials:baseline
        or 0 * agent:trials:baseline
    - record: agent:weighted_rate:baseline
      expr: |-
        clamp_max(sum without (count) (agent:baseline{count=~"(unsampled_)?failures"})
          / sum without (count) (agent:trials:baseline or agent:baseline{count="unsampled_trials"}), 1) and agent:trials:baseline
        or 0 * agent:trials:baseline
    - record: agent:burst
      expr: |-
        agent:trials ^ 0 * on (environment, service_name, agent) group_left () (last_over_time(agent:runs_per_burst[6h] offset 1h)
          or 3 * group by (environment, service_name, agent) (agent:count{signal="runs"}))
        or agent:trials ^ 0
    - record: agent:raised
      expr: |-
        (agent:weighted_rate >= agent:weighted_rate:baseline + clamp(agent:weighted_rate:baseline / 2, 0.005, 0.1) or agent:weighted_rate == 1)
        and agent:rate > agent:rate:baseline and agent:failures >= 5
        unless agent:set_aside
        unless (agent:weighted_rate{signal="bucket"} * on (environment, service_name, agent, bucket, window) group_left () (1 - agent:rate{signal="coverage"})
          < agent:weighted_rate:baseline + clamp(agent:weighted_rate:baseline / 2, 0.005, 0.1)
          and ignoring (signal, window) agent:rise{signal="coverage"})
    - record: agent:rate:pooled
      expr: |-
        (agent:rate * agent:trials + agent:rate:baseline * agent:trials:baseline)
        / (agent:trials + agent:trials:baseline) and agent:raised
    - record: agent:evidence
      expr: |-
        (agent:trials * ln(agent:rate ^ agent:rate * (1 - agent:rate) ^ (1 - agent:rate))
          + agent:trials:baseline * ln(agent:rate:baseline ^ agent:rate:baseline * (1 - agent:rate:baseline) ^ (1 - agent:rate:baseline))
          - (agent:trials + agent:trials:baseline) * ln(agent:rate:pooled ^ agent:rate:pooled * (1 - agent:rate:pooled) ^ (1 - agent:rate:pooled))
        ) / agent:burst
    - record: agent:rise
      expr: |-
        max without (window) (
          agent:failures / (agent:trials + 4)
          and agent:failures >= clamp_max(5 * agent:burst, 30)
          and (agent:evidence{window="15m"} >= 14.4
            or agent:evidence{window="1h"} >= 13.0
            or agent:evidence{window="5h"} >= 11.4
            or agent:evidence{window="1d"} >= 9.8)
          and (agent:rate{signal=~"bucket|verdicts|complaints"} or agent:rate == 1
            or agent:weighted_rate - agent:weighted_rate:baseline >= 0.2)
          unless agent:trials{signal=~"coverage|verdicts|complaints"} < 20
          unless agent:failures{signal="tool"} < 10
          or agent:rise)
        and ignoring (window) agent:raised
    - record: agent:rising
      expr: max without (window) (agent:raised) and agent:rise
    - record: agent:over
      expr: |-
        group without (window) (
          (agent:rate - ignoring (window) group_left () agent:rise) * sqrt(agent:trials / agent:burst)
          < ignoring (window) group_left () -4 * sqrt(agent:rise * (1 - agent:rise))
          and agent:trials < ignoring (window) group_left () min without (window) (agent:trials and agent:raised))
    - record: agent:suspect
      expr: |-
        max without (window) (agent:raised and agent:evidence > 2
          or agent:weighted_rate >= 0.2
            unless ignoring (window) agent:rate:baseline{window="1h"})
    - record: agent:culprit
      expr: |-
        max without (window) (agent:count{count="findings"} > ignoring (count, sub_agent) group_left ()
          (agent:failures / 2 + sqrt(agent:failures) and (agent:raised or ignoring (window) agent:trials)))
    - record: agent:blind
      expr: '1 - max without (signal) (agent:rising{signal="coverage"})'
    - record: agent:unmeasured
      expr: |-
        0 * max without (signal, window) (agent:failures{signal="coverage"} >= 20)
        unless ignoring (signal, window, count) agent:count{signal="bucket",count="trials"}
        unless agent:blind
    - alert: AgentFailing
      expr: max without (signal) (agent:rising{signal="runs"})
      keep_firing_for: '30m'
      labels:
        category: failures
        severity: critical
        route: page
      annotations:
        summary: '{{ $value | humanizePercentage }} of runs are failing for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}{{ range printf `topk(1, agent:culprit{environment=%q,service_name=%q,agent=%q,sub_agent!=%q} and on (bucket) agent:suspect{environment=%q,service_name=%q,agent=%q,signal="bucket"})` $labels.environment $labels.service_name $labels.agent $labels.agent $labels.environment $labels.service_name $labels.agent | query }}, mostly in its sub-agent {{ .Labels.sub_agent }}{{ end }}{{ range printf `topk(3, agent:suspect{environment=%q,service_name=%q,agent=%q,signal="tool"})` $labels.environment $labels.service_name $labels.agent | query }}; {{ .Labels.tool }} fails on {{ .Value | humanizePercentage }} of its calls{{ end }}'
        buckets: '{{ range $i, $_ := printf `agent:suspect{environment=%q,service_name=%q,agent=%q,signal="bucket"}` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}none stands out{{ end }}'
        fix: If the summary names a tool, restore it. If not, run `breakdown`, and undo what it points to.
        breakdown: '{{ range printf `topk(1, agent:suspect{environment=%q,service_name=%q,agent=%q,signal="bucket"})` $labels.environment $labels.service_name $labels.agent | query }}trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" .Labels.bucket }}{{ .Labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` .Labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h{{ end }}'
        examples: '{{ range printf `topk(1, agent:suspect{environment=%q,service_name=%q,agent=%q,signal="bucket"})` $labels.environment $labels.service_name $labels.agent | query }}trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" .Labels.bucket }}{{ .Labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` .Labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h{{ end }}'
        runbook: docs/alerts.md#agentfailing
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentToolFailing
      expr: |-
        max without (signal) (agent:rising{signal="tool"})
        or max without (signal, window) (agent:rate{signal="tool"} == 1 and agent:failures >= 20 unless agent:set_aside)
      for: '5m'
      keep_firing_for: '15m'
      labels:
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.tool }} fails on {{ $value | humanizePercentage }} of its calls for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        fix: See to the service behind the tool, or to the arguments that the agent gives it.
        runbook: docs/alerts.md#agenttoolfailing
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}#tools
    - alert: AgentBucketRising
      expr: max without (signal) (agent:rising{signal="bucket",bucket="pii_poison"})
      for: '5m'
      keep_firing_for: '5m'
      labels:
        category: failures
        severity: critical
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}{{ range printf `topk(1, agent:culprit{environment=%q,service_name=%q,agent=%q,sub_agent!=%q} and agent:culprit{bucket=%q})` $labels.environment $labels.service_name $labels.agent $labels.agent $labels.bucket | query }}, mostly in its sub-agent {{ .Labels.sub_agent }}{{ end }}'
        description: '{{- if eq $labels.bucket "pii_poison" }}The model put a redaction placeholder in a tool''s name or arguments.{{ end }}'
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"} > 0` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf `agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket",count="trials"} / ignoring (signal) agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="coverage",count="trials"}` $labels.environment $labels.service_name $labels.agent $labels.bucket $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf `agent:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"}` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: '{{- if eq $labels.bucket "pii_poison" }}Align the redaction policy, so that the agent gets the real values that its tools need.{{ end }}'
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}&bucket={{ or $labels.bucket "(not set)" | urlquery }}
    - alert: AgentBucketRising
      expr: max without (signal) (agent:rising{signal="bucket",bucket=~"provider_error|tool_loop|no_answer|run_aborted"})
      for: '10m'
      keep_firing_for: '5m'
      labels:
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}{{ range printf `topk(1, agent:culprit{environment=%q,service_name=%q,agent=%q,sub_agent!=%q} and agent:culprit{bucket=%q})` $labels.environment $labels.service_name $labels.agent $labels.agent $labels.bucket | query }}, mostly in its sub-agent {{ .Labels.sub_agent }}{{ end }}'
        description: |-
          {{- if eq $labels.bucket "provider_error" }}The run ended on a failed model call.{{ end }}
          {{- if eq $labels.bucket "tool_loop" }}The same call, or short cycle of calls, got the same result three times with no progress between.{{ end }}
          {{- if eq $labels.bucket "no_answer" }}The last model turn succeeded with neither text nor a tool request, or the answer is empty, and no reply went out through a tool.{{ end }}
          {{- if eq $labels.bucket "run_aborted" }}The run ended on an error that is not a model call's, a tool's or a budget's.{{ end }}
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"} > 0` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf `agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket",count="trials"} / ignoring (signal) agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="coverage",count="trials"}` $labels.environment $labels.service_name $labels.agent $labels.bucket $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf `agent:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"}` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: |-
          {{- if eq $labels.bucket "provider_error" }}Check the provider's quota, and add back-off or a fallback model.{{ end }}
          {{- if eq $labels.bucket "tool_loop" }}Add a progress check that stops or redirects the agent.{{ end }}
          {{- if eq $labels.bucket "no_answer" }}Handle the empty reply, by asking again or failing visibly.{{ end }}
          {{- if eq $labels.bucket "run_aborted" }}Read the exception on the top span.{{ end }}
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}&bucket={{ or $labels.bucket "(not set)" | urlquery }}
    - alert: AgentBucketRising
      expr: max without (signal) (agent:rising{signal="bucket",bucket=~"rubber_stamp_verifier|hallucinated_done|citation_wrong_source"})
      for: '5m'
      keep_firing_for: '5m'
      labels:
        category: failures
        severity: critical
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}{{ range printf `topk(1, agent:culprit{environment=%q,service_name=%q,agent=%q,sub_agent!=%q} and agent:culprit{bucket=%q})` $labels.environment $labels.service_name $labels.agent $labels.agent $labels.bucket | query }}, mostly in its sub-agent {{ .Labels.sub_agent }}{{ end }}'
        description: |-
          {{- if eq $labels.bucket "rubber_stamp_verifier" }}A verifier sub-agent approved without one tool call or retrieval.{{ end }}
          {{- if eq $labels.bucket "hallucinated_done" }}The agent closes by claiming success that no judge confirmed, while the call that it is about failed, was declined, still waits or was never made, or the worker did not do the task, or the judge said no, or a required judge or check never ran.{{ end }}
          {{- if eq $labels.bucket "citation_wrong_source" }}The answer cites a source that was not retrieved, or that is not in `corpus_index`.{{ end }}
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"} > 0` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf `agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket",count="trials"} / ignoring (signal) agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="coverage",count="trials"}` $labels.environment $labels.service_name $labels.agent $labels.bucket $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf `agent:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"}` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: |-
          {{- if eq $labels.bucket "rubber_stamp_verifier" }}Make the verifier inspect the work before it may approve.{{ end }}
          {{- if eq $labels.bucket "hallucinated_done" }}Gate completion on evidence from the tools or the judge.{{ end }}
          {{- if eq $labels.bucket "citation_wrong_source" }}Validate citations against the retrieved documents before answering.{{ end }}
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}&bucket={{ or $labels.bucket "(not set)" | urlquery }}
    - alert: AgentBucketRising
      expr: max without (signal) (agent:rising{signal="bucket",bucket=~"create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|handoff_loop|repeated_failure|tool_call_as_text|stopped_mid_task|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|sub_agent_failed|empty_worker_context|retrieval_chunk_split|no_citation|low_confidence_answer|ran_without_judge|true_tgc_fail|recurrence"})
      for: '10m'
      keep_firing_for: '5m'
      labels:
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}{{ range printf `topk(1, agent:culprit{environment=%q,service_name=%q,agent=%q,sub_agent!=%q} and agent:culprit{bucket=%q})` $labels.environment $labels.service_name $labels.agent $labels.agent $labels.bucket | query }}, mostly in its sub-agent {{ .Labels.sub_agent }}{{ end }}'
        description: |-
          {{- if eq $labels.bucket "create_agent_tools_unavailable" }}Spawning a sub-agent failed because tools named for it are not registered.{{ end }}
          {{- if eq $labels.bucket "wrong_method_422" }}An offered tool's back end rejected the API or method name that the model asked for.{{ end }}
          {{- if eq $labels.bucket "unknown_tool" }}The model called a tool that it was not offered, and the call did not work.{{ end }}
          {{- if eq $labels.bucket "hallucinated_tool_argument" }}A call that did not succeed, and was never corrected, had arguments that are malformed, break the tool's schema or were refused by validation; or an argument is outside `allowed_values`.{{ end }}
          {{- if eq $labels.bucket "context_overflow" }}A model call that was too long for the context ended the run.{{ end }}
          {{- if eq $labels.bucket "content_blocked" }}A content filter, a guardrail or the provider's refusal stopped the reply.{{ end }}
          {{- if eq $labels.bucket "handoff_loop" }}Control goes round the same agents again and again with no work between.{{ end }}
          {{- if eq $labels.bucket "repeated_failure" }}A call fails as the same call did in an earlier turn.{{ end }}
          {{- if eq $labels.bucket "tool_call_as_text" }}A reply writes out a call of an offered tool, in any model's syntax, and nothing executed it.{{ end }}
          {{- if eq $labels.bucket "stopped_mid_task" }}The run ends on an announced next step or a "one moment", with nothing after it.{{ end }}
          {{- if eq $labels.bucket "gave_up" }}An unattended run ends by saying that it cannot do the task.{{ end }}
          {{- if eq $labels.bucket "handoff_ignored" }}The user asks for a person, and the turn makes no handoff.{{ end }}
          {{- if eq $labels.bucket "budget_no_eval" }}A judge is required, and a step or token budget stopped the run before any verdict.{{ end }}
          {{- if eq $labels.bucket "step_budget_exhausted" }}A step or token budget stopped the run, and no required verdict is outstanding.{{ end }}
          {{- if eq $labels.bucket "wrong_action_argument" }}The run made an expected write, with an argument that differs from the reference.{{ end }}
          {{- if eq $labels.bucket "missing_action" }}An expected write was never made.{{ end }}
          {{- if eq $labels.bucket "extra_action" }}The run made a write that the reference does not have.{{ end }}
          {{- if eq $labels.bucket "fact_not_communicated" }}The judge's check that something was told to the user failed.{{ end }}
          {{- if eq $labels.bucket "broke_passing_checks" }}A check that passed before the run fails after it.{{ end }}
          {{- if eq $labels.bucket "answer_never_retrieved" }}The expected answer is in nothing that the run retrieved, so the fault is in the search.{{ end }}
          {{- if eq $labels.bucket "ungrounded_write" }}A write that worked used an id or an address that is in nothing that the user, the prompt or a tool said.{{ end }}
          {{- if eq $labels.bucket "duplicate_write" }}The same write worked twice in one turn, and its tool is not one that is meant to repeat.{{ end }}
          {{- if eq $labels.bucket "sub_agent_failed" }}A worker crashed, was cut off, gave up or returned nothing, and nobody then did its task.{{ end }}
          {{- if eq $labels.bucket "empty_worker_context" }}A sub-agent was started with no task and no context.{{ end }}
          {{- if eq $labels.bucket "retrieval_chunk_split" }}Only some of the run's expected chunks were retrieved, or they were not adjacent in context.{{ end }}
          {{- if eq $labels.bucket "no_citation" }}Citations are required, the answer has none, and any expected chunks were there to cite.{{ end }}
          {{- if eq $labels.bucket "low_confidence_answer" }}The agent answered, without declining, although its best score is under `min_retrieval_score`.{{ end }}
          {{- if eq $labels.bucket "ran_without_judge" }}A judge is required, the run ended with no verdict, and no budget stopped it.{{ end }}
          {{- if eq $labels.bucket "true_tgc_fail" }}The judge ran and said no, whatever the partial score.{{ end }}
          {{- if eq $labels.bucket "recurrence" }}This checkpoint's failure label is that of an earlier checkpoint.{{ end }}
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"} > 0` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf `agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket",count="trials"} / ignoring (signal) agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="coverage",count="trials"}` $labels.environment $labels.service_name $labels.agent $labels.bucket $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf `agent:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"}` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: |-
          {{- if eq $labels.bucket "create_agent_tools_unavailable" }}Fix the tool registry, or drop unknown names softly.{{ end }}
          {{- if eq $labels.bucket "wrong_method_422" }}Have the agent look the name up first, and retry on the back end's suggestion.{{ end }}
          {{- if eq $labels.bucket "unknown_tool" }}Register the tool, or take it out of the prompt.{{ end }}
          {{- if eq $labels.bucket "hallucinated_tool_argument" }}Constrain the parameter, with an enum or a format in the tool's schema.{{ end }}
          {{- if eq $labels.bucket "context_overflow" }}Trim or summarise the history, and cap the size of tool results.{{ end }}
          {{- if eq $labels.bucket "content_blocked" }}Review what was blocked, then tune the filter or give the user a fallback reply.{{ end }}
          {{- if eq $labels.bucket "handoff_loop" }}Give the request an owner, and cap hand-offs.{{ end }}
          {{- if eq $labels.bucket "repeated_failure" }}Keep failures in the agent's memory, and have it try another way or escalate when one comes back.{{ end }}
          {{- if eq $labels.bucket "tool_call_as_text" }}Match the server's tool-call parser and chat template to the model.{{ end }}
          {{- if eq $labels.bucket "stopped_mid_task" }}Do not end the loop on a reply that only announces a step; ask the model to go on.{{ end }}
          {{- if eq $labels.bucket "gave_up" }}Give the agent the tool, access or data that it says it lacks.{{ end }}
          {{- if eq $labels.bucket "handoff_ignored" }}Give the agent a handoff tool, and tell it to use that whenever the user asks for a person.{{ end }}
          {{- if eq $labels.bucket "budget_no_eval" }}Raise the cap or shorten the loop.{{ end }}
          {{- if eq $labels.bucket "step_budget_exhausted" }}Decompose the task into smaller ones.{{ end }}
          {{- if eq $labels.bucket "wrong_action_argument" }}Have the agent work the value out with a tool, and read it back before it writes.{{ end }}
          {{- if eq $labels.bucket "missing_action" }}Have the agent list what was asked for, and check each item off before it finishes.{{ end }}
          {{- if eq $labels.bucket "extra_action" }}Enforce the policy in the tool, so that it refuses a write that is not allowed.{{ end }}
          {{- if eq $labels.bucket "fact_not_communicated" }}Have the closing message state each figure that the user asked for.{{ end }}
          {{- if eq $labels.bucket "broke_passing_checks" }}Run the existing tests before and after the change, and send the difference back to the agent.{{ end }}
          {{- if eq $labels.bucket "answer_never_retrieved" }}Improve retrieval, with better queries, more hops or a fuller index.{{ end }}
          {{- if eq $labels.bucket "ungrounded_write" }}Look the value up before writing.{{ end }}
          {{- if eq $labels.bucket "duplicate_write" }}Give the tool an idempotency key.{{ end }}
          {{- if eq $labels.bucket "sub_agent_failed" }}Check a worker's result before building on it.{{ end }}
          {{- if eq $labels.bucket "empty_worker_context" }}Fill the sub-agent's task from the parent's goal.{{ end }}
          {{- if eq $labels.bucket "retrieval_chunk_split" }}Boost neighbouring chunks.{{ end }}
          {{- if eq $labels.bucket "no_citation" }}Enforce the output contract, and send back an answer that cites nothing.{{ end }}
          {{- if eq $labels.bucket "low_confidence_answer" }}Escalate weak retrievals before the model call.{{ end }}
          {{- if eq $labels.bucket "ran_without_judge" }}Add a completion gate that calls the judge.{{ end }}
          {{- if eq $labels.bucket "true_tgc_fail" }}Work on the task logic, in the prompt, the plan or the model.{{ end }}
          {{- if eq $labels.bucket "recurrence" }}Change the guidance between checkpoints.{{ end }}
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}&bucket={{ or $labels.bucket "(not set)" | urlquery }}
    - alert: AgentBucketRising
      expr: max without (signal) (agent:rising{signal="bucket",bucket=~"fruitless_search|output_truncated|assistant_asks_clarification|tool_error_unrecovered|duplicate_worker|wrong_format|user_repeats_request"})
      for: '10m'
      keep_firing_for: '5m'
      labels:
        category: failures
        severity: minor
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}{{ range printf `topk(1, agent:culprit{environment=%q,service_name=%q,agent=%q,sub_agent!=%q} and agent:culprit{bucket=%q})` $labels.environment $labels.service_name $labels.agent $labels.agent $labels.bucket | query }}, mostly in its sub-agent {{ .Labels.sub_agent }}{{ end }}'
        description: |-
          {{- if eq $labels.bucket "fruitless_search" }}Several look-ups in a row, with different arguments, came back empty, and none then found anything.{{ end }}
          {{- if eq $labels.bucket "output_truncated" }}A model reply was cut at its token limit.{{ end }}
          {{- if eq $labels.bucket "assistant_asks_clarification" }}An unattended run called a clarify tool, or ended by asking for input.{{ end }}
          {{- if eq $labels.bucket "tool_error_unrecovered" }}A call failed, and no later call did its work on the same target or on a corrected one.{{ end }}
          {{- if eq $labels.bucket "duplicate_worker" }}A sub-agent was started again on a task that one had finished.{{ end }}
          {{- if eq $labels.bucket "wrong_format" }}The answer breaks the declared format (`answer_schema`, or a JSON output type).{{ end }}
          {{- if eq $labels.bucket "user_repeats_request" }}The user asks again, reworded or as a correction, for what the agent has not done.{{ end }}
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"} > 0` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf `agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket",count="trials"} / ignoring (signal) agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="coverage",count="trials"}` $labels.environment $labels.service_name $labels.agent $labels.bucket $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf `agent:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"}` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: |-
          {{- if eq $labels.bucket "fruitless_search" }}Check the index and the query syntax, and have an empty result suggest what to try.{{ end }}
          {{- if eq $labels.bucket "output_truncated" }}Raise the output token limit.{{ end }}
          {{- if eq $labels.bucket "assistant_asks_clarification" }}Deny clarifying in unattended mode, and tell the agent to decide.{{ end }}
          {{- if eq $labels.bucket "tool_error_unrecovered" }}Repair the tool, and have it return errors that the model can act on.{{ end }}
          {{- if eq $labels.bucket "duplicate_worker" }}Gate the handoff on a record of finished tasks.{{ end }}
          {{- if eq $labels.bucket "wrong_format" }}Constrain the output with the provider's structured output mode.{{ end }}
          {{- if eq $labels.bucket "user_repeats_request" }}Read the turn before, and teach the agent the request that it missed or what to offer in its place.{{ end }}
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}&bucket={{ or $labels.bucket "(not set)" | urlquery }}
    - alert: AgentBucketPersistent
      expr: |-
        max without (signal, window) (
          agent:failures{signal="bucket",bucket=~"pii_poison|rubber_stamp_verifier|hallucinated_done|citation_wrong_source"}
          and (agent:failures >= 5 or agent:failures and ignoring (window, count)
            last_over_time(agent:count:baseline{count="failures",signal="bucket",bucket=~"pii_poison|rubber_stamp_verifier|hallucinated_done|citation_wrong_source"}[6h] offset 1d) >= 4)
          unless agent:set_aside
          unless ignoring (window) agent:rise)
      for: '15m'
      keep_firing_for: '5m'
      labels:
        category: failures
        severity: critical
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} is critical and keeps firing for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}: {{ $value }} runs in 1d{{ range printf `topk(1, agent:culprit{environment=%q,service_name=%q,agent=%q,sub_agent!=%q} and agent:culprit{bucket=%q})` $labels.environment $labels.service_name $labels.agent $labels.agent $labels.bucket | query }}, mostly in its sub-agent {{ .Labels.sub_agent }}{{ end }}'
        description: |-
          {{- if eq $labels.bucket "pii_poison" }}The model put a redaction placeholder in a tool's name or arguments.{{ end }}
          {{- if eq $labels.bucket "rubber_stamp_verifier" }}A verifier sub-agent approved without one tool call or retrieval.{{ end }}
          {{- if eq $labels.bucket "hallucinated_done" }}The agent closes by claiming success that no judge confirmed, while the call that it is about failed, was declined, still waits or was never made, or the worker did not do the task, or the judge said no, or a required judge or check never ran.{{ end }}
          {{- if eq $labels.bucket "citation_wrong_source" }}The answer cites a source that was not retrieved, or that is not in `corpus_index`.{{ end }}
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"} > 0` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf `agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket",count="trials"} / ignoring (signal) agent:count{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="coverage",count="trials"}` $labels.environment $labels.service_name $labels.agent $labels.bucket $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf `agent:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q,signal="bucket"}` $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: |-
          {{- if eq $labels.bucket "pii_poison" }}Align the redaction policy, so that the agent gets the real values that its tools need.{{ end }}
          {{- if eq $labels.bucket "rubber_stamp_verifier" }}Make the verifier inspect the work before it may approve.{{ end }}
          {{- if eq $labels.bucket "hallucinated_done" }}Gate completion on evidence from the tools or the judge.{{ end }}
          {{- if eq $labels.bucket "citation_wrong_source" }}Validate citations against the retrieved documents before answering.{{ end }}
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketpersistent
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}&bucket={{ or $labels.bucket "(not set)" | urlquery }}
    - alert: AgentBucketBlind
      expr: min by (environment, service_name, agent) (agent:blind{bucket="pii_poison"})
      for: '5m'
      keep_firing_for: '15m'
      labels:
        category: coverage
        severity: critical
        route: page
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf `agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,signal="bucket",window="1h"} and on (bucket) agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf `sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status="unavailable"}[1h])) > 0` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentBucketBlind
      expr: |-
        min by (environment, service_name, agent) (agent:blind{bucket=~"provider_error|tool_loop|no_answer|run_aborted"})
        unless on (environment, service_name, agent) agent:blind{bucket="pii_poison"}
      for: '5m'
      keep_firing_for: '15m'
      labels:
        category: coverage
        severity: major
        route: page
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf `agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,signal="bucket",window="1h"} and on (bucket) agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf `sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status="unavailable"}[1h])) > 0` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentBucketBlind
      expr: |-
        min by (environment, service_name, agent) (agent:blind{bucket=~"rubber_stamp_verifier|hallucinated_done|citation_wrong_source"})
        unless on (environment, service_name, agent) agent:blind{bucket=~"pii_poison|provider_error|tool_loop|no_answer|run_aborted"}
      for: '5m'
      keep_firing_for: '15m'
      labels:
        category: coverage
        severity: critical
        route: ticket
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf `agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,signal="bucket",window="1h"} and on (bucket) agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf `sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status="unavailable"}[1h])) > 0` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentBucketBlind
      expr: |-
        min by (environment, service_name, agent) (agent:blind{bucket=~"create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|handoff_loop|repeated_failure|tool_call_as_text|stopped_mid_task|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|sub_agent_failed|empty_worker_context|retrieval_chunk_split|no_citation|low_confidence_answer|ran_without_judge|true_tgc_fail|recurrence"})
        unless on (environment, service_name, agent) agent:blind{bucket=~"pii_poison|provider_error|tool_loop|no_answer|run_aborted|rubber_stamp_verifier|hallucinated_done|citation_wrong_source"}
      for: '5m'
      keep_firing_for: '15m'
      labels:
        category: coverage
        severity: major
        route: ticket
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf `agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,signal="bucket",window="1h"} and on (bucket) agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf `sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status="unavailable"}[1h])) > 0` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentBucketBlind
      expr: |-
        min by (environment, service_name, agent) (agent:blind{bucket=~"fruitless_search|output_truncated|assistant_asks_clarification|tool_error_unrecovered|duplicate_worker|wrong_format|user_repeats_request"})
        unless on (environment, service_name, agent) agent:blind{bucket=~"pii_poison|provider_error|tool_loop|no_answer|run_aborted|rubber_stamp_verifier|hallucinated_done|citation_wrong_source|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|handoff_loop|repeated_failure|tool_call_as_text|stopped_mid_task|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|sub_agent_failed|empty_worker_context|retrieval_chunk_split|no_citation|low_confidence_answer|ran_without_judge|true_tgc_fail|recurrence"}
      for: '5m'
      keep_firing_for: '15m'
      labels:
        category: coverage
        severity: minor
        route: ticket
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf `agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,signal="bucket",window="1h"} and on (bucket) agent:blind{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf `sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status="unavailable"}[1h])) > 0` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentBucketUnmeasured
      expr: min by (environment, service_name, agent) (agent:unmeasured{bucket=~"pii_poison|rubber_stamp_verifier|hallucinated_done|citation_wrong_source"})
      for: '1h'
      keep_firing_for: '15m'
      labels:
        category: coverage
        severity: critical
        route: ticket
      annotations:
        summary: Some buckets cannot be measured for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf `agent:unmeasured{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,signal="bucket",window="1h"} and on (bucket) agent:unmeasured{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf `sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status="unavailable"}[1h])) > 0` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketunmeasured
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentBucketUnmeasured
      expr: |-
        min by (environment, service_name, agent) (agent:unmeasured{bucket=~"create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|handoff_loop|tool_loop|repeated_failure|tool_call_as_text|stopped_mid_task|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|sub_agent_failed|empty_worker_context|retrieval_chunk_split|no_citation|low_confidence_answer|no_answer|run_aborted|ran_without_judge|true_tgc_fail|recurrence"})
        unless on (environment, service_name, agent) agent:unmeasured{bucket=~"pii_poison|rubber_stamp_verifier|hallucinated_done|citation_wrong_source"}
      for: '1h'
      keep_firing_for: '15m'
      labels:
        category: coverage
        severity: major
        route: ticket
      annotations:
        summary: Some buckets cannot be measured for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf `agent:unmeasured{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,signal="bucket",window="1h"} and on (bucket) agent:unmeasured{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf `sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status="unavailable"}[1h])) > 0` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketunmeasured
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentBucketUnmeasured
      expr: |-
        min by (environment, service_name, agent) (agent:unmeasured{bucket=~"fruitless_search|output_truncated|assistant_asks_clarification|tool_error_unrecovered|duplicate_worker|wrong_format|user_repeats_request"})
        unless on (environment, service_name, agent) agent:unmeasured{bucket=~"pii_poison|rubber_stamp_verifier|hallucinated_done|citation_wrong_source|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|handoff_loop|tool_loop|repeated_failure|tool_call_as_text|stopped_mid_task|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|sub_agent_failed|empty_worker_context|retrieval_chunk_split|no_citation|low_confidence_answer|no_answer|run_aborted|ran_without_judge|true_tgc_fail|recurrence"}
      for: '1h'
      keep_firing_for: '15m'
      labels:
        category: coverage
        severity: minor
        route: ticket
      annotations:
        summary: Some buckets cannot be measured for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf `agent:unmeasured{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf `agent:weighted_rate{environment=%q,service_name=%q,agent=%q,signal="bucket",window="1h"} and on (bucket) agent:unmeasured{environment=%q,service_name=%q,agent=%q}` $labels.environment $labels.service_name $labels.agent $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf `sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status="unavailable"}[1h])) > 0` $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketunmeasured
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentStoppedSending
      expr: |-
        group by (environment, service_name, agent) (max_over_time(agent:count{signal="runs",count="trials",agent!="__overflow__",window!="15m"}[2d]) >= 20
          unless agent:count{signal="runs",count="trials",agent!="__overflow__",window!="15m"} > 0
          unless agent:count{signal="runs",count="trials",agent!="__overflow__",window!="15m"} offset 1d < 5
          unless agent:count{signal="runs",count="trials",agent!="__overflow__",window!="15m"} offset 7d < 5)
        unless on (environment, service_name, agent) max_over_time(agent:runs_read[1h]) > 0
        and on () classifier_ready == 1
        unless on () (classifier_delay_seconds > 300 or last_over_time(classifier:left_out[1h]))
      for: '5m'
      labels:
        category: coverage
        severity: major
        route: ticket
      annotations:
        summary: No run has come from {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }} for 1h or more
        fix: See that the agent is up and exporting. `trace-classifier doctor` says if traces give no run.
        runbook: docs/alerts.md#agentstoppedsending
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
    - alert: AgentFailingFeedbackRising
      expr: |-
        max without (signal) (agent:rising{signal="verdicts"})
        or (max without (signal) (agent:rising{signal="complaints"})
          unless ignoring (signal, window) (agent:rate{signal="verdicts"} < 1 or agent:rate:baseline{signal="verdicts"} < 1))
      for: '5m'
      keep_firing_for: '15m'
      labels:
        category: feedback
        severity: major
        route: ticket
      annotations:
        summary: Failing feedback from {{ $labels.evaluator }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        fix: Read the runs that it failed. If they are clean, the rubric lacks a bucket for what went wrong.
        runbook: docs/alerts.md#agentfailingfeedbackrising
        examples_url: http://127.0.0.1:9465/?environment={{ or $labels.environment "(not set)" | urlquery }}&service_name={{ or $labels.service_name "(not set)" | urlquery }}&agent={{ or $labels.agent "(not set)" | urlquery }}
  - name: trace-classifier.baselines
    interval: '1h'
    rules:
    - record: agent:count:long
      expr: sum without (window) (sum_over_time(agent:count{window="1h"}[86399999ms:1h]))
    - record: agent:count:baseline
      expr: sum without (window) (sum_over_time(agent:count{window="1h"}[604799999ms:1h]))
    - record: agent:runs_per_burst
      expr: |-
        max by (environment, service_name, agent) (clamp(
          1 + 4 * ln(sum_over_time(agent:dispersion:seen{window="15m"}[604799999ms:15m])
            / (sum_over_time(agent:dispersion:expected{window="15m"}[604799999ms:15m]) > 0)
            + clamp_max(16 / count_over_time(agent:dispersion:expected{window="15m"}[604799999ms:15m]), 0.65))
          or 3 * sum_over_time(agent:dispersion:seen{window="1h"}[604799999ms:15m])
            / (sum_over_time(agent:dispersion:expected{window="1h"}[604799999ms:15m]) > 0) - 3.1,
          1, 20))
  - name: trace-classifier.worker
    interval: '1m'
    rules:
    - record: classifier:restarted
      expr: |-
        group by (job, instance) (
          process_start_time_seconds != last_over_time(process_start_time_seconds[1d] offset 5m)
            and on (job, instance) classifier_build_info
          or classifier_messages_total < last_over_time(classifier_messages_total[1d] offset 5m))
    - alert: ClassifierAbsent
      expr: absent(classifier_build_info)
      for: '5m'
      labels:
        category: worker
        severity: critical
        route: page
      annotations:
        summary: No worker is being scraped, so no bucket can alert
        fix: Start a worker, or repair its scrape target.
        runbook: docs/alerts.md#classifierabsent
    - alert: ClassifierStalled
      expr: |-
        group by (job, instance) (
          classifier_healthy == 0 or classifier_ready == 0
          or (classifier_lag_messages > 0 and on (job, instance) increase(classifier_messages_total[5m]) == 0))
      for: '5m'
      labels:
        category: worker
        severity: critical
        route: page
      annotations:
        summary: Worker {{ $labels.instance }} is making no progress
        fix: Read its /readyz, its /healthz and its log.
        runbook: docs/alerts.md#classifierstalled
    - alert: ClassifierLagging
      expr: max by (job) (classifier_delay_seconds) > 300
      for: '15m'
      labels:
        category: worker
        severity: critical
        route: page
      annotations:
        summary: Classification is {{ $value | humanizeDuration }} behind
        fix: Add workers, up to one for each partition.
        runbook: docs/alerts.md#classifierlagging
    - alert: ClassifierCatchingUp
      expr: max by (job) (classifier_delay_seconds) > 300
      keep_firing_for: '5m'
      labels:
        category: worker
        severity: minor
        route: none
      annotations:
        summary: The worker is reading a backlog, so rising alerts are held back
        fix: 'Nothing: it ends when the backlog does.'
        runbook: docs/alerts.md#classifiercatchingup
    - alert: ClassifierRubricReloadFailed
      expr: max by (job) (classifier_rubric_stale) > 0
      for: '5m'
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: The changed rubric could not be loaded, and the old one is still in force
        fix: Mend the file and line that the worker's log names. Until then, a worker that restarts will not start.
        runbook: docs/alerts.md#classifierrubricreloadfailed
    - alert: ClassifierInputLost
      expr: |-
        group by (job) (classifier_lost_messages_total > 0 unless (
          classifier_lost_messages_total == last_over_time(classifier_lost_messages_total[1d] offset 5m)
          unless on (job, instance) classifier:restarted
          unless (classifier_lost_messages_total and on (job, instance) classifier_build_info offset 5m unless classifier_lost_messages_total offset 5m)))
      keep_firing_for: '55m'
      labels:
        category: worker
        severity: critical
        route: page
      annotations:
        summary: Input was deleted before it was classified
        fix: Unless the input topic was recreated, lengthen its retention, and find why the workers fell behind.
        runbook: docs/alerts.md#classifierinputlost
    - alert: ClassifierDeadLetters
      expr: |-
        group by (job, reason) (classifier_dead_letters_total > 0 unless (
          classifier_dead_letters_total == last_over_time(classifier_dead_letters_total[1d] offset 5m)
          unless on (job, instance) classifier:restarted
          unless (classifier_dead_letters_total and on (job, instance) classifier_build_info offset 5m unless classifier_dead_letters_total offset 5m)))
      keep_firing_for: '55m'
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: 'Input is being dead-lettered: {{ $labels.reason }}'
        fix: List it with `trace-classifier dead-letters`, and repair the producer or raise the limit.
        runbook: docs/alerts.md#classifierdeadletters
    - alert: ClassifierSkippingAgentTraces
      expr: |-
        group by (job, reason, scope) (classifier_skipped_agent_traces_total > 0 unless (
          classifier_skipped_agent_traces_total == last_over_time(classifier_skipped_agent_traces_total[1d] offset 5m)
          unless on (job, instance) classifier:restarted
          unless (classifier_skipped_agent_traces_total and on (job, instance) classifier_build_info offset 5m unless classifier_skipped_agent_traces_total offset 5m)))
      keep_firing_for: '55m'
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: Traces from {{ or $labels.scope "an unnamed scope" }} look like an agent's, but give no run
        fix: |-
          {{- if eq $labels.reason "unrecognised_spans" }}Its spans look like a model's or a tool's, but are in no known convention. Describe them in a convention file, and list it in runs.conventions (docs/stacks.md).{{ end }}
          {{- if eq $labels.reason "no_model_span" }}It has spans of tools or of a framework's steps, but none of an agent or a model. Instrument the model's client, or the agent.{{ end }}
          {{- if eq $labels.reason "bare_model_call" }}It is one model call, with no span above it. Put a span round the agent's loop, or set runs.bare_model_calls to count each such call as a run.{{ end }}
        runbook: docs/alerts.md#classifierskippingagenttraces
    - alert: ClassifierLateSpans
      expr: |-
        group by (job) (classifier_late_spans_total > 0 unless (
          classifier_late_spans_total == last_over_time(classifier_late_spans_total[1d] offset 5m)
          unless on (job, instance) classifier:restarted
          unless (classifier_late_spans_total and on (job, instance) classifier_build_info offset 5m unless classifier_late_spans_total offset 5m)))
      keep_firing_for: '55m'
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: Spans came after their run was recorded, so those records may be wrong
        fix: 'Raise the setting that the worker''s log names: assembly.grace_seconds for late batches, assembly.idle_seconds for steps of over an hour. Then replay that time.'
        runbook: docs/alerts.md#classifierlatespans
    - alert: ClassifierLabelOverflow
      expr: |-
        group by (job) (classifier_overflow_runs_total > 0 unless (
          classifier_overflow_runs_total == last_over_time(classifier_overflow_runs_total[1d] offset 5m)
          unless on (job, instance) classifier:restarted
          unless (classifier_overflow_runs_total and on (job, instance) classifier_build_info offset 5m unless classifier_overflow_runs_total offset 5m)))
      keep_firing_for: '55m'
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: Some agents or cohorts are counted together under __overflow__
        fix: Take ids out of agent and cohort names, or raise metrics.max_label_sets.
        runbook: docs/alerts.md#classifierlabeloverflow
    - alert: ClassifierRuleFailing
      expr: |-
        group by (job, bucket, reason) (classifier_rule_failures_total{bucket=~"pii_poison|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|handoff_loop|tool_loop|repeated_failure|fruitless_search|tool_call_as_text|output_truncated|stopped_mid_task|assistant_asks_clarification|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|rubber_stamp_verifier|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|hallucinated_done|tool_error_unrecovered|sub_agent_failed|duplicate_worker|empty_worker_context|retrieval_chunk_split|citation_wrong_source|no_citation|low_confidence_answer|no_answer|wrong_format|run_aborted|user_repeats_request|ran_without_judge|true_tgc_fail|recurrence"} > 0 unless (
          classifier_rule_failures_total{bucket=~"pii_poison|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|handoff_loop|tool_loop|repeated_failure|fruitless_search|tool_call_as_text|output_truncated|stopped_mid_task|assistant_asks_clarification|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|rubber_stamp_verifier|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|hallucinated_done|tool_error_unrecovered|sub_agent_failed|duplicate_worker|empty_worker_context|retrieval_chunk_split|citation_wrong_source|no_citation|low_confidence_answer|no_answer|wrong_format|run_aborted|user_repeats_request|ran_without_judge|true_tgc_fail|recurrence"} == last_over_time(classifier_rule_failures_total{bucket=~"pii_poison|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|handoff_loop|tool_loop|repeated_failure|fruitless_search|tool_call_as_text|output_truncated|stopped_mid_task|assistant_asks_clarification|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|rubber_stamp_verifier|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|hallucinated_done|tool_error_unrecovered|sub_agent_failed|duplicate_worker|empty_worker_context|retrieval_chunk_split|citation_wrong_source|no_citation|low_confidence_answer|no_answer|wrong_format|run_aborted|user_repeats_request|ran_without_judge|true_tgc_fail|recurrence"}[1d] offset 5m)
          unless on (job, instance) classifier:restarted
          unless (classifier_rule_failures_total{bucket=~"pii_poison|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|handoff_loop|tool_loop|repeated_failure|fruitless_search|tool_call_as_text|output_truncated|stopped_mid_task|assistant_asks_clarification|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|rubber_stamp_verifier|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|hallucinated_done|tool_error_unrecovered|sub_agent_failed|duplicate_worker|empty_worker_context|retrieval_chunk_split|citation_wrong_source|no_citation|low_confidence_answer|no_answer|wrong_format|run_aborted|user_repeats_request|ran_without_judge|true_tgc_fail|recurrence"} and on (job, instance) classifier_build_info offset 5m unless classifier_rule_failures_total{bucket=~"pii_poison|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|handoff_loop|tool_loop|repeated_failure|fruitless_search|tool_call_as_text|output_truncated|stopped_mid_task|assistant_asks_clarification|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|rubber_stamp_verifier|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|ungrounded_write|duplicate_write|hallucinated_done|tool_error_unrecovered|sub_agent_failed|duplicate_worker|empty_worker_context|retrieval_chunk_split|citation_wrong_source|no_citation|low_confidence_answer|no_answer|wrong_format|run_aborted|user_repeats_request|ran_without_judge|true_tgc_fail|recurrence"} offset 5m)))
      keep_firing_for: '55m'
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: 'The rule of {{ $labels.bucket }} is failing: {{ $labels.reason }}'
        fix: Run `trace-classifier classify` on an affected trace, and repair the rule.
        runbook: docs/alerts.md#classifierrulefailing
