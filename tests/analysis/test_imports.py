import subprocess
import sys

from tests.analysis.making import record
from tests.rubric.helpers import write_lines

EVERY_MODULE = """
import importlib, pathlib, classifier.analysis
folder = pathlib.Path(classifier.analysis.__file__).parent
for parts in (path.relative_to(folder).with_suffix("").parts for path in folder.rglob("[!_]*.py")):
    if parts[0] != "suggest":  # which reads runs and writes rules
        importlib.import_module(".".join(["classifier.analysis", *parts]))
"""
REPORT = """
import contextlib
from classifier.cli import main
with contextlib.suppress(SystemExit):
    main()
"""


def output_and_modules(script, *arguments):
    script += "import sys; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    return done.stdout, set(done.stderr.split())


def test_the_reports_load_neither_the_kafka_client_nor_the_pipeline():
    _, loaded = output_and_modules(EVERY_MODULE)
    assert "classifier.analysis.sources.reader" in loaded
    assert not loaded & {"kafka", "classifier.pipeline", "classifier.dialects", "classifier.rubric", "flask"}


def test_a_report_on_a_file_does_not_load_the_kafka_client(tmp_path):
    output, loaded = output_and_modules(REPORT, "report", write_lines(tmp_path, [record({"tool_loop": True})]))
    assert "Failure report: 1 run" in output
    assert "kafka" not in loaded
