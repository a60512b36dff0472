name: OpenTelemetry GenAI
kinds:
  from: gen_ai.operation.name
  values:
    agent: invoke_agent
    workflow: [invoke_workflow, invoke_graph, invoke_swarm]
    chain: [agent_step, execute_task, execute_event_loop_cycle, plan]
    model: [chat, generate_content, text_completion, completion, responses]
    tool: execute_tool
    retrieval: [retrieval, retrieve, vector_db_retrieve]
    create: create_agent
    guardrail: [execute_guardrail, apply_guardrail, run_guardrail]
    other: [embeddings, fetch_response, "*_memory", "*_memory_store"]
fields:
  # Content is on the span, or on an event that gives the operation's details.
  messages:
    - gen_ai.input.messages
    - {event: "*", attribute: gen_ai.input.messages}
    - gen_ai.prompt
    - {event: "*", attribute: gen_ai.prompt}
  reply:
    - gen_ai.output.messages
    - {event: "*", attribute: gen_ai.output.messages}
    - gen_ai.completion
    - {event: "*", attribute: gen_ai.completion}
  instructions: [gen_ai.system_instructions, {event: "*", attribute: gen_ai.system_instructions}]
  tools: [gen_ai.tool.definitions, {event: "*", attribute: gen_ai.tool.definitions}]
  arguments: [gen_ai.tool.call.arguments, {event: "*", attribute: gen_ai.tool.call.arguments}]
  result: [gen_ai.tool.call.result, {event: "*", attribute: gen_ai.tool.call.result}]
  documents: [gen_ai.retrieval.documents, {event: "*", attribute: gen_ai.retrieval.documents}]
  finish_reason:
    - gen_ai.response.finish_reasons
    - gen_ai.response.finish_reason
    - gen_ai.completion.0.finish_reason
    - gen_ai.response.stop_reason
    - {attribute: gen_ai.response.status, equals: [queued, in_progress, failed, cancelled]}
  # The Collector's redaction processor signs the spans that it changed.
  scrubbed: [redaction.masked.count, redaction.masked.keys]
  error_type: error.type
  error_message: error.message
  tool_name: gen_ai.tool.name
  call_id: gen_ai.tool.call.id
  tool_schema: gen_ai.tool.json_schema
  agent_name: [gen_ai.agent.name, gen_ai.workflow.name]
  model: [gen_ai.request.model, gen_ai.response.model]
  input_tokens: [gen_ai.usage.input_tokens, gen_ai.usage.prompt_tokens]
  output_tokens: [gen_ai.usage.output_tokens, gen_ai.usage.completion_tokens]
  conversation_id: [gen_ai.conversation.id, session.id]
  output_type: gen_ai.output.type
  output_schema: gen_ai.request.structured_output_schema
