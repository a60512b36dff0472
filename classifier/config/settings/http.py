from urllib.parse import quote

from pydantic import Field, field_validator

from classifier.config.settings.base import SettingsSection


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
