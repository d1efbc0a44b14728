"""The tables of the HIDER paper: ours beside the published figures and recorded peers."""

from statistics import fmean

from benchmarks.datasets import HIDER_PAPER, load, read_table
from benchmarks.measure import cart, cross_validated, data_folder, print_table, seeded
from inductdb.learners.registry import Learner


def main() -> None:
    folder, fits = data_folder(__doc__), seeded(Learner.of("hider"))
    published = {row["dataset"]: row for row in read_table(folder / "published.csv")}
    peers = {(row["peer"], row["dataset"]): row for row in read_table(folder / "peers.csv")}
    rows, own_cpu, cart_cpu = [], 0.0, 0.0
    for name in HIDER_PAPER:
        data, paper, j48 = load(folder, name), published[name], peers["weka_j48", name]
        own = cross_validated(data, fits)
        own_cpu, cart_cpu = own_cpu + own.cpu, cart_cpu + cross_validated(data, [cart] * 3).cpu
        errors = [own.error, paper["hider_error_pct"], paper["c45_error_pct"], j48["error_pct"]]
        sizes = [own.size, paper["hider_rules"], paper["c45_rules"], j48["rules"], own.conditions]
        rows.append([name, *map(float, errors + sizes)])
    header = ["data set", "error: ours", "paper", "C4.5", "J48", "rules: ours", "paper", "C4.5", "J48", "conditions"]
    print_table(header, [*rows, ["**mean**", *map(fmean, list(zip(*rows, strict=True))[1:])]])
    print(f"\nThe 180 fits of a seed take {own_cpu / cart_cpu:.0f} times the CPU time of scikit-learn's tree.")


if __name__ == "__main__":
    main()
