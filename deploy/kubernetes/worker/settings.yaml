# For a rubric of your own, list its file beside this one in kustomization.yaml and add `rubric: rubric.yaml`.
kafka:
  bootstrap_servers: kafka:9093
  security_protocol: SASL_SSL
  sasl_mechanism: SCRAM-SHA-512
  # This user needs the ACLs of docs/operations.md, for the workers and for the page.
  # Input that is not keyed by trace id also needs those on the topic trace-classifier-repartition.
  sasl_username: trace-classifier
  sasl_password_file: /etc/kafka-secret/password
  ssl_ca_file: /etc/kafka-secret/ca.crt
