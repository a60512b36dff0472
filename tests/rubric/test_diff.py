import json

from tests.support.command import run_command
from tests.support.paths import CAPTURES

RUNS = [CAPTURES / "pydantic_ai" / f"{name}.on.pb.gz" for name in ("false_done", "clean")]
DRAFT = """buckets:
  - {id: any_refund, description: A refund., severity: minor, fix: None., shadow: true,
     rule: {calls: {any: {name: refund, outcome: failed}}}}
"""


def diff(tmp_path, rubric, *flags, order=1):
    (tmp_path / "new.yaml").write_text(rubric)
    done = run_command("rubric", "diff", *["default", "new.yaml"][::order], *RUNS, *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    return done.stdout


def changes(*arguments, **options):
    found = json.loads(diff(*arguments, "--format", "json", **options))
    return [(one["what"], one["bucket"], one["old"], one["new"], one["runs"]) for one in found["changes"]]


def test_a_new_order_moves_the_primary_bucket_though_no_verdict_changes(tmp_path):
    moved = "primary_bucket", None, "hallucinated_done", "tool_error_unrecovered", 1
    assert changes(tmp_path, "order: [tool_error_unrecovered]") == [moved]


def test_a_bucket_that_comes_or_goes_counts_where_it_fires(tmp_path):
    assert changes(tmp_path, DRAFT) == [("verdict", "any_refund", "no such bucket", "fires in shadow", 1)]
    for order in (1, -1):
        text = diff(tmp_path, DRAFT, order=order)
        assert text.startswith("1 of 2 runs change")
        assert "any_refund" in run_command(*text.splitlines()[-1].split()[1:], cwd=tmp_path).stdout


def test_outcomes_and_verdicts_move_and_the_same_rubric_moves_nothing(tmp_path):
    found = changes(
        tmp_path, "scopes: [{when: {ending: answered}, waive: [hallucinated_done, tool_error_unrecovered]}]"
    )
    assert ("outcome", None, "flagged", "clean", 1) in found
    assert ("verdict", "hallucinated_done", "fires", "not_applicable", 1) in found
    assert diff(tmp_path, "extends: default").startswith("0 of 2 runs change")
