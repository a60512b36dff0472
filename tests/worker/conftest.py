import pytest

from classifier.broker import NoBroker
from tests.support.cluster import Cluster
from tests.support.servers import unavailable
from tests.worker.harness import Site
from tests.worker.secure_broker import secure_broker


@pytest.fixture
def new_site(tmp_path):
    sites = []

    def make(address, partitions=1, **input_configs):
        sites.append(Site(address, tmp_path, partitions, **input_configs))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(broker, new_site):
    return new_site(broker.bootstrap_servers)


@pytest.fixture
def wide_site(broker, new_site):
    return new_site(broker.bootstrap_servers, 4)


@pytest.fixture(scope="package")
def secure(tmp_path_factory):
    with secure_broker(tmp_path_factory.mktemp("secure")) as started:
        yield started


@pytest.fixture
def own_site(secure, new_site):
    """On a broker that the test may stop."""
    return new_site(secure.node.bootstrap_servers)


@pytest.fixture(scope="module")
def cluster():
    try:
        nodes = Cluster()
    except NoBroker as error:
        unavailable(str(error))
    with nodes:
        yield nodes
