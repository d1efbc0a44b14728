"""CLUSTER beside scikit-learn's k-means, its choice of the number of groups, and its time on a million rows."""

import argparse
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import inductdb
from benchmarks.measure import print_table, seconds
from inductdb.sql_text import literal

TUNED_ON = "iris wine breast_cancer zoo vote soybean glass cleveland mushroom vehicle led7 hepatitis"
OTHERS = "bupa german heart horse_colic pima sonar tic_tac_toe cars hayes_roth lenses"
_N_GENERATED = 50


def plain_points(rows: pd.DataFrame) -> np.ndarray:
    """Standardised numbers, with the mean for a missing one, and a flag for each category, missing ones included."""
    numbers = rows.select_dtypes("number").astype(float)
    standardised = ((numbers - numbers.mean()) / numbers.std(ddof=0)).fillna(0)
    flags = [pd.get_dummies(rows[name].astype(object), dummy_na=True) for name in rows if name not in numbers]
    return pd.concat([standardised, *flags], axis=1).to_numpy(float)


def distance(points: np.ndarray, groups: np.ndarray) -> float:
    return sum(
        float(((points[groups == each] - points[groups == each].mean(axis=0)) ** 2).sum()) for each in set(groups)
    )


def time_ratio(db: inductdb.Database, first: str, second: str) -> float:
    """Return the median time of one statement over that of another. The first run of each is not counted."""
    runs = [[seconds(partial(db.execute, script)) for script in (first, second)] for _ in range(4)]
    first_seconds, second_seconds = np.median(runs[1:], axis=0)
    return float(first_seconds / second_seconds)


def print_distances(data: Path, names: str) -> None:
    figures = {}
    for name in names.split():
        with inductdb.connect() as db:
            db.execute(f"IMPORT {literal(str(data / f'{name}.csv'))} INTO t")
            rows = db.execute("FROM t").df()
            classes, n_groups = rows.pop("class"), db.execute("SELECT count(DISTINCT class) FROM t").rows[0][0]
            clustering = f"CLUSTER t IGNORE (class) GROUPS {n_groups} AS m"
            ratio = time_ratio(db, clustering, "LEARN RULES FROM t")
            [(conditions,)] = db.execute("SELECT conditions FROM induct.models WHERE name = 'm' LIMIT 1").rows
            groups = db.execute("PREDICT t USING m").df().prediction.to_numpy()
        points = plain_points(rows)
        kmeans = KMeans(n_groups, n_init=100, random_state=0).fit(points).labels_
        indexes = (adjusted_rand_score(classes, each) for each in (groups, kmeans))
        figures[name] = [distance(points, groups) / distance(points, kmeans), conditions, *indexes, ratio]
    figures["**mean**"] = [fmean(column) for column in zip(*figures.values(), strict=True)]
    header = [
        "data",
        "distance over k-means'",
        "conditions",
        "adjusted Rand index",
        "k-means'",
        "time over LEARN RULES",
    ]
    print_table(header, [(name, *(f"{figure:.3f}" for figure in row)) for name, row in figures.items()])


def generated(seed: int, n_groups: int) -> pd.DataFrame:
    """Return a table of mixed types with some groups, or with independent, single-peaked columns if `n_groups` is 1.

    Three to six numbers and one to three categories tell the groups apart. Up to four more columns are noise.
    """
    rng = np.random.default_rng(seed)
    n_rows, n_numbers = int(rng.integers(300, 3000)), int(rng.integers(3, 7))
    groups = rng.choice(n_groups, n_rows, p=rng.dirichlet(np.full(n_groups, 12)))
    while True:  # until the centres are at least four standard deviations apart
        centres = rng.normal(0, 3, (n_groups, n_numbers))
        if (np.linalg.norm(centres[:, None] - centres, axis=2) + 4 * np.eye(n_groups)).min() >= 4:
            break
    columns = {f"x{index}": centres[groups, index] + rng.normal(size=n_rows) for index in range(n_numbers)}
    for index in range(rng.integers(1, 4)):
        usual = rng.integers(4, size=n_groups)[groups]
        values = np.where(rng.random(n_rows) < 0.8, usual, rng.integers(4, size=n_rows))
        columns[f"k{index}"] = np.char.add("v", values.astype(str))
    noises = [
        rng.normal,
        rng.lognormal,
        rng.exponential,
        rng.uniform,
        partial(rng.poisson, 3),
        partial(rng.choice, list("abc")),
    ]
    for index in range(rng.integers(5)):
        columns[f"noise{index}"] = noises[rng.integers(len(noises))](size=n_rows)
    return pd.DataFrame(columns)


def print_counts(first_seed: int) -> None:
    n_found = n_denied = 0
    with inductdb.connect() as db:
        for seed in range(first_seed, first_seed + _N_GENERATED):
            n_groups = 2 + seed % 5
            db.register("t", generated(seed, n_groups))
            result = db.execute("CLUSTER t")
            n_found += result.df()["size"][0] == n_groups and "no real groups" not in str(result.notices)
            db.register("t", generated(seed, 1))
            n_denied += "no real groups" in str(db.execute("CLUSTER t").notices)
    print_table(
        ["without GROUPS", f"of {_N_GENERATED}"], [("the planted number", n_found), ("no real groups", n_denied)]
    )


def print_scale(data: Path) -> None:
    with inductdb.connect() as db:
        db.execute((data / "planted.sql").read_text(encoding="utf-8"))
        db.execute("CREATE TABLE t AS FROM planted(1000000, 1)")
        rows = [
            (
                clause or "without GROUPS",
                f"{time_ratio(db, f'CLUSTER t IGNORE (class) {clause}', 'LEARN RULES FROM t'):.2f}",
            )
            for clause in ("GROUPS 3", "GROUPS 8", "")
        ]
    print_table(["1,000,000 rows of planted", "time over LEARN RULES"], rows)


def main() -> None:
    sections = ["distances", "counts", "scale"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the data sets, laid out as docs/benchmarks.md says")
    parser.add_argument("sections", nargs="*", default=sections, help=f"some of {', '.join(sections)}")
    arguments = parser.parse_args()
    if "distances" in arguments.sections:
        print_distances(arguments.data, TUNED_ON)
        print_distances(arguments.data, OTHERS)
    if "counts" in arguments.sections:
        print_counts(first_seed=1000)  # the seeds below 100 were tuned on
    if "scale" in arguments.sections:
        print_scale(arguments.data)


if __name__ == "__main__":
    main()
