import gc
import random
import uuid
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings
from kafka import KafkaAdminClient

from classifier.broker import NoBroker
from tests.support.servers import unavailable
from tests.support.shared_broker import ask_for_broker, offering_broker

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

BROKER_PORT = pytest.StashKey()
SERVER_FIXTURES = {"broker", "chromium", "secure"}
# A test is slow if its id holds one of these.
SLOW = (
    # These install the product, or start it as a process.
    "tests/packaging/",
    "tests/cli/",
    "tests/commands/demo/",
    "tests/commands/local/",
    "/test_add_case.py",
    "/test_commands.py",
    "/test_deploy.py",
    "/test_detectors.py",
    "/test_doctor.py",
    "/test_generate.py",
    "/test_hash_seed.py",
    "/test_own_conventions.py",
    "/test_docs.py::test_the_guide",
    "/test_released.py::test_stored",
    # These try hundreds of inputs.
    "tests/analysis/test_breakdown.py",
    "tests/analysis/test_gate.py",
    "tests/dialects/test_captures.py",  # the golden records hold the same verdicts
    "/test_crashes.py",
    "/test_frameworks.py",
    "/test_fuzz.py",
    "/test_gate_rates.py",
    "/test_hiding_never_flips.py",
    "/test_parity.py",
    "/test_properties.py",
    "::test_any_",
    "::test_public_",
    "::test_memory_does_not_grow",
    "::test_real_records_fit",
    "::test_generated_parts_are_current[stacks.md]",
    # These build messages of tens of megabytes.
    "tests/decode/test_bounds.py",
)


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    """Mark each test that uses a server's fixture, directly or through another fixture, and each slow test."""
    for item in items:
        if SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.server)
        if any(part in item.nodeid for part in SLOW):
            item.add_marker(pytest.mark.slow)
    # Server tests mostly wait, so they go first, and the others fill the cores beside the last of them.
    waiting = {item.path for item in items if item.get_closest_marker("server")}
    items.sort(key=lambda item: item.path not in waiting)


def pytest_collection_finish():
    """Never look for garbage among the modules and tests."""
    gc.freeze()


def pytest_configure(config):
    gc.set_threshold(50_000)  # At Python's 700, collections take a fifth of the time.
    if hasattr(config, "workerinput"):
        config.stash[BROKER_PORT] = config.workerinput["broker_port"]
    else:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        config.stash[BROKER_PORT] = stack.enter_context(offering_broker())


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["broker_port"] = node.config.stash[BROKER_PORT]


@pytest.fixture(scope="session")
def broker(pytestconfig):
    """One real Kafka for the whole test run. Tests keep apart by topic and group names."""
    try:
        return ask_for_broker(pytestconfig.stash[BROKER_PORT])
    except NoBroker as error:
        unavailable(str(error))


@pytest.fixture(scope="session")
def chromium():
    from tests.support.browser import launch_chromium

    with launch_chromium() as browser:
        yield browser


@pytest.fixture(params=["sample", pytest.param("whole", marks=pytest.mark.full)])
def sample(request):
    """`sample(cases, size)` is a seeded sample of a sweep's cases. The test's twin in `make test-all` gets them all."""

    def choose(cases, size):
        cases = list(cases)
        whole = request.param == "whole" or size >= len(cases)
        return cases if whole else random.Random(request.node.name).sample(cases, size)

    return choose


@pytest.fixture
def name():
    """A prefix for topics and groups that no other test uses."""
    return f"test-{uuid.uuid4().hex[:10]}"


@pytest.fixture
def admin(broker):
    with closing(KafkaAdminClient(bootstrap_servers=broker.bootstrap_servers)) as client:
        yield client
