- name: OpenAI Agents with OpenTelemetry or OpenLLMetry
  content_switch: >-
    set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only (for OpenLLMetry, TRACELOOP_TRACE_CONTENT=true)
  scopes: opentelemetry.instrumentation.openai_agents
  traits: &opentelemetry
    # The SDK's workflows, tasks and turns come as agents without a name, or as an operation called `unknown`.
    kinds:
      - {kind: agent, dropped_attributes: false, unless: {has: gen_ai.agent.name}, then: chain}
      - {has: {attribute: gen_ai.operation.name, equals: unknown}, then: chain}
    workers_run_beside: true
    announces_budget: true

- name: OpenAI Agents with OpenLIT
  content_switch: pass openlit.init(capture_message_content=True)
  scopes: openlit.instrumentation.openai_agents
  traits: *opentelemetry

- name: OpenAI Agents with OpenInference
  content_switch: >-
    unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS, and set OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=true
  scopes: openinference.instrumentation.openai_agents
  traits:
    recognised_by: {named: [generation, response], has: openinference.span.kind}
    # The root is called an agent, but only holds agents.
    kinds:
      - kind: agent
        child: {}
        unless: [{has: graph.node.id}, {child: {kind: [model, tool]}}, {child: {named: turn}}]
        then: workflow
      # A hand-off's input is the giver's name, and its output the taker's.
      - {kind: tool, named: handoff to *, keeps_only: [tool_name, call_id, error_type, error_message], then: tool}
    calls:
      - {named: handoff to *, then: handoff}
      - {result: none, has: input.value, status: [unset, ok], dropped_attributes: false, then: paused}
    announces_budget: true
    traces_every_request: true
    stops_on_tool_turns: true

- name: OpenAI Agents
  words:
    messages:
      content_blocked: ["*tripwire*", "*ModelRefusal*"]
      uninformative: An error occurred while running the tool.
