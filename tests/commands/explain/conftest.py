from tests.commands.replay.conftest import cli, site

__all__ = ["cli", "site"]
