"""Classes, risks and quantities on real tables, beside CART, a linear model and LightGBM, all in one run."""

import time
import warnings
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import inductdb
from benchmarks.field_tables import QUANTITIES, RISKS, Table
from benchmarks.measure import print_table
from inductdb.models import literal, quoted


class Fitted(NamedTuple):
    predictions: np.ndarray  # for the test rows: the risk, or the quantity
    conditions: int  # or splits, or weights
    cpu: float  # seconds of fitting


Peer = Callable[[Table, pd.DataFrame, pd.DataFrame], Fitted]


def answers(table: Table, rows: pd.DataFrame) -> np.ndarray:
    return (rows[table.target] if table.risk is None else rows[table.target] == table.risk).to_numpy(np.float64)


def ours(*, classes: bool = False, options: str = "") -> Peer:
    """The whole LEARN statement. A model of classes gives 1 for the value in question, and 0 for the other."""

    def fit(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> Fitted:
        roles = f"{'QUANTITY' if table.risk is None else 'TARGET'} {quoted(table.target)}"
        roles += "" if classes or table.risk is None else f" RISK {literal(table.risk)}"
        answer = f"prediction = {literal(table.risk)}" if classes else "prediction"
        with inductdb.connect() as db:
            for name, rows in (("training", training), ("test", test)):
                db.register("frame", rows)
                db.execute(f"SET threads = 1; CREATE TABLE {name} AS FROM frame")
            started = time.process_time()
            made = db.execute(f"LEARN anneal({options}) FROM training {roles} AS m")
            cpu = time.process_time() - started
            predicted = db.execute(f"SELECT CAST({answer} AS DOUBLE) FROM (PREDICT test USING m)").rows
        return Fitted(np.array(predicted)[:, 0], made.rows[0][made.columns.index("conditions")], cpu)

    return fit


def scikit(classifier: Callable[[], Any], regressor: Callable[[], Any], size: Callable[[Any], int]) -> Peer:
    """On one-hot text, and on scaled numbers with medians and marks where they are missing."""

    def fit(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> Fitted:
        numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
        encoder = make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        )
        model = make_pipeline(encoder, (regressor if table.risk is None else classifier)())
        started = time.process_time()
        model.fit(training.drop(columns=table.target), answers(table, training))
        cpu = time.process_time() - started
        predictions = model.predict(test) if table.risk is None else model.predict_proba(test)[:, 1]
        return Fitted(predictions, size(model[-1]), cpu)

    return fit


def boosted(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> Fitted:
    """LightGBM with 15 leaves at a rate of 0.05, for as many rounds as three folds call for."""
    inputs = pd.concat([training, test]).drop(columns=table.target)
    inputs = inputs.astype(dict.fromkeys(inputs.select_dtypes(exclude=["number", "bool"]), "category"))
    inputs.columns = [f"x{place}" for place in range(inputs.shape[1])]
    objective = "regression" if table.risk is None else "binary"
    settings = {"objective": objective, "num_leaves": 15, "learning_rate": 0.05, "num_threads": 1, "verbose": -1}
    started = time.process_time()
    rows = lightgbm.Dataset(inputs[: len(training)], answers(table, training), free_raw_data=False)
    stopping = [lightgbm.early_stopping(30, verbose=False)]
    curves = lightgbm.cv(settings, rows, 1500, nfold=3, stratified=table.risk is not None, callbacks=stopping)
    model = lightgbm.train(settings, rows, len(next(iter(curves.values()))))
    cpu = time.process_time() - started
    return Fitted(model.predict(inputs[len(training) :]), int(model.feature_importance("split").sum()), cpu)


_TREE = {"max_leaf_nodes": 21, "min_samples_leaf": 20, "random_state": 0}
PEERS = {
    "CART": scikit(
        lambda: DecisionTreeClassifier(**_TREE), lambda: DecisionTreeRegressor(**_TREE), lambda m: m.get_n_leaves() - 1
    ),
    "linear": scikit(
        lambda: LogisticRegressionCV(Cs=6, cv=3, scoring="neg_log_loss", max_iter=300),
        lambda: RidgeCV(np.logspace(-2, 4, 13)),
        lambda model: model.coef_.size,
    ),
    "LightGBM": boosted,
}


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


def fitted(peer: Peer, tables: Sequence[Table]) -> list[Fitted]:
    peer(tables[-1], *tables[-1].parts())  # unmeasured, to load or compile whatever it needs
    return [peer(table, *table.parts()) for table in tables]


def print_results(tables: Sequence[Table], results: dict[str, list[Fitted]], measures: Sequence[str]) -> None:
    """A cell has each measure, and then the conditions."""

    def measured(table: Table, fit: Fitted) -> list[float]:
        training, test = (answers(table, part) for part in table.parts())
        return [*(MEASURES[each](test, fit.predictions, training) for each in measures), fit.conditions]

    figures = {name: list(map(measured, tables, fits)) for name, fits in results.items()}

    def cell(row: Sequence[float]) -> str:
        return " / ".join([*(f"{each:#.4g}" for each in row[:-1]), f"{row[-1]:,.1f}".removesuffix(".0")])

    rows = [[table.name, *(cell(each[place]) for each in figures.values())] for place, table in enumerate(tables)]
    rows.append(["**mean**", *(cell(list(map(fmean, zip(*each, strict=True)))) for each in figures.values())])
    rows.append(["CPU seconds", *(f"{sum(fit.cpu for fit in fits):.1f}" for fits in results.values())])
    print_table([" / ".join([*measures, "conditions"]), *results], rows)


def print_shuffled() -> None:
    """With the target shuffled there is nothing to find."""
    learners = {
        "classes": ours(classes=True),
        "classes, balanced": ours(classes=True, options="weights = balanced"),
        "risk": ours(),
    }
    empty = dict.fromkeys(learners, 0)
    for table in RISKS:
        training, test = table.parts()
        training = training.assign(**{table.target: np.random.default_rng(0).permutation(training[table.target])})
        for name, learner in learners.items():
            empty[name] += learner(table, training, test).conditions == 0
    print_table(["shuffled target", f"the ELSE alone, of {len(RISKS)}"], empty.items())


def main() -> None:
    warnings.simplefilter("ignore", FutureWarning)  # of scikit-learn's coming defaults
    with threadpool_limits(1):
        peers = {name: fitted(peer, RISKS) for name, peer in PEERS.items()}
        print_results(RISKS, {"anneal": fitted(ours(), RISKS)} | peers, ["AUC", "log loss"])
        print_results(RISKS, {"anneal": fitted(ours(classes=True), RISKS)} | peers, ["error"])
        balanced = fitted(ours(classes=True, options="weights = balanced"), RISKS)
        print_results(RISKS, {"anneal": balanced} | peers, ["balanced error"])
        estimators = {"anneal": ours()} | PEERS
        print_results(QUANTITIES, {name: fitted(peer, QUANTITIES) for name, peer in estimators.items()}, ["R²"])
        print_shuffled()


if __name__ == "__main__":
    main()
