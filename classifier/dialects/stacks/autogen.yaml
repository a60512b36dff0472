# A team has no span. Its runtime delivers a message to each agent in turn, from a manager whose name has the team's id.
- name: AutoGen's runtime
  when: recipient_agent_class
  fields:
    team_id:
      - {attribute: sender_agent_type, contains: Manager_}
      - {attribute: sender_agent_type, starts_with: MagenticOneOrchestrator_}
      - {attribute: recipient_agent_type, starts_with: MagenticOneOrchestrator_}
    agent_name: {attribute: recipient_agent_class, equals: MagenticOneOrchestrator}

- name: AutoGen
  content_switch: instrument the model's client, and turn on its content capture
  scopes: [autogen-core, autogen SingleThreadedAgentRuntime]
  traits:
    # This manager plans and writes the answer, so it is one of the team.
    kinds: {named: autogen process MagenticOneOrchestrator_*, child: {kind: model}, then: agent}
    relays: [
      "Transferred to ", Fantastic. To address this request, We are working to address the following,
      Recall we are working on, We are working on the following task, "As a reminder, we are working to solve",
      Please briefly explain what went wrong on this last run]
