- name: LiteLLM's raw requests
  scopes: litellm
  kinds:
    from: {span: name}
    values: {model: [raw_gen_ai_request, litellm_request]}
  fields:
    # The middle word is the provider's name.
    messages: llm.*.messages
    output: [llm.*.choices, llm.*.candidates]
    reply: {attribute: llm.*.content}
    tools: llm.*.tools
    model: llm.*.model
    finish_reason: llm.*.stop_reason
    input_tokens: {attribute: llm.*.usage, path: prompt_tokens}
    output_tokens: {attribute: llm.*.usage, path: completion_tokens}

- name: LiteLLM
  content_switch: leave turn_off_message_logging off, and set USE_OTEL_LITELLM_REQUEST_SPAN=true
  scopes: litellm
  traits:
    recognised_by: {has: litellm.cache_hit}
    # By default it writes each model call's attributes onto the application's own span, one over the other.
    # Such a span is the agent's, and what it says of a reply is true of no call in particular.
    kinds:
      - &overwritten
        has: litellm.cache_hit
        unless: [{scope: litellm}, {named: litellm_request}]
        keeps_only: [agent_name, conversation_id, model, error_type, error_message]
        named: invoke_agent*
        then: agent
      - {<<: *overwritten, named: "*", has: [litellm.cache_hit, gen_ai.agent.name]}
      - {<<: *overwritten, named: "*", then: chain}
