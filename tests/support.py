"""What several test files share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import inductdb

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "inductdb"]
RULE_LEARNERS = ["anneal", "hider", "dq", "aq"]
LEARNERS = [*RULE_LEARNERS, "c45"]
ROBOT_RULES = """
    CREATE RULES paper FOR robots AS
    IF head IN ('square', 'triangle') AND body IN ('square', 'round') THEN 'bad'
    ELSE IF head = 'pentagon' THEN 'do not know'
    ELSE IF head = 'round' THEN 'good'
    ELSE IF head IN ('square', 'triangle') AND body = 'triangle' THEN 'good'
"""
UNIFORM = "CREATE OR REPLACE TEMP MACRO u(i, j) AS (md5_number_lower(i || ' ' || j) % 1000003) / 1000003"

STEP_TABLE = "CREATE TABLE t AS SELECT i % 100 AS x, i // 100 AS z, if(x < 50, 'a', 'b') AS y FROM range(1000) r(i)"
STEP_RULES = "CREATE RULES m FOR t AS IF x < 50 THEN 'a' ELSE 'b'"
STEP_RISK = "CREATE RULES m FOR t TARGET y RISK 'a' MONOTONE (x DOWN) AS IF x < 50 THEN 0.9 ELSE 0.1"
# How many times longer than usual the tests of mutated input and of random chains run.
ROUNDS = int(os.environ.get("INDUCTDB_MUTATIONS", "1"))

for_each_learner = pytest.mark.parametrize("learner", LEARNERS)
for_each_rule_learner = pytest.mark.parametrize("learner", RULE_LEARNERS)


def table(db, name, header, rows, times=1):
    """A table from SQL's spelling of its rows, as in "1, 'a' / 2, 'b'"."""
    values = ", ".join(f"({row})" for row in rows.split(" / "))
    db.execute(f"CREATE OR REPLACE TABLE {name} AS SELECT v.* FROM (VALUES {values}) v({header}), range({times})")


def generated(db, name, rows, columns, label):
    """A table of columns made from u(i, j), a uniform number for row i, and then a class c made from them."""
    db.execute(f"{UNIFORM}; CREATE OR REPLACE TABLE {name} AS SELECT {columns}, {label} AS c FROM range({rows}) t(i)")


def column(db, sql):
    return [row[0] for row in db.execute(sql).rows]


def one(db, sql):
    [value] = column(db, sql)
    return value


def record(db, sql):
    result = db.execute(sql)
    [row] = result.rows
    return dict(zip(result.columns, row, strict=True))


def notices(db, sql):
    return "\n".join(db.execute(sql).notices)


def predictions(db, source, model="m"):
    return column(db, f"SELECT prediction FROM (PREDICT {source} USING {model})")


def accuracy(db, source, model="m"):
    return record(db, f"TEST {model} ON {source}")["accuracy"]


def refusal(db, sql):
    with pytest.raises(inductdb.Error) as caught:
        db.execute(sql)
    return str(caught.value)


def shell(*arguments, stdin="", **environment):
    return subprocess.run(
        [*COMMAND, *arguments], input=stdin, capture_output=True, encoding="utf-8", env=os.environ | environment
    )


def program(name):
    """A program's path. Without it a test is skipped, except under .ci/run, which installs them all."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if not (found := shutil.which(name) or (debian and str(debian[-1]))):
        (pytest.fail if os.environ.get("INDUCTDB_TEST_EVERYTHING") else pytest.skip)(f"{name} is not installed")
    return found
