name: Google ADK
fields:
  input: {attribute: gcp.vertex.agent.llm_request, hidden: "{}"}
  output: {attribute: gcp.vertex.agent.llm_response, hidden: "{}"}
  tools: {attribute: gcp.vertex.agent.llm_request, path: config.tools}
  arguments: {attribute: gcp.vertex.agent.tool_call_args, hidden: "{}"}
  result: {attribute: gcp.vertex.agent.tool_response, hidden: ["{}", <not specified>]}
  conversation_id: gcp.vertex.agent.session_id
