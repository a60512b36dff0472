"""The command works away from the checkout, installed as users install it."""

import json
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support.paths import CAPTURES, ROOT

SHIPPED = ("classifier", "configs", "pyproject.toml", "README.md", ".gitignore")


def run(*command, cwd=None):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "source").mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


def as_wheel(source):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", source.parent, source)
    return next(source.parent.glob("*.whl"))


def as_git_url(source):
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "All", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("packaged", [as_wheel, as_git_url])
@pytest.mark.full
def test_the_installed_command_has_all_its_files(packaged, source, tmp_path):
    venv = tmp_path / "venv"
    python, command = venv / "bin/python", venv / "bin/trace-classifier"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-compile", packaged(source))
    shutil.rmtree(source)
    # Borrow the dependencies. Their folder's own .pth files are not read, so the checkout stays out of sight.
    (next(venv.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    assert str(venv) in run(python, "-c", "import classifier; print(classifier.__file__)", cwd=tmp_path)
    trace = CAPTURES / "pydantic_ai/loop.on.pb.gz"
    assert json.loads(run(command, "classify", trace, cwd=tmp_path))["primary_bucket"] == "tool_loop"
    assert "<html" in run(command, "report", trace, "--format", "html", cwd=tmp_path)
    run(command, "rubric", "init", "mine.yaml", cwd=tmp_path)
    run(command, "rubric", "check", "mine.yaml", cwd=tmp_path)
