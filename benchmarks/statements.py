"""Whole statements, each beside the plainest thing that it could cost."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import inductdb
from benchmarks.measure import data_folder, print_table, seconds
from inductdb.learners.registry import methods_for
from inductdb.models import Discretization
from inductdb.sql_text import literal

Action = Callable[[], object]


def beside(title: str, action: Action, baseline: str, plain: Action, repeats: int = 5) -> list[object]:
    """Medians of runs that take turns, after one of each to warm up."""
    runs = [(seconds(action), seconds(plain)) for _ in range(repeats + 1)][1:]
    own, other = map(median, zip(*runs, strict=True))
    return [title, own, baseline, other, own / other]


def python(*arguments: str) -> Action:
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def first_answers() -> Iterator[list[object]]:
    """With a new folder for numba's cache, nothing is compiled yet."""
    for learner in ("hider", "anneal"):
        warm = python("-m", "inductdb", "--demo", "-c", f"LEARN RULES FROM robots USING {learner}")

        def cold(learning: Action = warm) -> None:
            with TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
                learning()

        yield beside(f"the demo's first LEARN, {learner}", cold, "once compiled", warm)


def on_a_million_rows(folder: Path, path: Path | None) -> Iterator[list[object]]:
    with inductdb.connect(path) as db:

        def run(script: str) -> Action:
            return lambda: db.execute(script)

        db.execute((folder / "planted.sql").read_text())
        db.execute("CREATE TABLE t AS FROM planted(1000000, 1); LEARN RULES FROM t AS m")
        rules = db.execute("SELECT condition, class FROM induct.rules ORDER BY rule").rows
        case = " ".join(f"WHEN {condition} THEN {literal(label)}" for condition, label in rules)
        by_hand = run(f"CREATE OR REPLACE TABLE p AS SELECT *, CASE {case} END AS prediction FROM t")
        title = f"PREDICT INTO, {'in a file' if path else 'in memory'}"
        yield beside(title, run("PREDICT t USING m INTO p REPLACE"), "the CASE by hand", by_hand, 9)
        sorts = ";".join(f"CREATE OR REPLACE TEMP TABLE s AS SELECT x{at} FROM t ORDER BY 1" for at in range(1, 15))
        for name in (method.name for method in methods_for(Discretization) if path):
            yield beside(f"DISCRETIZE, {name}", run(f"DISCRETIZE t USING {name}"), "sorting 14 columns", run(sorts), 3)


def estimating(folder: Path) -> Iterator[list[object]]:
    """The price has a step for each class, a slope and noise."""
    price = "10 * ascii(class) + 20 * x9 + hash(x1) % 1000 / 100"
    with inductdb.connect() as db:
        db.execute((folder / "planted.sql").read_text())
        db.execute(f"CREATE TABLE t AS SELECT *, {price} AS price FROM planted(1000000, 1)")

        def learn(roles: str, kind: str = "RULES") -> Action:
            return lambda: db.execute(f"LEARN {kind} FROM t {roles}")

        classes = learn("TARGET class IGNORE (price)")
        questions = {"risk": "TARGET class RISK 'c' IGNORE (price)", "quantity": "QUANTITY price IGNORE (class)"}
        for task, roles in questions.items():
            for kind in ("RULES", "SCORECARD"):
                yield beside(f"LEARN {kind}, a {task}", learn(roles, kind), "LEARN RULES, classes", classes, 3)


def comparing(folder: Path, learners: str, cores: int) -> Action:
    def action() -> None:
        everything = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(everything)[:cores])  # new threads inherit it
        with inductdb.connect() as db:
            db.execute(f"SET threads = {cores}; {(folder / 'planted.sql').read_text()}")
            db.execute(f"COMPARE {learners} ON (FROM planted(20000, 1))")
        os.sched_setaffinity(0, everything)

    return action


def main() -> None:
    folder = data_folder(__doc__)
    learning = python("-m", "inductdb", "--demo", "-c", "LEARN RULES FROM robots USING hider")
    rows = [
        beside("the demo's LEARN", learning, "four imports", python("-c", "import duckdb, sqlalchemy, lark, numba"))
    ]
    rows += first_answers()
    with TemporaryDirectory() as scratch:
        rows += [*on_a_million_rows(folder, None), *on_a_million_rows(folder, Path(scratch, "t.duckdb"))]
    rows += estimating(folder)
    for learners in ("anneal", "hider", "c45", "aq"):
        one, two = (comparing(folder, learners, cores) for cores in (1, 2))
        rows.append(beside(f"COMPARE {learners}, one core", one, "two cores", two, 2))
    print_table(["statement", "seconds", "beside", "seconds", "ratio"], rows)


if __name__ == "__main__":
    main()
