"""What the estimators share: from arrays and frames to a statement, and back."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from inductdb import limits
from inductdb.binding.columns import free_name
from inductdb.database import Database, Model, connect
from inductdb.errors import Error
from inductdb.models import Value, caseless, literal, quoted
from inductdb.readers.frames import readable
from inductdb.sklearn.columns import for_prediction, for_training
from inductdb.storage.engine import Engine
from inductdb.wording import how_many


class Refusal(Error, ValueError):
    """scikit-learn expects bad input to be a ValueError."""


class Target(NamedTuple):
    name: object  # of the series, if it has one
    values: Sequence[Any]
    is_class: bool = True
    risk: Value | None = None

    def task(self, column: str) -> str:
        risk = "" if self.risk is None else f" RISK {literal(self.risk)}"
        return f"{'TARGET' if self.is_class else 'QUANTITY'} {quoted(column)}{risk}"


class Estimator(BaseEstimator):  # type: ignore[misc]
    options: Mapping[str, Any] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def set_params(self, **parameters: Any) -> Self:
        """As in scikit-learn, and `options__name` sets one option."""
        prefix = "options__"
        options = {name.removeprefix(prefix): value for name, value in parameters.items() if name.startswith(prefix)}
        super().set_params(**{name: value for name, value in parameters.items() if not name.startswith(prefix)})
        if options:
            self.options = {**(self.options or {}), **options}
        return self

    def _classes(self, y: Any) -> list[Any]:
        """Set `classes_`, and give each row's class as a plain value."""
        y = validate_data(self, y=y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return np.array(self.classes_.tolist())[labels].tolist()  # type: ignore[no-any-return]

    def _learn(self, kind: str, learner: str, frame: pd.DataFrame, target: Target) -> None:
        """Set `model_` and `text_`."""
        check_consistent_length(frame, target.values)
        name = target.name if isinstance(target.name, str) and target.name else "class" if target.is_class else "y"
        while caseless(name) in map(caseless, frame.columns):
            name += "_"
        try:
            given = {option: value for option, value in (self.options or {}).items() if value is not None}
            settings = ", ".join(f"{quoted(option)} = {_spelt(value)}" for option, value in given.items())
            with connect() as database:
                database.register("data", pd.concat([frame, pd.Series(target.values, name=name)], axis=1))
                roles = f"{target.task(name)} {_roles(database, frame, name, target.is_class)}"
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

    def _new_rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._frame(X, reset=False)

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
        else:
            cells = np.array(X, dtype=object) if isinstance(X, list) and np.array(X).dtype.kind == "U" else X
            frame = pd.DataFrame(validate_data(self, cells, reset=reset, dtype=None, ensure_all_finite=False))
        if not len(frame):
            raise Refusal("there are no rows")
        columns: dict[str, pd.Series] = {}
        given_names = getattr(self, "feature_names_in_", [""] * frame.shape[1])
        for place, (_, column) in enumerate(readable(frame.reset_index(drop=True)).items()):
            columns[free_name(given_names[place] or f"x{place}", columns)] = column  # SQL's names ignore case
        if reset:
            return pd.DataFrame({name: for_training(column) for name, column in columns.items()})
        used = self.model_._stored.model.inputs
        try:
            return pd.DataFrame({name: for_prediction(column, used.get(name)) for name, column in columns.items()})
        except Error as error:
            raise Refusal(error.message) from None


def evaluated(expressions: list[str], frame: pd.DataFrame) -> list[NDArray[Any]]:
    with closing(Engine(None, read_only=False)) as engine:
        try:
            engine.register("data", frame)
            columns = ", ".join(f"{sql} AS c{place}" for place, sql in enumerate(expressions))
            return list(engine.arrays(f"SELECT {columns} FROM data"))
        except Error as error:
            raise Refusal(error.message) from None


def warn_of_unanswered(rows: int) -> None:
    if rows:
        message = f"the model has no answer for {how_many(rows, 'row')}, so the overall training figures are used there"
        warnings.warn(message, stacklevel=4)


def _roles(database: Database, frame: pd.DataFrame, target: str, is_class: bool) -> str:
    """Every column that a rule could test is a feature, and a categorical one is ordered only if it says so."""
    survey = database.execute(f"SHOW ATTRIBUTES FROM data TARGET {quoted(target)}").rows
    # NOMINAL keeps a target of many numbers from becoming a quantity.
    clauses: dict[str, list[str]] = {"ATTRIBUTES": [], "NOMINAL": [quoted(target)] * is_class, "ORDERED": []}
    for (name, _, kind, _, distinct, note), dtype in zip(survey, frame.dtypes, strict=False):
        is_categorical = isinstance(dtype, pd.CategoricalDtype)
        if kind is None or ((kind == "nominal" or is_categorical) and distinct > limits.NOMINAL_VALUES):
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


def _spelt(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_spelt(key)}: {_spelt(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelt, value))}]"
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, Value):
        raise Error(f"an option takes a number, text, a list or a mapping, not {value!r}")
    return literal(value)
