- name: Pipecat
  content_switch: pass enable_tracing=True, which records content too
  scopes: [pipecat, pipecat.turn]
  traits:
    recognised_by: {named: llm, has: [gen_ai.operation.name, stream, input]}
    replies_omit_calls: true
    calls: {has: {attribute: tool.cancelled, equals: "true"}, then: cancelled}
    endings:
      # The caller spoke over the last reply, or hung up during it.
      - {failed: false, last_model: {failed: false, has: {attribute: llm.interrupted, equals: "true"}}, then: cancelled}
      - failed: false
        last_model: {failed: false, parent: {has: {attribute: turn.was_interrupted, equals: "true"}}}
        then: cancelled

- name: Pipecat
  scopes: pipecat
  when: tool_count
  kinds:
    from: gen_ai.operation.name
    # A speech-to-speech service has a span for each event, of which the request for a call is the model's.
    values: {model: [llm_response, llm_tool_call], tool: llm_tool_result, other: [stt, tts, llm_setup, llm_request]}
  fields:
    messages: input
    reply_text: output
    tools: tools
    finish_reason: [{attribute: function_calls.count, gives: tool_calls}, {attribute: tool.call_id, gives: tool_calls}]
    tool_name: tool.function_name
    call_id: tool.call_id
    result: tool.result

- name: Pipecat
  scopes: pipecat.turn
  when: conversation.type
  fields:
    conversation_id: conversation.id
