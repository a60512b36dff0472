"""The three real engines, each set up and loaded as docs/records.md says."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.paths import ROOT
from tests.support.servers import unavailable

SQL = ROOT / "deploy" / "warehouses"
GUIDE = (ROOT / "docs" / "records.md").read_text()


class DuckDb:
    def __init__(self, connection):
        self.connection = connection

    def create(self):
        self.connection.execute((SQL / "duckdb.sql").read_text())

    def load(self, path):
        with self.connection.cursor() as session:
            session.execute(f"SET VARIABLE records = '{path}'; {(SQL / 'duckdb-load.sql').read_text()}")

    def rows(self, query):
        return [json.loads(row) for (row,) in self.connection.sql(f"SELECT to_json(q) FROM ({query}) q").fetchall()]


class ClickHouse:
    def __init__(self, session):
        self.session = session

    def create(self):
        self.session.query((SQL / "clickhouse.sql").read_text())

    def load(self, path):
        self.session.query(f"INSERT INTO classifier.inbox FROM INFILE '{path}' FORMAT LineAsString")

    def rows(self, query):
        result = self.session.query(f"{query} SETTINGS output_format_json_quote_64bit_integers = 0", "JSONEachRow")
        return [json.loads(line) for line in result.bytes().splitlines()]


class PostgreSql:
    def __init__(self, folder):
        self.command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", folder, "-p", "5432", "-U", "test", "postgres"]

    def psql(self, *arguments, stdin=b""):
        environment = os.environ | {"PGTZ": "UTC", "PGCLIENTENCODING": "UTF8"}
        done = subprocess.run([*self.command, *arguments], input=stdin, capture_output=True, env=environment)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return done.stdout

    def create(self):
        self.psql("-f", SQL / "postgresql.sql")

    def load(self, path):
        self.psql("-c", re.search(r'"(COPY classifier\.inbox .*?)"', GUIDE)[1], stdin=path.read_bytes())

    def rows(self, query):
        return [json.loads(line) for line in self.psql("-c", f"SELECT to_jsonb(q) FROM ({query}) q").splitlines()]


@contextmanager
def duckdb():
    import duckdb

    with duckdb.connect() as connection:
        yield DuckDb(connection)


@contextmanager
def clickhouse():
    from chdb.session import Session

    with tempfile.TemporaryDirectory() as folder, closing(Session(folder)) as session:
        yield ClickHouse(session)


@contextmanager
def postgresql():
    """A server of its own, which listens only on a socket in its folder. It refuses to run as root."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    if not found:
        unavailable("PostgreSQL's server is not installed")
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            subprocess.run([found, "-s", "-D", "data", *arguments], check=True, cwd=folder, user=user)

        control("initdb", "-o", "--username=test --auth=trust --encoding=UTF8 --no-locale --no-sync")
        control("start", "-l", "log", "-o", f"-k {folder} -p 5432 -c listen_addresses='' -c fsync=off")
        try:
            yield PostgreSql(folder)
        finally:
            control("stop", "-m", "immediate")
