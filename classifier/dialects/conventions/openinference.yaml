# Its messages and tools, which take one attribute a field, are read by flat.py.
name: OpenInference
content_switch: unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS
kinds:
  from: openinference.span.kind
  values:
    agent: agent
    workflow: workflow
    chain: chain
    model: llm
    tool: tool
    retrieval: retriever
    evaluator: evaluator
    guardrail: guardrail
    other: [embedding, reranker, prompt]
fields:
  input: input.value
  output: output.value
  parameters: llm.invocation_parameters
  finish_reason: llm.finish_reason
  tool_name: [tool.name, tool_call.function.name]
  call_id: [tool.id, tool_call.id]
  tool_schema: tool.parameters
  agent_name: agent.name
  model: llm.model_name
  input_tokens: llm.token_count.prompt
  output_tokens: llm.token_count.completion
