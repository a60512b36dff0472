name: Spring AI
kinds:
  from: spring.ai.kind
  values: {agent: chat_client, chain: advisor, tool: tool_call}
fields:
  tools: [spring.ai.model.request.tool.names, spring.ai.chat.client.tool.names]
  tool_name: spring.ai.tool.definition.name
  call_id: spring.ai.tool.call.id
  arguments: spring.ai.tool.call.arguments
  result: spring.ai.tool.call.result
  tool_schema: spring.ai.tool.definition.schema
  conversation_id: spring.ai.chat.client.conversation.id
content_switch: set spring.ai.tools.observations.include-content=true; it never puts replies on its spans
traits:
  # It catches a tool's exception and records its message as the result, on a span with no error.
  results_are_json: true
words:
  messages:
    no_such_tool: ["*No ToolCallback found for tool name*", "*No tool callback found for tool name*"]
    invalid_arguments: "*Cannot deserialize value of type*"
  results: {budget: "Total tool call limit (*"}
