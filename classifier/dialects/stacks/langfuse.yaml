name: Langfuse SDK
content_switch: leave capture_input and capture_output on, and let the `mask` function keep the messages
kinds:
  from: langfuse.observation.type
  values:
    agent: agent
    chain: chain
    model: generation
    tool: tool
    retrieval: retriever
    evaluator: evaluator
    guardrail: guardrail
    other: [embedding, event]
fields:
  input: [langfuse.observation.input, langfuse.trace.input]
  output: [langfuse.observation.output, langfuse.trace.output]
  error: {attribute: langfuse.observation.level, equals: ERROR}
  error_message: langfuse.observation.status_message
  finish_reason: {attribute: langfuse.observation.metadata.incomplete_details, path: reason}
  model: langfuse.observation.model.name
  parameters: langfuse.observation.model.parameters
  input_tokens:
    - {attribute: langfuse.observation.usage_details, path: prompt_tokens}
    - {attribute: langfuse.observation.usage_details, path: input_tokens}
    - {attribute: langfuse.observation.usage_details, path: input}
  output_tokens:
    - {attribute: langfuse.observation.usage_details, path: completion_tokens}
    - {attribute: langfuse.observation.usage_details, path: output_tokens}
    - {attribute: langfuse.observation.usage_details, path: output}
  conversation_id: langfuse.session.id
