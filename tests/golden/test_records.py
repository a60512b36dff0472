import pytest

from classifier.rubric.loading.load import ENGINE_REVISION
from tests.golden import records


def test_every_fixture_gives_its_golden_record():
    revision, golden = records.stored()
    now = records.current()
    changed = {run: now.get(run) for run in sorted(golden.keys() | now.keys()) if golden.get(run) != now.get(run)}
    assert dict(list(changed.items())[:5]) == {}, f"{len(changed)} runs differ: run python -m tests.golden.records"
    assert revision == ENGINE_REVISION


def test_a_changed_verdict_is_stored_only_under_a_new_revision(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "GOLDEN", tmp_path / "records.txt")
    records.GOLDEN.write_text(f"{records.HEADING}{ENGINE_REVISION}\nrun\tclean\n")
    with pytest.raises(SystemExit, match="raise ENGINE_REVISION"):
        records.rewrite({"run": "flagged"})
    monkeypatch.setattr(records, "ENGINE_REVISION", ENGINE_REVISION + 1)
    records.rewrite({"run": "flagged"})
    assert records.stored() == (ENGINE_REVISION + 1, {"run": "flagged"})
