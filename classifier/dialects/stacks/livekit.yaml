name: LiveKit Agents
scopes: livekit-agents
fields:
  # It says `stop` of every reply that asks for no tool, even one that was cut.
  finish_reason:
    - {attribute: gen_ai.response.finish_reasons, equals: "['stop']", gives: unknown}
    - {attribute: gen_ai.output.messages, path: 0.finish_reason, equals: stop, gives: unknown}
  input: lk.pii.user_input
  result: lk.pii.function_tool.output
  error: {attribute: lk.function_tool.is_error, equals: "true"}
