# The sums over days. They move once each short window, and need evaluating no more often.
rules:
- record: agent:count:long
  expr: sum without (window) (sum_over_time(agent:count{window="${short}"}${steps(long, short)}))
- record: agent:count:baseline
  expr: sum without (window) (sum_over_time(agent:count{window="${short}"}${steps(baseline, short)}))
# `classifier.stats.alerting` explains the formula.
- record: agent:runs_per_burst
  let:
    quick_readings: '{window="${quick}"}${steps(baseline, quick)}'
    short_readings: '{window="${short}"}${steps(baseline, quick)}'
    doubt: ${DOUBT_READINGS} / count_over_time(agent:dispersion:expected${quick_readings})
  expr: |-
    max by (${agent}) (clamp(
      1 + ${BRIEF_SLOPE} * ln(sum_over_time(agent:dispersion:seen${quick_readings})
        / (sum_over_time(agent:dispersion:expected${quick_readings}) > 0)
        + clamp_max(${doubt}, ${LARGEST_DOUBT}))
      or ${LONG_SLOPE} * sum_over_time(agent:dispersion:seen${short_readings})
        / (sum_over_time(agent:dispersion:expected${short_readings}) > 0) - ${LONG_OFFSET},
      1, ${LARGEST_BURST}))
