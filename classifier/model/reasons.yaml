# Why a measurement has no value, or a trace gave no run. Each has its meaning, and its cure where there is one.

unavailable:
  content_not_captured:
    meaning: Messages, arguments or results are not in the trace
    cure: Turn content capture on
  content_redacted:
    meaning: Telemetry put a marker in place of a value
    cure: Scrub less before the worker, or turn content capture on
  content_truncated:
    meaning: A value was cut
    cure: Raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT
  content_too_large:
    meaning: A value has more parts than may be parsed
    cure: Record a summary of very large results
  content_unreadable:
    meaning: A value is in a shape that cannot be read
    cure: Emit the GenAI convention's shapes
  attributes_dropped:
    meaning: The SDK dropped attributes or events
    cure: Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT
  attribute_missing:
    meaning: The rule reads an attribute that is not set
    cure: Set it, or guard with `exists`
  attribute_unreadable:
    meaning: An `agent.*` attribute has the wrong type
    cure: Set it as docs/records.md says
  tool_definitions_missing:
    meaning: The offered tools are not in the trace
    cure: Record gen_ai.tool.definitions
  schema_unusable:
    meaning: A schema is invalid, refers to a URL, or is too costly to check
    cure: Make the schema self-contained and smaller
  finish_reason_missing:
    meaning: A reply has no finish reason
    cure: Record gen_ai.response.finish_reasons
  tool_outcome_missing:
    meaning: Nothing shows what came of a call
    cure: Trace tool execution, and have a tool that fails return an "error" key
  error_withheld:
    meaning: Content is on, but a framework or a scrubber hid what a tool's error said
    cure: Have the tool return its error
  tool_kind_unknown:
    meaning: Nothing says whether a tool writes
    cure: List it in `write_tools` or `read_tools`
  claim_unmatched:
    meaning: The answer claims an action with no call, and it is unclear whether that needed one of the tools
    cure: Send a verdict, or name tools for their action and object
  model_calls_missing:
    meaning: The run shows no model call
    cure: Instrument the model client
  usage_missing:
    meaning: A token count, time or score is not in the trace
    cure: Record gen_ai.usage.*
  ending_unknown:
    meaning: Nothing shows how the run ended
    cure: Capture content, or give a known stop_reason
  context_missing:
    meaning: Earlier messages are trimmed or kept by the provider
    cure: Record the whole history
  spans_missing:
    meaning: The trace lost spans
    cure: Check the exporter's queue, the topic's keys and the waits
  retrieval_details_missing:
    meaning: Documents lack ids or scores
    cure: Record gen_ai.retrieval.documents
  language_not_covered:
    meaning: The text is in a language with no phrases
    cure: Add `phrases` to the rubric
  judge_result_unparseable:
    meaning: An evaluator's result is in no known shape, has an unknown label, or is a score with no threshold
    cure: Report `success`, describe the evaluator in `evaluators`, or set judge_name or judge_threshold
  evaluator_failed:
    meaning: The evaluator ended with an error
    cure: Repair the evaluator
  verdict_pending:
    meaning: The judge comes later (`judge_later`)
    cure: Give its feedback beside the records
  judge_infrastructure_failure:
    meaning: The judge said that its own set-up failed
    cure: Repair the judge
  judge_ran_no_tests:
    meaning: The judge had no tests to run
    cure: Give the task tests
  required_failure_label_missing:
    meaning: A checkpoint has no label and is not known to have passed
    cure: Set agent.failure.label, or cure the unavailable buckets ahead of its primary one
  earlier_checkpoint_missing:
    meaning: An earlier checkpoint is out of sight
    cure: Set agent.checkpoint.prior_labels
  rule_error:
    meaning: The rule raised
    cure: Run `rubric audit` on the trace to see the error
  rule_timeout:
    meaning: The rule ran past its deadline
    cure: Simplify the rule, or raise detector_seconds

not_applicable:
  waived:
    meaning: The rubric waives the bucket for this agent
  out_of_scope:
    meaning: The rubric's scopes leave this run out
  precondition_absent:
    meaning: The bucket's `applies_when` is false and names no reason
  no_judge_expected:
    meaning: No judge is required, and none ran
  judge_not_reached:
    meaning: A judge is required, and gave no verdict
  judge_did_not_fail:
    meaning: No judge failed the run, so there is no verdict to explain
  no_expected_actions:
    meaning: The run has no `agent.reference.actions`
  no_expected_answer:
    meaning: The run has no `agent.reference.answer`, or it is a yes or a no
  no_failed_checks:
    meaning: The judge does not say which checks failed
  attended:
    meaning: Someone is there to answer
  unattended:
    meaning: Nobody is there to ask for anything
  first_turn:
    meaning: The conversation has no earlier turn
  no_sub_agent:
    meaning: The run started no sub-agent
  one_agent:
    meaning: Control never passed from one agent to another
  no_verifier:
    meaning: No sub-agent is a verifier
  no_retrieval:
    meaning: The run retrieved nothing
  no_expected_chunks:
    meaning: The run names no expected chunks
  citations_not_required:
    meaning: The answer need not cite
  no_threshold:
    meaning: "`min_retrieval_score` is not set"
  no_declared_format:
    meaning: No format is declared for the answer
  not_a_checkpoint:
    meaning: The run has no `agent.checkpoint.index`
  first_checkpoint:
    meaning: Nothing came before it

skipped:
  no_agent_span:
    meaning: Nothing in the trace looks like an agent's work
  unrecognised_spans:
    meaning: Its spans look like a model's or a tool's, but are in no known convention
    cure: Describe them in a convention file, and list it in runs.conventions (docs/stacks.md)
  no_model_span:
    meaning: It has spans of tools or of a framework's steps, but none of an agent or a model
    cure: Instrument the model's client, or the agent
  bare_model_call:
    meaning: It is one model call, with no span above it
    cure: Put a span round the agent's loop, or set runs.bare_model_calls to count each such call as a run
  service_excluded:
    meaning: runs.include_services or runs.exclude_services leaves its service out
  input_lost:
    meaning: Its first messages may have been lost, to retention, an offset reset or lost state
