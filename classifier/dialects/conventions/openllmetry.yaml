name: OpenLLMetry
content_switch: set TRACELOOP_TRACE_CONTENT=true
kinds:
  - from: traceloop.span.kind
    values: {agent: agent, workflow: workflow, chain: task, model: llm, tool: tool, retrieval: retriever}
  - from: llm.request.type
    values: {other: [embedding, rerank]}
fields:
  input: traceloop.entity.input
  output: traceloop.entity.output
  finish_reason: llm.response.finish_reason
  tool_name: traceloop.entity.name
  agent_name: traceloop.entity.name
  conversation_id: traceloop.association.properties.thread_id
