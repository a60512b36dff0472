name: AgentOps
when: agentops.span.kind
kinds:
  from: agentops.span.kind
  values: {agent: agent, workflow: workflow, chain: [task, operation], model: llm, tool: tool, guardrail: guardrail}
fields:
  input: agentops.*.input
  output: agentops.*.output
  tools: agent.tools
  tool_name: [tool.name, operation.name]
  arguments: tool.parameters
  result: tool.result
  # A failed span keeps its status of OK.
  error: error.type
  error_message: {event: exception, attribute: error.data, path: error}
