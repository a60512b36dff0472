import pytest

from classifier.config.yamlfile import read_yaml
from classifier.rubric.loading.shipped import SHIPPED
from classifier.rubric.wording import Language, Wording


@pytest.fixture(scope="session")
def shipped():
    files = sorted((SHIPPED / "phrases").glob("*.yaml"))
    return [{code: Language(**lists) for code, lists in read_yaml(path).data.items()} for path in files]


@pytest.fixture(scope="session")
def wording(shipped):
    return Wording(shipped)
