name: Monocle
content_switch: keep the data.input and data.output events, which it records by default
when: [monocle_apptrace.version, entity.1.type]
kinds:
  from: span.type
  values:
    agent: agentic.invocation
    workflow: [agentic.turn, agentic.request]
    model: inference*
    tool: [agentic.tool.invocation, agentic.mcp.invocation]
    retrieval: retrieval
    other: "*"
fields:
  input: {event: data.input, attribute: input}
  output: {event: data.output, attribute: response}
  finish_reason: {event: metadata, attribute: finish_reason}
  input_tokens: {event: metadata, attribute: prompt_tokens}
  output_tokens: {event: metadata, attribute: completion_tokens}
  tool_name: entity.1.name
  agent_name: entity.1.name
  model: entity.2.name
  conversation_id: scope.agentic.session
