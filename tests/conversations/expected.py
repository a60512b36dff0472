"""What each turn of the recorded chats should give, in the order of recording."""

from pathlib import Path

RUBRIC = Path(__file__).with_name("rubric.yaml")
FAILED = "tool_error_unrecovered"
MARKED = {
    "late_claim": [FAILED, "hallucinated_done", "clean"],
    "unverified_refund": [FAILED, "unverified_refund"],
    "stuck": ["clean", "user_repeats_request", "handoff_ignored user_repeats_request"],
    "failing_again": [FAILED, f"repeated_failure {FAILED}", "clean"],
    "healthy": ["clean"] * 5,
}
TRIMMED = "repeated_failure?context_missing {}user_repeats_request?context_missing"
EXPECTED = {
    "langchain_oi": MARKED,
    # Its history shows a failure as a bare message. The same words in a new failure still make a repeat.
    "pydantic_ai": MARKED
    | {
        "late_claim": [FAILED, "hallucinated_done?tool_outcome_missing", "clean"],
        "unverified_refund": [FAILED, "unverified_refund?tool_outcome_missing"],
    },
    "langchain_oi_window": {
        "late_claim": [FAILED, TRIMMED.format("hallucinated_done?context_missing "), TRIMMED.format("")]
    },
}


def summary(record):
    """The buckets that fired, and those that are unavailable with their reasons."""
    results = record["buckets"].items()
    unsettled = (f"{name}?{one['reason']}" for name, one in results if one["measurement_status"] == "unavailable")
    return " ".join([*record["fired"], *unsettled]) or record["outcome"]
