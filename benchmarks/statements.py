"""Whole statements, each beside the plainest thing that it could cost."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import inductdb
from benchmarks import growth
from benchmarks.measure import print_table, seconds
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


def starting() -> Iterator[list[object]]:
    """With a new folder for numba's cache, nothing is compiled yet."""
    by_duckdb = python("-c", "import duckdb; print(duckdb.sql('SELECT 1').fetchall())")
    yield beside("SELECT 1", python("-m", "inductdb", "-c", "SELECT 1"), "DuckDB's Python package", by_duckdb, 9)
    imports = python("-c", "import duckdb, numpy, numba, lark, sqlalchemy")
    for learner in ("hider", "anneal"):
        warm = python("-m", "inductdb", "--demo", "-c", f"LEARN RULES FROM robots USING {learner}")

        def cold(learning: Action = warm) -> None:
            with TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
                learning()

        yield beside(f"the demo's LEARN, {learner}", warm, "five imports", imports, 9)
        yield beside(f"the demo's first LEARN, {learner}", cold, "five imports", imports, 3)


def on_a_long_table(folder: Path) -> Iterator[list[object]]:
    with inductdb.connect() as db:
        db.execute((folder / "planted.sql").read_text())
        db.execute("CREATE TABLE t AS FROM planted(5000000, 1)")
        one_pass = partial(db.execute, "SELECT max(hash(*COLUMNS(*))) FROM t")
        for kind, roles in (("RULES", ""), ("SCORECARD", "RISK 'c'")):
            learning = partial(db.execute, f"LEARN {kind} FROM t {roles}")
            yield beside(f"LEARN {kind}, 5,000,000 rows", learning, "hashing every column", one_pass)


def on_a_wide_table() -> Iterator[list[object]]:
    import lightgbm

    with inductdb.connect() as db:

        def boosting() -> None:
            rows = db.execute("FROM t").df()
            is_yes = rows.pop("c") == "yes"
            rows = rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))
            lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(rows, is_yes), 100)

        db.execute(growth.columns(2000, Path())["-rows"])
        learning = partial(db.execute, "LEARN SCORECARD FROM t RISK 'yes'")
        yield beside("LEARN SCORECARD, 2,000 columns", learning, "fetching, and 100 rounds of LightGBM", boosting)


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


def on_two_databases(folder: Path) -> Iterator[list[object]]:
    with TemporaryDirectory() as scratch:
        yield from on_a_million_rows(folder, None)
        yield from on_a_million_rows(folder, Path(scratch, "t.duckdb"))


def on_two_cores(folder: Path) -> Iterator[list[object]]:
    for learners in ("anneal", "hider", "c45", "aq"):
        one, two = (comparing(folder, learners, cores) for cores in (1, 2))
        yield beside(f"COMPARE {learners}, one core", one, "two cores", two, 2)


SECTIONS: dict[str, Callable[[Path], Iterator[list[object]]]] = {
    "start": lambda _: starting(),
    "long": on_a_long_table,
    "wide": lambda _: on_a_wide_table(),
    "million": on_two_databases,
    "tasks": estimating,
    "cores": on_two_cores,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the data sets, laid out as docs/benchmarks.md says")
    parser.add_argument("sections", nargs="*", default=SECTIONS, help=f"some of {', '.join(SECTIONS)}")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    rows = (row for name in arguments.sections for row in SECTIONS[name](arguments.data))
    print_table(["statement", "seconds", "beside", "seconds", "ratio"], rows)


if __name__ == "__main__":
    main()
