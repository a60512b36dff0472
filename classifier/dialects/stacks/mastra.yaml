name: Mastra
content_switch: leave hideInput and hideOutput off in tracingOptions
when: mastra.span.type
kinds:
  from: mastra.span.type
  # A step holds the reply, and the attempts at it are spans under the step.
  values:
    agent: agent_run
    workflow: workflow_run
    chain: workflow_step
    model: [model_step, model_inference]
    tool: [tool_call, mcp_tool_call]
    other: [generic, model_chunk, processor_run, client_tool_call]
fields:
  input: [mastra.agent_run.input, mastra.model_step.input]
  output: mastra.model_step.output
  answer: {attribute: mastra.agent_run.output, path: text}
  conversation_id: [mastra.metadata.threadId, mastra.metadata.sessionId]
