name: Microsoft Agent Framework
content_switch: call enable_instrumentation(enable_sensitive_data=True)
scopes: agent_framework
traits:
  # What the orchestrators of a group chat and of a Magentic team are asked
  relays: [
    Decide what to do next., Below I will present you a request., Fantastic. To address this request,
    Recall we are working on, We are working on the following task, "As a reminder, we are working to solve",
    Please briefly explain what went wrong on this last run]
  closing_key: final_message
