"""AQDT's trees, made from each learner's rules, against C4.5's."""

from functools import partial
from pathlib import Path

import numpy as np

import inductdb
from benchmarks.datasets import HIDER_PAPER, MONKS, load
from benchmarks.measure import data_folder, ours, print_comparison, print_table, seconds
from inductdb.learners.registry import Learner
from inductdb.sql_text import literal

RULE_LEARNERS = ("anneal", "hider", "aq")


def conversion(folder: Path, name: str, learner: str, clause: str) -> list[float]:
    """The tree's leaves and fidelity, and the seconds of the two statements, once their kernels are loaded."""
    statements = f"LEARN {learner} FROM t AS r", f"AQDT r {clause} AS tree"
    with inductdb.connect() as db:
        db.execute(f"IMPORT {literal(str(folder / f'{name}.csv'))} INTO t; {';'.join(statements)}")
        times = [seconds(partial(db.execute, each)) for each in statements]
        [facts] = db.execute("SELECT size, fidelity FROM (SHOW MODELS) WHERE name = 'tree'").rows
    return [*facts, *times]


def print_conversions(folder: Path) -> None:
    runs = [(HIDER_PAPER, each, clause) for each in RULE_LEARNERS for clause in ("", "FIDELITY 0.99")]
    rows = []
    for names, learner, clause in [*runs, (["letter"], "anneal", "")]:
        leaves, fidelity, learning, converting = np.array(
            [conversion(folder, each, learner, clause) for each in names]
        ).T
        title = f"{learner} on {'the 18' if len(names) > 1 else names[0]}; AQDT {clause}".strip()
        rows.append([title, leaves.mean(), f"{fidelity.min():.3f}", learning.max(), converting.max()])
    print_table(["statements", "mean leaves", "least fidelity", "most seconds to learn", "to convert"], rows)


def main() -> None:
    folder = data_folder(__doc__)
    print_conversions(folder)
    learners = {}
    for name in RULE_LEARNERS:
        rules = Learner.of(name)
        learners |= {name: [ours(rules)], f"aqdt({name})": [ours(Learner.of("aqdt", rules=rules))]}
    learners["c45"] = [ours(Learner.of("c45"))]
    print_comparison([load(folder, name) for name in HIDER_PAPER], learners)
    looser = {
        f"aqdt({name}), fidelity {fidelity}": [ours(Learner.of("aqdt", rules=Learner.of(name), fidelity=fidelity))]
        for name, fidelity in (("hider", 0.98), ("aq", 0.96))
    }
    print_comparison([load(folder, name) for name in HIDER_PAPER], looser)
    theory = {"aq theory": [ours(Learner.of("aq", mode="theory"))]}
    print_comparison([load(folder, name) for name in MONKS], theory | learners)


if __name__ == "__main__":
    main()
