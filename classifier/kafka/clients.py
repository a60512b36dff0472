"""kafka-python's clients, made from our settings, and their errors, as one line that names the cause."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka import errors as kafka_errors

from classifier.config.settings import KafkaSettings
from classifier.kafka.patches import ConnectionManager, apply_patches, give_topic_messages
from classifier.kafka.security import security_options
from classifier.model.errors import UsageError, did_you_mean

_DELIVERY_OPTIONS = {
    "acks",
    "allow_auto_create_topics",
    "api_version",
    "check_crcs",
    "default_offset_commit_callback",
    "enable_auto_commit",
    "enable_idempotence",
    "isolation_level",
    "kafka_client",
    "key_deserializer",
    "key_serializer",
    "metric_reporters",
    "partition_assignment_strategy",
    "partitioner",
    "retries",
    "selector",
    "transactional_id",
    "value_deserializer",
    "value_serializer",
}
_OPTIONS_WITH_A_SETTING = {
    "auto_offset_reset": "start_from",
    "bootstrap_servers": "bootstrap_servers",
    "bootstrap_timeout_ms": "connect_timeout_seconds",
    "group_id": "group_id",
    "security_protocol": "security_protocol",
    "session_timeout_ms": "session_timeout_seconds",
}
_OUR_DEFAULTS = {
    "client_id": "trace-classifier",
    "allow_auto_create_topics": False,
    "metrics_enabled": False,
    # The client's own ceiling is 30 s, which would outlast most broker restarts.
    "reconnect_backoff_max_ms": 1000,
    # For a broker that is frozen. It doubles with each failure, so a slow network still connects.
    "socket_connection_setup_timeout_ms": 3000,
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "auto_offset_reset": "earliest",
}

_ASK_FOR_ACLS = "Ask for the ACLs in docs/operations.md."
_REMEDIES = {
    kafka_errors.GroupAuthorizationFailedError: f"This user may not use the group kafka.group_id. {_ASK_FOR_ACLS}",
    kafka_errors.TopicAuthorizationFailedError: f"This user may not use that topic. {_ASK_FOR_ACLS}",
    kafka_errors.TransactionalIdAuthorizationFailedError: (
        f"This user may not use transactional ids that begin with kafka.group_id. {_ASK_FOR_ACLS}"
    ),
    kafka_errors.InvalidSessionTimeoutError: "Bring kafka.session_timeout_seconds within the broker's limits.",
    kafka_errors.InconsistentGroupProtocolError: "Another program uses this kafka.group_id. Choose another.",
    kafka_errors.FencedInstanceIdError: "Another worker has this group_instance_id. Give each its own.",
}


class Unreachable(UsageError):
    """No broker answered. Unlike a refused password, this may pass."""


class NotAdmitted(UsageError):
    """A broker answered, and the TLS handshake or the login failed."""


def make_consumer(settings: KafkaSettings, **overrides: Any) -> Any:
    """A consumer of committed messages from the earliest offset. It commits nothing, and has no group by default."""
    consumer = _connect(KafkaConsumer, settings, overrides)
    give_topic_messages(consumer)
    return consumer


def make_producer(settings: KafkaSettings, **overrides: Any) -> Any:
    return _connect(KafkaProducer, settings, overrides)


def make_admin(settings: KafkaSettings, **overrides: Any) -> Any:
    return _connect(KafkaAdminClient, settings, overrides)


def _connect(kind: Any, settings: KafkaSettings, overrides: dict[str, Any]) -> Any:
    apply_patches()
    managers: list[ConnectionManager] = []

    def network_client(**options: Any) -> Any:
        managers.append(ConnectionManager(_is_refusal, **options))
        return managers[-1].client

    options = {
        **_OUR_DEFAULTS,
        **_passed_through(settings.client_options),
        **security_options(settings),
        "bootstrap_servers": settings.servers,
        "bootstrap_timeout_ms": int(settings.connect_timeout_seconds * 1000),
        "kafka_client": network_client,
    }
    try:
        return kind(**{name: value for name, value in options.items() if name in kind.DEFAULT_CONFIG} | overrides)
    except (kafka_errors.KafkaError, UsageError, ValueError, TypeError) as error:
        for manager in managers:
            manager.client.close()
        if isinstance(error, kafka_errors.KafkaConfigurationError | ValueError | TypeError):
            raise UsageError(f"the Kafka client refuses its options: {error}. Check kafka.client_options.") from None
        raise _explain(settings, (managers and managers[-1].failure) or error) from None


def _passed_through(options: dict[str, Any]) -> dict[str, Any]:
    known = KafkaAdminClient.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
    for name, value in options.items():
        if name in _DELIVERY_OPTIONS:
            problem = "cannot be changed, because delivery rests on it. Remove it."
        elif name in _OPTIONS_WITH_A_SETTING:
            problem = f"has a setting of its own. Use kafka.{_OPTIONS_WITH_A_SETTING[name]}."
        elif name.startswith(("ssl_", "sasl_")):
            problem = "is not passed on. Use the kafka.ssl_* and kafka.sasl_* settings."
        elif name not in known:
            problem = f"is not an option of kafka-python{did_you_mean(name, known)}."
        elif name.endswith(("_ms", "_bytes", "_size", "_records")) and (type(value) is not int or value < 0):
            problem = "must be a whole number, 0 or more."
        else:
            continue
        raise UsageError(f"kafka.client_options: {name!r} {problem}")
    return options


def _is_refusal(error: Exception) -> bool:
    refusals = (
        UsageError,
        kafka_errors.SaslAuthenticationFailedError,
        kafka_errors.UnsupportedSaslMechanismError,
        kafka_errors.IllegalSaslStateError,
    )
    return isinstance(error, refusals) or bool(re.search("CERTIFICATE|UNKNOWN_CA", str(error)))


def _explain(settings: KafkaSettings, error: Exception) -> UsageError:
    where, text = f"Kafka at {settings.bootstrap_servers}", str(error)
    if isinstance(error, UsageError):
        return error
    if isinstance(error, kafka_errors.SaslAuthenticationFailedError):
        if settings.sasl_mechanism == "OAUTHBEARER":
            return NotAdmitted(f"{where} refused the token: authentication failed. Check its expiry and audience.")
        return NotAdmitted(
            f"{where} refused user {settings.sasl_username!r}: authentication failed. "
            "Check kafka.sasl_username, kafka.sasl_password and kafka.sasl_mechanism."
        )
    if isinstance(error, kafka_errors.UnsupportedSaslMechanismError | kafka_errors.IllegalSaslStateError):
        return NotAdmitted(
            f"{where} does not offer SASL {settings.sasl_mechanism}. "
            "Check kafka.sasl_mechanism and kafka.security_protocol."
        )
    if found := re.search(r"certificate verify failed: (.*?)\.? \(_ssl", text):
        return NotAdmitted(
            f"the certificate of {where} is not trusted ({found[1]}). Check kafka.ssl_ca_file and the host name."
        )
    if _is_refusal(error):
        return NotAdmitted(f"{where} wants a client certificate that it trusts. Check kafka.ssl_cert_file.")
    for sign, cause in (("ECONNREFUSED", "connection refused"), ("DNS", "unknown host"), ("UNREACH", "no route")):
        if sign in text:
            return Unreachable(
                f"cannot reach {where}: {cause}. Start the broker, or set kafka.bootstrap_servers "
                "(CLASSIFIER_KAFKA__BOOTSTRAP_SERVERS)."
            )
    return Unreachable(
        f"cannot reach {where}: no Kafka answer in {settings.connect_timeout_seconds:g} s. Check "
        f"kafka.bootstrap_servers, and that the listener there speaks {settings.security_protocol} "
        "(kafka.security_protocol)."
    )


class ClientFault(kafka_errors.KafkaError):  # type: ignore[misc]
    """The client raised something that is none of its own errors. It is not to be used again."""


@contextmanager
def client_faults() -> Iterator[None]:
    """Turn whatever else the client raises into ClientFault, so that callers need handle only KafkaError."""
    try:
        yield
    except (kafka_errors.KafkaError, UsageError):
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise ClientFault(f"{error!r:.200} at {Path(frame.filename).name}:{frame.lineno}") from None


def broker_reason(error: Exception) -> str:
    """The error's name with the broker's own words, which the admin client buries in a dump of the whole response."""
    found = re.search(r"""error_message=(['"])((?:\\.|(?!\1).)+)\1""", str(error))
    return f"{type(error).__name__}: {found[2].rstrip('.')}" if found else type(error).__name__


def describe(error: BaseException) -> str:
    text, name = " ".join(str(error).split()), type(error).__name__
    if isinstance(error, kafka_errors.KafkaError) and name not in text:
        text = f"{name}: {text}"
    return f"{text}. {_REMEDIES[type(error)]}" if type(error) in _REMEDIES else text or name


def is_misconfiguration(error: Exception) -> bool:
    """Whether the error needs a change of settings or ACLs, so that retrying will not help."""
    return type(error) in _REMEDIES or (isinstance(error, UsageError) and not isinstance(error, Unreachable))
