name: Microsoft Agent Framework
content_switch: call enable_instrumentation(enable_sensitive_data=True)
scopes: agent_framework
