# Words that languages, protocols and model providers use, or several frameworks. One framework's are in its own file.
name: Common words
words:
  errors:
    cancelled: [
      GeneratorExit, CancelledError, CanceledError, KeyboardInterrupt, ClientDisconnect,  # Python
      AbortError, ABORT_ERR, ERR_CANCELED, ResponseAborted,  # JavaScript
      CancellationException, JobCancellationException, InterruptedException, ClientAbortException,  # Java, Kotlin
      OperationCanceledException, TaskCanceledException,  # .NET
      CancellationError,  # Swift
      CANCELLED, Canceled,  # gRPC
      APIUserAbortError, RunCancelled]
    generic: [Exception, _OTHER, TOOL_ERROR, unknown]
    cut_reply: ["*LengthFinishReason*", "*IncompleteOutput*", "*reason=*max_output_tokens*"]  # OpenAI, Instructor
  operations:
    model: [chat, generate_content, text_completion]
    retrieval: retrieval
    workflow: invoke_workflow
    agent: invoke_agent
    tool: execute_tool
    create: create_agent
    guardrail: execute_guardrail
    chain: [execute_task, agent_step]
  models: {stops_on_tool_turns: "*gemini*"}
  messages:
    context_overflow: ["*range of input length*", "*too large for model with*"]  # Alibaba, Mistral
    content_blocked: [
      "*ResponsibleAI*", "*content management policy*",  # Azure
      "*BlockedPrompt*",  # Gemini
      "*data_inspection_failed*", "*DataInspectionFailed*",  # Alibaba
      "*content exists risk*"]  # DeepSeek
    uninformative: TOOL_ERROR
  tools:
    ending: [finish, attempt_completion, submit, submit_answer, submit_final_answer, task_complete, task_done,
      mark_task_complete, complete_task, finish_task]
    handoff: [transfer_to_*, transfer_back_to_*, escalate_to_*]
  finish_reasons:
    stop: [stop, end_turn, stop_sequence, complete, completed, eos, eos_token, end, finished, done, success]
    length: [length, max_tokens, max_output_tokens, max_completion_tokens, model_length, token_limit, max_length,
      length_limit, model_context_window_exceeded]
    tool_calls: [tool_calls, tool_call, tool_use, function_call, function_calls]
    content_filter: [content_filter, content_filtered, safety, recitation, refusal, guardrail_intervened, blocklist,
      prohibited_content, spii, image_safety, blocked, error_toxic, sensitive]
    error: [error, failed, malformed_function_call, insufficient_system_resource, network_error, server_error]
    # The reply is not over, or someone stopped it. Either way it is no fault of the model's.
    other: [pause_turn, approval_required, compaction, queued, pending, in_progress, requires_action, aborted,
      "*cancel*", "*interrupt*", barge_in, turn_detected]
  stop_reasons:
    answered: [end_turn, stop, stop_sequence, user_stop, agent_stop, complete, completed, done, end, ended, finish,
      finished, success, succeeded, final_answer, final_output, answered, submitted, task_complete, task_completed,
      normal, ok, refusal, agent_hangup, assistant_ended_call, call_ended]
    budget: [max_steps, max_turns, max_tokens, max_output_tokens, max_iterations, max_iter, max_iters, max_rounds,
      max_messages, max_tool_calls, max_requests, max_cost, max_budget, length, budget, step_budget, token_budget,
      step_limit, turn_limit, token_limit, iteration_limit, message_limit, cost_limit, usage_limit, recursion_limit,
      limits, exit_cost, too_many_steps, too_many_turns, out_of_steps, out_of_budget, context_window,
      model_context_window, limit_turns, limit_tokens, limit_output_tokens, limit_total_tokens, error_max_turns,
      error_max_budget_usd, forced_submit, timeout, timed_out, time_limit, time_budget, max_time, max_duration,
      max_execution_time, wall_clock, wall_clock_limit, deadline, agent_timeout, run_timeout, task_timeout,
      agent_timeout_error, out_of_time, context_length, context_overflow]
    provider_error: [provider_error, api_error, model_error, llm_error, rate_limit, rate_limited, rate_limit_error,
      overloaded, overloaded_error]
    tool_error: [tool_error, too_many_errors]
    other_error: [error, errored, exception, failed, failure, crash, crashed, agent_error, user_error,
      unexpected_error, infrastructure_error, error_during_execution, content_filter, guardrail_intervened, blocked]
    paused: [pause_turn, approval_required, awaiting_approval, needs_approval, interrupt, interrupted, pause, paused,
      suspended, requires_action, input_required, auth_required, queued, pending, in_progress, deferred, waiting,
      "awaiting*", "waiting_for*", pending_approval]
    handoff: [handoff, handed_off, transfer, transferred, transfer_to_human, escalated]
    cancelled: [cancel, cancelled, canceled, aborted, user_cancel, user_cancelled, user_canceled, user_abort,
      "user_interrupt*", "caller_interrupt*", barge_in, turn_detected, client_cancelled, hangup, hung_up,
      user_hangup, "caller_h*ng_up", customer_ended_call, participant_disconnected, user_disconnected,
      caller_disconnected, client_disconnected]
  roles:
    system: [system, developer]
    user: [user, human]
    assistant: [assistant, ai, model, agent, bot, chatbot]
    tool: [tool, function, ipython]
  parts:
    text: [text, input_text, output_text, refusal]
    call: [tool_call, tool_use, function_call, custom_tool_call]
    result: ["*_call_response", "*_call_output", "*tool_result", "*tool_search_output"]
    provider_call: "*_tool_use"
    built_in_call: "*_call"
    attachment: [image, image_url, input_image, audio, input_audio, output_audio, video, file, input_file, document,
      binary, search_result, blob, uri, inline_data, inlineData, file_data, fileData, media, container_upload]
    tool_list: [mcp_list_tools, additional_tools]
    approval_request: ["*approval*request", "*consent*request"]
    approval: "*approval*response"
    summary: compaction
    unspoken: [reasoning, thinking, redacted_thinking, reasoning_content]
