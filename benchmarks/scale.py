"""LEARN on planted.sql as tables grow, beside scikit-learn's CART with 256 leaves. Each run has its own process."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

import inductdb
from benchmarks.measure import apart, data_folder, peak_gigabytes, print_table, seconds
from inductdb.sql_text import literal

RUNS = [
    *((rows, 20, "anneal", "table") for rows in (10_000, 100_000, 1_000_000)),
    *((1_000_000, 20, learner, "table") for learner in ("hider", "dq", "aq", "c45", "points")),
    *((10_000_000, 20, learner, source) for learner in ("anneal", "points") for source in ("table", "Parquet")),
    *((20_000, columns, "anneal", "table") for columns in (20, 100, 1000)),
]
MOST_CART_ROWS = 1_000_000


def generate(folder: Path, path: Path, rows: int, columns: int) -> None:
    noise = "".join(f"hash(x1, {place}) % 1000 / 1000 AS n{place}, " for place in range(columns - 20))
    with duckdb.connect(path) as connection:
        connection.execute(f"SET enable_progress_bar = false; {(folder / 'planted.sql').read_text()}")
        for name, count, seed in [("t", rows, 1), ("fresh", 100_000, 2)]:
            connection.execute(f"CREATE TABLE {name} AS SELECT {noise} * FROM planted({count}, {seed})")
        connection.execute(f"COPY t TO {literal(f'{path}.parquet')}")


def learn(path: Path, learner: str, source: str) -> tuple[float, float, float | str, int]:
    """A scorecard is of the risk of one class, so its error is not comparable and is left out."""
    roles = "RISK 'c'" if learner == "points" else ""
    with inductdb.connect(path) as db:
        db.execute(f"LEARN {learner} FROM (FROM t LIMIT 1000) {roles}")  # loads the kernels
        relation = "t" if source == "table" else literal(f"{path}.parquet")
        elapsed, peak = seconds(lambda: db.execute(f"LEARN {learner} FROM {relation} {roles} AS m")), peak_gigabytes()
        [(error,)] = [("",)] if roles else db.execute("SELECT 100 * (1 - accuracy) FROM (TEST m ON fresh)").rows
        [(size,)] = db.execute("SELECT arg_max(size, version) FROM induct.models WHERE name = 'm'").rows
    return elapsed, peak, error, size


def cart(path: Path) -> tuple[float, float, float]:
    from sklearn.tree import DecisionTreeClassifier

    def arrays(table: str) -> tuple[np.ndarray, np.ndarray]:
        """Nominal values as their numbers, which is quicker for CART than a column for each."""
        coded = f"SELECT COLUMNS('^[xn]\\d'), substr(COLUMNS('^c\\d'), 2)::INT, ascii(class) FROM {table}"
        with duckdb.connect(path, read_only=True) as connection:
            connection.execute("SET enable_progress_bar = false")
            *columns, labels = connection.execute(coded).fetchnumpy().values()
        return np.array(columns, dtype=np.float32).T, labels

    model, training = DecisionTreeClassifier(max_leaf_nodes=256, random_state=0), arrays("t")
    return seconds(lambda: model.fit(*training)), peak_gigabytes(), 100 * (1 - model.score(*arrays("fresh")))


def main() -> None:
    folder, carts, table = data_folder(__doc__), {}, []
    with TemporaryDirectory() as scratch:
        for rows, columns, learner, source in RUNS:
            path = Path(scratch, f"t{rows}x{columns}.duckdb")
            if not path.exists():
                apart(generate, folder, path, rows, columns)
                carts[path] = apart(cart, path) if rows <= MOST_CART_ROWS else ("not run", "", "")
            table.append(
                [f"{rows:,} x {columns:,}, {source}", learner, *apart(learn, path, learner, source), *carts[path]]
            )
    print_table(
        ["source", "learner", "seconds", "peak GB", "error", "size", "CART: seconds", "peak GB", "error"], table
    )


if __name__ == "__main__":
    main()
