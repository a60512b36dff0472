name: DSPy with OpenInference
scopes: openinference.instrumentation.dspy
fields:
  tool_name: {span: name, like: "*.__call__"}
  stop_reason: {attribute: output.value, path: termination_reason}
content_switch: unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS
traits:
  # ReAct forces a last `submit` at its step limit, and says so only in its output.
  endings:
    - named: "*ReAct*"
      failed: false
      last_model: {kind: model}
      unless: {has: {attribute: output.value, path: termination_reason}}
      then: unknown
