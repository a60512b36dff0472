# Recording rules from counts to rises: `classifier.stats.alerting` in PromQL, and when a rise ends.
#
# A signal is *raised* in a window where its rate is well above the baseline. A *rise* starts once the evidence for that
# is strong, and lasts while any window is raised. It is *over* when a shorter window is clearly under its peak. Each
# window is then set aside for its own length, so that what it still holds of the incident alerts nobody.
let:
  enough: agent:count{count="failures"} >= ${MIN_FAILURES}
rules:
# A new install has no baseline yet, and an outage should not wait for one.
- record: agent:baseline
  labels: {window: "${quick}"}
  expr: |-
    (${latest('agent:count:baseline', quick)} > 0
      or ignoring (window, count) agent:count{window="${short}",signal=~"runs|tool"} offset ${quick})
    and ignoring (window, count) ${enough}
- record: agent:baseline
  each: window
  if: window > quick
  labels: {window: "${window}"}
  expr: |-
    ${latest('agent:count:baseline', window)}
    and ignoring (window, count) ${enough}

- record: agent:set_aside
  labels: {window: "${quick}"}
  expr: last_over_time(agent:over[${quick}])
# A window that gets its first baseline after a rise has faded must not start that rise again.
- record: agent:set_aside
  each: window
  if: window > quick
  labels: {window: "${window}"}
  expr: |-
    last_over_time(agent:over[${memory(window)}])
    or last_over_time(agent:rise[${memory(window)}]) unless agent:rise

# From here on there are series only for the few signals that have failures.
- record: agent:failures
  expr: sum without (count) (agent:count{count="failures"})
- record: agent:trials
  expr: |-
    sum without (count) (agent:count{count="trials"} > 0)
    and ignoring (window) agent:failures >= ${MIN_FAILURES}
- record: agent:trials:baseline
  expr: sum without (count) (agent:baseline{count="trials"} > 0)

# The rate among the runs that were kept, which is the evidence, and the rate before sampling, which is shown.
- each:
  - {counts: "agent:count", period: ""}
  - {counts: "agent:baseline", period: ":baseline"}
  let: {trials: "agent:trials${period}"}
  rules:
  - record: agent:rate${period}
    expr: |-
      clamp_max(${counts}{count="failures"} / ignoring (count) ${trials}, 1) and ${trials}
      or 0 * ${trials}
  - record: agent:weighted_rate${period}
    expr: |-
      clamp_max(sum without (count) (${counts}{count=~"(unsampled_)?failures"})
        / sum without (count) (${trials} or ${counts}{count="unsampled_trials"}), 1) and ${trials}
      or 0 * ${trials}

- record: agent:burst
  expr: |-
    agent:trials ^ 0 * on (${agent}) group_left () (${latest('agent:runs_per_burst', short)}
      or ${UNKNOWN_BURST} * group by (${agent}) (agent:count{signal="runs"}))
    or agent:trials ^ 0
# When evidence is hidden, clean runs drop out before failed ones do. That lifts the rate, and is the blind alert's.
- record: agent:raised
  let:
    least: agent:weighted_rate:baseline + clamp(agent:weighted_rate:baseline / 2, ${SMALLEST_RISE}, ${LARGEST_MARGIN})
    coverage: (1 - agent:rate{signal="coverage"})
  expr: |-
    (agent:weighted_rate >= ${least} or agent:weighted_rate == 1)
    and agent:rate > agent:rate:baseline and agent:failures >= ${MIN_FAILURES}
    unless agent:set_aside
    unless (agent:weighted_rate{signal="bucket"} * on (${agent}, bucket, window) group_left () ${coverage}
      < ${least}
      and ignoring (signal, window) agent:rise{signal="coverage"})
- record: agent:rate:pooled
  expr: |-
    (agent:rate * agent:trials + agent:rate:baseline * agent:trials:baseline)
    / (agent:trials + agent:trials:baseline) and agent:raised
- record: agent:evidence
  expr: |-
    (agent:trials * ${log_likelihood('agent:rate')}
      + agent:trials:baseline * ${log_likelihood('agent:rate:baseline')}
      - (agent:trials + agent:trials:baseline) * ${log_likelihood('agent:rate:pooled')}
    ) / agent:burst
# It reads its own last value, to last and to keep its peak.
- record: agent:rise
  expr: |-
    max without (window) (
      agent:failures / (agent:trials + ${PEAK_CLEAN_RUNS})
      and agent:failures >= clamp_max(${MIN_FAILURES} * agent:burst, ${ENOUGH_FAILURES})
      and (${enough_evidence()})
      and (agent:rate{signal=~"bucket|verdicts|complaints"} or agent:rate == 1
        or agent:weighted_rate - agent:weighted_rate:baseline >= ${LARGE_RISE})
      unless agent:trials{signal=~"coverage|verdicts|complaints"} < ${MIN_RUNS}
      unless agent:failures{signal="tool"} < ${MIN_FAILED_CALLS}
      or agent:rise)
    and ignoring (window) agent:raised
- record: agent:rising
  expr: max without (window) (agent:raised) and agent:rise
- record: agent:over
  expr: |-
    group without (window) (
      (agent:rate - ignoring (window) group_left () agent:rise) * sqrt(agent:trials / agent:burst)
      < ignoring (window) group_left () -${RECOVERY_Z} * sqrt(agent:rise * (1 - agent:rise))
      and agent:trials < ignoring (window) group_left () min without (window) (agent:trials and agent:raised))
# An outage's page lists whatever is likely to have risen, and what is common and too new to have a baseline.
- record: agent:suspect
  expr: |-
    max without (window) (agent:raised and agent:evidence > 2
      or agent:weighted_rate >= ${LARGE_RISE}
        unless ignoring (window) agent:rate:baseline{window="${short}"})
# A sub-agent stands out where it has most of a bucket's findings, by two standard errors. Raised windows go first.
- record: agent:culprit
  expr: |-
    max without (window) (agent:count{count="findings"} > ignoring (count, sub_agent) group_left ()
      (agent:failures / 2 + sqrt(agent:failures) and (agent:raised or ignoring (window) agent:trials)))
- record: agent:blind
  expr: 1 - max without (signal) (agent:rising{signal="coverage"})
- record: agent:unmeasured
  expr: |-
    0 * max without (signal, window) (agent:failures{signal="coverage"} >= ${MIN_RUNS})
    unless ignoring (signal, window, count) agent:count{signal="bucket",count="trials"}
    unless agent:blind
