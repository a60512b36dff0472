"""OTLP's answers to an export that was taken, which are the same over HTTP and gRPC."""

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from classifier.decode import PartlyRejected


def traces_answer(partly: PartlyRejected | None) -> Message:
    answer = ExportTraceServiceResponse()
    if partly:
        answer.partial_success.rejected_spans = partly.lost
        answer.partial_success.error_message = str(partly)
    return answer


def logs_answer(partly: PartlyRejected | None) -> Message:
    answer = ExportLogsServiceResponse()
    if partly:
        answer.partial_success.rejected_log_records = partly.lost
        answer.partial_success.error_message = str(partly)
    return answer


def metrics_answer() -> Message:
    """An SDK sends all its signals to one endpoint, and would log an error for each export that is refused."""
    answer = ExportMetricsServiceResponse()
    answer.partial_success.error_message = "metrics are discarded: only traces and logs are read"
    return answer
