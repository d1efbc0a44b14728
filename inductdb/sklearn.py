"""The learners as scikit-learn classifiers. They take data frames with text and missing values."""

import warnings
from collections.abc import Mapping
from contextlib import closing
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from inductdb import limits
from inductdb.database import Database, Model, connect
from inductdb.errors import Error
from inductdb.models import FirstMatch, Node, Value, caseless, literal, quoted
from inductdb.readers.frames import readable
from inductdb.storage.engine import Engine

__all__ = ["RuleClassifier", "TreeClassifier"]


class _Refusal(Error, ValueError):
    """scikit-learn expects bad input to be a ValueError."""


class _Estimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    _kind: ClassVar[str]
    learner: str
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

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a model. It is then in `model_`, and its text in `text_`."""
        target = y.name if isinstance(getattr(y, "name", None), str) and y.name else "class"
        y = validate_data(self, y=y)
        check_classification_targets(y)
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        while caseless(target) in map(caseless, frame.columns):
            target += "_"
        rows = frame.assign(**{target: np.array(self.classes_.tolist())[labels].tolist()})
        try:
            settings = ", ".join(
                f"{quoted(name)} = {_spelt(value)}" for name, value in (self.options or {}).items() if value is not None
            )
            with connect() as database:
                database.register("data", rows)
                roles = f"TARGET {quoted(target)} {_roles(database, frame, target)}"
                call = f"{quoted(self.learner)}({settings})"
                notices = database.execute(f"LEARN {self._kind} FROM data {roles} USING {call} AS model").notices
                self.model_: Model = database.model("model")
        except Error as error:
            raise _Refusal(error.message) from None
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        self.text_ = str(self.model_)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class. Where the model says unknown, it is the main class of the training rows."""
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The shares of the classes among the training rows at each row's rule or leaf, under `weights`."""
        check_is_fitted(self)
        model = self.model_._stored.taken_as(FirstMatch).model
        frame = self._frame(X, reset=False)
        with closing(Engine(None, read_only=False)) as engine:
            try:
                engine.register("data", frame)
                [stops] = engine.arrays(f"SELECT {model.stop()} FROM data")
            except Error as error:
                raise _Refusal(error.message) from None
        shares = {node.number: _shares(model, node) for node in model.root.walk()}
        reached, places = np.unique(stops, return_inverse=True)
        return np.array([shares[number] for number in reached.tolist()])[places]

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
        else:
            cells = np.array(X, dtype=object) if isinstance(X, list) and np.array(X).dtype.kind == "U" else X
            frame = pd.DataFrame(validate_data(self, cells, reset=reset, dtype=None, ensure_all_finite=False))
        if not len(frame):
            raise _Refusal("there are no rows")
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(frame.shape[1])])
        frame = readable(frame.set_axis(list(names), axis=1).infer_objects())
        return frame.assign(**{name: frame[name].dt.total_seconds() for name in frame.select_dtypes("timedelta")})


def _roles(database: Database, frame: pd.DataFrame, target: str) -> str:
    """Every column that a rule could test is a feature, and a categorical one is ordered only if it says so."""
    survey = database.execute(f"SHOW ATTRIBUTES FROM data TARGET {quoted(target)}").rows
    # NOMINAL keeps a target of many numbers from becoming a quantity.
    clauses: dict[str, list[str]] = {"ATTRIBUTES": [], "NOMINAL": [target], "ORDERED": []}
    for (name, _, kind, _, distinct, note), dtype in zip(survey, frame.dtypes, strict=False):
        is_categorical = isinstance(dtype, pd.CategoricalDtype)
        if kind is None or ((kind == "nominal" or is_categorical) and distinct > limits.NOMINAL_VALUES):
            warnings.warn(f"left out {name}: {note or 'too many values'}", stacklevel=3)
            continue
        clauses["ATTRIBUTES"].append(name)
        if is_categorical:
            clauses["ORDERED" if dtype.ordered else "NOMINAL"].append(name)
    return " ".join(f"{clause} ({', '.join(map(quoted, names))})" for clause, names in clauses.items() if names)


def _shares(model: FirstMatch, node: Node) -> NDArray[np.float64]:
    counts = node.counts if node.counts and any(node.counts) else model.target.rows
    shares = np.array(counts) * np.array(model.target.weights)
    if node.decides and shares.argmax() != (own := model.target.values.index(node.label)):
        shares[own] = shares.max() * (1 + 1e-9)  # the likeliest class must be the one predicted
    return shares / shares.sum()  # type: ignore[no-any-return]


def _spelt(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_spelt(key)}: {_spelt(each)}" for key, each in value.items()) + "}"
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, Value):
        raise Error(f"an option takes a number, text or a mapping, not {value!r}")
    return literal(value)


class RuleClassifier(_Estimator):
    """An ordered list of rules. `options` maps the learner's options to their values."""

    _kind = "RULES"

    def __init__(self, learner: str = "anneal", options: Mapping[str, Any] | None = None) -> None:
        self.learner = learner
        self.options = options


class TreeClassifier(_Estimator):
    """A decision tree. `options` maps the learner's options to their values."""

    _kind = "TREE"

    def __init__(self, learner: str = "c45", options: Mapping[str, Any] | None = None) -> None:
        self.learner = learner
        self.options = options
