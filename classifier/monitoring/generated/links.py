"""The links that lead from an alert to its runbook, the dashboard and the page, as Prometheus templates."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from classifier.model.errors import UsageError
from classifier.monitoring.generated.promql import literal

DASHBOARD_UID = "trace-classifier"


@dataclass(frozen=True, slots=True)
class Links:
    """Base addresses. An alert has a link only where its address is set, so that it has none that leads nowhere."""

    runbook: str | None = None
    dashboard: str | None = None
    page: str | None = None

    def __post_init__(self) -> None:
        for flag, url in (("--dashboard-url", self.dashboard), ("--page-url", self.page)):
            if url and not _is_web_address(url):
                raise UsageError(f"{flag} {url!r}: give an address that starts with http:// or https://")

    def annotations(self, alert: str, labels: tuple[str, ...]) -> dict[str, str]:
        """`labels` are those of the alert that its links narrow the dashboard and the page to."""
        entry = f"#{alert.lower()}"
        found = {"runbook": f"docs/alerts.md{entry}"}
        if self.runbook:
            found = {"runbook_url": literal(self.runbook.partition("#")[0] + entry)}
        if self.dashboard:
            url = self.dashboard if "/d/" in self.dashboard else _below(self.dashboard, f"/d/{DASHBOARD_UID}")
            # Grafana has no value for "not set", so an empty label is left at All.
            chosen = (f"{{{{ with $labels.{name} }}}}&var-{name}={{{{ urlquery . }}}}{{{{ end }}}}" for name in labels)
            found["dashboard_url"] = _with_query(url, "from=now-6h&to=now" + "".join(chosen))
        if self.page and labels:
            query = "&".join(f'{name}={{{{ or $labels.{name} "(not set)" | urlquery }}}}' for name in labels)
            section = "#tools" if alert == "AgentToolFailing" else ""
            found["examples_url"] = _with_query(_below(self.page, "/"), query) + section
        return found


def _is_web_address(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https") and bool(urlsplit(url).hostname)
    except ValueError:
        return False


def _below(url: str, path: str) -> str:
    parts = urlsplit(url)
    return parts._replace(path=parts.path.rstrip("/") + path).geturl()


def _with_query(url: str, query: str) -> str:
    return literal(url.partition("#")[0]) + ("&" if urlsplit(url).query else "?") + query
