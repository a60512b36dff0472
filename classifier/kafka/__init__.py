"""The Kafka client: connections, security, topics, scans and publishing."""
