from copy import deepcopy

from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
from opentelemetry.sdk.trace import TracerProvider

from classifier.decode.otlp.wire import groups
from classifier.exporter import _values
from classifier.kafka.splitting import split_export

resources = st.lists(st.lists(st.lists(st.integers(0, 300), max_size=5), max_size=3), max_size=3)


def contents(export):
    return [(resource, scope, record) for resource, scope, records in groups(export) for record in records]


@given(resources, st.integers(50, 900), st.booleans())
def test_parts_fit_and_keep_every_record_with_its_resource_and_scope(shape, limit, logs):
    export = LogsData() if logs else TracesData()
    for number, scopes in enumerate(shape):
        resource = (export.resource_logs if logs else export.resource_spans).add()
        resource.resource.attributes.add(key=f"resource {number}")
        for index, sizes in enumerate(scopes):
            scope = (resource.scope_logs if logs else resource.scope_spans).add(scope={"name": f"scope {index}"})
            for size in sizes:
                (scope.log_records if logs else scope.spans).add().attributes.add(key="x" * size)
    parts = list(split_export(deepcopy(export), limit))
    assert [each for part in parts for each in contents(part)] == contents(export)
    assert all(part.ByteSize() <= limit or len(contents(part)) == 1 for part in parts)


def test_the_exporter_sends_the_root_last_whatever_its_scope():
    provider, spans = TracerProvider(), []
    for end, (scope, name) in enumerate([("agent", "plan"), ("model", "chat"), ("agent", "root")], 1):
        spans.append(provider.get_tracer(scope).start_span(name, attributes={"text": "x" * 1500}))
        spans[-1].end(end)
    sent = [span.name for value in _values(spans, 2500) for _, _, span in contents(TracesData.FromString(value))]
    assert sent == ["plan", "chat", "root"]
