"""What ten times the columns, classes or written rules cost, at the stated limits. Each run has its own process."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import inductdb
from benchmarks.measure import apart, print_table
from inductdb import limits
from inductdb.sql_text import literal

Steps = dict[str, str]  # statements by their titles. One whose title starts with "-" is not timed.
LEARNING = {
    "RANK ATTRIBUTES": "RANK ATTRIBUTES FROM t",
    "LEARN anneal": "LEARN RULES FROM t AS m",
    **{f"LEARN {name}": f"LEARN {name} FROM t" for name in ("hider", "dq", "aq", "c45")},
    "COMPARE": "COMPARE anneal, c45 ON t FOLDS 2",
}
USES = {
    "SHOW MODEL": "SHOW MODEL m",
    "DESCRIBE MODEL": "DESCRIBE MODEL m",
    "PREDICT": "PREDICT t USING m INTO p",
    "TEST": "TEST m ON t",
    "TEST BY": "TEST m ON (SELECT *, x1 < 50 AS part FROM t) BY (part)",
    "VALIDATE": "VALIDATE m ON t",
    "DRIFT": "DRIFT m ON t",
    "AQDT": "AQDT m FIDELITY 0.9 AS tree",
    "CONVERT": "CONVERT tree TO RULES AS leaves",
    "REVISE": "REVISE m ON t AS revised",
    "DIFF": "DIFF m, revised ON t",
}


def exports(folder: Path) -> Steps:
    forms = ("json", "sql", "py", "html")
    steps = {f"EXPORT {form}": f"EXPORT MODEL m TO {literal(str(folder / f'm.{form}'))}" for form in forms}
    return steps | {"IMPORT MODEL": f"IMPORT MODEL {literal(str(folder / 'm.json'))} AS imported"}


def columns(count: int, folder: Path) -> Steps:
    """500 rows. One column in five is text, and two columns decide the class."""
    cells = (f"hash(i, {at}) % 1000 / 10" if at % 5 else f"'v' || hash(i, {at}) % 4" for at in range(1, count))
    listed = ", ".join(f"{cell} AS x{at}" for at, cell in enumerate(cells, 1))
    rows = f"SELECT *, if(x1 + x2 > 100, 'yes', 'no') AS c FROM (SELECT {listed} FROM range(500) r(i))"
    day = "DATE '2020-01-01' + CAST(hash(i) % 400 AS INTEGER)"
    outcome = "count(orders WITHIN 90 DAYS) = 0 AS churn"
    return {
        "-rows": f"CREATE TABLE t AS {rows}",
        "SHOW ATTRIBUTES": "SHOW ATTRIBUTES FROM t",
        **LEARNING,
        "LEARN points": "LEARN SCORECARD FROM t RISK 'yes'",
        "DISCRETIZE": "DISCRETIZE t USING equal_frequency AS bins",
        "APPLY": "APPLY bins TO t INTO binned",
        "PATTERNS": "PATTERNS t RISK 'yes'",
        "CLUSTER": "CLUSTER t",
        "SPLIT": "SPLIT t INTO past, held_out",
        "-keys": "CREATE TABLE customers AS SELECT rowid AS customer_id, * EXCLUDE (c) FROM t",
        "-orders": f"CREATE TABLE orders AS SELECT i % 500 AS customer_id, {day} AS day FROM range(5000) r(i)",
        "SNAPSHOTS": f"SNAPSHOTS customers RELATED (orders) EVERY 90 DAYS OUTCOME {outcome} INTO history",
        **USES,
        **exports(folder),
    }


def grid(n_classes: int, rows: range) -> str:
    listed = ", ".join(f"hash(i, {at}) % 1000 AS x{at}" for at in range(1, 6))
    label = f"'c' || (x1 // 100 + 10 * (x2 * {n_classes // 10} // 1000))"
    return f"SELECT *, {label} AS c FROM (SELECT {listed} FROM range({rows.start}, {rows.stop}) r(i))"


def print_grid_accuracy() -> None:
    with inductdb.connect() as db:
        db.execute(f"CREATE TABLE t AS {grid(limits.CLASSES, range(40000))}")
        test = f"SELECT 100 * accuracy FROM (TEST m ON ({grid(limits.CLASSES, range(40000, 80000))}))"
        rows = [
            (name, *db.execute(f"LEARN {name} FROM t AS m; {test}").rows[0]) for name in ("anneal", "c45", "aq", "dq")
        ]
    print_table([f"{limits.CLASSES:,} classes", "% of fresh rows right"], rows)


def classes(count: int, folder: Path) -> Steps:
    """The same 40,000 rows, whose class is the cell of a grid on two of five columns."""
    return {
        "-rows": f"CREATE TABLE t AS {grid(count, range(40000))}",
        **LEARNING,
        "DISCRETIZE": "DISCRETIZE t USING mdl",
        "SPLIT": "SPLIT t INTO past, held_out",
        **USES,
        **exports(folder),
    }


def written_rules(count: int, folder: Path) -> Steps:
    """The same 10,000 rows. Each rule is the cell of a grid."""
    listed = ", ".join(f"hash(i, {at}) % 1000 AS x{at}" for at in range(1, 6))
    height = 1000 // (count // 50)
    cells = [(20 * (at % 50), height * (at // 50)) for at in range(count - 1)]
    rules = "\nELSE ".join(
        f"IF x1 >= {x} AND x1 < {x + 20} AND x2 >= {y} AND x2 < {y + height} THEN '{'yes' if x + y > 1000 else 'no'}'"
        for x, y in cells
    )
    label = "if(x1 + x2 > 1000, 'yes', 'no')"
    return {
        "-rows": f"CREATE TABLE t AS SELECT *, {label} AS c FROM (SELECT {listed} FROM range(10000) r(i))",
        "CREATE RULES": f"CREATE RULES m FOR t TARGET c AS\n{rules}\nELSE 'no'",
        **USES,
        "ALTER MODEL": "ALTER MODEL m DROP RULE 2",
        **exports(folder),
    }


SIZES: dict[str, tuple[Callable[[int, Path], Steps], int]] = {
    "columns": (columns, limits.COLUMNS),
    "classes": (classes, limits.CLASSES),
    "rules": (written_rules, limits.RULES),
}


def timed(steps_of: Callable[[int, Path], Steps], size: int) -> dict[str, float]:
    """CPU seconds of each step."""
    times = {}
    with TemporaryDirectory() as scratch, inductdb.connect() as db:
        for title, statement in steps_of(size, Path(scratch)).items():
            started = time.process_time()
            db.execute(statement)
            times[title] = time.process_time() - started
    return {title: each for title, each in times.items() if not title.startswith("-")}


def warm_and_timed(steps_of: Callable[[int, Path], Steps], size: int) -> dict[str, float]:
    timed(steps_of, 50)  # loads the kernels and the modules
    return timed(steps_of, size)


def report(names: list[str], n_runs: int = 2) -> None:
    for name in names:
        steps_of, limit = SIZES[name]
        # A single run can be a third slower for no reason, so the sizes take turns, and the quicker run counts.
        runs = [[apart(warm_and_timed, steps_of, size) for size in (limit // 10, limit)] for _ in range(n_runs)]
        tenth, whole = (
            {title: min(run[title] for run in of_size) for title in of_size[0]} for of_size in zip(*runs, strict=True)
        )
        rows = [[title, tenth[title], whole[title], whole[title] / tenth[title]] for title in whole]
        print_table(["CPU seconds", f"{limit // 10:,} {name}", f"{limit:,}", "ratio"], rows)
        if name == "classes":
            print_grid_accuracy()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--of", choices=SIZES, action="append", help="only this (default: all three)")
    parser.add_argument("--runs", type=int, default=2, help="of each size (default: 2)")
    arguments = parser.parse_args()
    report(arguments.of or list(SIZES), arguments.runs)
