# Where each kind of row keeps a span's fields; `layout.Layout` says what the keys mean. The first that fits a row counts.
# A value lists alternative paths with spaces between them, in snake_case, and each is tried in camelCase too.
LangSmith run:
  marks: [run_type id, run_type run_id]
  span_id: id run_id
  parent_id: parent_run_id
  start: start_time
  end: end_time
  status: status
  status_message: error error_preview
  attributes:
    langsmith.span.kind: run_type
    langsmith.span.status: status
    langsmith.trace.name: name
    langsmith.trace.session_name: session_name
    gen_ai.prompt: inputs
    gen_ai.completion: outputs
    gen_ai.conversation.id: thread_id extra.metadata.thread_id extra.metadata.session_id extra.metadata.conversation_id
      metadata.thread_id metadata.session_id metadata.conversation_id
  resource_attributes:
    service.name: session_name extra.metadata.LANGSMITH_PROJECT metadata.LANGSMITH_PROJECT
  kind: run_type
  attributes_of_kind:
    llm:
      gen_ai.request.model: extra.metadata.ls_model_name extra.invocation_params.model extra.invocation_params.model_name
        inputs.model metadata.ls_model_name custom_metadata.ls_model_name
      gen_ai.tool.definitions: extra.invocation_params.tools inputs.tools
      gen_ai.usage.input_tokens: outputs.usage_metadata.input_tokens outputs.llm_output.token_usage.prompt_tokens
        outputs.usage.prompt_tokens prompt_tokens token_usage.prompt_tokens
      gen_ai.usage.output_tokens: outputs.usage_metadata.output_tokens outputs.llm_output.token_usage.completion_tokens
        outputs.usage.completion_tokens completion_tokens token_usage.completion_tokens
    tool:
      gen_ai.tool.name: name
      gen_ai.tool.call.id: extra.tool_call_id extra.metadata.tool_call_id metadata.tool_call_id outputs.output.tool_call_id

Phoenix span: &span
  marks: [context span_kind start_time, context.trace_id start_time, trace_id span_id span_kind start_time]
  trace_id: context.trace_id trace_id
  span_id: context.span_id span_id
  parent_id: parent_span_id parent_id parent.span_id parent_span_context.span_id
  name: name span_name
  start: start_time_unix_nano start_time start_timestamp
  end: end_time_unix_nano end_time end_timestamp
  status: status.code status.status_code status_code otel_status_code status
  status_message: status.message status.description status_message otel_status_message
  own_attributes: attributes span_attributes
  scope: scope.name instrumentation_scope.name instrumentation_library.name scope_name otel_scope_name
  resource_attributes: {service.name: service_name}

# OpenTelemetry's own, one an object: console output, CloudWatch, Strands Evals, any-agent and MLflow.
span:
  <<: *span
  marks: [context start_time, trace_id span_id start_time, trace_id span_id start_time_unix_nano,
    trace_id span_id start_timestamp]

Langfuse observation:
  marks: [id trace_id type start_time]
  span_id: id
  parent_id: parent_observation_id
  start: start_time
  end: end_time
  status: level
  status_message: status_message
  own_attributes: metadata.attributes
  resource: metadata.resource_attributes
  scope: metadata.scope.name
  attributes:
    langfuse.observation.input: input
    langfuse.observation.output: output
    langfuse.observation.level: level
    langfuse.observation.status_message: status_message
    langfuse.observation.model.name: model provided_model_name
    langfuse.observation.model.parameters: model_parameters
    langfuse.observation.usage_details: usage_details
    langfuse.trace.name: trace_name
    langfuse.environment: environment
    langfuse.release: release
    langfuse.version: version
    session.id: session_id
    user.id: user_id

log record:
  <<: *span
  marks: [body trace_id severity_number, body trace_id time_unix_nano]
  is_span: false
  name: event_name
  start: timestamp time_unix_nano
  end: observed_timestamp observed_time_unix_nano

Langfuse score:
  marks: [trace_id name value data_type, trace_id name value observation_id, trace_id name value source,
    name value data_type source, name value subject]
  is_span: false
  span_id: observation_id
  start: timestamp created_at

LangSmith feedback:
  marks: [key run_id score, key run_id feedback_source]
  is_span: false
  trace_id: trace_id run_id
  span_id: run_id
  name: key
  start: created_at

MLflow assessment:
  marks: [assessment_name feedback trace_id]
  is_span: false
  span_id: span_id
  name: assessment_name
  start: create_time create_time_ms
