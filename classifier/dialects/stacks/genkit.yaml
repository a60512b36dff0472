name: Genkit
when: ["genkit:type", "genkit:metadata:subtype"]
kinds:
  - from: genkit:metadata:subtype
    values: {agent: flow, model: model, tool: tool, retrieval: retriever, evaluator: evaluator}
  - from: genkit:type
    values: {chain: [util, helper, flowStep]}
fields:
  input: genkit:input
  output: genkit:output
  tool_name: genkit:name
  agent_name: genkit:name
  model: genkit:name
  input_tokens: {attribute: genkit:output, path: usage.inputTokens}
  output_tokens: {attribute: genkit:output, path: usage.outputTokens}
  conversation_id: genkit:sessionId
words:
  errors: {paused: ToolInterruptError}
