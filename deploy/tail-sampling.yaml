# For a Collector that must sample: keep every trace with an error, and a tenth of the rest. Add it to collector.yaml:
#
#   otelcol-contrib --config collector.yaml --config tail-sampling.yaml \
#     --feature-gates=processor.tailsamplingprocessor.usetracestate
#
# Without that gate (Collector 0.154 or newer) no weight is written, and every failure rate comes out too high.
# The worker needs no setting. Leave assembly.whole_traces off: spans that miss the decision still follow later.
processors:
  tail_sampling:
    # The default of 30 s would decide on a long run before its failures have happened.
    decision_wait: 10m
    decision_wait_after_root_received: 10s
    # Traces that wait are held in memory. Allow for all that can begin within decision_wait.
    num_traces: 50000
    # Later spans follow their trace's decision, so that no run is kept in part.
    decision_cache:
      sampled_cache_size: 200000
      non_sampled_cache_size: 1000000
    policies:
      - {name: errors, type: status_code, status_code: {status_codes: [ERROR]}}
      - {name: a-tenth, type: probabilistic, probabilistic: {sampling_percentage: 10}}

service:
  pipelines:
    traces:
      processors: [memory_limiter, tail_sampling]
