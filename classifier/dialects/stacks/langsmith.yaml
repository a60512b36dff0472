name: LangSmith
when: langsmith.span.kind
kinds:
  from: langsmith.span.kind
  values: {agent: agent, chain: chain, model: llm, tool: tool, retrieval: retriever, other: [embedding, prompt, parser]}
fields:
  input: {attribute: gen_ai.prompt, hidden: "{}"}
  output: {attribute: gen_ai.completion, hidden: "{}"}
  stop_reason:
    - {attribute: langsmith.span.status, equals: interrupted, gives: paused}
    - {attribute: langsmith.span.status, equals: cancelled}
