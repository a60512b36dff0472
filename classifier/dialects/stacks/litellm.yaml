name: LiteLLM's raw requests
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
