"""PATTERNS beside pysubgroup on the real tables, with their targets shuffled, and on a million rows."""

import time
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
import pysubgroup
from threadpoolctl import threadpool_limits

import inductdb
from benchmarks.field_tables import RISKS, Table
from benchmarks.measure import data_folder, print_table
from inductdb.sql_text import literal, quoted


class Found(NamedTuple):
    covers: list[np.ndarray]  # the test rows of each subgroup, best first
    cpu: float  # seconds


Finder = Callable[[Table, pd.DataFrame, pd.DataFrame], Found]


def ours(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> Found:
    """The whole statement. Its patterns are run on the test rows as plain SQL."""
    with inductdb.connect() as db:
        for name, rows in (("training", training), ("test", test)):
            db.register("frame", rows)
            db.execute(f"SET threads = 1; CREATE TABLE {name} AS FROM frame")
        started = time.process_time()
        found = db.execute(f"PATTERNS training TARGET {quoted(table.target)} RISK {literal(table.risk)}").rows
        cpu = time.process_time() - started
        covers = [db.execute(f"SELECT coalesce({pattern}, FALSE) FROM test").rows for pattern, *_ in found]
    return Found([np.array(cover)[:, 0] for cover in covers], cpu)


def peer(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> Found:
    """Beam search to depth 3 for ten results, by the quality that is measured, on its default selectors."""
    text = dict.fromkeys(training.select_dtypes(exclude=["number", "bool"]), object)
    training, test = training.astype(text), test.astype(text)
    started = time.process_time()
    task = pysubgroup.SubgroupDiscoveryTask(
        training,
        pysubgroup.BinaryTarget(table.target, table.risk),
        pysubgroup.create_selectors(training, ignore=[table.target]),
        qf=pysubgroup.StandardQF(0.5),
        result_set_size=10,
        depth=3,
    )
    with np.errstate(invalid="ignore"):  # it divides by the rows of empty subgroups
        found = pysubgroup.BeamSearch().execute(task).to_descriptions()
    cpu = time.process_time() - started
    return Found([np.asarray(subgroup.covers(test)) for _, subgroup in found], cpu)


def figures(table: Table, test: pd.DataFrame, found: Found) -> list[float]:
    """The first subgroup's quality, the mean quality, the mean overlap of two, the subgroups, and CPU seconds."""
    cases = (test[table.target] == table.risk).to_numpy()
    qualities = [each.mean() ** 0.5 * (cases[each].mean() - cases.mean()) if each.any() else 0 for each in found.covers]
    overlaps = [(one & other).sum() / max((one | other).sum(), 1) for one, other in combinations(found.covers, 2)]
    qualities = qualities or [0.0]
    return [qualities[0], np.mean(qualities), np.mean(overlaps) if overlaps else np.nan, len(found.covers), found.cpu]


def measured(finder: Finder) -> np.ndarray:
    finder(RISKS[-1], *RISKS[-1].parts())  # unmeasured, to load or compile whatever it needs
    return np.array([figures(table, table.parts()[1], finder(table, *table.parts())) for table in RISKS])


def cell(own: np.ndarray) -> str:
    return "{:.3f} / {:.3f} / {:.2f} / {:.3g} / {:.2f}".format(*own)


def print_comparison() -> None:
    results = {"PATTERNS": measured(ours), "pysubgroup": measured(peer)}
    rows = [[table.name, *(cell(each[place]) for each in results.values())] for place, table in enumerate(RISKS)]
    overall = ([*np.nanmean(each[:, :-1], axis=0), each[:, -1].sum()] for each in results.values())
    rows.append(["**mean**, and all the seconds", *map(cell, overall)])
    print_table(["first quality / mean quality / overlap / subgroups / CPU s", *results], rows)


def print_shuffled() -> None:
    empty = 0
    for table in RISKS:
        training, test = table.parts()
        training = training.assign(**{table.target: np.random.default_rng(0).permutation(training[table.target])})
        empty += not ours(table, training, test).covers
    print_table(["shuffled target", f"no pattern, of {len(RISKS)}"], [["PATTERNS", empty]])


def print_million(folder: Path) -> None:
    with inductdb.connect() as db:
        db.execute(f"{(folder / 'planted.sql').read_text()}; CREATE TABLE t AS FROM planted(1000000, 1)")

        def cpu(statement: str) -> float:
            started = time.process_time()
            db.execute(statement)
            return time.process_time() - started

        rows = []
        for roles in ("TARGET class", "TARGET class RISK 'c'", "QUANTITY x4"):
            runs = [(cpu(f"PATTERNS t {roles}"), cpu(f"LEARN RULES FROM t {roles}")) for _ in range(3)]
            rows.append([roles, *map(median, zip(*runs, strict=True))])
    print_table(["a million rows, CPU s", "PATTERNS", "LEARN RULES"], rows)


def main() -> None:
    folder = data_folder(__doc__)
    with threadpool_limits(1):
        print_comparison()
        print_shuffled()
    print_million(folder)


if __name__ == "__main__":
    main()
