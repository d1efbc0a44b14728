"""REVISE beside learning afresh, and DRIFT, on the real tables: python -m benchmarks.revision"""

import argparse
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import inductdb
from benchmarks.field_tables import QUANTITIES, RISKS, Table
from benchmarks.measure import print_table
from inductdb.sql_text import literal, quoted

_VALIDATION_SHARE = 0.3


class Case(NamedTuple):
    kind: str
    tables: Sequence[Table]
    measure: str  # in per cent
    is_class: bool = False

    def roles(self, table: Table) -> str:
        if table.risk is None:
            return f"QUANTITY {quoted(table.target)}"
        return f"TARGET {quoted(table.target)}" + ("" if self.is_class else f" RISK {literal(table.risk)}")


CASES = {
    "classes": Case("RULES", RISKS, "error", is_class=True),
    "risks": Case("RULES", RISKS, "auc"),
    "quantities": Case("RULES", QUANTITIES, "r2"),
    "risk_cards": Case("SCORECARD", RISKS, "auc"),
    "quantity_cards": Case("SCORECARD", QUANTITIES, "r2"),
}


@contextmanager
def database(table: Table, seed: int, *, validating: bool) -> Iterator[Any]:
    """With the tables training, half and test. When validating, all three come from the training part."""
    training, test = table.parts()
    random = np.random.default_rng(seed)
    if validating:
        is_held = random.random(len(training)) < _VALIDATION_SHARE
        training, test = training[~is_held], training[is_held]
    parts: dict[str, pd.DataFrame] = {"training": training, "half": training[random.random(len(training)) < 0.5]}
    with inductdb.connect() as db:
        for name, rows in (parts | {"test": test}).items():
            db.register("frame", rows)
            db.execute(f"SET threads = 1; CREATE TABLE {name} AS FROM frame")
        yield db


def cpu_of(db: Any, statement: str) -> float:
    started = time.process_time()
    db.execute(statement)
    return time.process_time() - started


def rules_of(db: Any, case: Case, name: str) -> list[tuple[Any, ...]]:
    """Each rule's condition and class, or for an estimate its condition. Those that every model has do not count."""
    columns, relation = "condition" + ", class" * case.is_class, "rules" if case.kind == "RULES" else "points"
    rows: list[tuple[Any, ...]] = db.execute(f"SELECT {columns} FROM induct.{relation} WHERE model = '{name}'").rows
    return [row for row in rows if row[0] != "TRUE"] or rows


def figures(db: Any, case: Case) -> list[float]:
    """Of the models `old`, `revised` and `afresh`: the rules kept, the decisions changed, and the measure."""
    old, [(rows,)] = rules_of(db, case, "old"), db.execute("SELECT count(*) FROM test").rows
    kept, changed = [], []
    for name in ("revised", "afresh"):
        new = rules_of(db, case, name) + [old[0]] * (old[0][0] == "TRUE")
        kept.append(sum(rule in new for rule in old) / len(old))
        changed.append(db.execute(f"SELECT coalesce(sum(rows), 0) FROM (DIFF old, {name} ON test)").rows[0][0] / rows)
    measure = "1 - accuracy" if case.is_class else case.measure
    tests = [db.execute(f"SELECT {measure} FROM (TEST {name} ON test)") for name in ("old", "revised", "afresh")]
    return [100 * each for each in (*kept, *changed * case.is_class, *(result.rows[0][0] for result in tests))]


def revisions(name: str, case: Case, seeds: int, *, validating: bool) -> None:
    def trial(table: Table, seed: int) -> list[float]:
        with database(table, seed, validating=validating) as db:
            db.execute(f"LEARN {case.kind} FROM half {case.roles(table)} AS old")
            revising = cpu_of(db, "REVISE old ON training AS revised")
            learning = cpu_of(db, f"LEARN {case.kind} FROM training {case.roles(table)} AS afresh")
            return [*figures(db, case), revising, learning]

    rows = [np.mean([trial(table, seed) for seed in range(seeds)], axis=0).tolist() for table in case.tables]
    header = [name, "kept %", "afresh", *["changed %", "afresh"] * case.is_class]
    header += [f"{case.measure} % before", "revised", "afresh", "CPU s", "afresh"]
    named = [[table.name, *row] for table, row in zip(case.tables, rows, strict=True)]
    print_table(header, [*named, ["**mean**", *np.mean(rows, axis=0).tolist()]])


def spoilings(column: str, *, is_number: bool) -> dict[str, str]:
    luck = "md5_number_lower(CAST(rowid AS VARCHAR)) % 10"
    missing = {"half missing": f"if({luck} < 5, NULL, {column})"}
    if is_number:
        return {"shifted by 1 sd": f"{column} + stddev_pop({column}) OVER ()", "times 10": f"10 * {column}", **missing}
    return missing | {"a fifth new": f"if({luck} < 2, 'a new value', CAST({column} AS VARCHAR))"}


def drifts() -> None:
    flagged: dict[str, list[bool]] = {"unchanged": [], "unchanged, and is the prediction": []}
    for case in (CASES["risks"], CASES["quantities"]):
        for table in case.tables:
            with database(table, 0, validating=False) as db:
                db.execute(f"LEARN RULES FROM training {case.roles(table)} AS m")
                types = dict(db.execute("SELECT column_name, column_type FROM (DESCRIBE test)").rows)
                findings = "SELECT name, drifted FROM (DRIFT m ON {}) WHERE kind = 'attribute'"
                [(has_moved,)] = db.execute("SELECT drifted FROM (DRIFT m ON test) WHERE kind = 'prediction'").rows
                flagged["unchanged, and is the prediction"].append(has_moved)
                for name, drifted in db.execute(findings.format("test")).rows:
                    flagged["unchanged"].append(drifted)
                    for way, sql in spoilings(quoted(name), is_number=types[name] in ("BIGINT", "DOUBLE")).items():
                        if way != "a fifth new" or types[name] != "BOOLEAN":
                            spoilt = f"SELECT * REPLACE ({sql} AS {quoted(name)}) FROM test"
                            db.execute(f"CREATE OR REPLACE TABLE spoilt AS {spoilt}")
                            flagged.setdefault(way, []).append(dict(db.execute(findings.format("spoilt")).rows)[name])
    rows = [[way, len(each), sum(each), 100 * sum(each) / len(each)] for way, each in flagged.items()]
    print_table(["the column is", "columns", "flagged", "%"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*CASES, "drift"], help=f"some of {', '.join(CASES)} and drift")
    parser.add_argument("--seeds", type=int, default=1, help="halves to average over")
    parser.add_argument("--validate", action="store_true", help="leave the test parts unread, as for tuning")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "drift":
            drifts()
        else:
            revisions(part, CASES[part], arguments.seeds, validating=arguments.validate)


if __name__ == "__main__":
    main()
