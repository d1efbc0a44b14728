"""Skewed amounts, rates and times to an event, beside the peers, all in one run."""

import argparse
import time
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.linear_model import PoissonRegressor
from sklearn.model_selection import GridSearchCV, KFold
from threadpoolctl import threadpool_limits

from benchmarks.field_peers import Fitted, boosted_predictions, learn_and_predict, one_hot_encoder
from benchmarks.field_tables import RISKS
from benchmarks.measure import print_table
from inductdb.models.tasks.survival import concordance, cumulative_hazards
from inductdb.sql_text import literal, quoted

_ROLE_COLUMNS = ["amount", "exposure", "duration", "event"]
_MIN_SHARE_OF_MEAN = 0.01  # the deviance of a prediction of 0 is infinite, so predictions are held above this
_TEST_SHARE, _N_SPLITS = 0.3, 5
_KEPT_ONE_IN = 5


class Parts(NamedTuple):
    """A table's training rows and test rows. Its last columns say what is asked."""

    name: str
    training: pd.DataFrame
    test: pd.DataFrame

    @property
    def is_time(self) -> bool:
        return "duration" in self.training

    @property
    def roles(self) -> str:
        if self.is_time:
            return "TARGET event RISK 1 DURATION duration"
        return "QUANTITY amount PER exposure" if "exposure" in self.training else "QUANTITY amount"

    def split_anew(self, seed: int) -> "Parts":
        rows = pd.concat([self.training, self.test], ignore_index=True)
        is_test = np.random.default_rng(seed).random(len(rows)) < _TEST_SHARE
        return Parts(self.name, rows[~is_test], rows[is_test])

    def shuffled(self) -> "Parts":
        """The columns of the task move together, so that only their link with the attributes is broken."""
        order = np.random.default_rng(0).permutation(len(self.training))
        moved = {name: self.training[name].to_numpy()[order] for name in _ROLE_COLUMNS if name in self.training}
        return self._replace(training=self.training.assign(**moved))


Peer = Callable[[Parts], Fitted]


def read_parts(path: Path) -> Parts:
    rows = pd.read_parquet(path)
    training, test = (rows[rows["part"] == part].drop(columns="part") for part in ("train", "test"))
    return Parts(path.stem, training, test)


def inputs(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns=_ROLE_COLUMNS, errors="ignore")


def amounts_and_exposures(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A time to an event counts as a rate: the event, for the Nelson-Aalen hazard up to the row's duration."""
    if "duration" not in rows:
        exposures = rows["exposure"].to_numpy(np.float64) if "exposure" in rows else np.ones(len(rows))
        return rows["amount"].to_numpy(np.float64), exposures
    events = rows["event"].to_numpy(np.float64)
    hazards, _ = cumulative_hazards(rows["duration"].to_numpy(np.float64), events, np.ones(len(rows)), 0.0)
    return events, np.maximum(hazards, 1e-9)


def ours(learner: str) -> Peer:
    return lambda parts: learn_and_predict(learner, parts.roles, parts.training, parts.test)


def linear(parts: Parts) -> Fitted:
    """A Poisson regression with its penalty by three folds, or Cox's model with a penalty of 0.02."""
    encoder, started = one_hot_encoder(), time.process_time()
    X, X_test = encoder.fit_transform(inputs(parts.training)), encoder.transform(inputs(parts.test))
    if parts.is_time:
        from lifelines import CoxPHFitter

        varies = X.std(axis=0) > 0
        rows = pd.DataFrame(X[:, varies]).rename(columns=str)
        rows = rows.assign(duration=parts.training["duration"].to_numpy(), event=parts.training["event"].to_numpy())
        weights = CoxPHFitter(penalizer=0.02).fit(rows, "duration", "event").params_.to_numpy()
        return Fitted(X_test[:, varies] @ weights, len(weights), time.process_time() - started)
    amounts, exposures = amounts_and_exposures(parts.training)
    mean = amounts.sum() / exposures.sum()
    search = GridSearchCV(
        PoissonRegressor(max_iter=300), {"alpha": np.logspace(-4, 0, 5)}, cv=KFold(3, shuffle=True, random_state=0)
    )
    search.fit(X, amounts / exposures / mean, sample_weight=exposures)
    return Fitted(mean * search.predict(X_test), X.shape[1], time.process_time() - started)


def boosted(parts: Parts) -> Fitted:
    amounts, exposures = amounts_and_exposures(parts.training)
    return boosted_predictions("poisson", inputs(parts.training), amounts / exposures, inputs(parts.test), exposures)


def predicted_rates(parts: Parts, fit: Fitted) -> np.ndarray:
    """A row without an answer counts with the training mean, as in TEST."""
    amounts, exposures = amounts_and_exposures(parts.training)
    return np.where(np.isnan(fit.predictions), amounts.sum() / exposures.sum(), fit.predictions)


def score(parts: Parts, fit: Fitted) -> float:
    """Harrell's concordance, or the share of the Poisson deviance that is explained against the test rows' own mean."""
    if parts.is_time:
        predicted = np.where(np.isnan(fit.predictions), np.nanmean(fit.predictions), fit.predictions)
        durations, events = (parts.test[name].to_numpy(np.float64) for name in ("duration", "event"))
        return concordance(predicted, durations, events, np.ones(len(events))) or 0.5
    amounts, exposures = amounts_and_exposures(parts.test)
    rates = np.maximum(predicted_rates(parts, fit), _MIN_SHARE_OF_MEAN * amounts.sum() / exposures.sum())
    return float(metrics.d2_tweedie_score(amounts / exposures, rates, sample_weight=exposures, power=1))


def print_scores(tables: Sequence[Parts], learners: dict[str, Peer], measure: str) -> None:
    results = {}
    for name, learner in learners.items():
        learner(min(tables, key=lambda parts: len(parts.training)))  # unmeasured, to load or compile what it needs
        results[name] = [learner(parts) for parts in tables]
    figures = {
        name: np.array([(score(parts, fit), fit.conditions) for parts, fit in zip(tables, fits, strict=True)])
        for name, fits in results.items()
    }
    rows = [
        [parts.name, *(f"{by_table[index, 0]:.4f} / {by_table[index, 1]:,.0f}" for by_table in figures.values())]
        for index, parts in enumerate(tables)
    ]
    rows.append(["**mean**", *("{:.4f} / {:,.1f}".format(*by_table.mean(axis=0)) for by_table in figures.values())])
    rows.append(["CPU seconds", *(f"{sum(fit.cpu for fit in fits):.2f}" for fits in results.values())])
    print_table([f"{measure} / conditions", *results], rows)


def print_worst_splits(tables: Sequence[Parts]) -> None:
    """A card that one heavy row has swayed shows as a very negative R² on some split."""
    rows = []
    for table in tables:
        r2_scores, lowest = [], np.inf
        for parts in map(table.split_anew, range(1, 1 + _N_SPLITS)):
            rates, (amounts, exposures) = (
                predicted_rates(parts, ours("points")(parts)),
                amounts_and_exposures(parts.test),
            )
            r2_scores.append(metrics.r2_score(amounts, rates * exposures))
            lowest = min(lowest, rates.min())
        rows.append([table.name, f"{min(r2_scores):.4f}", f"{lowest:.3g}"])
    print_table([f"{_N_SPLITS} other random splits", "the lowest R²", "the lowest prediction"], rows)


def print_shuffled(tables: Sequence[Parts]) -> None:
    counts = [
        (name, sum(not ours(name)(parts.shuffled()).conditions for parts in tables)) for name in ("points", "anneal")
    ]
    print_table(["shuffled target", f"START or the ELSE alone, of {len(tables)}"], counts)


def print_undersampled() -> None:
    """Keep one in five of each risk table's larger class, weigh those rows 5, and test on the untouched rows."""
    rows, errors = [], []
    for table in RISKS:
        training, test = table.parts()
        is_larger = training[table.target] == training[table.target].mode()[0]
        is_kept = ~is_larger | (np.random.default_rng(0).random(len(training)) < 1 / _KEPT_ONE_IN)
        sample = training.assign(sampling_weight=np.where(is_larger, _KEPT_ONE_IN, 1))[is_kept]
        roles = f"TARGET {quoted(table.target)} RISK {literal(table.risk or '')} WEIGHTED BY sampling_weight"
        risks, actual = learn_and_predict("points", roles, sample, test).predictions, test[table.target] == table.risk
        errors.append(abs(np.nanmean(risks) / actual.mean() - 1))
        auc = metrics.roc_auc_score(actual, np.where(np.isnan(risks), np.nanmean(risks), risks))
        rows.append([table.name, f"{actual.mean():.4f}", f"{np.nanmean(risks):.4f}", f"{errors[-1]:.3f}", f"{auc:.3f}"])
    rows.append(["**mean**", "", "", f"{np.mean(errors):.3f}", f"{np.mean([float(row[-1]) for row in rows]):.3f}"])
    print_table(["a weighted sample", "actual rate", "mean risk", "relative error", "AUC"], rows)


def main() -> None:
    sections = ["scores", "splits", "shuffled", "weights"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds amounts/NAME.parquet")
    parser.add_argument("sections", nargs="*", default=sections, help=f"some of {', '.join(sections)}")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)  # of scikit-learn's coming defaults
    tables = [read_parts(path) for path in sorted((arguments.data / "amounts").glob("*.parquet"))]
    amounts, times = ([parts for parts in tables if parts.is_time == is_time] for is_time in (False, True))
    learners = {"points": ours("points"), "anneal": ours("anneal"), "LightGBM": boosted}
    with threadpool_limits(1):
        if "scores" in arguments.sections:
            print_scores(amounts, learners | {"Poisson regression": linear}, "deviance explained")
            print_scores(times, learners | ({"Cox": linear} if find_spec("lifelines") else {}), "concordance")
        if "splits" in arguments.sections:
            print_worst_splits(amounts)
        if "shuffled" in arguments.sections:
            print_shuffled(tables)
        if "weights" in arguments.sections:
            print_undersampled()


if __name__ == "__main__":
    main()
