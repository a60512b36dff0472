- name: pydantic-ai
  fields:
    answer: final_result
    arguments: tool_arguments
    result: tool_response
    input_tokens: gen_ai.aggregated_usage.input_tokens
    output_tokens: gen_ai.aggregated_usage.output_tokens

- name: pydantic-ai
  content_switch: pass InstrumentationSettings(include_content=True)
  scopes: pydantic-ai
  traits:
    recognised_by: [{has: pydantic_ai.all_messages}, {has: model_request_parameters}]
    # It marks a deferred call on a span with no error, and returns the deferred calls as the run's result.
    calls: {has: {attribute: pydantic_ai.tool.deferral.name, equals: [ApprovalRequired, CallDeferred]}, then: paused}
    endings: {has: {attribute: final_result, starts_with: '{"calls":', contains: '"approvals":'}, then: paused}
    default_names: agent
    announces_budget: true

- name: pydantic-ai
  words:
    errors: {paused: [ApprovalRequired, CallDeferred], budget: "*UsageLimit*"}
    results: {failed: "*Fix the errors and try again."}
    tools: {output: final_result*}
    roles: {user: request, assistant: response}
    parts:
      text: user-prompt
      result: "*tool-return"
      retry: retry-prompt
      provider_call: "*builtin-tool-call"
      attachment: [image-url, audio-url, video-url, document-url]
      unspoken: system-prompt
