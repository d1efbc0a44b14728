"""The tables of the HIDER paper: both our variants beside the paper's figures and recorded peers."""

from statistics import fmean

import numpy as np

from benchmarks.datasets import HIDER_PAPER, load, read_table
from benchmarks.measure import cart, cross_validated, data_folder, print_table, seeded
from inductdb.learners.registry import Learner


def main() -> None:
    folder = data_folder(__doc__)
    variants = [seeded(Learner.of("hider", variant=variant)) for variant in ("tuned", "published")]
    printed = {row["dataset"]: row for row in read_table(folder / "published.csv")}
    peers = {(row["peer"], row["dataset"]): row for row in read_table(folder / "peers.csv")}
    rows, cpu = [], np.zeros(3)
    for name in HIDER_PAPER:
        data, paper, j48 = load(folder, name), printed[name], peers["weka_j48", name]
        tuned, published, tree = (cross_validated(data, fits) for fits in [*variants, [cart] * 3])
        cpu += tuned.cpu, published.cpu, tree.cpu
        errors = [tuned.error, published.error, paper["hider_error_pct"], paper["c45_error_pct"], j48["error_pct"]]
        sizes = [tuned.size, published.size, paper["hider_rules"], paper["c45_rules"], j48["rules"]]
        rows.append([name, *map(float, [*errors, *sizes, tuned.conditions, published.conditions])])
    others = ["published", "paper", "C4.5", "J48"]
    header = ["data set", "error: tuned", *others, "rules: tuned", *others, "conditions: tuned", "published"]
    print_table(header, [*rows, ["**mean**", *map(fmean, list(zip(*rows, strict=True))[1:])]])
    ratios = "{:.0f} (tuned) and {:.0f} (published)".format(*cpu[:2] / cpu[2])
    print(f"\nThe 180 fits of a seed take {ratios} times the CPU time of scikit-learn's tree.")


if __name__ == "__main__":
    main()
