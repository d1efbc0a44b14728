"""Helpers that many test files share: making tables, reading results, and running the command line."""

import io
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

import inductdb
from inductdb.shell import cli

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "inductdb"]

# The tests of random input multiply their number of cases by this.
ROUNDS = int(os.environ.get("INDUCTDB_MUTATIONS", "1"))
# The timeout for anything that a test waits for. It only ends a hang, so no slow or busy machine should reach it.
HANG_SECONDS = 900

# The four rules of the VINLEN paper, for the table that the fixture `robots` makes.
ROBOT_RULES = """
    CREATE RULES paper FOR robots AS
    IF head IN ('square', 'triangle') AND body IN ('square', 'round') THEN 'bad'
    ELSE IF head = 'pentagon' THEN 'do not know'
    ELSE IF head = 'round' THEN 'good'
    ELSE IF head IN ('square', 'triangle') AND body = 'triangle' THEN 'good'
"""

# A table whose class y changes at x = 50, while z says nothing, and two models that describe it.
STEP_TABLE = "CREATE TABLE t AS SELECT i % 100 AS x, i // 100 AS z, if(x < 50, 'a', 'b') AS y FROM range(1000) r(i)"
STEP_RULES = "CREATE RULES m FOR t AS IF x < 50 THEN 'a' ELSE 'b'"
STEP_RISK = "CREATE RULES m FOR t TARGET y RISK 'a' MONOTONE (x DOWN) AS IF x < 50 THEN 0.9 ELSE 0.1"

# u(i, j) is a number from 0 to 1 that looks random, but is the same for the same i and j on every run.
UNIFORM = "CREATE OR REPLACE TEMP MACRO u(i, j) AS (md5_number_lower(i || ' ' || j) % 1000003) / 1000003"


def table(db, name, header, rows, times=1):
    """Create a table from rows that are written as in "1, 'a' / 2, 'b'". Each row is repeated `times` times."""
    values = ", ".join(f"({row})" for row in rows.split(" / "))
    db.execute(f"CREATE OR REPLACE TABLE {name} AS SELECT v.* FROM (VALUES {values}) v({header}), range({times})")


def generated(db, name, rows, columns, label):
    """Create a table of `rows` rows from SQL expressions, which may use the row number i and the macro u(i, j).

    `columns` is a select list. `label` becomes the last column, c, and may use the other columns.
    """
    db.execute(f"{UNIFORM}; CREATE OR REPLACE TABLE {name} AS SELECT {columns}, {label} AS c FROM range({rows}) t(i)")


def column(db, sql):
    """Return the first column of a script's result, as a list."""
    return [row[0] for row in db.execute(sql).rows]


def one(db, sql):
    """Return the first value of a result that must have exactly one row."""
    [value] = column(db, sql)
    return value


def record(db, sql):
    """Return a result that must have exactly one row, as a dictionary by column name."""
    result = db.execute(sql)
    [row] = result.rows
    return dict(zip(result.columns, row, strict=True))


def notices(db, sql):
    """Return the notices of a script as one text, with a line for each."""
    return "\n".join(db.execute(sql).notices)


def predictions(db, source, model="m"):
    return column(db, f"SELECT prediction FROM (PREDICT {source} USING {model})")


def accuracy(db, source, model="m"):
    return record(db, f"TEST {model} ON {source}")["accuracy"]


def refusal(db, sql):
    """Return the error message of a script that must fail."""
    with pytest.raises(inductdb.Error) as caught:
        db.execute(sql)
    return str(caught.value)


def shell(*arguments, stdin="", **environment):
    """Run the `inductdb` command in a new process, with more environment variables if any are given.

    Starting one takes about a second, and longer if it learns. Use `shell_in_process` unless the process matters.
    """
    return subprocess.run(
        [*COMMAND, *arguments], input=stdin, capture_output=True, encoding="utf-8", env=os.environ | environment
    )


def shell_in_process(*arguments, stdin=""):
    """Run the `inductdb` command in this process, and return its status and output as `shell` does."""
    with (
        patch("sys.argv", ["inductdb", *arguments]),
        patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8")),
        patch("os._exit", sys.exit),
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
        pytest.raises(SystemExit) as ending,
    ):
        cli.main()
    return subprocess.CompletedProcess(arguments, ending.value.code, stdout.getvalue(), stderr.getvalue())


def program(name):
    """Return the path of a program. If it is not installed, skip the test, or fail under INDUCTDB_TEST_EVERYTHING."""
    if path := shutil.which(name):
        return path
    # Debian keeps PostgreSQL's server programs off the PATH.
    if paths := sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}")):
        return str(paths[-1])
    if os.environ.get("INDUCTDB_TEST_EVERYTHING"):
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"{name} is not installed")
