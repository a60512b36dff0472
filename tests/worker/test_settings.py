import re

import pytest

from classifier.config.settings import KafkaSettings
from classifier.config.settings.load import load_settings
from classifier.kafka.clients import make_consumer
from classifier.model.errors import UsageError
from tests.support.servers import free_port


def load(**kafka):
    return load_settings(
        environment={f"CLASSIFIER_KAFKA__{name.upper()}": value for name, value in kafka.items()}
    ).kafka


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"bootstrap_servers": "kafka://broker:9092"}, "host:port"),
        ({"bootstrap_servers": "broker:99999"}, "host:port"),
        ({"bootstrap_servers": " , "}, "host:port"),
        ({"input_topic": "my spans"}, "letters, digits"),
        ({"output_topic": "otlp_spans"}, "must all differ"),
        ({"group_id": "g" * 245}, "too long"),
        ({"ssl_ca_file": "ca.pem"}, "TLS is off"),
        ({"sasl_username": "me", "sasl_password": "hunter2"}, "unused"),
        ({"security_protocol": "SASL_SSL", "sasl_password": "hunter2"}, "needs sasl_mechanism"),
        ({"security_protocol": "sasl_ssl", "sasl_mechanism": "plain"}, "needs sasl_username"),
        ({"security_protocol": "SASL_SSL", "sasl_mechanism": "OAUTHBEARER"}, "oauth_token_file"),
        ({"sasl_password": "hunter2", "sasl_password_file": "secret"}, "not both"),
    ],
)
def test_a_bad_setting_is_named_without_its_secrets(settings, named):
    with pytest.raises(UsageError, match=named) as raised:
        load(**settings)
    assert "hunter2" not in str(raised.value)


def test_the_client_s_debug_log_cannot_be_turned_on():
    """It prints passwords, tokens and whole messages."""
    with pytest.raises(UsageError, match=r"(?i)kafka_level"):
        load_settings(environment={"CLASSIFIER_LOG__KAFKA_LEVEL": "debug"})


def test_addresses_may_be_spaced_listed_or_ipv6():
    assert load(bootstrap_servers="a:1, [::1]:2 ,c").servers == ["a:1", "[::1]:2", "c"]
    assert KafkaSettings(bootstrap_servers=["a:1", "b:2"]).servers == ["a:1", "b:2"]


def test_printing_the_settings_shows_no_secret():
    settings = KafkaSettings(sasl_password="hunter2", client_options={"proxy_url": "socks5://me:hunter2@proxy"})
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"enable_auto_commit": True}, "delivery rests on it"),
        ({"isolation_level": "read_uncommitted"}, "delivery rests on it"),
        ({"acks": 1}, "delivery rests on it"),
        ({"auto_offset_reset": "latest"}, "kafka.start_from"),
        ({"sasl_plain_password": "x"}, "kafka.sasl_*"),
        ({"linger.ms": 5}, "did you mean 'linger_ms'"),
        ({"linger_ms": "soon"}, "whole number"),
        ({"request_timeout_ms": 1}, "refuses its options"),
    ],
)
def test_client_options_cannot_break_delivery(options, named):
    with pytest.raises(UsageError, match=re.escape(named)):
        make_consumer(KafkaSettings(bootstrap_servers=f"127.0.0.1:{free_port()}", client_options=options))
