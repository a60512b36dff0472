"""The Kafka worker: its loop, its transactions and its state."""
