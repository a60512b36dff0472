name: Claude Agent SDK
content_switch: set OTEL_LOG_USER_PROMPTS=1, OTEL_LOG_TOOL_DETAILS=1 and OTEL_LOG_TOOL_CONTENT=1
scopes: com.anthropic.claude_code.tracing
kinds:
  from: span.type
  # A call's outcome is on a span under the tool's own.
  values: {agent: interaction, model: llm_request, tool: [tool, tool.execution], other: "*"}
fields:
  input: user_prompt
  tool_name: [gen_ai.tool.name, tool_name]
  call_id: tool_use_id
  arguments: tool_input
  result: [{event: tool.output, attribute: output}, {event: tool.output, attribute: content}]
  error: {attribute: success, equals: "false"}
  error_type: error_class
  error_message: error
  finish_reason: stop_reason
  input_tokens: input_tokens
  output_tokens: output_tokens
  purpose: [query_source, query_source_safe]
