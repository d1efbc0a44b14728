"""Rules and trees as classifiers."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from inductdb.models import Classification, FirstMatch, Node
from inductdb.sklearn.base import Estimator, Target, evaluated, warn_of_unanswered


class _Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    _kind: ClassVar[str]
    learner: str

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a model. It is then in `model_`, and its text in `text_`."""
        target = Target(getattr(y, "name", None), self._classes(y))
        frame = self._frame(X, reset=True)
        self._learn(self._kind, self.learner, frame, target)
        self._set_importances(_gains(self._model), frame)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class. Where the model says unknown, it is the main class of the training rows."""
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """As PREDICT ... PROBABILITIES gives them, under `weights`. A row with no answer gets the training shares."""
        frame, model = self._new_rows(X), self._model
        [stops] = evaluated([model.stop()], frame)
        shares = {node.number: _shares(model, node) for node in model.root.walk()}
        shares[0] = _shares(model, None)  # where a row stops that lacks a required value
        warn_of_unanswered(int(np.isin(stops, list(model.answers), invert=True).sum()))
        reached, places = np.unique(stops, return_inverse=True)
        return np.array([shares[number] for number in reached.tolist()])[places]

    @property
    def _model(self) -> FirstMatch:
        return self.model_._stored.taken_as(FirstMatch).model


def _shares(model: FirstMatch, node: Node | None) -> NDArray[np.float64]:
    target = model.target
    assert isinstance(target, Classification)
    if node is None or not node.decides:
        shares = np.multiply(target.rows, target.weights)
        return shares / shares.sum()  # type: ignore[no-any-return]
    shares = np.multiply(target.probabilities(node), target.weights)
    if shares.argmax() != (own := target.values.index(node.label)):
        shares[own] = shares.max() * (1 + 1e-9)  # the likeliest class must be the one predicted
    return shares / shares.sum()  # type: ignore[no-any-return]


def _gains(model: FirstMatch) -> dict[str, float]:
    """The Gini impurity that each rule or branch removes from the rows that reach it, shared among its columns."""
    gains: dict[str, float] = defaultdict(float)
    for node in model.root.walk():
        left = np.multiply(node.counts or model.target.rows, model.target.weights)
        for child in node.children:
            taken = np.multiply(child.counts or (), model.target.weights)
            gain = max(_impurity(left) - _impurity(taken) - _impurity(left - taken), 0.0)
            columns = {name for test in child.condition for name in test.term.columns}
            for name in columns:
                gains[name] += gain / len(columns)
            left = left - taken
    return gains


def _impurity(rows: NDArray[np.float64]) -> float:
    return float(rows.sum() - (rows**2).sum() / rows.sum()) if rows.sum() > 0 else 0.0


class RuleClassifier(_Classifier):
    """An ordered list of rules. `options` maps the learner's options to their values."""

    _kind = "RULES"

    def __init__(self, learner: str = "anneal", options: Mapping[str, Any] | None = None) -> None:
        self.learner = learner
        self.options = options


class TreeClassifier(_Classifier):
    """A decision tree. `options` maps the learner's options to their values."""

    _kind = "TREE"

    def __init__(self, learner: str = "c45", options: Mapping[str, Any] | None = None) -> None:
        self.learner = learner
        self.options = options
