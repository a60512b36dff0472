- name: Strands Agents
  # A voice session's responses hold no words and no calls, so it is read by its tools' spans alone.
  kinds:
    from: gen_ai.operation.name
    values: {agent: bidi_session, other: [bidi_response, bidi_connect, bidi_connection_restart]}
  fields:
    tools: gen_ai.agent.tools
    error: {attribute: gen_ai.tool.status, equals: error}
    stop_reason: {attribute: strands.cancellation.type, gives: cancelled}

- name: Strands Agents
  content_switch: take gen_ai_unredacted_attributes out of OTEL_SEMCONV_STABILITY_OPT_IN
  scopes: strands.telemetry.tracer
  traits:
    recognised_by: {has: gen_ai.event.start_time}
    # It gives a paused call no status of its own.
    calls: {result: none, status: ok, dropped_attributes: false, unless: {has: gen_ai.tool.status}, then: paused}
    endings:
      # A voice session lasts until someone hangs up, whatever its last step was.
      - {has: {attribute: gen_ai.operation.name, equals: bidi_session}, failed: false, then: answered}
      # It takes structured output through a tool of its own.
      - failed: false
        last_model:
          parent:
            child: {failed: false, has: {attribute: gen_ai.tool.description, starts_with: "IMPORTANT: This Structured"}}
        then: answered
    default_names: Strands Agents
    announces_budget: true

- name: Strands Agents
  words:
    errors: {paused: InterruptException, cut_reply: "*MaxTokensReached*"}
    operations: {chain: execute_event_loop_cycle}
