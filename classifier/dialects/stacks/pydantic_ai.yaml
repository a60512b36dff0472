name: pydantic-ai
fields:
  answer: final_result
  arguments: tool_arguments
  result: tool_response
  input_tokens: gen_ai.aggregated_usage.input_tokens
  output_tokens: gen_ai.aggregated_usage.output_tokens
