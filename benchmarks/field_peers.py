"""The learners that are run on the real tables: ours and the peers, each as a function from rows to predictions."""

import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import inductdb
from benchmarks.field_tables import Table
from inductdb.sql_text import literal, quoted


class Fitted(NamedTuple):
    predictions: np.ndarray  # for the test rows: the risk, or the quantity
    conditions: int  # or splits, or weights
    cpu: float  # seconds of fitting


Peer = Callable[[Table, pd.DataFrame, pd.DataFrame], Fitted]


def answers(table: Table, rows: pd.DataFrame) -> np.ndarray:
    return (rows[table.target] if table.risk is None else rows[table.target] == table.risk).to_numpy(np.float64)


def ours(learner: str, *, classes: bool = False) -> Peer:
    """The whole LEARN statement. A model of classes gives 1 for the value in question, and 0 for the other."""

    def fit(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> Fitted:
        roles = f"{'QUANTITY' if table.risk is None else 'TARGET'} {quoted(table.target)}"
        roles += "" if classes or table.risk is None else f" RISK {literal(table.risk)}"
        answer = f"prediction = {literal(table.risk)}" if classes else "prediction"
        return learn_and_predict(learner, roles, training, test, answer)

    return fit


def learn_and_predict(
    learner: str, roles: str, training: pd.DataFrame, test: pd.DataFrame, answer: str = "prediction"
) -> Fitted:
    """A row without an answer is predicted as NaN."""
    with inductdb.connect() as db:
        for name, rows in (("training", training), ("test", test)):
            db.register("frame", rows)
            db.execute(f"SET threads = 1; CREATE TABLE {name} AS FROM frame")
        started = time.process_time()
        made = db.execute(f"LEARN {learner} FROM training {roles} AS m")
        cpu = time.process_time() - started
        predicted = db.execute(f"SELECT CAST({answer} AS DOUBLE) FROM (PREDICT test USING m)").rows
    return Fitted(np.array(predicted, dtype=np.float64)[:, 0], made.rows[0][made.columns.index("conditions")], cpu)


def one_hot_encoder() -> Any:
    """One-hot text, and scaled numbers with medians and marks where they are missing."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )


def scikit(classifier: Callable[[], Any], regressor: Callable[[], Any], size: Callable[[Any], int]) -> Peer:
    def fit(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> Fitted:
        model = make_pipeline(one_hot_encoder(), (regressor if table.risk is None else classifier)())
        started = time.process_time()
        model.fit(training.drop(columns=table.target), answers(table, training))
        cpu = time.process_time() - started
        predictions = model.predict(test) if table.risk is None else model.predict_proba(test)[:, 1]
        return Fitted(predictions, size(model[-1]), cpu)

    return fit


def boosted(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> Fitted:
    objective = "regression" if table.risk is None else "binary"
    X, X_test = training.drop(columns=table.target), test.drop(columns=table.target)
    return boosted_predictions(objective, X, answers(table, training), X_test)


def boosted_predictions(
    objective: str, X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame, weights: np.ndarray | None = None
) -> Fitted:
    """LightGBM with 15 leaves at a rate of 0.05, for as many rounds as three folds call for."""
    inputs = pd.concat([X, X_test])
    inputs = inputs.astype(dict.fromkeys(inputs.select_dtypes(exclude=["number", "bool"]), "category"))
    inputs.columns = [f"x{place}" for place in range(inputs.shape[1])]
    settings = {"objective": objective, "num_leaves": 15, "learning_rate": 0.05, "num_threads": 1, "verbose": -1}
    started = time.process_time()
    rows = lightgbm.Dataset(inputs[: len(X)], y, weight=weights, free_raw_data=False)
    stopping = [lightgbm.early_stopping(30, verbose=False)]
    curves = lightgbm.cv(settings, rows, 1500, nfold=3, stratified=objective == "binary", callbacks=stopping)
    model = lightgbm.train(settings, rows, len(next(iter(curves.values()))))
    cpu = time.process_time() - started
    return Fitted(model.predict(inputs[len(X) :]), int(model.feature_importance("split").sum()), cpu)


def cart(splits: int) -> Peer:
    settings = {"max_leaf_nodes": splits + 1, "min_samples_leaf": 20, "random_state": 0}
    return scikit(
        lambda: DecisionTreeClassifier(**settings),
        lambda: DecisionTreeRegressor(**settings),
        lambda model: model.get_n_leaves() - 1,
    )


def figs(splits: int) -> Peer:
    from imodels import FIGSClassifier, FIGSRegressor

    return scikit(
        lambda: FIGSClassifier(max_rules=splits, random_state=0),
        lambda: FIGSRegressor(max_rules=splits, random_state=0),
        lambda model: model.complexity_,
    )


def explainable_boosting(table: Table, training: pd.DataFrame, test: pd.DataFrame) -> Fitted:
    """With 2 bags and 10 pairs. Its size is the cells of its tables."""
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if table.risk is None else ExplainableBoostingClassifier
    model = kind(outer_bags=2, interactions=10, n_jobs=1, random_state=0)
    started = time.process_time()
    model.fit(training.drop(columns=table.target), answers(table, training))
    cpu, inputs = time.process_time() - started, test.drop(columns=table.target)
    predictions = model.predict(inputs) if table.risk is None else model.predict_proba(inputs)[:, 1]
    return Fitted(predictions, sum(scores.size for scores in model.term_scores_), cpu)


def peers() -> dict[str, Peer]:
    """FIGS and EBM take part where the extra `peers` is installed."""
    linear = scikit(
        lambda: LogisticRegressionCV(Cs=6, cv=3, scoring="neg_log_loss", max_iter=300),
        lambda: RidgeCV(np.logspace(-2, 4, 13)),
        lambda model: model.coef_.size,
    )
    optional = {"FIGS": figs(20)} if find_spec("imodels") else {}
    optional |= {"EBM": explainable_boosting} if find_spec("interpret") else {}
    return {"CART": cart(20), "linear": linear, **optional, "LightGBM": boosted}


def fitted(peer: Peer, tables: Sequence[Table]) -> list[Fitted]:
    peer(tables[-1], *tables[-1].parts())  # unmeasured, to load or compile whatever it needs
    return [peer(table, *table.parts()) for table in tables]
