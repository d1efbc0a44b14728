"""The scikit-learn classifiers that learn a list of rules or a decision tree."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from inductdb.models import FirstMatch, Node
from inductdb.sklearn.base import Estimator, Target, evaluate_sql, warn_of_unanswered


class _Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    _kind: ClassVar[str]
    learner: str

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a model. Afterwards it is in `model_`, and its text is in `text_`."""
        target = Target(getattr(y, "name", None), self._fit_classes(y))
        frame = self._to_frame(X, reset=True)
        self._learn(self._kind, self.learner, frame, target)
        self._set_importances(_gini_gains(self._model), frame)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class of each row. Where the model says UNKNOWN, that is the majority class in training."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the probabilities that PREDICT ... PROBABILITIES gives, adjusted by the option `weights`.

        A row for which the model has no answer gets the proportions of the classes in training.
        """
        frame, model = self._prediction_frame(X), self._model
        [node_of_row] = evaluate_sql([model.stop()], frame)
        probabilities = {node.number: _probabilities(model, node) for node in model.root.walk()}
        probabilities[0] = _probabilities(model, None)  # a row that lacks a required value ends at number 0
        warn_of_unanswered(int(np.isin(node_of_row, list(model.answers), invert=True).sum()))
        reached_nodes, index_of_row = np.unique(node_of_row, return_inverse=True)
        return np.array([probabilities[number] for number in reached_nodes.tolist()])[index_of_row]

    @property
    def _model(self) -> FirstMatch:
        return self.model_._stored.as_kind(FirstMatch).model


def _probabilities(model: FirstMatch, node: Node | None) -> NDArray[np.float64]:
    """Return the weighted probability of each class for the rows that end at a node."""
    target = model.target
    if node is None or not node.decides:
        weighted = np.multiply(target.rows, target.weights)
    else:
        weighted = np.multiply(target.probabilities(node), target.weights)
        predicted = target.values.index(node.label)
        if weighted.argmax() != predicted:
            # scikit-learn requires the predicted class to be the most probable one.
            weighted[predicted] = weighted.max() * (1 + 1e-9)
    return weighted / weighted.sum()  # type: ignore[no-any-return]


def _gini_gains(model: FirstMatch) -> dict[str, float]:
    """Return the decrease in Gini impurity that is due to each column.

    Each rule or branch splits the rows that reach it into those that it takes and the rest. The gain of that split is
    divided equally among the columns that it tests.
    """
    gains: dict[str, float] = defaultdict(float)
    for node in model.root.walk():
        remaining = np.multiply(node.counts or model.target.rows, model.target.weights)
        for child in node.children:
            taken = np.multiply(child.counts or (), model.target.weights)
            gain = max(_weighted_gini(remaining) - _weighted_gini(taken) - _weighted_gini(remaining - taken), 0.0)
            columns = {name for test in child.condition for name in test.term.columns}
            for name in columns:
                gains[name] += gain / len(columns)
            remaining = remaining - taken
    return gains


def _weighted_gini(class_counts: NDArray[np.float64]) -> float:
    """Return the Gini impurity of some rows, multiplied by their number."""
    total = class_counts.sum()
    return float(total - (class_counts**2).sum() / total) if total > 0 else 0.0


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
