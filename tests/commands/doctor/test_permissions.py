"""`doctor` against a new broker with Kafka's own authorizer."""

from contextlib import closing

import pytest
from kafka import KafkaAdminClient
from kafka import admin as acl
from kafka.errors import KafkaError

from classifier.broker import free_port
from tests.commands.doctor.support import doctor, found
from tests.support.servers import wait_for
from tests.support.topics import create_topic, jar_broker

pytestmark = pytest.mark.server

SASL_PORT, ASTRAY_PORT, NOBODYS_PORT = free_port(), free_port(), free_port()
USERS = " ".join(f'user_{user}="secret"' for user in ("nobody", "watcher", "worker"))


@pytest.fixture(scope="module")
def root():
    port = free_port()
    listeners = {"PLAINTEXT": port, "SASL_PLAINTEXT": SASL_PORT, "ASTRAY": NOBODYS_PORT}
    properties = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
            f"org.apache.kafka.common.security.plain.PlainLoginModule required {USERS};"
        ),
        "advertised.listeners": ",".join(f"{name}://127.0.0.1:{number}" for name, number in listeners.items()),
        "listener.security.protocol.map": (
            "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,ASTRAY:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT"
        ),
        "transaction.state.log.replication.factor": 3,
    }
    with (
        jar_broker(properties, port=port, listeners={"SASL_PLAINTEXT": SASL_PORT, "ASTRAY": ASTRAY_PORT}) as node,
        closing(KafkaAdminClient(bootstrap_servers=node.bootstrap_servers)) as admin,
    ):
        create_topic(admin, "spans", 2)
        admin.address = node.bootstrap_servers
        yield admin


def as_user(user, password="secret"):
    login = {"SASL_MECHANISM": "PLAIN", "SASL_USERNAME": user, "SASL_PASSWORD": password}
    return doctor(f"127.0.0.1:{SASL_PORT}", "spans", SECURITY_PROTOCOL="SASL_PLAINTEXT", **login)


def allow(root, user, kind, *operations):
    pattern = acl.ResourcePattern(acl.ResourceType[kind], "spans", acl.ACLResourcePatternType.PREFIXED)
    rules = [
        acl.ACL(f"User:{user}", "*", acl.ACLOperation[op], acl.ACLPermissionType.ALLOW, pattern) for op in operations
    ]
    assert not root.create_acls(rules)["failed"]


def has_coordinator(root):
    try:
        return root.describe_groups(["spans"])["spans"]["error"] is None or bool(root.list_group_offsets("spans"))
    except KafkaError:
        return False


def test_it_leaves_a_new_cluster_as_it_was_and_sees_that_transactions_cannot_start(root):
    before = root.list_topics()
    done = doctor(root.address, "spans")
    assert (done.returncode, found(done, "fail")) == (1, ["broker"])
    assert "transaction.state.log.replication.factor=1" in done.stdout
    assert root.list_topics() == before
    assert root.list_groups() == []


def test_a_user_with_no_acls_is_told_each_that_is_needed(root):
    done = as_user("nobody")
    assert found(done, "fail") == [
        "input topic",
        "output topic",
        "dead letters",
        "state topic",
        "group",
        "transactions",
    ]
    assert "Ask for Read and Write on the topic spans-state." in done.stdout
    assert "Ask for Read and Write on the topic spans-repartition." in done.stdout
    assert "feedback topic" in found(done, "warn")
    assert "Ask for Write on the topic spans-feedback." in done.stdout


def test_seeing_is_not_taken_for_using(root):
    allow(root, "watcher", "TOPIC", "DESCRIBE")
    allow(root, "watcher", "GROUP", "DESCRIBE")
    wait_for(lambda: has_coordinator(root), "the group coordinator")
    text = as_user("watcher").stdout
    for expected in ("may not read spans\n", "may not write spans-out", "may not join spans", "Create permission"):
        assert expected in text


def test_the_documented_acls_pass(root):
    allow(root, "worker", "TOPIC", "READ", "WRITE", "CREATE")
    allow(root, "worker", "GROUP", "READ")
    allow(root, "worker", "TRANSACTIONAL_ID", "WRITE")
    done = as_user("worker")
    assert (done.returncode, found(done, "fail")) == (0, []), done.stdout
    assert "spans-out" not in root.list_topics()


def test_a_wrong_password_is_a_failed_check_that_does_not_show_it(root):
    done = as_user("worker", "hunter2")
    assert (done.returncode, found(done, "fail")) == (1, ["broker"])
    assert "authentication failed" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr


def test_a_wrongly_advertised_address_is_named(root):
    done = doctor(f"127.0.0.1:{ASTRAY_PORT}", "spans")
    assert (done.returncode, found(done, "fail")) == (1, ["broker"])
    assert f"127.0.0.1:{NOBODYS_PORT}" in done.stdout
    assert "advertised.listeners" in done.stdout
