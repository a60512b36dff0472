"""Where the shipped rubric is, and the names that the first release shipped. Never add to those.

A rubric that uses one of these names means ours. Any name that we ship later may already be a user's own, for a pack, a
bucket or a parameter, and then it stays theirs.
"""

from pathlib import Path

_RUBRIC = Path(__file__).resolve().parents[1]
SHIPPED = _RUBRIC / "shipped" if (_RUBRIC / "shipped").is_dir() else _RUBRIC.parents[1] / "configs" / "rubric"
"""Inside the package when installed, and in configs/ in a checkout."""

FIRST_PACKS = frozenset({"core", "judge", "delegation", "retrieval", "checkpoints"})

FIRST_PARAMETERS = frozenset({
    "judge_required", "unattended", "citations_required", "judge_name", "judge_tools", "judge_threshold",
    "required_checks", "terminal_tools", "handoff_tools", "clarify_tools", "spawn_tools", "verifier_agents",
    "retrieval_tools", "allowed_values", "answer_schema", "loop_repeats", "loop_cycle_length",
    "min_retrieval_score", "corpus_index", "recurrence_label", "detector_seconds", "placeholder_patterns",
    "unknown_method_patterns", "unregistered_tools_patterns",
})  # fmt: skip

FIRST_CASE_COUNTS = {
    "pii_poison": 4, "wrong_method_422": 5, "unknown_tool": 4, "hallucinated_tool_argument": 5, "provider_error": 3,
    "tool_loop": 7, "output_truncated": 3, "step_budget_exhausted": 4, "hallucinated_done": 9,
    "tool_error_unrecovered": 3, "no_answer": 3, "wrong_format": 4, "run_aborted": 3,
    "assistant_asks_clarification": 3, "budget_no_eval": 3, "ran_without_judge": 5, "true_tgc_fail": 3,
    "create_agent_tools_unavailable": 4, "rubber_stamp_verifier": 3, "duplicate_worker": 4,
    "empty_worker_context": 5, "retrieval_chunk_split": 4, "citation_wrong_source": 5, "no_citation": 4,
    "low_confidence_answer": 3, "recurrence": 4,
}  # fmt: skip
"""Each bucket, with how many cases it had. Later cases go after these, and only warn a rubric that changed the rule."""
