import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from classifier.config.settings.base import SettingsSection

_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
_ADDRESS = re.compile(r"(\[[0-9A-Za-z:.%]+\]|[^\s:/\[\]@]+)(:(?P<port>[0-9]{1,5}))?")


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
    """The longest that a finished record waits for its transaction to begin."""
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
