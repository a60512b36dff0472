"""Settings: one YAML file, overridden by environment variables, then by flags."""

import re
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
_ADDRESS = re.compile(r"(\[[0-9A-Za-z:.%]+\]|[^\s:/\[\]@]+)(:(?P<port>[0-9]{1,5}))?")


class SettingsSection(BaseModel):
    """A group of settings. A field's docstring becomes its description in the JSON Schema and the docs."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class KafkaSettings(SettingsSection):
    """The connection, the topics and the consumer group."""

    bootstrap_servers: str = "localhost:9092"
    """Comma-separated `host:port` pairs."""
    input_topic: str = "otlp_spans"
    """Where traces arrive."""
    output_topic: str = "agent-classifications"
    """Where records go."""
    dead_letter_topic: str = "agent-classifier-dead-letters"
    """Where unreadable messages go."""
    feedback_topic: str | None = None
    """Where feedback on recorded runs is kept; `<group id>-feedback` when unset."""
    group_id: str = "trace-classifier"
    """The consumer group, and the prefix of transactional ids and of the state and repartition topics."""
    start_from: Literal["earliest", "latest"] = "earliest"
    """Where a new group starts."""
    dead_letter_payloads: bool = True
    """Keep the original bytes in a dead letter. They may hold prompts and personal data."""
    commit_interval_seconds: float = Field(0.25, gt=0, le=60)
    """The longest that a finished record waits for its transaction to begin; four times that in a backlog."""
    connect_timeout_seconds: float = Field(10, gt=0)
    """How long a command tries to reach a broker before it gives up. A running worker never gives up."""
    session_timeout_seconds: float = Field(10, ge=1)
    """How long a dead worker keeps its partitions. Brokers accept 6 or more by default."""
    stall_seconds: float = Field(120, gt=0)
    """How long the poll loop may stand still before `/healthz` fails."""

    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    """As on the broker's listener."""
    ssl_ca_file: Path | None = None
    """PEM certificates that the broker's must chain to; the system's when unset."""
    ssl_cert_file: Path | None = None
    """The client's PEM certificate, for mutual TLS."""
    ssl_key_file: Path | None = None
    """Its PEM key, unless that is in the certificate's file."""
    ssl_key_password: SecretStr | None = None
    """The key's password."""
    ssl_key_password_file: Path | None = None
    """A file that holds the key's password."""
    ssl_check_hostname: bool = True
    """Require the broker's certificate to name the host."""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = None
    """Required with `SASL_PLAINTEXT` and `SASL_SSL`."""
    sasl_username: str | None = None
    """The user; with `oauth_token_url`, the client id."""
    sasl_password: SecretStr | None = None
    """The password; with `oauth_token_url`, the client secret."""
    sasl_password_file: Path | None = None
    """A file that holds the password."""
    oauth_token_file: Path | None = None
    """A file that holds a bearer token. It is read for each new connection, so it can be rotated."""
    oauth_token_url: str | None = None
    """An OAuth 2 token endpoint, asked with the client-credentials grant."""
    oauth_scope: str | None = None
    """The scope to ask it for."""
    oauth_extensions: dict[str, str] = Field(default_factory=dict)
    """SASL extensions to send with the token, such as `logicalCluster`."""
    client_options: dict[str, Any] = Field(default_factory=dict, repr=False)
    """Other kafka-python options, each given to the clients that know it. Those that delivery rests on are refused."""

    @property
    def state_topic(self) -> str:
        return f"{self.group_id}-state"

    @property
    def repartition_topic(self) -> str:
        return f"{self.group_id}-repartition"

    @property
    def effective_feedback_topic(self) -> str:
        return self.feedback_topic or f"{self.group_id}-feedback"

    @property
    def topics(self) -> list[str]:
        """Every topic that the worker reads or writes."""
        named = [self.input_topic, self.output_topic, self.dead_letter_topic]
        return [*named, self.state_topic, self.repartition_topic, self.effective_feedback_topic]

    @property
    def servers(self) -> list[str]:
        return self.bootstrap_servers.split(",")

    @field_validator("bootstrap_servers", mode="before")
    @classmethod
    def _addresses(cls, value: object) -> object:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = ",".join(value)
        if not isinstance(value, str):
            return value
        servers = [server.strip() for server in value.split(",") if server.strip()]
        matches = [_ADDRESS.fullmatch(server) for server in servers]
        if not servers or not all(match and 0 < int(match["port"] or 9092) < 65536 for match in matches):
            raise ValueError("write it as host:port, with commas between several and no scheme")
        return ",".join(servers)

    @field_validator("input_topic", "output_topic", "dead_letter_topic", "feedback_topic", "group_id")
    @classmethod
    def _topic_name(cls, value: str | None) -> str | None:
        if value is not None and (not _NAME.fullmatch(value) or value in (".", "..")):
            raise ValueError("use 1 to 249 letters, digits, dots, dashes and underscores, as Kafka's topic names do")
        return value

    @field_validator("security_protocol", "sasl_mechanism", mode="before")
    @classmethod
    def _upper_case(cls, value: object) -> object:
        return value.upper() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _topics_differ(self) -> Self:
        if not _NAME.fullmatch(self.state_topic):
            raise ValueError("group_id is too long to name the state topic: shorten it")
        if len({self.input_topic, self.output_topic, self.dead_letter_topic, self.state_topic}) < 4:
            raise ValueError("input_topic, output_topic, dead_letter_topic and <group_id>-state must all differ")
        if self.feedback_topic in (self.input_topic, self.output_topic, self.dead_letter_topic, self.state_topic):
            raise ValueError("feedback_topic must differ from the other topics")
        return self

    @model_validator(mode="after")
    def _security_adds_up(self) -> Self:
        for secret in ("ssl_key_password", "sasl_password"):
            if getattr(self, secret) and getattr(self, f"{secret}_file"):
                raise ValueError(f"set {secret} or {secret}_file, not both")
        if (self.ssl_ca_file or self.ssl_cert_file) and not self.security_protocol.endswith("SSL"):
            raise ValueError("certificates are set but TLS is off: set security_protocol to SSL or SASL_SSL")
        if self.ssl_key_file and not self.ssl_cert_file:
            raise ValueError("ssl_key_file needs ssl_cert_file")
        has_login = self.sasl_username and (self.sasl_password or self.sasl_password_file)
        if not self.security_protocol.startswith("SASL"):
            if self.sasl_mechanism or self.sasl_username:
                raise ValueError("SASL settings are set but unused: set security_protocol to SASL_SSL")
        elif self.sasl_mechanism is None:
            raise ValueError(f"security_protocol {self.security_protocol} needs sasl_mechanism")
        elif self.sasl_mechanism == "OAUTHBEARER" and bool(self.oauth_token_file) == bool(self.oauth_token_url):
            raise ValueError("OAUTHBEARER needs one of oauth_token_file and oauth_token_url")
        elif not has_login and (self.sasl_mechanism != "OAUTHBEARER" or self.oauth_token_url):
            raise ValueError(f"{self.sasl_mechanism} needs sasl_username, and sasl_password or sasl_password_file")
        if self.oauth_token_url and not self.oauth_token_url.startswith(("https://", "http://")):
            raise ValueError("oauth_token_url must begin with https:// or http://")
        return self


class ServiceWaits(SettingsSection):
    """One service's waits. Those left out are the general ones."""

    grace_seconds: float | None = Field(None, ge=0)
    """The wait after the root span."""
    judge_grace_seconds: float | None = Field(None, ge=0)
    """The wait after the root span where a judge is required."""
    idle_seconds: float | None = Field(None, gt=0)
    """The wait when no root has come."""


class AssemblySettings(SettingsSection):
    """When a trace is taken to be over. Each wait starts again with every message of the trace."""

    grace_seconds: float = Field(30, ge=0)
    """The wait after a trace's root span. It outlasts a Collector's first two retries. `local` waits 10 s."""
    judge_grace_seconds: float = Field(120, ge=0)
    """The longer wait for a trace that needs a judge (by `agent.judge.required` or the rubric), for a later verdict."""
    idle_seconds: float = Field(3900, gt=0)
    """The wait when no root has come. A span is exported only when it ends, and a step can take an hour."""
    outage_grace_seconds: float = Field(60, ge=0)
    """The longest extra wait after Kafka was away, for what producers held back. Collectors retry up to 45 s apart."""
    services: dict[str, ServiceWaits] = Field(default_factory=dict)
    """Waits by service name (`*` and `?` are wildcards; the first match counts). A trace waits for its slowest."""
    max_age_seconds: float = Field(4 * 3600, gt=0)
    """A trace that is still open after this long closes as incomplete. A restart may read this far back."""
    late_window_seconds: float = Field(3600, ge=0)
    """How long a closed trace's shape is remembered, to tell its late spans from another run."""
    max_remembered_traces: int = Field(150_000, gt=0)
    """The most closed traces that are remembered. Past it the late window shortens."""
    feedback_wait_seconds: float = Field(600, ge=0)
    """How long feedback on an unknown run waits for that run's first span, after its own grace."""
    feedback_window_seconds: float = Field(24 * 3600, ge=0)
    """How long a run is remembered, so that feedback gets its labels and outcome, and late spans give no record."""
    max_remembered_runs: int = Field(1_000_000, gt=0)
    """The most runs that a worker remembers for feedback. Past it the feedback window shortens."""
    max_buffered_bytes: int = Field(160 * 1024 * 1024, gt=0)
    """The memory for open traces. At the cap the grace shortens, and then the oldest close early, as incomplete."""
    max_trace_bytes: int = Field(32 * 1024 * 1024, gt=0)
    """The most that one open trace holds, with a repeated history counted once. Past it the run is incomplete."""
    whole_traces: bool = False
    """Each trace is sent at once, so it waits only 1 s and keys do not matter. Not so after a tail sampler."""
    trust_keys: bool = False
    """All messages of a trace share one key, such as a conversation id, though it is not the trace id."""


class RunSettings(SettingsSection):
    """Which traces become runs, and what their records carry."""

    include_services: tuple[str, ...] = ()
    """Classify only these services (`*` and `?` are wildcards). Empty means all."""
    exclude_services: tuple[str, ...] = ()
    """Never classify these services."""
    bare_model_calls: bool = False
    """Treat a trace that is one parentless model span as a run."""
    conventions: tuple[Path, ...] = ()
    """Files that say where your own spans keep their kind, input and output. See docs/stacks.md."""
    sampling_weight_attribute: str | None = None
    """An attribute that says how many runs a sampled run stands for. Without it, `ot=th:` in the tracestate does."""
    attribute_aliases: dict[str, str] = Field(default_factory=dict)
    """Your attribute's name for each of ours, such as `agent.cohort: experiment.arm`."""
    record_attributes: tuple[str, ...] = ()
    """Attributes of the top span or resource to copy into the record's `attributes`."""
    excerpts: bool = False
    """Add a short excerpt of trace content to each piece of evidence."""


class LimitSettings(SettingsSection):
    max_message_bytes: int = Field(64 * 1024 * 1024, gt=0)
    """The largest message after decompression. In a file: the largest line, array item or protobuf message."""
    max_spans_per_trace: int = Field(100_000, gt=0)
    """The most spans and different log events that one trace may have."""
    max_trace_memory_bytes: int = Field(96 * 1024 * 1024, gt=0)
    """The memory for reading one trace, in which a repeated history counts once. Past it the run is incomplete."""
    max_trace_bytes: int = Field(4 * 1024 * 1024 * 1024, gt=0)
    """The largest trace that is read from files, as protobuf. It waits in a temporary file."""


class HttpSettings(SettingsSection):
    """The listener for metrics, probes and the page. It has no authentication."""

    host: str = Field("127.0.0.1", min_length=1)
    """The address for `/metrics`, `/healthz`, `/readyz` and `/`."""
    port: int = Field(9464, ge=0, le=65535)
    """Their port; 0 takes a free one."""
    trace_url: str | None = None
    """The page's link to a trace viewer, such as `https://jaeger.example.com/trace/{trace_id}`. `{span_id}` is
    filled in too."""

    @field_validator("trace_url")
    @classmethod
    def _is_a_link_to_a_trace(cls, url: str | None) -> str | None:
        if url and not (url.lower().startswith(("http://", "https://")) and "{trace_id}" in url):
            raise ValueError("must start with http:// or https:// and hold {trace_id}")
        return url or None

    def trace_link(self, trace_id: str, span_id: str) -> str | None:
        """The span's address in the trace viewer, or None when `trace_url` is not set."""
        if self.trace_url is None:
            return None
        trace_id, span_id = (quote(part, safe="", errors="replace") for part in (trace_id, span_id))
        return self.trace_url.replace("{trace_id}", trace_id).replace("{span_id}", span_id)


class MetricsSettings(SettingsSection):
    """The labels of the `agent_*` counters, and their bounds."""

    model_and_version_labels: bool = False
    """Add `model` and `version` to the labels of the `agent_*` counters."""
    max_label_sets: int = Field(500, ge=1)
    """The most label sets in one process, of which one agent gets under half. The rest count as `__overflow__`."""
    max_tools: int = Field(50, ge=1)
    """The most tool names in one label set. Calls of further tools are counted under `__overflow__`."""
    max_sub_agents: int = Field(20, ge=1)
    """The most sub-agent names in one label set. Further ones are counted under `__overflow__`."""
    max_evaluators: int = Field(20, ge=1)
    """The most evaluator names in one label set. Further evaluators are counted under `__overflow__`."""
    idle_seconds: float = Field(86400, gt=0)
    """A label set with no run for this long is dropped, which frees its place."""


class LogSettings(SettingsSection):
    level: Literal["debug", "info", "warning", "error", "critical"] = "info"
    """The least level that is logged."""
    format: Literal["auto", "json", "text"] = "auto"
    """`auto` is text on a terminal and JSON elsewhere."""
    kafka_level: Literal["info", "warning", "error", "critical"] = "critical"
    """The same for the Kafka client's own log, which repeats every retry. Not `debug`, which would show secrets."""


class Settings(SettingsSection):
    """trace-classifier's settings."""

    rubric: Path | None = None
    """The rubric file; the shipped default when unset. In a settings file, relative to that file."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Rubric parameters, as `--set` gives them."""
    kafka: KafkaSettings = Field(default_factory=KafkaSettings)
    assembly: AssemblySettings = Field(default_factory=AssemblySettings)
    runs: RunSettings = Field(default_factory=RunSettings)
    limits: LimitSettings = Field(default_factory=LimitSettings)
    http: HttpSettings = Field(default_factory=HttpSettings)
    metrics: MetricsSettings = Field(default_factory=MetricsSettings)
    log: LogSettings = Field(default_factory=LogSettings)
