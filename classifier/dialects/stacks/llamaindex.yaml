name: LlamaIndex with OpenInference
content_switch: unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS
scopes: openinference.instrumentation.llama_index
traits:
  recognised_by: {named: ["*._prepare_chat_with_tools", "*.run_agent_step"]}
  # It marks every method of a model's client as a model call.
  kinds: {named: "*._prepare_*", then: other}
  announces_budget: true
words:
  errors: {cancelled: WorkflowCancelledByUser}
