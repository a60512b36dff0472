name: DSPy with OpenInference
scopes: openinference.instrumentation.dspy
fields:
  tool_name: {span: name, like: "*.__call__"}
  stop_reason: {attribute: output.value, path: termination_reason}
