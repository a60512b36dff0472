# A team has no span. Its runtime delivers a message to each agent in turn, from a manager whose name has the team's id.
- name: AutoGen's runtime
  when: recipient_agent_class
  fields:
    team_id: {attribute: sender_agent_type, contains: Manager_}

- name: AutoGen
  content_switch: instrument the model's client, and turn on its content capture
  scopes: autogen-core
  traits:
    relays: ["Transferred to "]
