"""IMPORT of long and of wide CSV files, beside DuckDB's own reading of them. Each run has its own process."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb

import inductdb
from benchmarks.measure import apart, peak_gigabytes, print_table, seconds
from inductdb.sql_text import literal

LONG_BYTES = 200e6
WIDE_ROWS = 200
REPEATS = 3
NUMBERS = ", ".join(f"hash(i, {place}) % 100000 / 1000 AS x{place}" for place in range(20))
MIXED = """
    i AS id, hash(i, 1) % 90 AS age, hash(i, 2) % 10000000 / 100 AS income,
    if(hash(i, 3) % 10 > 0, hash(i, 4) % 1000 / 1000, NULL) AS share,
    DATE '2000-01-01' + (hash(i, 5) % 9000)::INTEGER AS opened,
    TIMESTAMP '2020-01-01' + to_seconds((hash(i, 6) % 100000000)::BIGINT) AS seen,
    ['north', 'south', 'east', 'west'][1 + (hash(i, 7) % 4)::INTEGER] AS region,
    'Client ' || hash(i, 8) % 100000 || ', Ltd' AS client, hash(i, 9) % 2 = 0 AS renewed
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    gigabytes: float


def cost_of(action: Callable[[], object]) -> Cost:
    started = time.process_time()
    return Cost(seconds(action), time.process_time() - started, peak_gigabytes())


def ours(path: Path) -> Cost:
    with inductdb.connect() as db:
        return cost_of(lambda: db.execute(f"IMPORT {literal(str(path))} INTO t"))


def duckdbs(path: Path) -> Cost:
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        sql = f"CREATE TABLE t AS FROM read_csv({literal(str(path))}, sample_size = -1)"
        return cost_of(lambda: connection.execute(sql))


def costs(*runs: tuple[Callable[[Path], Cost], Path]) -> list[Cost]:
    """The least of some rounds, in which the runs take turns."""
    rounds = [[apart(*run) for run in runs] for _ in range(REPEATS)]
    return [Cost(*map(min, zip(*each, strict=True))) for each in zip(*rounds, strict=True)]


def written(path: Path, columns: str, rows: int) -> Path:
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"COPY (SELECT {columns} FROM range({rows}) t(i)) TO {literal(str(path))}")
    return path


def long_file(path: Path, columns: str) -> Path:
    row_bytes = written(path, columns, 100_000).stat().st_size / 100_000
    return written(path, columns, round(LONG_BYTES / row_bytes))


def wide_file(path: Path, width: int) -> Path:
    """Fractions, whole numbers with some marked as missing, and words, in turn."""
    kinds = [lambda n: f"{n / 100}", lambda n: f"{n}" if n % 20 else "NA", lambda n: f"v{n % 7}"]
    rows = [[kinds[place % 3](hash((row, place)) % 10_000) for place in range(width)] for row in range(WIDE_ROWS)]
    path.write_text("".join(",".join(row) + "\n" for row in [[f"x{place}" for place in range(width)], *rows]))
    return path


def compared(title: str, runs: dict[str, tuple[Callable[[Path], Cost], Path]]) -> None:
    base, other = costs(*runs.values())
    ratios = [one / another for one, another in zip(other, base, strict=True)]
    rows = [[name, *row] for name, row in zip([*runs, "ratio"], [base, other, ratios], strict=True)]
    print_table([title, "seconds", "CPU seconds", "peak GB"], rows)


def main() -> None:
    with TemporaryDirectory() as folder:
        for name, columns in [("numbers", NUMBERS), ("mixed types", MIXED)]:
            path = long_file(Path(folder, "long.csv"), columns)
            runs = {"read_csv(sample_size = -1)": (duckdbs, path), "IMPORT": (ours, path)}
            compared(f"{path.stat().st_size / 1e6:.0f} MB of {name}", runs)
        files = {f"{width:,} columns": wide_file(Path(folder, f"{width}.csv"), width) for width in (500, 5000)}
        compared(f"IMPORT of {WIDE_ROWS} rows", {name: (ours, path) for name, path in files.items()})


if __name__ == "__main__":
    main()
