name: any-agent
when: gen_ai.output
kinds:
  from: gen_ai.operation.name
  values: {model: call_llm}
fields:
  output: gen_ai.output
  # A list holds tool calls, and an object is a structured answer.
  reply_text: {attribute: gen_ai.output, starts_with: "{"}
  arguments: gen_ai.tool.args
  # It says `json` of any output that parses, which declares nothing.
  output_type: {attribute: gen_ai.output, gives: text}
