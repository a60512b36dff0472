import pytest

from tests.analysis.conftest import cli
from tests.worker.harness import Site

__all__ = ["cli"]


@pytest.fixture
def site(broker, tmp_path, monkeypatch):
    """Topics of its own, which the command is pointed at."""
    site = Site(broker.bootstrap_servers, tmp_path, 3)
    for name, value in site.environment().items():
        monkeypatch.setenv(name, value)
    yield site
    site.close()
