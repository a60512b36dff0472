name: smolagents
fields:
  tools: smolagents.tools_names
