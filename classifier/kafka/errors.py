"""The Kafka client's errors, as one line each."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kafka import errors as kafka_errors

from classifier.kafka.clients import Unreachable
from classifier.model.errors import UsageError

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
