# At its step limit CrewAI withdraws the tools and demands an answer.
- name: CrewAI with OpenLLMetry
  content_switch: set TRACELOOP_TRACE_CONTENT=true
  scopes: [opentelemetry.instrumentation.crewai, opentelemetry.instrumentation.crewai.instrumentation]
  traits:
    # It calls the crew and each task an agent too, and names a task's span after the task's text.
    kinds:
      - {kind: agent, named: "*.task", unless: {has: gen_ai.agent.name}, then: chain}
      - {kind: agent, unless: {has: gen_ai.agent.name}, then: workflow}
    endings:
      - {model_calls_over: crewai.agent.max_iter, then: budget}
      # It also ends a loop with this demand, before the limit.
      - model_calls_reach: crewai.agent.max_iter
        last_model:
          has: {attribute: gen_ai.input.messages, contains: &demand you MUST give your absolute best final answer}
        then: budget

- name: CrewAI with OpenInference
  content_switch: unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS, and instrument the model's client too
  scopes: openinference.instrumentation.crewai
  fields:
    node_name: graph.node.id
    # A coworker has no span: its steps are under the tool that delegates to it, or asks it.
    worker_name: {attribute: input.value, path: coworker}
  traits:
    default_names: "*._execute_core"
    endings:
      - failed: false
        last_model:
          has: {attribute: input.value, contains: *demand}
          unless: &had_tools {has: {attribute: llm.invocation_parameters, contains: '"tool_choice"'}}
        then: budget
      # It also goes without tools to put an answer into a declared form.
      - {failed: false, child: *had_tools, last_model: {unless: *had_tools}, then: unknown}

- name: CrewAI
  words:
    errors: {paused: HumanFeedbackPending}
