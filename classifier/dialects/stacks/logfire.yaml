- name: OpenAI Agents with Logfire
  content_switch: set OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=true
  scopes: logfire.openai_agents
  kinds:
    from: {span: name}
    values:
      agent: "Agent run*"
      workflow: "OpenAI Agents trace*"
      chain: ["Task*", "Turn*"]
      model: ["Responses API*", "Chat completion*"]
      tool: "Function*"
      guardrail: "Guardrail*"
      other: "*"
  fields:
    input: [{attribute: raw_input, hidden: "null"}, {attribute: input, hidden: "null"}]
    output: [{attribute: response, hidden: "null"}, {attribute: output, hidden: "null"}]
    exchange: events
    tools: [{attribute: response, path: tools}, tools]
    tool_name: name
    agent_name: name
    error_message: [{attribute: error, path: data.error}, error]
    conversation_id: group_id

- name: Logfire's model clients
  scopes: [logfire.openai, logfire.anthropic, logfire]
  kinds:
    from: {span: name}
    values: {model: ["Chat Completion with*", "Responses API with*", "Message with*"]}
  fields:
    input: request_data
    output: response_data
    exchange: events
    model: {attribute: request_data, path: model}

- name: Logfire's scrubber
  fields:
    scrubbed: logfire.scrubbed
