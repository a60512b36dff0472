import pytest

from classifier.config.settings.load import load_settings, parse_assignments
from classifier.model.errors import UsageError

FILE = "rubric: team.yaml\nhttp:\n  port: 1000\n  host: a\nkafka:\n  group_id: no\nlog:\n"


@pytest.fixture
def config(tmp_path):
    def write(text=FILE, encoding="utf-8"):
        (tmp_path / "settings.yaml").write_bytes(text.encode(encoding))
        return tmp_path / "settings.yaml"

    return write


def test_flags_override_the_environment_which_overrides_the_file(config):
    environment = {"CLASSIFIER_HTTP__PORT": "2000", "CLASSIFIER_HTTP__HOST": "b", "CLASSIFIER_PORT": "tcp://x"}
    settings = load_settings(config(), {"http.port": 3000}, environment=environment)
    assert (settings.http.port, settings.http.host, settings.kafka.group_id) == (3000, "b", "no")
    assert settings.rubric == config().parent / "team.yaml"


def test_lists_and_mappings_in_the_environment():
    environment = {
        "CLASSIFIER_RUNS__EXCLUDE_SERVICES": "a, b",
        "CLASSIFIER_RUNS__INCLUDE_SERVICES": '["c"]',
        "CLASSIFIER_PARAMETERS__JUDGE_REQUIRED": "true",
        "CLASSIFIER_HTTP__HOST": "[::1]",
    }
    settings = load_settings(None, None, parse_assignments(["judge_tools=[a, b]"]), environment)
    assert (settings.runs.exclude_services, settings.runs.include_services) == (("a", "b"), ("c",))
    assert settings.parameters == {"judge_required": True, "judge_tools": ["a", "b"]}
    assert settings.http.host == "[::1]"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_as_people_save_it(config, encoding):
    assert load_settings(config(FILE.replace("\n", "\r\n"), encoding), environment={}).http.port == 1000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("http:\n  prt: 1", r"settings.yaml:2: unknown key 'http.prt' \(did you mean 'port'\?\)"),
        ("http:\n\tport: 1", "settings.yaml:2: not valid YAML: the line is indented with a tab"),
        ("http:\n  port:\u00a01", "settings.yaml:2: a no-break space"),
        ("http:\n  port: many", "settings.yaml:2: http.port: Input should be a valid integer"),
        ("http:\n  port: 1\n  port: 2", "settings.yaml:3: the key 'port' is given twice"),
        ("http: {port: 1", "settings.yaml:2: not valid YAML"),
        ("http:\n\tport: 1", "settings.yaml:2: not valid YAML"),
        ("- a", "settings.yaml:1: the file must be a mapping"),
        ("a: !!python/name:os.getcwd x", "settings.yaml:1: not valid YAML"),
        ("a: " + "[" * 50_000, "nested deeper|nesting depth"),
        ("a: &a [*a]", "more than 64 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_line(config, text, words):
    with pytest.raises(UsageError, match=words):
        load_settings(config(text), environment={})


def test_a_file_that_is_not_unicode_is_named_with_its_line(config):
    with pytest.raises(UsageError, match=r"settings\.yaml:2: not valid UTF-8"):
        load_settings(config("http:\n  host: café", "latin-1"), environment={})


def test_a_bad_variable_is_named_and_its_value_is_not():
    with pytest.raises(UsageError, match="CLASSIFIER_KAFKA__SASL_PASWORD: unknown key") as raised:
        load_settings(environment={"CLASSIFIER_KAFKA__SASL_PASWORD": "hunter2"})
    assert "hunter2" not in str(raised.value)


def test_words_and_numbers_that_yaml_versions_read_differently(config):
    text = "runs: {excerpts: on}\nparameters: {a: yes, b: 010, c: 1e3, d: 2024-01-01, e: 12:30, 1: 1.5}"
    settings = load_settings(config(text), environment={})
    assert settings.runs.excerpts is True
    assert settings.parameters == {"a": "yes", "b": "010", "c": "1e3", "d": "2024-01-01", "e": "12:30", "1": 1.5}
