- name: Vercel AI SDK
  kinds:
    from: ai.operationId
    values:
      tool: ai.toolCall
      model: ["*.doGenerate", "*.doStream"]
      agent: [ai.generate*, ai.stream*]
      other: "*"
  fields:
    messages: [ai.prompt.messages, {attribute: ai.prompt, path: messages}, {attribute: ai.prompt, path: prompt}]
    tools: ai.prompt.tools
    reply_text: [ai.response.object, ai.response.text]
    reply_calls: ai.response.toolCalls
    finish_reason: ai.response.finishReason
    tool_name: ai.toolCall.name
    call_id: ai.toolCall.id
    arguments: [ai.toolCall.args, ai.toolCall.input]
    result: [ai.toolCall.result, ai.toolCall.output]
    agent_name: ai.telemetry.functionId
    model: ai.model.id
    input_tokens: [ai.usage.inputTokens, ai.usage.promptTokens]
    output_tokens: [ai.usage.outputTokens, ai.usage.completionTokens]
    conversation_id: [ai.settings.context.sessionId, ai.telemetry.metadata.sessionId]
    output_schema: ai.schema

- name: Vercel AI SDK
  content_switch: set telemetry.recordInputs and telemetry.recordOutputs to true
  scopes: ai
  traits:
    recognised_by: [{has: ai.operationId}, {has: {attribute: gen_ai.operation.name, equals: agent_step}}]
    # It shows its step limit only by stopping on a tool call. It stops so for approval and for a tool that the
    # client runs too, but then executes nothing.
    endings: {failed: false, unexecuted: true, then: unknown}

- name: Vercel AI SDK
  words:
    messages: {withheld: AI SDK operation failed*}
    parts:
      call: tool-call
      result: "*tool-result"
      approval_request: tool-approval-request
      unspoken: [redacted-reasoning, step-start, source, source-url, source-document, tool-approval-response]
