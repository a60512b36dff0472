import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from classifier.commands.doctor.input_checks import check_sample
from classifier.commands.doctor.sample import Sample, SampledMessage
from classifier.config.settings import Settings
from classifier.kafka.keys import partition_for
from classifier.pipeline import Pipeline
from classifier.pipeline.rubrics import load_rubric
from tests.monitoring.unknown_spans import unrecognised_trace
from tests.support.local import capture, one_span_each, trace_id_of
from tests.support.paths import CAPTURES

NOW = 1_800_000_000
DATA = capture(CAPTURES / "pydantic_ai" / "loop.on.pb.gz")
SPANS = list(one_span_each(DATA))
KEY = trace_id_of(DATA).encode()
HOME = partition_for(KEY, 4)
AWAY = (HOME + 1) % 4


@pytest.fixture(scope="module")
def examine():
    rubric = load_rubric()

    def examine(messages, partitions=4, **assembly):
        settings = Settings.model_validate({"assembly": assembly})
        sample = Sample(Pipeline(settings, rubric))
        sample.read([message._replace(offset=offset) for offset, message in enumerate(messages)], NOW)
        return {finding.subject: finding for finding in check_sample(sample, partitions, settings, NOW)}

    return examine


def sent(values, key=KEY, partition=HOME, age=5000, near_start=False):
    return [SampledMessage(partition, 0, NOW - age, key, value, near_start) for value in values]


@pytest.mark.parametrize(
    ("messages", "options", "level", "words"),
    [
        (sent(SPANS), {}, "ok", "keyed by trace id"),
        (sent(SPANS, partition=AWAY), {}, "ok", "keyed by trace id"),
        (sent(SPANS[:2]) + sent(SPANS[2:], partition=AWAY), {}, "note", "more than one partition"),
        (sent(SPANS[:2]) + sent(SPANS[2:], partition=AWAY), {"trust_keys": True}, "fail", "more than one partition"),
        (sent(SPANS, key=b"host-1"), {}, "note", "through trace-classifier-repartition"),
        (sent(SPANS, key=b"chat-1"), {"trust_keys": True}, "ok", "trust_keys"),
        (sent(SPANS, key=None), {}, "note", "not keyed by their trace id"),
        (sent(SPANS, key=None, partition=0), {"partitions": 1}, "ok", "one partition"),
        (sent([DATA], key=None), {"whole_traces": True}, "ok", "not needed"),
        (sent(SPANS, key=None), {"whole_traces": True}, "fail", "several messages"),
        (sent([b'{"messages": []}'], key=None), {}, "note", "no OTLP message"),
    ],
)
def test_keys(examine, messages, options, level, words):
    finding = examine(messages, **options)["keys"]
    assert (finding.level, words in finding.text) == (level, True)


@pytest.mark.parametrize(
    "messages",
    [
        sent(SPANS[:-1], age=1),
        sent(SPANS[2:], near_start=True),
        [each._replace(before_others=True) for each in sent(SPANS[2:], key=None)],
    ],
    ids=["open", "cut", "cut on another partition"],
)
def test_a_trace_at_an_edge_of_the_sample_is_not_held_against_its_agent(examine, messages):
    findings = examine(messages)
    assert (findings["sample"].level, "left out: 1 trace" in findings["sample"].text) == ("warn", True)
    assert "incomplete" not in findings


def test_spans_that_outlast_the_wait_are_reported(examine):
    assert "1 span came after" in examine(sent(SPANS[1:]) + sent(SPANS[:1], age=4900))["late spans"].text


def test_input_with_no_readable_run_fails(examine):
    findings = examine(sent([b"no trace"]))
    assert findings["sample"].level == findings["unreadable"].level == "fail"


def test_an_agents_trace_that_gives_no_run_is_a_warning_with_its_scope_and_the_cure(examine):
    finding = examine(sent([DATA, unrecognised_trace("acme" * 1000)]))["no run"]
    assert (finding.level, "runs.conventions" in finding.remedy) == ("warn", True)
    assert finding.text.endswith(f"(unrecognised_spans), from the instrumentation scope {'acme' * 32}")


def test_a_samplers_attribute_is_seen_in_the_messages(examine):
    request = ExportTraceServiceRequest.FromString(DATA)
    request.resource_spans[0].scope_spans[0].spans[0].attributes.add(key="SampleRate").value.int_value = 10
    assert examine(sent([DATA]))["sampling"].level == "note"
    assert "the attribute SampleRate" in examine(sent([request.SerializeToString()]))["sampling"].text
