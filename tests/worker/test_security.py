"""Every way of signing in, against a real broker that grants only the documented ACLs."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ACLResourcePatternType, ResourcePattern, ResourceType

from classifier.kafka.clients import Unreachable, make_admin
from classifier.model.errors import UsageError
from tests.support.servers import wait_for
from tests.worker.harness import refusal
from tests.worker.secure_broker import PASSWORD, USER, bearer_token
from tests.worker.traces import message, run_spans, trace_id, verdict

pytestmark = pytest.mark.server


def login(secure, way, **changes):
    files = secure.files
    protocol = "SSL" if way == "mTLS" else "SASL_SSL"
    settings = {
        "mTLS": {
            "ssl_cert_file": files / "client.pem",
            "ssl_key_file": files / "client.key",
            "ssl_key_password_file": files / "password",
        },
        "PLAIN": {"sasl_mechanism": way, "sasl_username": USER, "sasl_password": PASSWORD},
        "OAUTHBEARER": {"sasl_mechanism": way, "oauth_token_file": files / "token"},
    }.get(way, {"sasl_mechanism": way, "sasl_username": USER, "sasl_password_file": files / "password"})
    common = {"bootstrap_servers": secure.addresses[protocol], "security_protocol": protocol}
    merged = {**common, "ssl_ca_file": files / "ca.pem", "connect_timeout_seconds": 60, **settings, **changes}
    return {name: value for name, value in merged.items() if value is not None}


def as_variables(settings):
    return {f"kafka__{name}": value for name, value in settings.items()}


def provide(site, without=None):
    """What docs/operations.md tells a user to ask for."""
    site.create(site.output, max_message_bytes=40_000)
    site.create(site.dead)
    site.create(site.state, site.partitions, cleanup_policy="compact")
    grants = [
        ("TOPIC", site.input, "READ"),
        ("TOPIC", site.output, "WRITE"),
        ("TOPIC", site.dead, "WRITE"),
        ("TOPIC", site.state, "READ"),
        ("TOPIC", site.state, "WRITE"),
        ("GROUP", site.group, "READ"),
        ("TRANSACTIONAL_ID", site.group, "WRITE"),
    ]
    allow(site, [grant for grant in grants if grant[0] != without])


def allow(site, grants):
    patterns = [
        (ResourcePattern(ResourceType[kind], name, ACLResourcePatternType.PREFIXED), ACLOperation[operation])
        for kind, name, operation in grants
    ]
    acls = [ACL(f"User:{USER}", "*", operation, ACLPermissionType.ALLOW, pattern) for pattern, operation in patterns]
    assert not site.admin.create_acls(acls)["failed"]


@pytest.mark.parametrize("way", ["SCRAM-SHA-512", "mTLS", "PLAIN", "OAUTHBEARER"])
def test_the_worker_signs_in_and_logs_no_secret(secure, own_site, way):
    provide(own_site)
    own_site.send("junk", b"junk")
    own_site.send(trace_id(1), message(*run_spans(trace_id(1))))
    worker = own_site.start(**as_variables(login(secure, way)), log__level="debug", log__kafka_level="info")
    worker.reaches("agent_runs_total", 1)
    assert worker.stop() == 0
    assert len(own_site.records(1)) == len(own_site.wait_for(own_site.dead, 1)) == 1
    assert PASSWORD not in worker.log
    assert (secure.files / "token").read_text().strip() not in worker.log
    assert "Done." not in worker.log


def test_a_size_limit_that_may_not_be_read_is_learnt(secure, own_site):
    provide(own_site)
    wide = {f"tag{number}": f"{number} " + "word " * 50 for number in range(400)}
    own_site.send(trace_id(1), message(*run_spans(trace_id(1), root=wide)))
    own_site.send(trace_id(2), message(*run_spans(trace_id(2))))
    worker = own_site.start(**as_variables(login(secure, "SCRAM-SHA-256")), runs__record_attributes=",".join(wide))
    worker.reaches("classifier_dead_letters_total", 1, reason="record_too_large")
    assert [record["trace_id"] for record in own_site.records(1)] == [trace_id(2)]


def test_a_wrong_password_is_refused_without_waiting_for_the_timeout(secure, own_site):
    wrong = login(secure, "SCRAM-SHA-512", sasl_password="wrong-horse", sasl_password_file=None)
    line = refusal(own_site.environment(**as_variables(wrong | {"connect_timeout_seconds": 3600})))
    assert f"refused user '{USER}': authentication failed" in line
    assert "wrong-horse" not in line


def test_each_other_mistake_is_named(secure, own_site):
    files = secure.files
    by_name = secure.addresses["SASL_SSL"].replace("127.0.0.1", "localhost")
    mistakes = [
        ("is not trusted", login(secure, "PLAIN", ssl_ca_file=files / "other-ca.pem")),
        ("Hostname mismatch", login(secure, "PLAIN", bootstrap_servers=by_name)),
        ("ssl_ca_file .* cannot be loaded", login(secure, "PLAIN", ssl_ca_file=files / "password")),
        ("refused the token", login(secure, "OAUTHBEARER", oauth_token_file=files / "expired-token")),
        ("ssl_key_password", login(secure, "mTLS", ssl_key_password_file=files / "token")),
        ("client certificate", login(secure, "mTLS", ssl_cert_file=None, ssl_key_file=None, connect_timeout_seconds=3)),
    ]
    for expected, settings in mistakes:
        with pytest.raises(UsageError, match=expected):
            make_admin(own_site.kafka_settings(**settings))
    with pytest.raises(Unreachable, match="speaks PLAINTEXT"):
        make_admin(own_site.kafka_settings(bootstrap_servers=secure.addresses["SSL"], connect_timeout_seconds=1))


@pytest.mark.parametrize(
    ("without", "named"),
    [("TOPIC", "describe the topic"), ("GROUP", "the group"), ("TRANSACTIONAL_ID", "transactional")],
)
def test_a_missing_acl_is_named(secure, own_site, without, named):
    provide(own_site, without)
    worker = own_site.start(**as_variables(login(secure, "PLAIN")))
    assert worker.process.wait(90) == 2
    assert named in worker.log.splitlines()[-1]
    assert "Traceback" not in worker.log


@pytest.mark.parametrize("exists", [False, True])
def test_with_no_right_to_the_feedback_topic_the_worker_warns_and_counts(secure, own_site, exists):
    provide(own_site)
    if exists:
        own_site.create(own_site.feedback)
        allow(own_site, [("TOPIC", own_site.feedback, "DESCRIBE")])
    own_site.send(trace_id(1), message(*run_spans(trace_id(1))), verdict(trace_id(1), passed=False))
    worker = own_site.start(**as_variables(login(secure, "PLAIN")))
    worker.reaches("agent_feedback_total", 1, agent="helper", verdict="fail")
    (warning,) = [line for line in worker.log.splitlines() if "feedback is counted" in line]
    assert f"may not write the topic '{own_site.feedback}'. Ask for an ACL with Write on it." in warning
    assert (len(own_site.records(1)), list(own_site.read(own_site.feedback))) == (1, [])


def test_unkeyed_input_waits_for_the_acls_that_it_names_and_keyed_input_needs_none(secure, new_site):
    site = new_site(secure.node.bootstrap_servers, 2)
    provide(site)
    site.send(trace_id(1), message(*run_spans(trace_id(1))))
    worker = site.start(**as_variables(login(secure, "PLAIN")))
    worker.reaches("agent_runs_total", 1)
    for index, each in enumerate(run_spans(trace_id(2))):
        site.send(None, message(each), partition=index % 2)

    def names(lacking):
        wait_for(lambda: lacking in worker.get("/readyz")[1], lacking)

    names(f"the topic '{site.repartition}'. Ask for an ACL with Read and Write on it.")
    allow(site, [("TOPIC", site.repartition, "READ")])
    names("an ACL with Write on it")
    allow(site, [("TOPIC", site.repartition, "WRITE")])
    names("an ACL with Create")
    allow(site, [("TOPIC", site.repartition, "CREATE")])
    assert [record["complete"] for record in site.records(2)] == [True, True]


def test_a_topic_that_may_not_be_created_is_spelled_out(secure, own_site):
    allow(own_site, [("TOPIC", own_site.group, "DESCRIBE")])
    own_site.create(own_site.output)
    own_site.create(own_site.dead)
    line = refusal(own_site.environment(**as_variables(login(secure, "PLAIN"))))
    assert f"'{own_site.state}' does not exist" in line
    assert "1 partition(s) and cleanup.policy=compact" in line


class TokenEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"]))
        known = self.headers["Authorization"] == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        self.send_response(200 if known and form == b"grant_type=client_credentials&scope=kafka" else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": bearer_token(), "expires_in": 3600}).encode())


def test_tokens_come_from_a_token_endpoint(secure, own_site):
    allow(own_site, [("TOPIC", own_site.input, "DESCRIBE")])
    with HTTPServer(("127.0.0.1", 0), TokenEndpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        client = {"oauth_token_url": f"http://127.0.0.1:{server.server_port}/token", "oauth_scope": "kafka"}
        settings = login(secure, "OAUTHBEARER", oauth_token_file=None, sasl_username=USER, **client)
        try:
            with make_admin(own_site.kafka_settings(**settings, sasl_password=PASSWORD)) as admin:
                assert own_site.input in admin.list_topics()
            with pytest.raises(UsageError, match="answered 401"):
                make_admin(own_site.kafka_settings(**settings, sasl_password="wrong"))
        finally:
            server.shutdown()
