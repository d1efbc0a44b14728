"""The base class of the estimators.

Fitting registers X and y as a table in a database in memory, runs a LEARN statement on it, and keeps the model.
Predicting evaluates the model's SQL on the new rows, so it agrees with PREDICT.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from inductdb import limits
from inductdb.binding.columns import unused_name
from inductdb.database import Database, Model, connect
from inductdb.errors import Error
from inductdb.models import Value, fold_case, literal, quoted
from inductdb.readers.frames import prepare_frame
from inductdb.sklearn.columns import convert_for_prediction, convert_for_training
from inductdb.storage.engine import Engine
from inductdb.wording import how_many


class Refusal(Error, ValueError):
    """An Error that is also a ValueError, which is what scikit-learn expects for bad input."""


class Target(NamedTuple):
    """The `y` of a call to fit(), and the task of predicting it."""

    name: object  # the name of y, if it is a named Series
    values: Sequence[Any]
    is_class: bool = True  # False for regression
    risk: Value | None = None  # the class whose probability is to be estimated, if that is the task

    def clause(self, column: str) -> str:
        """Return the clause of LEARN that asks for this task, given the name of y's column."""
        if not self.is_class:
            return f"QUANTITY {quoted(column)}"
        if self.risk is None:
            return f"TARGET {quoted(column)}"
        return f"TARGET {quoted(column)} RISK {literal(self.risk)}"

    def column_name(self, feature_names: Iterable[str]) -> str:
        """Return a name for y's column that no feature has."""
        default = "class" if self.is_class else "y"
        name = self.name if isinstance(self.name, str) and self.name else default
        taken = set(map(fold_case, feature_names))
        while fold_case(name) in taken:
            name += "_"
        return name


class Estimator(BaseEstimator):  # type: ignore[misc]
    options: Mapping[str, Any] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters as in scikit-learn. In addition, `options__name=value` sets one option of the learner."""
        prefix = "options__"
        options = {name.removeprefix(prefix): value for name, value in parameters.items() if name.startswith(prefix)}
        super().set_params(**{name: value for name, value in parameters.items() if not name.startswith(prefix)})
        if options:
            self.options = {**(self.options or {}), **options}
        return self

    def _fit_classes(self, y: Any) -> list[Any]:
        """Set `classes_`, and return the class of each row as a plain Python value."""
        y = validate_data(self, y=y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return np.array(self.classes_.tolist())[labels].tolist()  # type: ignore[no-any-return]

    def _learn(self, kind: str, learner: str, frame: pd.DataFrame, target: Target) -> None:
        """Run LEARN, set `model_` and `text_`, and turn its notices into warnings."""
        check_consistent_length(frame, target.values)
        name = target.column_name(frame.columns)
        try:
            options = {option: value for option, value in (self.options or {}).items() if value is not None}
            settings = ", ".join(f"{quoted(option)} = {_format_option(value)}" for option, value in options.items())
            with connect() as database:
                database.register("data", pd.concat([frame, pd.Series(target.values, name=name)], axis=1))
                roles = f"{target.clause(name)} {_role_clauses(database, frame, name, target.is_class)}"
                statement = f"LEARN {kind} FROM data {roles} USING {quoted(learner)}({settings}) AS model"
                notices = database.execute(statement).notices
                self.model_: Model = database.model("model")
        except Error as error:
            raise Refusal(error.message) from None
        for notice in notices:
            warnings.warn(notice, stacklevel=3)
        self.text_ = str(self.model_)

    def _set_importances(self, by_name: Mapping[str, float], frame: pd.DataFrame) -> None:
        importances = np.array([by_name.get(name, 0.0) for name in frame.columns])
        self.feature_importances_ = importances / (importances.sum() or 1)

    def _prediction_frame(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._to_frame(X, reset=False)

    def _to_frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """Validate X, and return it as a data frame for DuckDB. `reset` is True in fit(), as in scikit-learn."""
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
        inputs = self.model_._stored.model.inputs
        try:
            converted = {name: convert_for_prediction(column, inputs.get(name)) for name, column in columns.items()}
        except Error as error:
            raise Refusal(error.message) from None
        return pd.DataFrame(converted)


def evaluate_sql(expressions: list[str], frame: pd.DataFrame) -> list[NDArray[Any]]:
    """Evaluate SQL expressions on every row of a data frame, and return an array for each expression."""
    with closing(Engine(None, read_only=False)) as engine:
        try:
            engine.register("data", frame)
            columns = ", ".join(f"{sql} AS c{index}" for index, sql in enumerate(expressions))
            return list(engine.arrays(f"SELECT {columns} FROM data"))
        except Error as error:
            raise Refusal(error.message) from None


def warn_of_unanswered(n_rows: int) -> None:
    if n_rows:
        rows = how_many(n_rows, "row")
        message = f"the model has no answer for {rows}, so the overall training figures are used there"
        warnings.warn(message, stacklevel=4)


def _role_clauses(database: Database, frame: pd.DataFrame, target: str, is_class: bool) -> str:
    """Return the ATTRIBUTES, NOMINAL and ORDERED clauses for a data frame.

    Every column that a rule could test is listed, since the caller has already chosen the features. A categorical
    column is ordered only if its dtype says so.
    """
    attributes = database.execute(f"SHOW ATTRIBUTES FROM data TARGET {quoted(target)}").rows
    clauses: dict[str, list[str]] = {"ATTRIBUTES": [], "NOMINAL": [], "ORDERED": []}
    if is_class:
        clauses["NOMINAL"].append(quoted(target))  # or a target with many numeric classes would become a quantity
    for (name, _, kind, _, distinct, note), dtype in zip(attributes, frame.dtypes, strict=False):
        is_categorical = isinstance(dtype, pd.CategoricalDtype)
        has_categories = kind == "nominal" or is_categorical
        if kind is None or (has_categories and distinct > limits.NOMINAL_VALUES):
            warnings.warn(f"left out {name}: {note or 'too many values'}", stacklevel=4)
            continue
        clauses["ATTRIBUTES"].append(quoted(name))
        if is_categorical and not dtype.ordered:
            clauses["NOMINAL"].append(quoted(name))
        elif is_categorical and dtype.categories.inferred_type == "string":
            clauses["ORDERED"].append(f"{quoted(name)} ({', '.join(map(literal, dtype.categories))})")
        elif is_categorical:
            clauses["ORDERED"].append(quoted(name))
    return " ".join(f"{clause} ({', '.join(names)})" for clause, names in clauses.items() if names)


def _format_option(value: Any) -> str:
    """Return the value of an option as it is written in a statement."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_format_option(key)}: {_format_option(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_format_option, value))}]"
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, Value):
        raise Error(f"an option takes a number, text, a list or a mapping, not {value!r}")
    return literal(value)
