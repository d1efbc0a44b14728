"""Classes, risks and quantities on real tables, beside the peers, all in one run. It draws the README's plot."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sklearn import metrics
from threadpoolctl import threadpool_limits

from benchmarks.field_peers import Fitted, answers, cart, figs, fitted, ours, peers
from benchmarks.field_tables import QUANTITIES, RISKS, Table
from benchmarks.measure import print_table

PLOT = Path(__file__).parent.parent / "docs" / "budgets.svg"
BALANCED = "anneal(weights = balanced)"
BUDGETS = (5, 10, 15, 20, 30, 40, 60)

Results = dict[str, list[Fitted]]


def error(actual: np.ndarray, risks: np.ndarray, training: np.ndarray) -> float:
    return 100 * float(((risks > 0.5) != actual).mean())


def balanced_error(actual: np.ndarray, risks: np.ndarray, training: np.ndarray) -> float:
    """A peer's risks are cut at the training rate, which is what balanced weights come to."""
    return 100 * (1 - metrics.balanced_accuracy_score(actual, risks > training.mean()))


MEASURES: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], float]] = {
    "error": error,
    "balanced error": balanced_error,
    "AUC": lambda actual, risks, _: metrics.roc_auc_score(actual, risks),
    "log loss": lambda actual, risks, _: metrics.log_loss(actual, risks),
    "R²": lambda actual, amounts, _: metrics.r2_score(actual, amounts),
}


def measured(table: Table, fit: Fitted, measures: Sequence[str]) -> list[float]:
    """Each measure, and then the conditions."""
    training, test = (answers(table, part) for part in table.parts())
    return [*(MEASURES[each](test, fit.predictions, training) for each in measures), fit.conditions]


def means(tables: Sequence[Table], fits: list[Fitted], measures: Sequence[str]) -> list[float]:
    return np.mean([measured(*each, measures) for each in zip(tables, fits, strict=True)], axis=0).tolist()


def cell(figures: Sequence[float]) -> str:
    return " / ".join([*(f"{each:#.4g}" for each in figures[:-1]), f"{figures[-1]:,.1f}".removesuffix(".0")])


def print_results(tables: Sequence[Table], results: Results, measures: Sequence[str]) -> None:
    rows = [
        [table.name, *(cell(measured(table, fits[place], measures)) for fits in results.values())]
        for place, table in enumerate(tables)
    ]
    rows.append(["**mean**", *(cell(means(tables, fits, measures)) for fits in results.values())])
    rows.append(["CPU seconds", *(f"{sum(fit.cpu for fit in fits):.1f}" for fits in results.values())])
    print_table([" / ".join([*measures, "conditions"]), *results], rows)


def by_budget(tables: Sequence[Table], measure: str, has_figs: bool) -> dict[str, list[list[float]]]:
    """Prints and returns the mean of a measure, and of the conditions used, for each budget."""
    sized = {"points": lambda budget: ours(f"points(budget = {budget})"), "CART": cart}
    if has_figs:
        sized["FIGS"] = figs
    curves = {
        name: [means(tables, fitted(peer(budget), tables), [measure]) for budget in BUDGETS]
        for name, peer in sized.items()
    }
    rows = zip(BUDGETS, *(map(cell, curve) for curve in curves.values()), strict=True)
    print_table([f"budget: {measure} / conditions", *curves], rows)
    return curves


def plot(curves: dict[str, list[list[float]]], risks: Results) -> None:
    from matplotlib import pyplot, rcParams

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "budgets", "font.family": "sans-serif"})
    figure, axes = pyplot.subplots(figsize=(6.4, 3.8), layout="constrained")
    single = {name: means(RISKS, fits, ["AUC"]) for name, fits in risks.items() if name not in curves}
    for name, curve in (curves | {"anneal": [single.pop("anneal")]}).items():
        colour = "#0072b2" if name.islower() else "#777777"
        axes.plot([each[1] for each in curve], [each[0] for each in curve], "o-", color=colour, markersize=4)
        axes.annotate(name, curve[-1][::-1], (5, -10), textcoords="offset points", color=colour)
    best = max(single, key=lambda name: single[name][0])
    for name, (auc, size) in single.items():
        axes.axhline(auc, color="#777777", linestyle=":", linewidth=1)
        label = f"{name.replace('linear', 'logistic regression')}, {size:,.0f} parts"
        axes.annotate(label, (69, auc), (0, 3 if name == best else -10), textcoords="offset points", ha="right")
    axes.set(xlim=(0, 70), xlabel="conditions in the model, for budgets from 5 to 60", ylabel="AUC on held-out rows")
    axes.set_title("Means over ten real tables; inductdb in blue. Upper left is better.", fontsize=10)
    axes.margins(y=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT, metadata={"Date": None, "Creator": None})


def print_shuffled() -> None:
    """With the target shuffled there is nothing to find."""
    learners = {
        "classes": ours("anneal", classes=True),
        "classes, balanced": ours(BALANCED, classes=True),
        "risk": ours("anneal"),
        "scorecard": ours("points"),
    }
    empty = dict.fromkeys(learners, 0)
    for table in RISKS:
        training, test = table.parts()
        training = training.assign(**{table.target: np.random.default_rng(0).permutation(training[table.target])})
        for name, learner in learners.items():
            empty[name] += learner(table, training, test).conditions == 0
    print_table(["shuffled target", f"the ELSE or START alone, of {len(RISKS)}"], empty.items())


def main() -> None:
    warnings.simplefilter("ignore", FutureWarning)  # of scikit-learn's coming defaults
    others = peers()
    learners = {"points": ours("points"), "anneal": ours("anneal")} | others
    with threadpool_limits(1):
        risks = {name: fitted(peer, RISKS) for name, peer in learners.items()}
        print_results(RISKS, risks, ["AUC", "log loss"])
        for learner, measure in (("anneal", "error"), (BALANCED, "balanced error")):
            classes = fitted(ours(learner, classes=True), RISKS)
            print_results(RISKS, {"anneal": classes} | {name: risks[name] for name in others}, [measure])
        print_results(QUANTITIES, {name: fitted(peer, QUANTITIES) for name, peer in learners.items()}, ["R²"])
        print_shuffled()
        plot(by_budget(RISKS, "AUC", "FIGS" in others), risks)
        by_budget(QUANTITIES, "R²", "FIGS" in others)


if __name__ == "__main__":
    main()
