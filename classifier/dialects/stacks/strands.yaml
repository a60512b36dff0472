name: Strands Agents
fields:
  tools: gen_ai.agent.tools
  error: {attribute: gen_ai.tool.status, equals: error}
  stop_reason: {attribute: strands.cancellation.type, gives: cancelled}
