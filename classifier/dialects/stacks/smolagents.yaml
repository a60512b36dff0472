- name: smolagents
  fields:
    tools: smolagents.tools_names

- name: smolagents with OpenInference
  content_switch: unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS
  scopes: openinference.instrumentation.smolagents
  traits:
    recognised_by: [{has: smolagents.max_steps}, {named: Step *, has: openinference.span.kind}]
    endings:
      # It forces an answer at its step limit, and only that is asked for outside a step.
      - {kind: agent, failed: false, child: {named: Step *}, last_model: {parent: {kind: agent}}, then: budget}
      # It exports no root when the model fails.
      - {last_model: {parent: {error_type: AgentGenerationError, unless: {kind: agent}}}, then: provider_error}
    unlisted_tools: smolagents.managed_agents.*.name
    unexported_worker: (?:team member '|failed at line '[^\n]{0,200}?\b(?=\w+\(task))(\w+)
    announces_budget: true

- name: smolagents
  words:
    tools: {output: final_answer}
    roles: {assistant: tool-call, tool: tool-response}
