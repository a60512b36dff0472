name: Haystack
content_switch: set HAYSTACK_CONTENT_TRACING_ENABLED=true
span_names: [haystack.agent.run, haystack.agent.step, haystack.agent.step.llm, haystack.agent.step.tool]
kinds:
  from: {span: name}
  values: {agent: haystack.agent.run, chain: haystack.agent.step, model: "*.llm", tool: "*.tool"}
fields:
  input: [haystack.agent.input, haystack.agent.step.llm.input, haystack.agent.step.tool.input]
  output: [haystack.agent.output, haystack.agent.step.tool.output]
  reply: {attribute: haystack.agent.step.llm.output, path: replies}
  tools: haystack.agent.tools
  finish_reason: {attribute: haystack.agent.step.llm.output, path: replies.0.meta.finish_reason}
  stop_reason: {attribute: haystack.agent.output, path: exit_reason}
  model: {attribute: haystack.agent.step.llm.output, path: replies.0.meta.model}
  input_tokens: {attribute: haystack.agent.step.llm.output, path: replies.0.meta.usage.prompt_tokens}
  output_tokens: {attribute: haystack.agent.step.llm.output, path: replies.0.meta.usage.completion_tokens}
  tool_name: haystack.tool.name
  error: {attribute: haystack.tool.error, equals: "true"}
