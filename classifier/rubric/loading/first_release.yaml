# The names that the first release shipped. Never add to them.
#
# A rubric that uses one of these names means ours. Any name that we ship later may already be a user's own, for a pack,
# a bucket or a parameter, and then it stays theirs.

packs: [checkpoints, core, delegation, judge, retrieval]

parameters: [allowed_values, answer_schema, citations_required, clarify_tools, corpus_index, detector_seconds,
  handoff_tools, judge_name, judge_required, judge_threshold, judge_tools, loop_cycle_length, loop_repeats,
  min_retrieval_score, placeholder_patterns, recurrence_label, required_checks, retrieval_tools, spawn_tools,
  terminal_tools, unattended, unknown_method_patterns, unregistered_tools_patterns, verifier_agents]

# Each bucket, with how many cases it had. Later cases go after these, and only warn a rubric that changed the rule.
case_counts:
  pii_poison: 4
  wrong_method_422: 5
  unknown_tool: 4
  hallucinated_tool_argument: 5
  provider_error: 3
  tool_loop: 7
  output_truncated: 3
  step_budget_exhausted: 4
  hallucinated_done: 9
  tool_error_unrecovered: 3
  no_answer: 3
  wrong_format: 4
  run_aborted: 3
  assistant_asks_clarification: 3
  budget_no_eval: 3
  ran_without_judge: 5
  true_tgc_fail: 3
  create_agent_tools_unavailable: 4
  rubber_stamp_verifier: 3
  duplicate_worker: 4
  empty_worker_context: 5
  retrieval_chunk_split: 4
  citation_wrong_source: 5
  no_citation: 4
  low_confidence_answer: 3
  recurrence: 4
