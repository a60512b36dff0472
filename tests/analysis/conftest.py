import json
import sys
from types import SimpleNamespace

import pytest

from classifier.cli import main


@pytest.fixture
def cli(capfd, monkeypatch):
    """The command in this process, which spares its start-up."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["trace-classifier", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(code=stopped.value.code, out=out, err=err, json=lambda: json.loads(out))

    return run
