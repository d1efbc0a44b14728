"""VALIDATE: how often its checks fail on sound models and on planted faults, and its time beside TEST."""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import inductdb
from benchmarks.field_tables import QUANTITIES, RISKS, Table
from benchmarks.measure import print_table, seconds
from inductdb.sql_text import literal, quoted

_LARGE_ROWS = 1_000_000


def _load(db: inductdb.Database, name: str, rows: pd.DataFrame) -> None:
    db.register("frame", rows)
    db.execute(f"CREATE OR REPLACE TABLE {name} AS FROM frame")


def _verdicts(db: inductdb.Database, rows: pd.DataFrame) -> dict[str, bool]:
    """Return whether each check that could be made has passed. Several failed rules are one failed check."""
    _load(db, "test", rows)
    return dict(
        db.execute('SELECT "check", bool_and(passed) FROM (VALIDATE m ON test) WHERE passed NOTNULL GROUP BY 1').rows
    )


def _with_faults(
    table: Table, training: pd.DataFrame, test: pd.DataFrame, column: str
) -> dict[str, tuple[str, pd.DataFrame]]:
    """Return, for each fault, the check that should fail and the test rows that have it."""
    rng, target = np.random.default_rng(0), test[table.target]
    faults = {
        "training rows": ("overlap", training),
        "shared keys": ("overlap", test.assign(customer_id=rng.choice(training.customer_id, len(test)))),
        "a shuffled target": ("baseline", test.assign(**{table.target: rng.permutation(target)})),
        "a column gone missing": (
            "drift",
            test.assign(**{column: test[column].convert_dtypes().where([False] * len(test))}),
        ),
    }
    if table.risk is not None:
        cases, others = test[target == table.risk], test[target != table.risk]
        doubled = pd.concat([cases, others.sample(len(test) // 2 - len(cases), random_state=0)])
        faults["a doubled base rate"] = "calibration", doubled
    return faults


def print_checks() -> None:
    """Each row gets a `customer_id` of its own, which the learner is told to ignore."""
    rows, n_checks, n_failed, planted, found = [], 0, 0, Counter[str](), Counter[str]()
    for table in [*RISKS, *QUANTITIES]:
        training, test = table.parts()
        training, test = training.assign(customer_id=training.index), test.assign(customer_id=-1 - test.index)
        target = quoted(table.target)
        roles = f"QUANTITY {target}" if table.risk is None else f"TARGET {target} RISK {literal(table.risk)}"
        with inductdb.connect() as db:
            _load(db, "training", training)
            db.execute(f"LEARN SCORECARD FROM training {roles} IGNORE (customer_id) AS m")
            verdicts = _verdicts(db, test)
            [(column,)] = db.execute("SELECT attribute FROM induct.conditions ORDER BY rule, position LIMIT 1").rows
            missed = []
            for fault, (check, faulty) in _with_faults(table, training, test, column).items():
                is_found = _verdicts(db, faulty).get(check) is False
                planted[fault] += 1
                found[fault] += is_found
                missed += [] if is_found else [fault]
        failed = [check for check, passed in verdicts.items() if not passed]
        n_checks, n_failed = n_checks + len(verdicts), n_failed + len(failed)
        rows.append((table.name, len(verdicts), ", ".join(failed), ", ".join(missed)))
    print_table(["table", "checks", "failed", "faults missed"], [*rows, ("**all**", n_checks, n_failed, "")])
    print_table(["fault", "tables", "found"], [(fault, planted[fault], found[fault]) for fault in planted])


def print_times(data: Path) -> None:
    rows = []
    with inductdb.connect() as db:
        db.execute((data / "planted.sql").read_text(encoding="utf-8"))
        db.execute(f"CREATE TABLE test AS FROM planted({_LARGE_ROWS}, 2)")
        *_, target = db.execute("FROM test LIMIT 0").columns
        [(value,)] = db.execute(f"SELECT min({target}) FROM test").rows
        learners = {"rules": "RULES FROM training", "card": f"SCORECARD FROM training RISK {literal(value)}"}
        for n_training in (_LARGE_ROWS // 10, _LARGE_ROWS):
            db.execute(f"CREATE OR REPLACE TABLE training AS FROM planted({n_training}, 1)")
            for kind, learner in learners.items():
                db.execute(f"LEARN {learner} AS {kind}")
                scripts = f"TEST {kind} ON test", f"VALIDATE {kind} ON test"
                runs = [[seconds(partial(db.execute, script)) for script in scripts] for _ in range(5)]
                testing, validating = np.median(runs, axis=0)
                rows.append(
                    (kind, f"{n_training:,}", *(f"{each:.2f}" for each in (testing, validating, validating / testing)))
                )
    print_table([f"on {_LARGE_ROWS:,} rows", "training rows", "TEST seconds", "VALIDATE", "ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds planted.sql")
    parser.add_argument("sections", nargs="*", default=["checks", "times"], help="checks, times or both")
    arguments = parser.parse_args()
    if "checks" in arguments.sections:
        print_checks()
    if "times" in arguments.sections:
        print_times(arguments.data)


if __name__ == "__main__":
    main()
