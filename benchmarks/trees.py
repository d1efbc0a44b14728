"""AQDT's trees, made from AQ's and HIDER's rules, against C4.5's."""

from pathlib import Path

import inductdb
from benchmarks.datasets import HIDER_PAPER, MONKS, load
from benchmarks.measure import Figures, Fit, data_folder, ours, print_comparison, print_table, seconds
from inductdb.ees.examples import Examples
from inductdb.learners.registry import Learner
from inductdb.models import literal
from inductdb.work import Work


def by_nodes(learner: Learner) -> Fit:
    """A fit that reports a tree's nodes in place of its conditions."""
    measured = ours(learner)

    def fit(training: Examples, test: Examples) -> Figures:
        return measured(training, test)._replace(conditions=len(list(learner.fit(training, Work()).root.walk())))

    return fit


def conversion(folder: Path, name: str) -> list[object]:
    with inductdb.connect() as db:
        db.execute(f"IMPORT {literal(str(folder / f'{name}.csv'))} INTO t; LEARN HIDER FROM t AS r")
        learning, converting = (
            seconds(lambda s=s: db.execute(s)) for s in ("LEARN HIDER FROM t AS r", "AQDT r AS tree")
        )
        facts = "SELECT size, options ->> 'exact', fidelity FROM induct.models WHERE name = 'tree'"
        [(leaves, exact, fidelity)] = db.execute(facts).rows
    return [name, leaves, "yes" if exact == "true" else "no", f"{fidelity:.3f}", learning, converting]


def main() -> None:
    folder, aq, hider = data_folder(__doc__), Learner.of("aq"), Learner.of("hider")
    header = ["HIDER's rules on", "leaves", "exact", "fidelity", "seconds to learn", "to convert"]
    print_table(header, (conversion(folder, name) for name in HIDER_PAPER))
    learners = {
        "aq": [ours(aq)],
        "aqdt(aq)": [by_nodes(Learner.of("aqdt", rules=aq))],
        "hider": [ours(hider)],
        "aqdt(hider)": [by_nodes(Learner.of("aqdt", rules=hider))],
        "c45": [by_nodes(Learner.of("c45"))],
    }
    print_comparison([load(folder, name) for name in HIDER_PAPER], learners)
    theory = {"aq theory": [ours(Learner.of("aq", mode="theory"))]}
    print_comparison([load(folder, name) for name in MONKS], theory | learners)


if __name__ == "__main__":
    main()
