"""TLS and SASL settings as client options. No message here holds a secret."""

import base64
import json
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
from http.client import HTTPException
from pathlib import Path
from typing import Any

from kafka.net.sasl.oauth import AbstractTokenProvider
from pydantic import SecretStr

from classifier.config.settings import KafkaSettings
from classifier.config.textfile import read_text
from classifier.model.errors import UsageError


def security_options(settings: KafkaSettings) -> dict[str, Any]:
    options: dict[str, Any] = {"security_protocol": settings.security_protocol}
    if settings.security_protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context(settings)
    if settings.sasl_mechanism == "OAUTHBEARER":
        tokens = _Tokens(settings)
        tokens.token()  # Fail here, where the cause can still be named.
        options |= {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": tokens}
    elif settings.sasl_mechanism:
        options |= {
            "sasl_mechanism": settings.sasl_mechanism,
            "sasl_plain_username": settings.sasl_username,
            "sasl_plain_password": _secret(settings.sasl_password, settings.sasl_password_file),
        }
    return options


def _secret(value: SecretStr | None, path: Path | None) -> str:
    if path is None:
        return value.get_secret_value() if value else ""
    if secret := read_text(path).rstrip("\r\n"):
        return secret
    raise UsageError(f"{path}: the file is empty. Put the secret in it.")


def _tls_context(settings: KafkaSettings) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = settings.ssl_check_hostname
    try:
        if settings.ssl_ca_file:
            context.load_verify_locations(settings.ssl_ca_file)
        else:
            context.load_default_certs()
    except OSError as error:
        raise UsageError(
            f"kafka.ssl_ca_file {settings.ssl_ca_file} cannot be loaded ({error.strerror}). Give a PEM certificate."
        ) from None
    if settings.ssl_cert_file:
        # Always give a password, or OpenSSL asks the terminal for one.
        password = _secret(settings.ssl_key_password, settings.ssl_key_password_file)
        try:
            context.load_cert_chain(settings.ssl_cert_file, settings.ssl_key_file, password)
        except OSError as error:
            raise UsageError(
                f"kafka.ssl_cert_file {settings.ssl_cert_file} and its key cannot be loaded ({error.strerror}). "
                "Check that both are PEM and belong together, and check kafka.ssl_key_password."
            ) from None
    return context


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """Bearer tokens from a file or a token endpoint."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._token = ""
        self._renew_at = 0.0

    def token(self) -> str:
        if self._settings.oauth_token_url is None:
            return _secret(None, self._settings.oauth_token_file).strip()
        if time.monotonic() >= self._renew_at:
            self._token, lifetime = self._request(self._settings.oauth_token_url)
            self._renew_at = time.monotonic() + lifetime / 2
        return self._token

    def extensions(self) -> dict[str, str]:
        return self._settings.oauth_extensions

    def _request(self, url: str) -> tuple[str, float]:
        settings = self._settings
        client = (settings.sasl_username or "", _secret(settings.sasl_password, settings.sasl_password_file))
        basic = base64.b64encode(":".join(map(urllib.parse.quote_plus, client)).encode()).decode()
        form = {"grant_type": "client_credentials"} | ({"scope": settings.oauth_scope} if settings.oauth_scope else {})
        try:
            request = urllib.request.Request(url, urllib.parse.urlencode(form).encode())
            request.add_unredirected_header("Authorization", f"Basic {basic}")
            with urllib.request.urlopen(request, timeout=settings.connect_timeout_seconds) as response:
                answer = json.load(response)
            return str(answer["access_token"]), float(answer.get("expires_in", 60))
        except urllib.error.HTTPError as error:
            problem = f"answered {error.code}. Check kafka.sasl_username, kafka.sasl_password and kafka.oauth_scope."
        except OSError as error:
            problem = f"cannot be reached ({getattr(error, 'reason', error)}). Check the address."
        except (ValueError, KeyError, TypeError, HTTPException):
            problem = "gave no access token. Check that it is the token endpoint."
        raise UsageError(f"kafka.oauth_token_url {problem}")
