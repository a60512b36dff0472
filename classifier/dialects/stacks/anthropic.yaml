name: Anthropic SDK
content_switch: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only
scopes: com.anthropic.sdk.python
fields:
  finish_reason: anthropic.message.stop_reason
  result: anthropic.tool_result.content
