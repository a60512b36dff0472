"""Settings, YAML files and the wording of their errors."""
