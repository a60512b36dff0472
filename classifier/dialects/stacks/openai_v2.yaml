name: OpenTelemetry's OpenAI instrumentation
content_switch: >-
  set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental
scopes: [opentelemetry.util.genai.handler, opentelemetry.instrumentation.openai_v2]
