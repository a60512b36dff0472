import uuid
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings
from kafka import KafkaAdminClient

from tests.support.servers import unavailable

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

SERVER_FIXTURES = {"broker", "chromium", "secure"}
SLOW = (
    # These install the product, or start it many times.
    "tests/packaging/",
    "tests/cli/",
    "tests/commands/demo/",
    "tests/commands/local/",
    "tests/commands/doctor/test_doctor.py",
    "tests/docs/test_docs.py::test_the_guide",
    "tests/monitoring/test_deploy.py",
    "tests/monitoring/test_generate.py",
    "tests/rubric/test_commands.py",
    "tests/analysis/test_commands.py",
    "tests/compatibility/test_released.py::test_stored",
    # These try hundreds of inputs.
    "tests/decode/test_whole_runs.py::test_public",
    "tests/dialects/test_captures.py::test_public",
    "tests/worker/test_crashes.py",
    "tests/analysis/test_gate_rates.py",
    "tests/decode/test_fuzz.py",
    "tests/dialects/test_properties.py",
    "tests/rubric/test_hiding_never_flips.py",
)


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    """Mark each test that uses a server's fixture, directly or through another fixture, and each slow test."""
    for item in items:
        if SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.server)
        if item.nodeid.startswith(SLOW):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def broker():
    """One real Kafka for the whole test run. Tests keep apart by topic and group names."""
    from classifier.broker import NoBroker, find_broker

    try:
        with find_broker() as found:
            yield found
    except NoBroker as error:
        unavailable(str(error))


@pytest.fixture(scope="session")
def chromium():
    from tests.support.browser import launch_chromium

    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def name():
    """A prefix for topics and groups that no other test uses."""
    return f"test-{uuid.uuid4().hex[:10]}"


@pytest.fixture
def admin(broker):
    with closing(KafkaAdminClient(bootstrap_servers=broker.bootstrap_servers)) as client:
        yield client
