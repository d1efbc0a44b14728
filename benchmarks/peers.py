"""Our learners beside Weka's J48, JRip and PART and scikit-learn's CART, on the same folds in one run."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.datasets import HELD_OUT, HIDER_PAPER, FoldedDataset, load
from benchmarks.measure import Figures, cart, cross_validated, data_folder, ours, overall, print_comparison, seeded
from benchmarks.weka import weka_learners
from inductdb.learners.registry import Learner

PLOT = Path(__file__).parent.parent / "docs" / "peers.svg"


def planted(folder: Path) -> FoldedDataset:
    """20,000 rows to learn from, and 100,000 fresh ones."""
    rows = "SELECT *, 'train' AS part FROM planted(20000, 1) UNION ALL SELECT *, 'test' FROM planted(100000, 2)"
    with TemporaryDirectory() as scratch, duckdb.connect() as connection:
        connection.execute((folder / "planted.sql").read_text())
        connection.sql(rows).to_csv(f"{scratch}/planted.csv")
        return load(Path(scratch), "planted")


def plot(totals: dict[str, Figures]) -> None:
    from matplotlib import pyplot, rcParams

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "peers", "font.family": "sans-serif"})
    figure, axes = pyplot.subplots(figsize=(6.4, 3.6), layout="constrained")
    for name, each in totals.items():
        colour = "#0072b2" if name.islower() else "#777777"
        axes.scatter(each.conditions, each.error, color=colour, s=45)
        axes.annotate(
            name,
            (each.conditions, each.error),
            (6, -10 if name.islower() else 4),
            textcoords="offset points",
            color=colour,
        )
    axes.set(xscale="log", xlabel="conditions in the model (log scale)", ylabel="cross-validated error, %")
    axes.set_title("Means over 18 UCI data sets; inductdb in blue. Lower left is better.", fontsize=10)
    axes.set_xticks(ticks := [10, 20, 50, 100, 200], map(str, ticks))
    axes.margins(0.12)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT, metadata={"Date": None, "Creator": None})


def main() -> None:
    folder = data_folder(__doc__)
    with weka_learners() as weka:
        learners = {"anneal": seeded(Learner.of("anneal")), **weka, "CART": [cart], "c45": [ours(Learner.of("c45"))]}
        tuned_on = [load(folder, name) for name in HIDER_PAPER]
        for fits in learners.values():  # unmeasured, so that Java's compiler and numba's have both done their work
            for data in tuned_on:
                cross_validated(data, fits[:1])
        totals = print_comparison(tuned_on, learners)
        for data_sets in ([load(folder, name) for name in HELD_OUT], [load(folder, "letter")], [planted(folder)]):
            print_comparison(data_sets, learners)
    others = {name: [ours(Learner.of(name))] for name in ("hider", "aq")}
    plot(totals | {name: overall([cross_validated(data, fits) for data in tuned_on]) for name, fits in others.items()})


if __name__ == "__main__":
    main()
