"""The EES paper's experiment: random rules counted by the index, and by a compiled row scan that exits early."""

from collections.abc import Callable
from statistics import geometric_mean
from timeit import repeat

import numpy as np
from inductdb.ees.scan import scan_counts, scan_rows, scan_rules

from benchmarks.datasets import load, read_table
from benchmarks.measure import data_folder, print_table
from inductdb.ees.bitmaps import count_rules
from inductdb.ees.index import CodedRule, Ees

RULES = 1000


def random_rule(ees: Ees, conditions: int, row: int | None, draw: np.random.Generator) -> CodedRule:
    """Uniform intervals and sets on random attributes, widened to cover a row if one is given."""
    rule = {}
    for attribute in draw.permutation(len(ees.bins))[:conditions].tolist():
        codes = np.arange(ees.bins[attribute].n_bins + 1)
        own = [] if row is None else [ees.binned[attribute, row]]
        if ees.nominal[attribute]:
            rule[attribute] = (draw.random(len(codes)) < 0.5) | np.isin(codes, own or draw.integers(len(codes) - 1))
        else:
            ends = [*draw.integers(len(codes) - 1, size=2), *own]
            rule[attribute] = (codes >= min(ends)) & (codes <= max(ends))
    return rule


def speed_up(ees: Ees, conditions: Callable[[], int], draw: np.random.Generator) -> float:
    rows = [int(draw.integers(len(ees.dataset))) if at % 2 else None for at in range(RULES)]
    rules = [random_rule(ees, conditions(), row, draw) for row in rows]
    by_index, by_scan = np.zeros((2, RULES, len(ees.dataset.class_counts)), dtype=np.int64)
    indexed = (ees.bitmaps, *ees.spans(rules), np.empty(ees.n_words, dtype=np.uint64), by_index)
    scanned = (scan_rows(ees), ees.dataset.labels, scan_rules(rules), by_scan)
    count_rules(*indexed)
    scan_counts(*scanned)
    assert (by_index == by_scan).all()
    scan_time = min(repeat(lambda: scan_counts(*scanned), number=1, repeat=9))
    return scan_time / min(repeat(lambda: count_rules(*indexed), number=1, repeat=9))


def main() -> None:
    folder, draw, rows = data_folder(__doc__), np.random.default_rng(0), []
    for paper in read_table(folder / "published.csv"):
        if paper["ees_time_saved_pct"]:
            ees = Ees(load(folder, paper["dataset"]).dataset)
            short, full = (speed_up(ees, size, draw) for size in (lambda: draw.integers(1, 6), ees.bins.__len__))
            rows.append([paper["dataset"], short, full, 100 / (100 - float(paper["ees_time_saved_pct"]))])
    rows.append(["**geometric mean**", *map(geometric_mean, list(zip(*rows, strict=True))[1:])])
    header = ["data set", "1 to 5 conditions", "all attributes", "the paper"]
    print_table(header, ([name, *(f"{ratio:.1f}" for ratio in ratios)] for name, *ratios in rows))


if __name__ == "__main__":
    main()
