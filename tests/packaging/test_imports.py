"""The installed libraries have what the product imports, and the image's lock has only what it needs."""

import ast
import re
import tomllib

from tests.support.paths import ROOT


def locked(name):
    return dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / name).read_text(), re.MULTILINE))


def test_every_import_resolves_even_inside_a_function():
    """At the lowest versions, this reaches code that no test can run, such as starting a container."""
    files = sorted((ROOT / "classifier").rglob("*.py"))
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    imports = {ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}
    assert any("testcontainers" in line for line in imports)
    for line in sorted(imports):
        if "_typeshed" not in line:
            exec(line, {})


def test_the_image_leaves_out_the_demos_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed, demo = (
        {re.match(r"[\w.-]+", line)[0] for line in lines}
        for lines in (project["dependencies"], project["optional-dependencies"]["demo"])
    )
    assert re.findall(r"-r (\S+)", (ROOT / "Dockerfile").read_text()) == ["requirements.lock"]
    assert needed <= locked("requirements.lock").keys()
    assert not (demo | {"docker"}) & locked("requirements.lock").keys()
    assert demo <= locked("requirements-demo.lock").keys()


def test_the_tests_run_with_the_versions_that_are_shipped():
    image, demo, dev = (locked(f"requirements{kind}.lock").items() for kind in ("", "-demo", "-dev"))
    assert image < demo < dev
