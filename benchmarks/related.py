"""Learning from related tables: real databases beside LightGBM on every candidate term, and a large generated one."""

import argparse
import json
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sklearn import metrics
from threadpoolctl import threadpool_limits

import inductdb
from benchmarks.field_peers import boosted_predictions
from benchmarks.measure import print_table
from inductdb.sql_text import literal, quoted

_ORDERS_PER_CUSTOMER = 100
_SCALE_ROLES = "TARGET churn RISK TRUE KEY (customer_id) ASOF as_of RELATED (orders)"
_WRITTEN_CARD = """
    START -20
    IF count(orders WITHIN 90 DAYS) > 12 THEN ADD -15
    IF days_since_last(orders) > 20 THEN ADD 12
    IF avg(orders.total WITHIN 365 DAYS) > 50 THEN ADD -7
    IF share(orders WHERE kind = 'refund' WITHIN 90 DAYS) > 0.2 THEN ADD 30
"""
_BY_HAND = """
    WITH terms AS (
      SELECT s.customer_id, s.as_of, count(*) FILTER (ordered_at >= as_of - INTERVAL 90 DAYS) AS recent,
             epoch(s.as_of - max(ordered_at)) / 86400 AS idle,
             avg(total) FILTER (ordered_at >= as_of - INTERVAL 365 DAYS) AS usual,
             avg((kind = 'refund')::INTEGER) FILTER (ordered_at >= as_of - INTERVAL 90 DAYS) AS refunds
      FROM snapshots s JOIN orders o ON s.customer_id = o.customer_id AND ordered_at < as_of GROUP BY 1, 2
    )
    SELECT snapshots.*, 1 / (1 + pow(2, -(-20 + if(recent > 12, -15, 0) + if(idle > 20, 12, 0) + if(usual > 50, -7, 0)
                                          + if(refunds > 0.2, 30, 0)) / 20)) AS prediction
    FROM snapshots LEFT JOIN terms USING (customer_id, as_of)
"""


class Task(NamedTuple):
    folder: Path
    name: str
    is_risk: bool
    target: str
    roles: str


class Result(NamedTuple):
    score: float  # the AUC of a risk, or the R² of a quantity
    conditions: int
    cpu: float


def read_tasks(data: Path) -> list[Task]:
    entries = json.loads((data / "related" / "tasks.json").read_text(encoding="utf-8"))
    return [
        Task(data / "related" / each["database"], each["name"], each["kind"] == "risk", each["target"], each["roles"])
        for each in entries
    ]


@contextmanager
def opened(task: Task) -> Iterator[inductdb.Database]:
    """The task's database, with its parts in the tables `train` and `test`."""
    with inductdb.connect() as db:
        db.execute("SET threads = 1")
        for path in task.folder.glob("*.parquet"):
            db.execute(f"CREATE TABLE {quoted(path.stem)} AS FROM {literal(str(path))}")
        for part in ("train", "test"):
            db.execute(f"CREATE TABLE {part} AS SELECT * EXCLUDE (part) FROM {quoted(task.name)} WHERE part = '{part}'")
        yield db


def ours(learner: str) -> Callable[[Task, inductdb.Database], Result]:
    def run(task: Task, db: inductdb.Database) -> Result:
        started = time.process_time()
        made = db.execute(f"LEARN {learner} FROM train {task.roles} AS m")
        cpu = time.process_time() - started
        [(score,)] = db.execute(f"SELECT {'auc' if task.is_risk else 'r2'} FROM (TEST m ON test)").rows
        return Result(score, made.rows[0][made.columns.index("conditions")], cpu)

    return run


def boosted(task: Task, db: inductdb.Database) -> Result:
    """RANK ATTRIBUTES lists the candidates, and a rule for each makes APPLY compute them. Only the fit is timed."""
    ranked = db.execute(f"RANK ATTRIBUTES FROM train {task.roles}").rows
    names, own = [name for name, _, note in ranked if "left out" not in (note or "")], db.execute("FROM train").columns
    rules = " ELSE ".join(f"IF {name} IS NULL THEN 0" for name in names if name not in own)
    db.execute(f"CREATE RULES candidates FOR (FROM train LIMIT 200) {task.roles} AS {rules}")
    train, test = (db.execute(f"APPLY candidates TO {part}").df() for part in ("train", "test"))
    X, X_test = (
        rows[names].astype(dict.fromkeys(train[names].select_dtypes(["number", "bool", "boolean"]), "float64"))
        for rows in (train, test)
    )
    y, y_test = (rows[task.target].to_numpy(np.float64) for rows in (train, test))
    fit = boosted_predictions("binary" if task.is_risk else "regression", X, y, X_test)
    score = (metrics.roc_auc_score if task.is_risk else metrics.r2_score)(y_test, fit.predictions)
    return Result(float(score), fit.conditions, fit.cpu)


def print_scores(tasks: Sequence[Task]) -> None:
    learners = {"points": ours("points"), "anneal": ours("anneal"), "LightGBM": boosted}
    results: dict[Task, list[Result]] = {}
    for task in [min(tasks, key=lambda each: (each.folder / f"{each.name}.parquet").stat().st_size), *tasks]:
        with opened(task) as db:  # the first is repeated, since it loads or compiles what the learners need
            results[task] = [learner(task, db) for learner in learners.values()]

    def row(title: str, some: Sequence[Task]) -> list[str]:
        by_learner = zip(*(results[task] for task in some), strict=True)
        return [
            title,
            *(
                f"{fmean(each.score for each in fits):.4f} / {fmean(each.conditions for each in fits):,.1f} / "
                f"{sum(each.cpu for each in fits):.1f}"
                for fits in by_learner
            ),
        ]

    risks, quantities = ([task for task in tasks if task.is_risk == is_risk] for is_risk in (True, False))
    rows = [*(row(task.name, [task]) for task in tasks), row("**risks**", risks), row("**quantities**", quantities)]
    print_table(["AUC or R² / conditions / CPU seconds", *learners], rows)


def print_short_card(tasks: Sequence[Task]) -> None:
    """The card that the README shows."""
    [task] = (task for task in tasks if task.name == "customer_churn")
    with opened(task) as db:
        result = ours("points(budget = 3)")(task, db)
        print(f"\n{db.model('m')}\nAUC {result.score:.3f}")


def print_shuffled(tasks: Sequence[Task]) -> None:
    n_empty = 0
    for task in tasks:
        with opened(task) as db:
            rows = db.execute("FROM train").df()
            db.register("frame", rows.assign(**{task.target: np.random.default_rng(0).permutation(rows[task.target])}))
            db.execute("DELETE FROM train; INSERT INTO train FROM frame")
            n_empty += not ours("points")(task, db).conditions
    print_table(["shuffled target", f"START alone, of {len(tasks)}"], [("points", n_empty)])


def _generate(db: inductdb.Database, n_customers: int) -> None:
    """A customer's risk grows with their recent refunds, and falls with their recent orders."""
    db.execute(f"""
        CREATE TABLE orders AS
        SELECT i % {n_customers} AS customer_id,
               TIMESTAMP '2023-01-01' + to_minutes(CAST(hash(i, 1) % 1051200 AS BIGINT)) AS ordered_at,
               if(hash(i, 2) % 10 = 0, 'refund', 'sale') AS kind, hash(i, 3) % 10000 / 100 AS total
        FROM range({n_customers * _ORDERS_PER_CUSTOMER}) AS numbers(i);
        CREATE TABLE snapshots AS
        SELECT customer_id, any_value(as_of) AS as_of,
               hash(customer_id, 4) % 1000 < 1000 / (1 + exp(0.25 * count_if(is_recent) - 1
                                                             - 0.9 * count_if(is_recent AND kind = 'refund'))) AS churn
        FROM (SELECT *, TIMESTAMP '2024-06-01' + to_days(CAST(customer_id % 180 AS INTEGER)) AS as_of,
                     ordered_at < as_of AND ordered_at >= as_of - INTERVAL 90 DAYS AS is_recent FROM orders)
        GROUP BY customer_id
    """)


def _resident_gigabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e9


def _measure_scale(n_customers: int) -> tuple[float, float, float, float]:
    """Return the seconds of LEARN, its peak memory beyond the tables, and the seconds of PREDICT and of SQL by hand."""
    with inductdb.connect() as small:
        _generate(small, 500)
        small.execute(f"LEARN SCORECARD FROM snapshots {_SCALE_ROLES}")  # to load the compiled learner

    with inductdb.connect() as db:

        def seconds(script: str) -> float:
            started = time.perf_counter()
            db.execute(script)
            return time.perf_counter() - started

        before = _resident_gigabytes()
        _generate(db, n_customers)
        [(table_bytes,)] = db.execute("SELECT sum(memory_usage_bytes) FROM duckdb_memory()").rows
        Path("/proc/self/clear_refs").write_text("5")  # Linux then measures the peak from here
        learning = seconds(f"LEARN SCORECARD FROM snapshots {_SCALE_ROLES} AS learned")
        [peak_line] = (line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
        db.execute(f"CREATE SCORECARD card FOR snapshots {_SCALE_ROLES} AS {_WRITTEN_CARD}")
        scripts = "PREDICT snapshots USING card INTO ours REPLACE", f"CREATE OR REPLACE TABLE by_hand AS {_BY_HAND}"
        predicting, by_hand = np.median([[seconds(script) for script in scripts] for _ in range(5)], axis=0)
        [(largest_difference,)] = db.execute(
            "SELECT max(abs(ours.prediction - by_hand.prediction)) FROM ours JOIN by_hand USING (customer_id)"
        ).rows
        assert largest_difference < 1e-12, "the two must compute the same"
    return learning, (int(peak_line.split()[1]) * 1024 - table_bytes) / 1e9 - before, predicting, by_hand


def print_scale() -> None:
    rows = []
    for n_customers in (20_000, 200_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            figures = process.submit(_measure_scale, n_customers).result()
        title = f"{n_customers:,} and {n_customers * _ORDERS_PER_CUSTOMER:,}"
        rows.append([title, *(f"{figure:.2f}" for figure in figures)])
    print_table(["source and related rows", "LEARN seconds", "GB beyond the tables", "PREDICT", "SQL by hand"], rows)


def main() -> None:
    sections = ["scores", "card", "shuffled", "scale"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds related/tasks.json and the databases")
    parser.add_argument("sections", nargs="*", default=sections, help=f"some of {', '.join(sections)}")
    arguments = parser.parse_args()
    tasks = read_tasks(arguments.data)
    with threadpool_limits(1):
        if "scores" in arguments.sections:
            print_scores(tasks)
        if "card" in arguments.sections:
            print_short_card(tasks)
        if "shuffled" in arguments.sections:
            print_shuffled(tasks)
    if "scale" in arguments.sections:
        print_scale()


if __name__ == "__main__":
    main()
