# An OpenTelemetry Collector that puts agents' spans and log events on the input topic.
# Add no sampler ahead of the exporter: it would bias every rate.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC_ADDRESS:-127.0.0.1:4317}
        max_recv_msg_size_mib: 20
      http:
        endpoint: ${env:OTLP_HTTP_ADDRESS:-127.0.0.1:4318}

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 800

extensions:
  # The queue's folder. Put it on a volume that outlives the Collector, one for each Collector.
  file_storage:
    directory: ${env:COLLECTOR_QUEUE_DIR:-./collector-queue}
    create_directory: true

exporters:
  kafka:
    brokers:
      - ${env:KAFKA_BROKER:-127.0.0.1:9092}
    # Both signals share the topic and the key, so a judge's verdict reaches the worker that holds its trace.
    # The header tells them apart. Other readers of the topic must heed it, or have a topic of their own.
    signal_header: true
    traces:
      topic: ${env:KAFKA_TOPIC:-otlp_spans}
      encoding: otlp_proto
    logs:
      topic: ${env:KAFKA_TOPIC:-otlp_spans}
      encoding: otlp_proto
    # The worker takes any key. These two save it from forwarding each trace through its repartition topic.
    partition_traces_by_id: true
    partition_logs_by_trace_id: true
    # While Kafka is away, batches wait on disk, and none is given up.
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 2147483648
    # Each of the queue's consumers backs off by itself. With the default of up to 45 s, a root would land long
    # before its spans, and its run would be recorded without them.
    retry_on_failure:
      initial_interval: 1s
      max_interval: 2s
      max_elapsed_time: 0s
    producer:
      required_acks: -1
      compression: zstd
      # A larger message is dropped, not split. Give the topic the same max.message.bytes.
      max_message_bytes: 16777216
      allow_auto_topic_creation: false

service:
  extensions: [file_storage]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [kafka]
    logs:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [kafka]
