name: MLflow Tracing
content_switch: remove the span processor that masks inputs and outputs
when: mlflow.spanType
kinds:
  # Autologging marks every method of a model's client as a model call.
  - from: {span: name}
    values: {other: "*._prepare_*"}
  # The OpenAI Agents SDK's runner is called an agent too.
  - from: {attribute: mlflow.openai.agent_run_root, gives: runner}
    values: {workflow: runner}
  - from: mlflow.spanType
    values:
      agent: agent
      workflow: workflow
      chain: [chain, task]
      model: [chat_model, llm]
      tool: tool
      retrieval: retriever
      evaluator: evaluator
      guardrail: guardrail
      other: [embedding, parser, reranker, memory]
fields:
  input: mlflow.spanInputs
  output: {attribute: mlflow.spanOutputs, hidden: "null"}
  tools: [mlflow.chat.tools, {attribute: mlflow.spanInputs, path: model_request_parameters.function_tools}]
  tool_name: name
  agent_name: name
  model: [mlflow.llm.model, {attribute: mlflow.spanInputs, path: model}]
  input_tokens: {attribute: mlflow.chat.tokenUsage, path: input_tokens}
  output_tokens: {attribute: mlflow.chat.tokenUsage, path: output_tokens}
  conversation_id: mlflow.trace.session
