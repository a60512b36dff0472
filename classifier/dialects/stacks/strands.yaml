name: Strands Agents
fields:
  tools: gen_ai.agent.tools
