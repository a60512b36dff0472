name: AgentOps
kinds:
  from: agentops.span.kind
  values: {agent: agent, workflow: workflow, chain: [task, operation], model: llm, tool: tool, guardrail: guardrail}
fields:
  input: agentops.*.input
  output: agentops.*.output
  tool_name: [tool.name, operation.name]
when: agentops.span.kind
