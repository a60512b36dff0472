"""A broker of our own, with TLS, every SASL mechanism and ACLs. Its plain listener is the administrator's."""

import base64
import json
import time
from contextlib import contextmanager
from types import SimpleNamespace

import trustme
from cryptography.hazmat.primitives import serialization

from classifier.broker import NoBroker
from tests.support.node import Node
from tests.support.servers import free_port, unavailable

USER, PASSWORD = "classifier", "correct-horse-7"
MODULES = "org.apache.kafka.common.security"


def pkcs8(certificate, password=None):
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    encryption = serialization.BestAvailableEncryption(password.encode()) if password else serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)


def bearer_token(lifetime=3600):
    """An unsigned JWT, which Kafka's built-in validator takes."""
    claims = {"sub": USER, "iat": int(time.time()) - 7200, "exp": int(time.time()) + lifetime}
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in ({"alg": "none"}, claims))
    return b".".join([*parts, b""]).decode()


@contextmanager
def secure_broker(directory):
    authority = trustme.CA()
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("client.test", common_name=USER)
    files = {
        "ca.pem": authority.cert_pem.bytes(),
        "other-ca.pem": trustme.CA().cert_pem.bytes(),
        "server.pem": pkcs8(server) + server.cert_chain_pems[0].bytes(),
        "client.pem": client.cert_chain_pems[0].bytes(),
        "client.key": pkcs8(client, PASSWORD),
        "password": f"{PASSWORD}\n".encode(),
        "token": f"{bearer_token()}\n".encode(),
        "expired-token": bearer_token(-3600).encode(),
    }
    for name, content in files.items():
        (directory / name).write_bytes(content)
    logins = {
        "plain": f'{MODULES}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";',
        "scram-sha-256": f"{MODULES}.scram.ScramLoginModule required;",
        "scram-sha-512": f"{MODULES}.scram.ScramLoginModule required;",
        "oauthbearer": f'{MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="b";',
    }
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": directory / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": directory / "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:.*CN=([^,]*).*/$1/,DEFAULT",
        "sasl.enabled.mechanisms": ",".join(logins).upper(),
        **{f"listener.name.sasl_ssl.{name}.sasl.jaas.config": login for name, login in logins.items()},
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "log.cleaner.backoff.ms": 100,
    }
    users = [f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={PASSWORD}]" for bits in (256, 512)]
    ports = {"SSL": free_port(), "SASL_SSL": free_port()}
    try:
        node = Node(properties, listeners=ports, format_arguments=users)
    except NoBroker as error:
        unavailable(str(error))
    with node:
        addresses = {protocol: f"127.0.0.1:{port}" for protocol, port in ports.items()}
        yield SimpleNamespace(node=node, addresses=addresses, files=directory)
