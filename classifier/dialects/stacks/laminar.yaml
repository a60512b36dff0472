name: Laminar
content_switch: leave ignore_input and ignore_output off in `observe`
kinds:
  from: lmnr.span.type
  values: {model: llm, tool: tool, evaluator: [evaluator, human_evaluator]}
fields:
  input: lmnr.span.input
  output: lmnr.span.output
  conversation_id: lmnr.association.properties.session_id
