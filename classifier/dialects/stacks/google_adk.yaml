- name: Google ADK
  fields:
    input: {attribute: gcp.vertex.agent.llm_request, hidden: "{}"}
    output: {attribute: gcp.vertex.agent.llm_response, hidden: "{}"}
    tools: {attribute: gcp.vertex.agent.llm_request, path: config.tools}
    arguments: {attribute: gcp.vertex.agent.tool_call_args, hidden: "{}"}
    result: {attribute: gcp.vertex.agent.tool_response, hidden: ["{}", <not specified>]}
    conversation_id: gcp.vertex.agent.session_id

- name: Google ADK
  content_switch: >-
    set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY
    (for the legacy spans, ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true)
  scopes: gcp.vertex.agent
  traits:
    recognised_by: [{has: gcp.vertex.agent.invocation_id}, {named: call_llm}]
    kinds:
      # It adds a span for a batch of parallel calls.
      - {named: execute_tool (merged), then: other}
      - {named: call_llm, then: model}
      - {named: invocation, then: workflow}
      # OpenInference gives these the runner's arguments and its last event, which are no messages.
      - {kind: agent, named: agent_run *, keeps_only: &plain [agent_name, conversation_id, error_type], then: agent}
      - {kind: chain, named: invocation *, keeps_only: *plain, then: chain}
    calls: {result: {path: error, starts_with: This tool call requires confirmation}, then: paused}
    relays: ["For context:"]
    announces_budget: true
    traces_every_request: true
    stops_on_tool_turns: true

- name: Google ADK
  words:
    messages: {invalid_arguments: "*mandatory input parameters*"}
    tools: {output: set_model_response}
