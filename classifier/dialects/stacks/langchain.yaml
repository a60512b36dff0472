# The instrumentations of LangChain and LangGraph do not tell an agent from a graph's node.
- name: LangChain with OpenInference
  content_switch: unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS
  scopes: [openinference.instrumentation.langchain, "@arizeai/openinference-instrumentation-langchain"]
  fields:
    node_name: {attribute: metadata, path: langgraph_node}
  traits:
    recognised_by:
      - has: {attribute: metadata, contains: '"ls_'}
      - has: {attribute: metadata, contains: '"langgraph_'}
    # It calls every span an agent that has "agent" in its name, and no other.
    kinds:
      - {kind: agent, has: tool.name, then: tool}
      - kind: [agent, chain]
        # The prebuilt agents' graphs have a node of one of these names.
        child: &loop {named: [model, agent, execute_task model, execute_task agent]}
        then: agent
      - {kind: agent, unless: [{parent: {}}, {child: {}}], then: agent}
      - {kind: [agent, chain], parent: {unless: {kind: other}}, then: chain}
      - {kind: [agent, chain], has: {attribute: metadata, contains: '"langgraph_node"'}, then: chain}
      - {kind: agent, then: workflow}
      - {kind: chain, named: LangGraph, then: workflow}
    default_names: LangGraph
    announces_budget: true

- name: LangChain with OpenLLMetry
  content_switch: set TRACELOOP_TRACE_CONTENT=true
  scopes: opentelemetry.instrumentation.langchain
  fields:
    node_name: traceloop.association.properties.langgraph_node
  traits:
    recognised_by: {has: traceloop.association.properties.langgraph_node}
    kinds:
      # Inside a tool or a graph, its `invoke_agent` span stays empty and the agent's steps go under a task beside it.
      - {kind: agent, parent: {kind: tool}, unless: {child: {}}, then: other}
      - {kind: agent, parent: {kind: chain, child: {kind: chain}}, unless: {child: {}}, then: other}
      - {kind: chain, child: *loop, then: agent}
    default_names: LangGraph
    announces_budget: true

- name: LangChain with LangSmith's OpenTelemetry export
  content_switch: unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS
  scopes: langsmith
  fields:
    node_name: langsmith.metadata.langgraph_node
  traits:
    recognised_by: {has: langsmith.span.kind}
    kinds: {kind: chain, child: *loop, then: agent}
    default_names: LangGraph
    announces_budget: true

- name: LangChain and LangGraph
  words:
    errors:
      paused: [GraphInterrupt, NodeInterrupt, Interrupt]
      handoff: ParentCommand
      budget: "*GraphRecursion*"
    messages:
      paused: ["(Interrupt(*", "[Interrupt(*"]
      invalid_arguments: "*Error invoking tool * with kwargs*"
    results:
      failed: "*Please fix your mistakes."
      budget: [Agent stopped due to *, "Sorry, need more steps*", Model call limits exceeded*]
    roles: {assistant: aimessagechunk}
