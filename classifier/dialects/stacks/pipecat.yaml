- name: Pipecat
  content_switch: pass enable_tracing=True, which records content too
  scopes: [pipecat, pipecat.turn]
  traits:
    recognised_by: {named: llm, has: [gen_ai.operation.name, stream, input]}
    replies_omit_calls: true

- name: Pipecat
  scopes: pipecat
  when: tool_count
  kinds:
    from: gen_ai.operation.name
    values: {other: [stt, tts]}
  fields:
    messages: input
    reply_text: output
    tools: tools

- name: Pipecat
  scopes: pipecat.turn
  when: conversation.type
  fields:
    conversation_id: conversation.id
