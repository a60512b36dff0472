# Written by `trace-classifier generate alerts`. Change the rubric, not this file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: trace-classifier
spec:
  groups:
  - name: trace-classifier.buckets
    interval: '1m'
    rules:
    - record: agent_bucket:applicable:recent
      expr: |-
        sum by (environment, service_name, agent, bucket) (
          increase(agent_bucket_measurements_total{status=~"observed|unavailable"}[1h])
          or label_replace(
            min_over_time(agent_bucket_measurements_total{status=~"observed|unavailable"}[1h])
              unless last_over_time(agent_bucket_measurements_total{status=~"observed|unavailable"}[1h] offset 1h),
            "first_seen", "true", "", "")
        )
      labels:
        window: '1h'
    - record: agent_bucket:observed:recent
      expr: |-
        (sum by (environment, service_name, agent, bucket) (
          increase(agent_bucket_measurements_total{status="observed"}[1h])
          or label_replace(
            min_over_time(agent_bucket_measurements_total{status="observed"}[1h])
              unless last_over_time(agent_bucket_measurements_total{status="observed"}[1h] offset 1h),
            "first_seen", "true", "", "")
        ) or ignoring (window) 0 * agent_bucket:applicable:recent{window="1h"})
        <= ignoring (window) agent_bucket:applicable:recent{window="1h"}
        or ignoring (window) agent_bucket:applicable:recent{window="1h"}
      labels:
        window: '1h'
    - record: agent_bucket:failures:recent
      expr: |-
        (sum by (environment, service_name, agent, bucket) (
          increase(agent_bucket_failures_total[1h])
          or label_replace(
            min_over_time(agent_bucket_failures_total[1h])
              unless last_over_time(agent_bucket_failures_total[1h] offset 1h),
            "first_seen", "true", "", "")
        ) or ignoring (window) 0 * agent_bucket:observed:recent{window="1h"})
        <= ignoring (window) agent_bucket:observed:recent{window="1h"}
        or ignoring (window) agent_bucket:observed:recent{window="1h"}
      labels:
        window: '1h'
    - record: agent_bucket:weighted_observed:recent
      expr: |-
        sum by (environment, service_name, agent, bucket) (
          increase(agent_weighted_measurements_total{status="observed"}[1h])
          or label_replace(
            min_over_time(agent_weighted_measurements_total{status="observed"}[1h])
              unless last_over_time(agent_weighted_measurements_total{status="observed"}[1h] offset 1h),
            "first_seen", "true", "", "")
        )
      labels:
        window: '1h'
    - record: agent_bucket:weighted_failures:recent
      expr: |-
        (sum by (environment, service_name, agent, bucket) (
          increase(agent_weighted_failures_total[1h])
          or label_replace(
            min_over_time(agent_weighted_failures_total[1h])
              unless last_over_time(agent_weighted_failures_total[1h] offset 1h),
            "first_seen", "true", "", "")
        ) or ignoring (window) 0 * agent_bucket:weighted_observed:recent{window="1h"})
        <= ignoring (window) agent_bucket:weighted_observed:recent{window="1h"}
        or ignoring (window) agent_bucket:weighted_observed:recent{window="1h"}
      labels:
        window: '1h'
    - record: agent_bucket:applicable:recent
      expr: sum_over_time(agent_bucket:applicable:recent{window="1h"}[12h:1h])
      labels:
        window: '12h'
    - record: agent_bucket:applicable:baseline
      expr: sum_over_time(agent_bucket:applicable:recent{window="1h"}[7d:1h] offset 1h)
      labels:
        window: '1h'
    - record: agent_bucket:applicable:baseline
      expr: sum_over_time(agent_bucket:applicable:recent{window="1h"}[7d:1h] offset 12h)
      labels:
        window: '12h'
    - record: agent_bucket:observed:recent
      expr: sum_over_time(agent_bucket:observed:recent{window="1h"}[12h:1h])
      labels:
        window: '12h'
    - record: agent_bucket:observed:baseline
      expr: sum_over_time(agent_bucket:observed:recent{window="1h"}[7d:1h] offset 1h)
      labels:
        window: '1h'
    - record: agent_bucket:observed:baseline
      expr: sum_over_time(agent_bucket:observed:recent{window="1h"}[7d:1h] offset 12h)
      labels:
        window: '12h'
    - record: agent_bucket:failures:recent
      expr: sum_over_time(agent_bucket:failures:recent{window="1h"}[12h:1h])
      labels:
        window: '12h'
    - record: agent_bucket:failures:baseline
      expr: sum_over_time(agent_bucket:failures:recent{window="1h"}[7d:1h] offset 1h)
      labels:
        window: '1h'
    - record: agent_bucket:failures:baseline
      expr: sum_over_time(agent_bucket:failures:recent{window="1h"}[7d:1h] offset 12h)
      labels:
        window: '12h'
    - record: agent_bucket:weighted_observed:recent
      expr: sum_over_time(agent_bucket:weighted_observed:recent{window="1h"}[12h:1h])
      labels:
        window: '12h'
    - record: agent_bucket:weighted_observed:baseline
      expr: sum_over_time(agent_bucket:weighted_observed:recent{window="1h"}[7d:1h] offset 1h)
      labels:
        window: '1h'
    - record: agent_bucket:weighted_observed:baseline
      expr: sum_over_time(agent_bucket:weighted_observed:recent{window="1h"}[7d:1h] offset 12h)
      labels:
        window: '12h'
    - record: agent_bucket:weighted_failures:recent
      expr: sum_over_time(agent_bucket:weighted_failures:recent{window="1h"}[12h:1h])
      labels:
        window: '12h'
    - record: agent_bucket:weighted_failures:baseline
      expr: sum_over_time(agent_bucket:weighted_failures:recent{window="1h"}[7d:1h] offset 1h)
      labels:
        window: '1h'
    - record: agent_bucket:weighted_failures:baseline
      expr: sum_over_time(agent_bucket:weighted_failures:recent{window="1h"}[7d:1h] offset 12h)
      labels:
        window: '12h'
    - record: agent_bucket:rate:recent
      expr: agent_bucket:failures:recent / (agent_bucket:observed:recent > 0)
    - record: agent_bucket:rate_lower:recent
      expr: |-
        (agent_bucket:failures:recent + 4.5
          - 3 * sqrt(agent_bucket:failures:recent * (agent_bucket:observed:recent - agent_bucket:failures:recent) / (agent_bucket:observed:recent > 0) + 2.25))
        / (agent_bucket:observed:recent + 9)
    - record: agent_bucket:rate_upper:recent
      expr: |-
        (agent_bucket:failures:recent + 4.5
          + 3 * sqrt(agent_bucket:failures:recent * (agent_bucket:observed:recent - agent_bucket:failures:recent) / (agent_bucket:observed:recent > 0) + 2.25))
        / (agent_bucket:observed:recent + 9)
    - record: agent_bucket:rate:baseline
      expr: agent_bucket:failures:baseline / (agent_bucket:observed:baseline > 0)
    - record: agent_bucket:rate_upper:baseline
      expr: |-
        (agent_bucket:failures:baseline + 4.5
          + 3 * sqrt(agent_bucket:failures:baseline * (agent_bucket:observed:baseline - agent_bucket:failures:baseline) / (agent_bucket:observed:baseline > 0) + 2.25))
        / (agent_bucket:observed:baseline + 9)
    - record: agent_bucket:coverage:recent
      expr: agent_bucket:observed:recent / (agent_bucket:applicable:recent > 0)
    - record: agent_bucket:coverage_lower:recent
      expr: |-
        (agent_bucket:observed:recent + 4.5
          - 3 * sqrt(agent_bucket:observed:recent * (agent_bucket:applicable:recent - agent_bucket:observed:recent) / (agent_bucket:applicable:recent > 0) + 2.25))
        / (agent_bucket:applicable:recent + 9)
    - record: agent_bucket:coverage_upper:recent
      expr: |-
        (agent_bucket:observed:recent + 4.5
          + 3 * sqrt(agent_bucket:observed:recent * (agent_bucket:applicable:recent - agent_bucket:observed:recent) / (agent_bucket:applicable:recent > 0) + 2.25))
        / (agent_bucket:applicable:recent + 9)
    - record: agent_bucket:coverage:baseline
      expr: agent_bucket:observed:baseline / (agent_bucket:applicable:baseline > 0)
    - record: agent_bucket:coverage_lower:baseline
      expr: |-
        (agent_bucket:observed:baseline + 4.5
          - 3 * sqrt(agent_bucket:observed:baseline * (agent_bucket:applicable:baseline - agent_bucket:observed:baseline) / (agent_bucket:applicable:baseline > 0) + 2.25))
        / (agent_bucket:applicable:baseline + 9)
    - record: agent_bucket:weighted_rate:recent
      expr: |-
        agent_bucket:weighted_failures:recent / (agent_bucket:weighted_observed:recent > 0)
        or agent_bucket:rate:recent
    - record: agent_bucket:weighted_rate:baseline
      expr: |-
        agent_bucket:weighted_failures:baseline / (agent_bucket:weighted_observed:baseline > 0)
        or agent_bucket:rate:baseline
    - record: agent_bucket:weighted_rate_lower:recent
      expr: |-
        agent_bucket:rate_lower:recent * agent_bucket:weighted_rate:recent * (1 - agent_bucket:rate:recent)
        / (agent_bucket:rate_lower:recent * agent_bucket:weighted_rate:recent * (1 - agent_bucket:rate:recent)
          + (1 - agent_bucket:rate_lower:recent) * (1 - agent_bucket:weighted_rate:recent) * agent_bucket:rate:recent > 0)
        or agent_bucket:rate_lower:recent
    - record: agent_bucket:coverage:recovered
      expr: |-
        agent_bucket:coverage:recent{window="12h"}
        < ignoring (window) agent_bucket:coverage_lower:recent{window="1h"}
      labels:
        window: '12h'
    - record: agent_bucket:coverage:blind
      expr: |-
        agent_bucket:coverage:recent
        and agent_bucket:applicable:recent >= 20
        and agent_bucket:coverage_upper:recent < agent_bucket:coverage_lower:baseline
        and (agent_bucket:coverage:baseline - agent_bucket:coverage:recent >= 0.2
          or agent_bucket:observed:recent == 0)
        unless last_over_time(agent_bucket:coverage:recovered[12h])
    - record: agent_bucket:coverage:unmeasured
      expr: |-
        agent_bucket:coverage:recent
        and agent_bucket:applicable:recent >= 20
        and ignoring (window) sum by (environment, service_name, agent, bucket) (increase(agent_bucket_measurements_total{status="unavailable",reason!="verdict_pending"}[12h])) > 0
        unless ignoring (window) (agent_bucket:observed:recent > 0 or agent_bucket:coverage:blind)
    - record: agent_bucket:rate:recovered
      expr: |-
        agent_bucket:rate:recent{window="12h"}
        > ignoring (window) agent_bucket:rate_upper:recent{window="1h"}
      labels:
        window: '12h'
    - record: agent_bucket:rate:credible
      expr: |-
        agent_bucket:weighted_rate:recent
        and agent_bucket:failures:recent >= 5
        and agent_bucket:observed:recent >= 20
        unless last_over_time(agent_bucket:rate:recovered[12h])
        unless (
          agent_bucket:rate:recent * agent_bucket:coverage:recent - agent_bucket:rate:baseline
            < clamp(agent_bucket:rate:baseline / 2, 0.005, 0.1)
          and ignoring (window) agent_bucket:coverage:blind)
    - record: agent_bucket:rate:rising
      expr: |-
        agent_bucket:rate:credible
        and agent_bucket:rate_lower:recent > agent_bucket:rate_upper:baseline
        and agent_bucket:rate:recent - agent_bucket:rate:baseline >= clamp(agent_bucket:rate:baseline / 2, 0.005, 0.1)
        and agent_bucket:weighted_rate:recent - agent_bucket:weighted_rate:baseline
          >= clamp(agent_bucket:weighted_rate:baseline / 2, 0.005, 0.1) / 2
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="pii_poison"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: pii_poison
        category: failures
        severity: critical
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The model put a redaction placeholder in a tool's name or arguments.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Align the redaction policy, so that the agent gets the real values that its tools need.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="create_agent_tools_unavailable"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: create_agent_tools_unavailable
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: Spawning a sub-agent failed because tools named for it are not registered.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Fix the tool registry, or drop unknown names softly.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="wrong_method_422"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: wrong_method_422
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: An offered tool's back end rejected the API or method name that the model asked for.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Have the agent look the name up first, and retry on the back end's suggestion.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="unknown_tool"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: unknown_tool
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The model called a tool that it was not offered, and the call did not work.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Register the tool, or take it out of the prompt.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="hallucinated_tool_argument"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: hallucinated_tool_argument
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A call that did not succeed had arguments that are malformed, break the tool's schema or were refused by validation; or an argument is outside `allowed_values`.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Constrain the parameter, with an enum or a format in the tool's schema.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="context_overflow"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: context_overflow
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A model call that was too long for the context ended the run.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Trim or summarise the history, and cap the size of tool results.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="content_blocked"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: content_blocked
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A content filter, a guardrail or the provider's refusal stopped the reply.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Review what was blocked, then tune the filter or give the user a fallback reply.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="provider_error"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: provider_error
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The run ended on a failed model call.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Check the provider's quota, and add back-off or a fallback model.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="tool_loop"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: tool_loop
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The same call, or short cycle of calls, got the same result three times with no progress between.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Add a progress check that stops or redirects the agent.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="repeated_failure"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: repeated_failure
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A call fails as the same call did in an earlier turn.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Keep failures in the agent's memory, and have it try another way or escalate when one comes back.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="fruitless_search"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: fruitless_search
        category: failures
        severity: minor
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: Several look-ups in a row, with different arguments, came back empty, and none then found anything.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Check the index and the query syntax, and have an empty result suggest what to try.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="tool_call_as_text"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: tool_call_as_text
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A reply writes out a call of an offered tool, in any model's syntax, and nothing executed it.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Match the server's tool-call parser and chat template to the model.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="output_truncated"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: output_truncated
        category: failures
        severity: minor
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A model reply was cut at its token limit.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Raise the output token limit.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="stopped_mid_task"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: stopped_mid_task
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The run ends on an announced next step or a "one moment", with nothing after it.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Do not end the loop on a reply that only announces a step; ask the model to go on.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="assistant_asks_clarification"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: assistant_asks_clarification
        category: failures
        severity: minor
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: An unattended run called a clarify tool, or ended by asking for input.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Deny clarifying in unattended mode, and tell the agent to decide.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="gave_up"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: gave_up
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: An unattended run ends by saying that it cannot do the task.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Give the agent the tool, access or data that it says it lacks.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="handoff_ignored"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: handoff_ignored
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The user asks for a person, and the turn makes no handoff.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Give the agent a handoff tool, and tell it to use that whenever the user asks for a person.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="budget_no_eval"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: budget_no_eval
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A judge is required, and a step or token budget stopped the run before any verdict.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Raise the cap or shorten the loop.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="step_budget_exhausted"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: step_budget_exhausted
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A step or token budget stopped the run, and no required verdict is outstanding.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Decompose the task into smaller ones.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="rubber_stamp_verifier"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: rubber_stamp_verifier
        category: failures
        severity: critical
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A verifier sub-agent approved without one tool call or retrieval.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Make the verifier inspect the work before it may approve.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="wrong_action_argument"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: wrong_action_argument
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The run made an expected write, with an argument that differs from the reference.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Have the agent work the value out with a tool, and read it back before it writes.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="missing_action"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: missing_action
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: An expected write was never made.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Have the agent list what was asked for, and check each item off before it finishes.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="extra_action"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: extra_action
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The run made a write that the reference does not have.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Enforce the policy in the tool, so that it refuses a write that is not allowed.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="fact_not_communicated"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: fact_not_communicated
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The judge's check that something was told to the user failed.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Have the closing message state each figure that the user asked for.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="broke_passing_checks"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: broke_passing_checks
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A check that passed before the run fails after it.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Run the existing tests before and after the change, and send the difference back to the agent.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="answer_never_retrieved"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: answer_never_retrieved
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The expected answer is in nothing that the run retrieved, so the fault is in the search.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Improve retrieval, with better queries, more hops or a fuller index.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="hallucinated_done"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: hallucinated_done
        category: failures
        severity: critical
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The agent closes by claiming success that no judge confirmed, while a call that failed in this turn or an earlier one was not put right, or the judge said no, or a required judge or check never ran.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Gate completion on evidence from the tools or the judge.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="tool_error_unrecovered"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: tool_error_unrecovered
        category: failures
        severity: minor
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A call failed, and no call of that tool in a later turn succeeded.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Repair the tool, and have it return errors that the model can act on.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="duplicate_worker"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: duplicate_worker
        category: failures
        severity: minor
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A sub-agent was started again on a task that one had finished.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Gate the handoff on a record of finished tasks.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="empty_worker_context"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: empty_worker_context
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A sub-agent was started with no task and no context.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Fill the sub-agent's task from the parent's goal.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="retrieval_chunk_split"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: retrieval_chunk_split
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: Only some of the run's expected chunks were retrieved, or they were not adjacent in context.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Boost neighbouring chunks.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="citation_wrong_source"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: citation_wrong_source
        category: failures
        severity: critical
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The answer cites a source that was not retrieved, or that is not in `corpus_index`.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Validate citations against the retrieved documents before answering.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="no_citation"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: no_citation
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: Citations are required, the answer has none, and any expected chunks were there to cite.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Enforce the output contract, and send back an answer that cites nothing.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="low_confidence_answer"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: low_confidence_answer
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The agent answered, without declining, although its best score is under `min_retrieval_score`.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Escalate weak retrievals before the model call.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="no_answer"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: no_answer
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The last model turn succeeded with neither text nor a tool request, or the answer is empty, and no reply went out through a tool.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Handle the empty reply, by asking again or failing visibly.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="wrong_format"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: wrong_format
        category: failures
        severity: minor
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The answer breaks the declared format (`answer_schema`, or a JSON output type).
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Constrain the output with the provider's structured output mode.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="run_aborted"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: run_aborted
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The run ended on an error that is not a model call's, a tool's or a budget's.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Read the exception on the top span.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="user_repeats_request"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: user_repeats_request
        category: failures
        severity: minor
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The user asks again, reworded or as a correction, for what the agent has not done.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Read the turn before, and teach the agent the request that it missed or what to offer in its place.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="ran_without_judge"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: ran_without_judge
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: A judge is required, the run ended with no verdict, and no budget stopped it.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Add a completion gate that calls the judge.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="true_tgc_fail"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: true_tgc_fail
        category: failures
        severity: major
        route: page
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: The judge ran and said no, whatever the partial score.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Work on the task logic, in the prompt, the plan or the model.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketRising
      expr: max without (window) (agent_bucket:rate:rising{bucket="recurrence"})
      for: '5m'
      keep_firing_for: '30m'
      labels:
        bucket: recurrence
        category: failures
        severity: major
        route: ticket
      annotations:
        summary: '{{ $labels.bucket }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
        description: This checkpoint's failure label is that of an earlier checkpoint.
        rate: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        coverage: '{{ range $i, $_ := printf "agent_bucket:coverage:recent{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        baseline: '{{ range $i, $_ := printf "agent_bucket:weighted_rate:baseline{environment=%q,service_name=%q,agent=%q,bucket=%q}" $labels.environment $labels.service_name $labels.agent $labels.bucket | query | sortByLabel "window" }}{{ if $i }}, {{ end }}{{ .Value | humanizePercentage }} ({{ .Labels.window }}){{ else }}no data{{ end }}'
        fix: Change the guidance between checkpoints.
        breakdown: 'trace-classifier breakdown kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        examples: 'trace-classifier runs kafka: --bucket {{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.bucket }}{{ $labels.bucket }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.bucket }}''{{ end }} --where service_name={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.service_name }}{{ $labels.service_name }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.service_name }}''{{ end }} --where agent={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.agent }}{{ $labels.agent }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.agent }}''{{ end }} --where environment={{ if match "^[A-Za-z0-9_./:@+-]*$" $labels.environment }}{{ $labels.environment }}{{ else }}''{{ reReplaceAll "''" `''\''''` $labels.environment }}''{{ end }} --since 6h'
        runbook: docs/alerts.md#agentbucketrising
    - alert: AgentBucketBlind
      expr: min by (environment, service_name, agent) (agent_bucket:coverage:blind{bucket="pii_poison"})
      labels:
        category: coverage
        severity: critical
        route: page
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf "min by (bucket) (agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf "max by (bucket) (agent_bucket:weighted_rate:recent and agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf "sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status=\"unavailable\"}[1h])) > 0" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
      for: '5m'
      keep_firing_for: '30m'
    - alert: AgentBucketBlind
      expr: |-
        min by (environment, service_name, agent) (agent_bucket:coverage:blind{bucket=~"unknown_tool|hallucinated_tool_argument|context_overflow|provider_error|tool_loop|budget_no_eval|step_budget_exhausted|empty_worker_context|retrieval_chunk_split|no_answer|run_aborted|ran_without_judge|true_tgc_fail"})
        unless on (environment, service_name, agent) agent_bucket:coverage:blind{bucket="pii_poison"}
      labels:
        category: coverage
        severity: major
        route: page
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf "min by (bucket) (agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf "max by (bucket) (agent_bucket:weighted_rate:recent and agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf "sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status=\"unavailable\"}[1h])) > 0" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
      for: '5m'
      keep_firing_for: '30m'
    - alert: AgentBucketBlind
      expr: |-
        min by (environment, service_name, agent) (agent_bucket:coverage:blind{bucket=~"rubber_stamp_verifier|hallucinated_done|citation_wrong_source"})
        unless on (environment, service_name, agent) agent_bucket:coverage:blind{bucket=~"pii_poison|unknown_tool|hallucinated_tool_argument|context_overflow|provider_error|tool_loop|budget_no_eval|step_budget_exhausted|empty_worker_context|retrieval_chunk_split|no_answer|run_aborted|ran_without_judge|true_tgc_fail"}
      labels:
        category: coverage
        severity: critical
        route: ticket
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf "min by (bucket) (agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf "max by (bucket) (agent_bucket:weighted_rate:recent and agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf "sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status=\"unavailable\"}[1h])) > 0" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
      for: '5m'
      keep_firing_for: '30m'
    - alert: AgentBucketBlind
      expr: |-
        min by (environment, service_name, agent) (agent_bucket:coverage:blind{bucket=~"create_agent_tools_unavailable|wrong_method_422|content_blocked|repeated_failure|tool_call_as_text|stopped_mid_task|gave_up|handoff_ignored|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|no_citation|low_confidence_answer|recurrence"})
        unless on (environment, service_name, agent) agent_bucket:coverage:blind{bucket=~"pii_poison|unknown_tool|hallucinated_tool_argument|context_overflow|provider_error|tool_loop|budget_no_eval|step_budget_exhausted|empty_worker_context|retrieval_chunk_split|no_answer|run_aborted|ran_without_judge|true_tgc_fail|rubber_stamp_verifier|hallucinated_done|citation_wrong_source"}
      labels:
        category: coverage
        severity: major
        route: ticket
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf "min by (bucket) (agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf "max by (bucket) (agent_bucket:weighted_rate:recent and agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf "sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status=\"unavailable\"}[1h])) > 0" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
      for: '5m'
      keep_firing_for: '30m'
    - alert: AgentBucketBlind
      expr: |-
        min by (environment, service_name, agent) (agent_bucket:coverage:blind{bucket=~"fruitless_search|output_truncated|assistant_asks_clarification|tool_error_unrecovered|duplicate_worker|wrong_format|user_repeats_request"})
        unless on (environment, service_name, agent) agent_bucket:coverage:blind{bucket=~"pii_poison|unknown_tool|hallucinated_tool_argument|context_overflow|provider_error|tool_loop|budget_no_eval|step_budget_exhausted|empty_worker_context|retrieval_chunk_split|no_answer|run_aborted|ran_without_judge|true_tgc_fail|rubber_stamp_verifier|hallucinated_done|citation_wrong_source|create_agent_tools_unavailable|wrong_method_422|content_blocked|repeated_failure|tool_call_as_text|stopped_mid_task|gave_up|handoff_ignored|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|no_citation|low_confidence_answer|recurrence"}
      labels:
        category: coverage
        severity: minor
        route: ticket
      annotations:
        summary: Coverage fell for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf "min by (bucket) (agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf "max by (bucket) (agent_bucket:weighted_rate:recent and agent_bucket:coverage:blind{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf "sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status=\"unavailable\"}[1h])) > 0" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketblind
      for: '5m'
      keep_firing_for: '30m'
    - alert: AgentBucketUnmeasured
      expr: min by (environment, service_name, agent) (agent_bucket:coverage:unmeasured{bucket=~"pii_poison|rubber_stamp_verifier|hallucinated_done|citation_wrong_source"})
      labels:
        category: coverage
        severity: critical
        route: ticket
      annotations:
        summary: Some buckets cannot be measured for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf "min by (bucket) (agent_bucket:coverage:unmeasured{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf "max by (bucket) (agent_bucket:weighted_rate:recent and agent_bucket:coverage:unmeasured{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf "sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status=\"unavailable\"}[1h])) > 0" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketunmeasured
      for: '1h'
      keep_firing_for: '30m'
    - alert: AgentBucketUnmeasured
      expr: |-
        min by (environment, service_name, agent) (agent_bucket:coverage:unmeasured{bucket=~"create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|tool_loop|repeated_failure|tool_call_as_text|stopped_mid_task|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|empty_worker_context|retrieval_chunk_split|no_citation|low_confidence_answer|no_answer|run_aborted|ran_without_judge|true_tgc_fail|recurrence"})
        unless on (environment, service_name, agent) agent_bucket:coverage:unmeasured{bucket=~"pii_poison|rubber_stamp_verifier|hallucinated_done|citation_wrong_source"}
      labels:
        category: coverage
        severity: major
        route: ticket
      annotations:
        summary: Some buckets cannot be measured for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf "min by (bucket) (agent_bucket:coverage:unmeasured{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf "max by (bucket) (agent_bucket:weighted_rate:recent and agent_bucket:coverage:unmeasured{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf "sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status=\"unavailable\"}[1h])) > 0" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketunmeasured
      for: '1h'
      keep_firing_for: '30m'
    - alert: AgentBucketUnmeasured
      expr: |-
        min by (environment, service_name, agent) (agent_bucket:coverage:unmeasured{bucket=~"fruitless_search|output_truncated|assistant_asks_clarification|tool_error_unrecovered|duplicate_worker|wrong_format|user_repeats_request"})
        unless on (environment, service_name, agent) agent_bucket:coverage:unmeasured{bucket=~"pii_poison|rubber_stamp_verifier|hallucinated_done|citation_wrong_source|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|tool_loop|repeated_failure|tool_call_as_text|stopped_mid_task|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|empty_worker_context|retrieval_chunk_split|no_citation|low_confidence_answer|no_answer|run_aborted|ran_without_judge|true_tgc_fail|recurrence"}
      labels:
        category: coverage
        severity: minor
        route: ticket
      annotations:
        summary: Some buckets cannot be measured for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        coverage: '{{ range $i, $_ := printf "min by (bucket) (agent_bucket:coverage:unmeasured{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        rate: '{{ range $i, $_ := printf "max by (bucket) (agent_bucket:weighted_rate:recent and agent_bucket:coverage:unmeasured{environment=%q,service_name=%q,agent=%q})" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "bucket" }}{{ if $i }}, {{ end }}{{ .Labels.bucket }} {{ .Value | humanizePercentage }}{{ else }}no data{{ end }}'
        reasons: '{{ range $i, $_ := printf "sum by (reason) (rate(agent_bucket_measurements_total{environment=%q,service_name=%q,agent=%q,status=\"unavailable\"}[1h])) > 0" $labels.environment $labels.service_name $labels.agent | query | sortByLabel "reason" }}{{ if $i }}, {{ end }}{{ .Labels.reason }}{{ else }}no data{{ end }}'
        fix: 'Run `trace-classifier doctor`: it says what evidence this agent''s traces lack and how to turn it on.'
        runbook: docs/alerts.md#agentbucketunmeasured
      for: '1h'
      keep_firing_for: '30m'
  - name: trace-classifier.agents
    interval: '1m'
    rules:
    - record: agent:runs:recent
      expr: |-
        sum by (environment, service_name, agent) (
          increase(agent_runs_total[1h])
          or label_replace(
            min_over_time(agent_runs_total[1h])
              unless last_over_time(agent_runs_total[1h] offset 1h),
            "first_seen", "true", "", "")
        )
      labels:
        window: '1h'
    - record: agent:runs:recent
      expr: sum_over_time(agent:runs:recent{window="1h"}[12h:1h])
      labels:
        window: '12h'
    - record: agent_feedback:verdicts:recent
      expr: |-
        sum by (environment, service_name, agent, evaluator) (
          increase(agent_feedback_total{verdict=~"pass|fail",outcome!="unmatched"}[1h])
          or label_replace(
            min_over_time(agent_feedback_total{verdict=~"pass|fail",outcome!="unmatched"}[1h])
              unless last_over_time(agent_feedback_total{verdict=~"pass|fail",outcome!="unmatched"}[1h] offset 1h),
            "first_seen", "true", "", "")
        )
      labels:
        window: '1h'
    - record: agent_feedback:failures:recent
      expr: |-
        sum by (environment, service_name, agent, evaluator) (
          increase(agent_feedback_total{verdict=~"fail",outcome!="unmatched"}[1h])
          or label_replace(
            min_over_time(agent_feedback_total{verdict=~"fail",outcome!="unmatched"}[1h])
              unless last_over_time(agent_feedback_total{verdict=~"fail",outcome!="unmatched"}[1h] offset 1h),
            "first_seen", "true", "", "")
        ) or ignoring (window) 0 * agent_feedback:verdicts:recent{window="1h"}
      labels:
        window: '1h'
    - record: agent_feedback:runs:recent
      expr: '0 * agent_feedback:failures:recent{window="1h"} + on (environment, service_name, agent) group_left () agent:runs:recent{window="1h"}'
      labels:
        window: '1h'
    - record: agent_feedback:verdicts:recent
      expr: sum_over_time(agent_feedback:verdicts:recent{window="1h"}[12h:1h])
      labels:
        window: '12h'
    - record: agent_feedback:verdicts:baseline
      expr: sum_over_time(agent_feedback:verdicts:recent{window="1h"}[7d:1h] offset 1h)
      labels:
        window: '1h'
    - record: agent_feedback:verdicts:baseline
      expr: sum_over_time(agent_feedback:verdicts:recent{window="1h"}[7d:1h] offset 12h)
      labels:
        window: '12h'
    - record: agent_feedback:failures:recent
      expr: sum_over_time(agent_feedback:failures:recent{window="1h"}[12h:1h])
      labels:
        window: '12h'
    - record: agent_feedback:failures:baseline
      expr: sum_over_time(agent_feedback:failures:recent{window="1h"}[7d:1h] offset 1h)
      labels:
        window: '1h'
    - record: agent_feedback:failures:baseline
      expr: sum_over_time(agent_feedback:failures:recent{window="1h"}[7d:1h] offset 12h)
      labels:
        window: '12h'
    - record: agent_feedback:runs:recent
      expr: sum_over_time(agent_feedback:runs:recent{window="1h"}[12h:1h])
      labels:
        window: '12h'
    - record: agent_feedback:runs:baseline
      expr: sum_over_time(agent_feedback:runs:recent{window="1h"}[7d:1h] offset 1h)
      labels:
        window: '1h'
    - record: agent_feedback:runs:baseline
      expr: sum_over_time(agent_feedback:runs:recent{window="1h"}[7d:1h] offset 12h)
      labels:
        window: '12h'
    - alert: AgentStoppedSending
      expr: |-
        group by (environment, service_name, agent) ((max_over_time(agent:runs:recent{window="1h",agent!="__overflow__"}[12h]) >= 20
          unless agent:runs:recent{window="1h",agent!="__overflow__"} > 0
          unless agent:runs:recent{window="1h",agent!="__overflow__"} offset 1d < 5
          unless agent:runs:recent{window="1h",agent!="__overflow__"} offset 7d < 5)
        or (max_over_time(agent:runs:recent{window="12h",agent!="__overflow__"}[1d]) >= 20
          unless agent:runs:recent{window="12h",agent!="__overflow__"} > 0
          unless agent:runs:recent{window="12h",agent!="__overflow__"} offset 1d < 5
          unless agent:runs:recent{window="12h",agent!="__overflow__"} offset 7d < 5))
        unless on (environment, service_name, agent) agent:runs:recent{window="1h"} > 0
        and on () classifier_ready == 1
        unless on () classifier_delay_seconds > 300
      for: '5m'
      labels:
        category: coverage
        severity: major
        route: ticket
      annotations:
        summary: No run has come from {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }} for 1h or more
        fix: See that the agent is up and exporting. `trace-classifier doctor` says if traces give no run.
        runbook: docs/alerts.md#agentstoppedsending
    - alert: AgentFailingFeedbackRising
      expr: |-
        max without (window) (
        ((agent_feedback:failures:recent / ((agent_feedback:verdicts:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) >= 20))
        and agent_feedback:failures:recent >= 5
        and (agent_feedback:failures:recent + 4.5
          - 3 * sqrt(agent_feedback:failures:recent * ((agent_feedback:verdicts:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) - agent_feedback:failures:recent) / ((agent_feedback:verdicts:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) > 0) + 2.25))
        / ((agent_feedback:verdicts:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) + 9)
        > (agent_feedback:failures:baseline + 4.5
          + 3 * sqrt(agent_feedback:failures:baseline * ((agent_feedback:verdicts:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) - agent_feedback:failures:baseline) / ((agent_feedback:verdicts:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) > 0) + 2.25))
        / ((agent_feedback:verdicts:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) + 9)
        and (agent_feedback:failures:recent / ((agent_feedback:verdicts:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) >= 20)) - (agent_feedback:failures:baseline / ((agent_feedback:verdicts:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) > 0)) >= clamp((agent_feedback:failures:baseline / ((agent_feedback:verdicts:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) > 0)) / 2, 0.005, 0.1))
        or ((agent_feedback:failures:recent / ((agent_feedback:runs:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) >= 20))
        and agent_feedback:failures:recent >= 5
        and (agent_feedback:failures:recent + 4.5
          - 3 * sqrt(agent_feedback:failures:recent * ((agent_feedback:runs:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) - agent_feedback:failures:recent) / ((agent_feedback:runs:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) > 0) + 2.25))
        / ((agent_feedback:runs:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) + 9)
        > (agent_feedback:failures:baseline + 4.5
          + 3 * sqrt(agent_feedback:failures:baseline * ((agent_feedback:runs:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) - agent_feedback:failures:baseline) / ((agent_feedback:runs:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) > 0) + 2.25))
        / ((agent_feedback:runs:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) + 9)
        and (agent_feedback:failures:recent / ((agent_feedback:runs:recent > agent_feedback:failures:recent or agent_feedback:failures:recent) >= 20)) - (agent_feedback:failures:baseline / ((agent_feedback:runs:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) > 0)) >= clamp((agent_feedback:failures:baseline / ((agent_feedback:runs:baseline > agent_feedback:failures:baseline or agent_feedback:failures:baseline) > 0)) / 2, 0.005, 0.1)
        and agent_feedback:verdicts:recent <= 1.001 * agent_feedback:failures:recent and agent_feedback:verdicts:baseline <= 1.001 * agent_feedback:failures:baseline))
      for: '5m'
      keep_firing_for: '30m'
      labels:
        category: feedback
        severity: major
        route: ticket
      annotations:
        summary: Failing feedback from {{ $labels.evaluator }} rose to {{ $value | humanizePercentage }} for {{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}
        fix: Read the runs that it failed. If they are clean, the rubric lacks a bucket for what went wrong.
        runbook: docs/alerts.md#agentfailingfeedbackrising
  - name: trace-classifier.worker
    interval: '1m'
    rules:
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
          or (classifier_lag_messages > 0 and on (job, instance) increase(classifier_messages_total[5m]) == 0)
        )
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
      labels:
        category: worker
        severity: minor
        route: none
      annotations:
        summary: The worker is reading a backlog, so rising alerts are held back
        fix: 'Nothing: it ends when the backlog does.'
        runbook: docs/alerts.md#classifiercatchingup
      keep_firing_for: '5m'
    - alert: ClassifierInputLost
      expr: |-
        sum by (job) (
          increase(classifier_lost_messages_total[1h])
          or label_replace(
            min_over_time(classifier_lost_messages_total[1h])
              unless last_over_time(classifier_lost_messages_total[1h] offset 1h),
            "first_seen", "true", "", "")
        ) > 0
      labels:
        category: worker
        severity: critical
        route: page
      annotations:
        summary: Retention deleted input before it was classified
        fix: Lengthen the input topic's retention, and find why the workers fell behind.
        runbook: docs/alerts.md#classifierinputlost
    - alert: ClassifierDeadLetters
      expr: |-
        sum by (job, reason) (
          increase(classifier_dead_letters_total[1h])
          or label_replace(
            min_over_time(classifier_dead_letters_total[1h])
              unless last_over_time(classifier_dead_letters_total[1h] offset 1h),
            "first_seen", "true", "", "")
        ) > 0
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: 'Input is being dead-lettered: {{ $labels.reason }}'
        fix: List it with `trace-classifier dead-letters`, and repair the producer or raise the limit.
        runbook: docs/alerts.md#classifierdeadletters
    - alert: ClassifierUnkeyedInput
      expr: |-
        sum by (job) (
          increase(classifier_unkeyed_messages_total[1h])
          or label_replace(
            min_over_time(classifier_unkeyed_messages_total[1h])
              unless last_over_time(classifier_unkeyed_messages_total[1h] offset 1h),
            "first_seen", "true", "", "")
        ) > 0
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: Input has no key, or a key that is not its trace id, so traces scatter over partitions
        fix: 'Set partition_traces_by_id: true on the Collector''s kafka exporter.'
        runbook: docs/alerts.md#classifierunkeyedinput
    - alert: ClassifierSkippingAgentTraces
      expr: |-
        sum by (job, reason, scope) (
          increase(classifier_skipped_agent_traces_total{reason="unrecognised_spans"}[1h])
          or label_replace(
            min_over_time(classifier_skipped_agent_traces_total{reason="unrecognised_spans"}[1h])
              unless last_over_time(classifier_skipped_agent_traces_total{reason="unrecognised_spans"}[1h] offset 1h),
            "first_seen", "true", "", "")
        ) > 0
      labels:
        category: worker
        severity: minor
        route: ticket
        reason: unrecognised_spans
      annotations:
        summary: Traces from {{ or $labels.scope "an unnamed scope" }} look like an agent's, but give no run
        fix: Its spans look like a model's or a tool's, but are in no known convention. Describe them in a convention file, and list it in runs.conventions (docs/stacks.md).
        runbook: docs/alerts.md#classifierskippingagenttraces
    - alert: ClassifierSkippingAgentTraces
      expr: |-
        sum by (job, reason, scope) (
          increase(classifier_skipped_agent_traces_total{reason="no_model_span"}[1h])
          or label_replace(
            min_over_time(classifier_skipped_agent_traces_total{reason="no_model_span"}[1h])
              unless last_over_time(classifier_skipped_agent_traces_total{reason="no_model_span"}[1h] offset 1h),
            "first_seen", "true", "", "")
        ) > 0
      labels:
        category: worker
        severity: minor
        route: ticket
        reason: no_model_span
      annotations:
        summary: Traces from {{ or $labels.scope "an unnamed scope" }} look like an agent's, but give no run
        fix: It has spans of tools or of a framework's steps, but none of an agent or a model. Instrument the model's client, or the agent.
        runbook: docs/alerts.md#classifierskippingagenttraces
    - alert: ClassifierSkippingAgentTraces
      expr: |-
        sum by (job, reason, scope) (
          increase(classifier_skipped_agent_traces_total{reason="bare_model_call"}[1h])
          or label_replace(
            min_over_time(classifier_skipped_agent_traces_total{reason="bare_model_call"}[1h])
              unless last_over_time(classifier_skipped_agent_traces_total{reason="bare_model_call"}[1h] offset 1h),
            "first_seen", "true", "", "")
        ) > 0
      labels:
        category: worker
        severity: minor
        route: ticket
        reason: bare_model_call
      annotations:
        summary: Traces from {{ or $labels.scope "an unnamed scope" }} look like an agent's, but give no run
        fix: It is one model call, with no span above it. Put a span round the agent's loop, or set runs.bare_model_calls to count each such call as a run.
        runbook: docs/alerts.md#classifierskippingagenttraces
    - alert: ClassifierLateSpans
      expr: |-
        sum by (job) (
          increase(classifier_late_spans_total[1h])
          or label_replace(
            min_over_time(classifier_late_spans_total[1h])
              unless last_over_time(classifier_late_spans_total[1h] offset 1h),
            "first_seen", "true", "", "")
        ) > 0
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: Spans came after their run was recorded, so those records may be wrong
        fix: Raise assembly.grace_seconds, or after an outage, shorten the Collector's retries. Then replay that time.
        runbook: docs/alerts.md#classifierlatespans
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
    - alert: ClassifierLabelOverflow
      expr: |-
        sum by (job) (
          increase(classifier_overflow_runs_total[1h])
          or label_replace(
            min_over_time(classifier_overflow_runs_total[1h])
              unless last_over_time(classifier_overflow_runs_total[1h] offset 1h),
            "first_seen", "true", "", "")
        ) > 0
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: New agents are being counted together under __overflow__
        fix: Take ids out of agent and cohort names, or raise metrics.max_label_sets.
        runbook: docs/alerts.md#classifierlabeloverflow
    - alert: ClassifierRuleFailing
      expr: |-
        sum by (job, bucket, reason) (
          increase(classifier_rule_failures_total{bucket=~"pii_poison|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|tool_loop|repeated_failure|fruitless_search|tool_call_as_text|output_truncated|stopped_mid_task|assistant_asks_clarification|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|rubber_stamp_verifier|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|hallucinated_done|tool_error_unrecovered|duplicate_worker|empty_worker_context|retrieval_chunk_split|citation_wrong_source|no_citation|low_confidence_answer|no_answer|wrong_format|run_aborted|user_repeats_request|ran_without_judge|true_tgc_fail|recurrence"}[1h])
          or label_replace(
            min_over_time(classifier_rule_failures_total{bucket=~"pii_poison|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|tool_loop|repeated_failure|fruitless_search|tool_call_as_text|output_truncated|stopped_mid_task|assistant_asks_clarification|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|rubber_stamp_verifier|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|hallucinated_done|tool_error_unrecovered|duplicate_worker|empty_worker_context|retrieval_chunk_split|citation_wrong_source|no_citation|low_confidence_answer|no_answer|wrong_format|run_aborted|user_repeats_request|ran_without_judge|true_tgc_fail|recurrence"}[1h])
              unless last_over_time(classifier_rule_failures_total{bucket=~"pii_poison|create_agent_tools_unavailable|wrong_method_422|unknown_tool|hallucinated_tool_argument|context_overflow|content_blocked|provider_error|tool_loop|repeated_failure|fruitless_search|tool_call_as_text|output_truncated|stopped_mid_task|assistant_asks_clarification|gave_up|handoff_ignored|budget_no_eval|step_budget_exhausted|rubber_stamp_verifier|wrong_action_argument|missing_action|extra_action|fact_not_communicated|broke_passing_checks|answer_never_retrieved|hallucinated_done|tool_error_unrecovered|duplicate_worker|empty_worker_context|retrieval_chunk_split|citation_wrong_source|no_citation|low_confidence_answer|no_answer|wrong_format|run_aborted|user_repeats_request|ran_without_judge|true_tgc_fail|recurrence"}[1h] offset 1h),
            "first_seen", "true", "", "")
        ) > 0
      labels:
        category: worker
        severity: minor
        route: ticket
      annotations:
        summary: 'The rule of {{ $labels.bucket }} is failing: {{ $labels.reason }}'
        fix: Run `trace-classifier classify` on an affected trace, and repair the rule.
        runbook: docs/alerts.md#classifierrulefailing
