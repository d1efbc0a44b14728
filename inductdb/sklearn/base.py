"""The base classes of the estimators.

Fitting registers X and y as a table in a database in memory, runs a LEARN statement on it, and keeps the model.
Predicting evaluates the model's SQL on the new rows, so it agrees with PREDICT.
"""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from inductdb import limits
from inductdb.arrays import Floats
from inductdb.binding.columns import unused_name
from inductdb.database import Model, connect
from inductdb.errors import Error
from inductdb.models import Estimate, FirstMatch, Predictor
from inductdb.readers.frames import prepare_frame
from inductdb.sklearn.columns import convert_for_prediction, convert_for_training
from inductdb.sklearn.importances import impurity_gains
from inductdb.sklearn.roles import Features, Monotone, Ordered, Special, Target, format_value
from inductdb.sql_text import quoted
from inductdb.storage.engine import Engine
from inductdb.wording import how_many


class Refusal(Error, ValueError):
    """An Error that is also a ValueError, which is what scikit-learn expects for bad input."""


class Estimator(BaseEstimator):  # type: ignore[misc]
    """`options` maps the learner's options to their values. The other arguments stand for the roles of those names."""

    _kind: ClassVar[str] = "RULES"  # the word after LEARN

    def __init__(
        self,
        learner: str = "anneal",
        options: Mapping[str, Any] | None = None,
        *,
        monotone: Monotone | None = None,
        ordered: Ordered | None = None,
        special: Special | None = None,
    ) -> None:
        self.learner = learner
        self.options = options
        self.monotone = monotone
        self.ordered = ordered
        self.special = special

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters as in scikit-learn. In addition, `options__name=value` sets one option of the learner."""
        prefix = "options__"
        options = {name.removeprefix(prefix): value for name, value in parameters.items() if name.startswith(prefix)}
        super().set_params(**{name: value for name, value in parameters.items() if not name.startswith(prefix)})
        if options:
            self.options = {**(self.options or {}), **options}
        return self

    def _learn(self, X: Any, target: Target) -> None:
        """Run LEARN, set the attributes of a fitted estimator, and turn the notices into warnings."""
        frame = self._to_frame(X, reset=True)
        check_consistent_length(frame, target.values)
        try:
            notices = self._run_learn(frame, target)
        except Error as error:
            raise Refusal(error.message) from None
        for notice in notices:
            warnings.warn(notice, stacklevel=3)
        self.text_ = str(self.model_)
        by_name = self._importances(frame, target.weights)
        importances = np.array([by_name.get(name, 0.0) for name in frame.columns])
        self.feature_importances_ = importances / (importances.sum() or 1)

    def _run_learn(self, frame: pd.DataFrame, target: Target) -> list[str]:
        """Set `model_`, and return the notices."""
        name, features = target.column_name(frame.columns), Features(frame, self._feature_names(frame))
        table = pd.concat([frame, pd.Series(target.values, name=name)], axis=1)
        roles = [
            target.clause(name),
            features.monotone_clause(self.monotone, reverse=target.is_risk_of_first_class),
            features.special_clause(self.special),
        ]
        if target.weights is not None:
            weight = unused_name("sample_weight", table.columns)
            table[weight] = target.weights
            table = table[target.weights > 0]  # A weight of 0 is how scikit-learn leaves a row out, and no surprise.
            roles.append(f"WEIGHTED BY {quoted(weight)}")
        options = {option: value for option, value in (self.options or {}).items() if value is not None}
        settings = ", ".join(f"{quoted(option)} = {format_value(value)}" for option, value in options.items())
        with connect() as database:
            database.register("data", table)
            roles.append(features.type_clauses(database, name, target.is_class, self.ordered))
            call = f"{quoted(self.learner)}({settings})"
            notices = database.execute(f"LEARN {self._kind} FROM data {' '.join(roles)} USING {call} AS model").notices
            self.model_: Model = database.model("model")
        return notices

    def _feature_names(self, frame: pd.DataFrame) -> list[str]:
        """Return the user's name for each column. It differs from the frame's if SQL cannot tell it from another."""
        return list(getattr(self, "feature_names_in_", frame.columns))

    @property
    def _predictor(self) -> Predictor:
        return self.model_._stored.as_kind(Predictor).model

    def _importances(self, frame: pd.DataFrame, weights: Floats | None) -> Mapping[str, float]:
        return impurity_gains(cast(FirstMatch, self._predictor))

    def _predict_estimates(self, X: Any) -> Floats:
        """Return the probability or the quantity for each row, or the training mean where there is no answer."""
        frame, prediction = self._prediction_frame(X), self._predictor.prediction(quoted)
        columns = [cast(Estimate, self._predictor.target).or_training_mean(prediction), f"({prediction}) IS NULL"]
        estimates, is_unanswered = evaluate_sql(columns, frame)
        warn_of_unanswered(int(is_unanswered.sum()))
        return estimates

    def _prediction_frame(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._to_frame(X, reset=False)

    def _to_frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """Validate X, and return it as a data frame for DuckDB. `reset` is True in fit(), as in scikit-learn."""
        if issparse(X):
            if X.shape[-1] > limits.COLUMNS:
                raise Refusal(f"X has {X.shape[-1]:,} columns; the limit is {limits.COLUMNS:,}")
            X = X.toarray()
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
        else:
            # NumPy would turn every number into text in a list that holds any text.
            is_list_with_text = isinstance(X, list) and np.array(X).dtype.kind == "U"
            cells = np.array(X, dtype=object) if is_list_with_text else X
            frame = pd.DataFrame(validate_data(self, cells, reset=reset, dtype=None, ensure_all_finite=False))
        if not len(frame):
            raise Refusal("there are no rows")
        columns: dict[str, pd.Series] = {}
        feature_names = getattr(self, "feature_names_in_", [""] * frame.shape[1])
        for index, (_, column) in enumerate(prepare_frame(frame.reset_index(drop=True)).items()):
            # Names that differ only in case are the same name in SQL, so one of them must change.
            columns[unused_name(feature_names[index] or f"x{index}", columns)] = column
        if reset:
            return pd.DataFrame({name: convert_for_training(column) for name, column in columns.items()})
        inputs = self._predictor.inputs
        try:
            converted = {name: convert_for_prediction(column, inputs.get(name)) for name, column in columns.items()}
        except Error as error:
            raise Refusal(error.message) from None
        return pd.DataFrame(converted)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Its model predicts a class, or else the probability of the rarer of two classes."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a model. Afterwards it is in `model_`, and its text is in `text_`."""
        name, y = getattr(y, "name", None), validate_data(self, y=y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        classes, weights = np.array(self.classes_.tolist()), _read_weights(sample_weight, len(y))
        class_weights = np.bincount(labels, weights)
        self._is_learned_class = class_weights > 0
        target = Target(name, classes[labels].tolist(), weights)
        if self._learns_risk:
            if len(classes) > 2:
                raise Refusal(f"Only binary classification is supported. y has {len(classes)} classes")
            learned = np.flatnonzero(class_weights).tolist()
            rarer = min(reversed(learned), key=class_weights.__getitem__)  # the later class, in a tie
            target = target._replace(risk=classes.tolist()[rarer], is_risk_of_first_class=rarer == 0)
        self._learn(X, target)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class of each row. Where the model has no answer, that is the majority class in training."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> Floats:
        risks = self._predict_estimates(X)
        is_risk_of_first_class = self._predictor.target.values[0] == self.classes_.tolist()[0]
        return np.column_stack([risks, 1 - risks] if is_risk_of_first_class else [1 - risks, risks])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = not self._learns_risk
        return tags

    @property
    def _learns_risk(self) -> bool:
        return True


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a model. Afterwards it is in `model_`, and its text is in `text_`."""
        values = validate_data(self, y=y, y_numeric=True).astype(np.float64)
        if len(values) == 1:
            raise Refusal("there is nothing to learn from 1 sample")
        weights = _read_weights(sample_weight, len(values))
        self._learn(X, Target(getattr(y, "name", None), values, weights, is_class=False))
        return self

    def predict(self, X: Any) -> Floats:
        return self._predict_estimates(X)


def _read_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Return the weight of each row, or None if they are all the same, which any learner can honour."""
    if sample_weight is None:
        return None
    given = np.full(n_rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights: Floats = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise Refusal(f"sample_weight has the shape {weights.shape}, and there are {how_many(n_rows, 'row')}")
    if weights.min() < 0 or not weights.any():
        raise Refusal("a weight in sample_weight cannot be negative, and at least one must be above zero")
    return weights if np.ptp(weights) else None


def evaluate_sql(expressions: list[str], frame: pd.DataFrame) -> list[NDArray[Any]]:
    """Evaluate SQL expressions on every row of a data frame, and return an array for each expression."""
    with engine_with(frame) as engine:
        columns = ", ".join(f"{sql} AS c{index}" for index, sql in enumerate(expressions))
        return list(engine.arrays(f"SELECT {columns} FROM data"))


@contextmanager
def engine_with(frame: pd.DataFrame) -> Iterator[Engine]:
    """Open a database in memory that has a data frame as its table `data`."""
    with closing(Engine(None, read_only=False)) as engine:
        try:
            engine.register("data", frame)
            yield engine
        except Error as error:
            raise Refusal(error.message) from None


def warn_of_unanswered(n_rows: int) -> None:
    if n_rows:
        rows = how_many(n_rows, "row")
        message = f"the model has no answer for {rows}, so the overall training figures are used there"
        warnings.warn(message, stacklevel=4)
