"""A warehouse that was made with the last release's SQL keeps its rows under today's."""

import subprocess

import pytest

from tests.bench.release import RELEASE
from tests.support.command import classify
from tests.support.paths import CAPTURES, ROOT
from tests.warehouses import engines
from tests.warehouses.test_warehouses import saved

pytestmark = pytest.mark.server


@pytest.mark.parametrize("name", ["duckdb", "clickhouse", "postgresql"])
def test_running_the_file_again_upgrades_the_tables(name, tmp_path, monkeypatch):
    for file in engines.SQL.iterdir():
        shown = subprocess.run(["git", "show", f"{RELEASE}:{file.relative_to(ROOT)}"], cwd=ROOT, capture_output=True)
        if shown.returncode:
            pytest.skip("the release is not in this checkout's history")
        (tmp_path / file.name).write_bytes(shown.stdout)
    kept, replayed, new = classify(*sorted((CAPTURES / "strands").glob("*.gz"))[:3])
    later = [kept | {"complete": False}, replayed | {"task_id": "again"}, new | {"complete": False}]
    with getattr(engines, name)() as engine:
        with monkeypatch.context() as patch:
            patch.setattr(engines, "SQL", tmp_path)
            engine.create()
            engine.load(saved(tmp_path / "before.jsonl", [kept, replayed]))
        engine.create()
        engine.load(saved(tmp_path / "after.jsonl", later))
        rows = engine.rows("SELECT id, complete, task_id FROM classifier.runs ORDER BY id")
    expected = sorted([kept, *later[1:]], key=lambda record: record["id"])
    assert rows == [{key: record[key] for key in rows[0]} for record in expected]
