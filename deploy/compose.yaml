# The whole chain on one machine, with scripted agents for traffic. Every port is published on loopback only.
name: trace-classifier

services:
  kafka:
    image: apache/kafka:4.2.2
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    ports: ["127.0.0.1:9092:9092"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      retries: 10

  # The worker creates its own topics: the output, the dead letters, the feedback, its state and the repartition topic.
  input-topic:
    image: apache/kafka:4.2.2
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists
      --topic otlp_spans --partitions 4 --config max.message.bytes=16777216
    depends_on:
      kafka: {condition: service_healthy}

  # A new volume belongs to root, and the Collector runs as user 10001.
  queue-folder:
    image: apache/kafka:4.2.2
    user: root
    command: [chown, "10001:10001", /queue]
    volumes: ["collector-queue:/queue"]

  collector:
    image: otel/opentelemetry-collector-contrib:0.165.0
    command: [--config, /etc/collector.yaml]
    environment:
      KAFKA_BROKER: kafka:19092
      COLLECTOR_QUEUE_DIR: /queue
      OTLP_GRPC_ADDRESS: 0.0.0.0:4317
      OTLP_HTTP_ADDRESS: 0.0.0.0:4318
    volumes: ["./collector.yaml:/etc/collector.yaml:ro", "collector-queue:/queue"]
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    depends_on:
      queue-folder: {condition: service_completed_successfully}
      input-topic: {condition: service_completed_successfully}

  worker:
    build: ..
    environment:
      CLASSIFIER_KAFKA__BOOTSTRAP_SERVERS: kafka:19092
      CLASSIFIER_RUNS__RECORD_ATTRIBUTES: '["tenant"]'
    ports: ["127.0.0.1:9464:9464"]
    read_only: true
    tmpfs: [/tmp]
    restart: unless-stopped
    stop_grace_period: 45s
    depends_on:
      input-topic: {condition: service_completed_successfully}

  # The page for all workers. Alerts link to it.
  page:
    build: ..
    command: [serve, "kafka:"]
    environment:
      CLASSIFIER_KAFKA__BOOTSTRAP_SERVERS: kafka:19092
      CLASSIFIER_HTTP__PORT: 9465
    ports: ["127.0.0.1:9465:9465"]
    read_only: true
    restart: unless-stopped
    depends_on: [worker]

  agents:
    build: ..
    command: [demo, --send-to, "http://collector:4318"]
    healthcheck: {disable: true}
    depends_on: [collector]

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --enable-feature=exemplar-storage
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command: [--config.file=/etc/alertmanager.yaml, --storage.path=/alertmanager]
    volumes: ["./alertmanager.yaml:/etc/alertmanager.yaml:ro"]
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    image: grafana/grafana:12.2.0
    # Read-only, with both ways of logging in switched off, so the default password opens nothing.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/dashboard.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/dashboard.json:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

volumes:
  collector-queue:
  prometheus:
