name: LiveKit Agents
scopes: livekit-agents
fields:
  # It says `stop` of every reply that asks for no tool, even one that was cut.
  finish_reason: {attribute: gen_ai.response.finish_reasons, equals: "['stop']", gives: unknown}
  error: {attribute: lk.function_tool.is_error, equals: "true"}
  tool_name: lk.function_tool.name
  arguments: lk.function_tool.arguments
  result: lk.function_tool.output
