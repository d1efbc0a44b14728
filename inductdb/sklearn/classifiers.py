"""The scikit-learn classifiers that learn a list of rules or a decision tree."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from inductdb.arrays import Floats
from inductdb.models import FirstMatch, Node
from inductdb.models.tasks.classification import by_weight
from inductdb.sklearn.base import Classifier, evaluate_sql, warn_of_unanswered
from inductdb.sklearn.roles import Monotone, Ordered, Special


class _FirstMatchClassifier(Classifier):
    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities that PREDICT ... PROBABILITIES gives, adjusted by the option `weights`.

        A row for which the model has no answer gets the proportions of the classes in training.
        """
        check_is_fitted(self)
        model = self.model_._stored.as_kind(FirstMatch).model
        if model.target.predicts_number:
            return super().predict_proba(X)
        [node_of_row] = evaluate_sql([model.stop()], self._prediction_frame(X))
        by_node = {node.number: _probabilities(model, node) for node in model.root.walk()}
        by_node[0] = _probabilities(model, None)  # a row that lacks a required value ends at number 0
        warn_of_unanswered(int(np.isin(node_of_row, list(model.answers), invert=True).sum()))
        reached_nodes, index_of_row = np.unique(node_of_row, return_inverse=True)
        probabilities = np.zeros((len(reached_nodes), len(self.classes_)))
        probabilities[:, self._is_learned_class] = [by_node[number] for number in reached_nodes.tolist()]
        return probabilities[index_of_row]

    @property
    def _learns_risk(self) -> bool:
        """Only a probability can follow a trend."""
        trends = list(self.monotone.values()) if isinstance(self.monotone, Mapping) else self.monotone
        return trends is not None and any(np.ravel(trends))


def _probabilities(model: FirstMatch, node: Node | None) -> Floats:
    """Return the weighted probability of each class for the rows that end at a node."""
    target = model.target
    if node is None or not node.decides:
        weighted = np.multiply(by_weight(target.training_counts), target.weights)
    else:
        weighted = np.multiply(target.probabilities(node), target.weights)
        predicted = target.values.index(node.label)
        if weighted.argmax() != predicted:
            # scikit-learn requires the predicted class to be the most probable one.
            weighted[predicted] = weighted.max() * (1 + 1e-9)
    return weighted / weighted.sum()  # type: ignore[no-any-return]


class RuleClassifier(_FirstMatchClassifier):
    """An ordered list of rules. `options` maps the learner's options to their values."""


class TreeClassifier(_FirstMatchClassifier):
    """A decision tree. `options` maps the learner's options to their values."""

    _kind = "TREE"

    def __init__(
        self,
        learner: str = "c45",
        options: Mapping[str, Any] | None = None,
        *,
        monotone: Monotone | None = None,
        ordered: Ordered | None = None,
        special: Special | None = None,
    ) -> None:
        super().__init__(learner, options, monotone=monotone, ordered=ordered, special=special)
