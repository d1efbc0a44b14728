"""Every learner gives the same model with the accelerator, without it, and with numba's compiler turned off."""

import os
import re
import subprocess
import sys
from functools import cache

import pytest
from support import UNIFORM
from test_jit import MODES

from inductdb.learners.registry import methods_for
from inductdb.models import Predictor

TABLES = f"""{UNIFORM};
    CREATE TABLE everything AS
    SELECT i, round(100 * u(i, 1)) AS x, round(100 * u(i, 2)) AS z, if(u(i, 3) < 0.1, NULL, floor(9 * u(i, 4))) AS gaps,
        ['red', 'green', 'blue', 'grey'][1 + floor(4 * u(i, 5))::INT] AS colour,
        CASE WHEN u(i, 6) < 0.04 OR x > 65 THEN 'a' WHEN colour = 'red' OR x + z < 60 THEN 'b' ELSE 'c' END AS class,
        round(x / 10 + if(colour = 'red', 8, 0) + u(i, 7), 1) AS amount
    FROM range(120) r(i);
    CREATE TABLE classes AS SELECT x, z, gaps, colour, class FROM everything;
    CREATE TABLE amounts AS SELECT x, z, gaps, colour, amount FROM everything
"""
CLASS, RISK, QUANTITY = "classes TARGET class", "classes TARGET class RISK 'a'", "amounts QUANTITY amount"


def learn(kind, source, learner):
    return f"LEARN {kind} FROM {source} USING {learner} AS m; DROP MODEL m"


EVOLUTION = "population = 12, generations = 8"
# The searches are short, because Python is slow at them.
STATEMENTS = {
    "anneal": [learn("RULES", source, "anneal(effort = 0.02)") for source in (CLASS, RISK, QUANTITY)],
    "points": [learn("SCORECARD", source, "points(effort = 0.02, budget = 4)") for source in (RISK, QUANTITY)],
    "hider": [learn("RULES", CLASS, f"hider({EVOLUTION}, variant = '{name}')") for name in ("tuned", "published")],
    "dq": [learn("RULES", CLASS, f"dq({EVOLUTION})")],
    "aq": [learn("RULES", CLASS, f"aq(mode = '{mode}')") for mode in ("pattern", "theory")],
    "c45": [learn("TREE", CLASS, "c45")],
    "aqdt": [learn("TREE", CLASS, "aqdt(rules = aq, fidelity = 0.95)")],
    "patterns": [f"PATTERNS {source} TOP 3" for source in (RISK, QUANTITY)],
    "cluster": ["CLUSTER classes ATTRIBUTES (x, colour) GROUPS 3"],
    "revise": [
        f"LEARN RULES FROM {CLASS} USING anneal(effort = 0.02, max_rules = 2) AS m",
        "UPDATE classes SET class = 'a' WHERE x > 45",
        "REVISE m ON classes",
        "SHOW MODEL m",
    ],
}

# The shell would also print when each model was made, and how long that took.
PRINT_RESULTS = """
import sys, inductdb
with inductdb.connect() as db:
    for statement in sys.stdin.read().split(";"):
        print(db.execute(statement))
"""


@cache
def output(name, mode):
    script = ";\n".join([TABLES, *STATEMENTS[name]])
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", PRINT_RESULTS]
    done = subprocess.run(command, input=script, capture_output=True, encoding="utf-8", env=os.environ | MODES[mode])
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_learner_has_statements_here():
    assert {method.name for method in methods_for(Predictor)} <= set(STATEMENTS)


@pytest.mark.kernel_modes
@pytest.mark.parametrize("name", STATEMENTS)
def test_the_accelerator_finds_something(name):
    """Without this, the modes could agree on models that no search made. .ci/run also runs it with bounds checks."""
    assert re.search(r"\bx [<>]", output(name, "accelerator"))


def comparisons():
    """Compiling without the accelerator takes minutes, so the default run compares only the quickest learner."""
    for name in STATEMENTS:
        marks = () if name == "c45" else pytest.mark.kernel_modes
        for mode in ("portable", "interpreted"):
            yield pytest.param(name, mode, marks=marks)


@pytest.mark.parametrize(("name", "mode"), list(comparisons()))
def test_each_mode_learns_the_same_models(name, mode):
    assert output(name, mode) == output(name, "accelerator")
