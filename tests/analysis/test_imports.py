import subprocess
import sys

from tests.analysis.making import record
from tests.rubric.helpers import write_lines

EVERY_MODULE = """
import importlib, pkgutil, classifier.analysis
for module in pkgutil.walk_packages(classifier.analysis.__path__, "classifier.analysis."):
    importlib.import_module(module.name)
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


def test_analysis_loads_neither_the_kafka_client_nor_the_pipeline():
    _, loaded = output_and_modules(EVERY_MODULE)
    assert "classifier.analysis.sources.reader" in loaded
    assert not loaded & {"kafka", "classifier.pipeline", "classifier.dialects", "classifier.rubric", "flask"}


def test_a_report_on_a_file_does_not_load_the_kafka_client(tmp_path):
    output, loaded = output_and_modules(REPORT, "report", write_lines(tmp_path, [record({"tool_loop": True})]))
    assert "Failure report: 1 run" in output
    assert "kafka" not in loaded
