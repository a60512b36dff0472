name: MLflow Tracing
content_switch: remove the span processor that masks inputs and outputs
kinds:
  from: mlflow.spanType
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
  tools: mlflow.chat.tools
  model: [mlflow.llm.model, {attribute: mlflow.spanInputs, path: model}]
  input_tokens: {attribute: mlflow.chat.tokenUsage, path: input_tokens}
  output_tokens: {attribute: mlflow.chat.tokenUsage, path: output_tokens}
  conversation_id: mlflow.trace.session
