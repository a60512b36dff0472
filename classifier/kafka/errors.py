"""The Kafka client's errors, as one line each."""

from kafka import errors as kafka_errors

from classifier.kafka.clients import Unreachable
from classifier.model.errors import UsageError

_ASK_FOR_ACLS = "Ask for the ACLs in docs/kafka.md."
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


def describe(error: BaseException) -> str:
    text, name = " ".join(str(error).split()), type(error).__name__
    if isinstance(error, kafka_errors.KafkaError) and name not in text:
        text = f"{name}: {text}"
    return f"{text}. {_REMEDIES[type(error)]}" if type(error) in _REMEDIES else text or name


def is_misconfiguration(error: Exception) -> bool:
    """Whether the error needs a change of settings or ACLs, so that retrying will not help."""
    return type(error) in _REMEDIES or (isinstance(error, UsageError) and not isinstance(error, Unreachable))
