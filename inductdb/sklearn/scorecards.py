"""Scorecards as a classifier of two classes, and as a regressor."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from inductdb.models import Scorecard, quoted
from inductdb.sklearn.base import Estimator, Refusal, Target, evaluated, warn_of_unanswered


class _CardEstimator(Estimator):
    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        self.options = options

    def _fit(self, X: Any, target: Target) -> Self:
        frame = self._frame(X, reset=True)
        self._learn("SCORECARD", "points", frame, target)
        spreads: dict[str, float] = defaultdict(float)
        lines = self._card.lines[1:]
        for line, amounts in zip(lines, evaluated(self._card.amounts(), frame) if lines else (), strict=True):
            for name in line.columns:
                spreads[name] += float(amounts.std()) / len(line.columns)
        self._set_importances(spreads, frame)
        return self

    def _estimates(self, X: Any) -> NDArray[np.float64]:
        frame, prediction = self._new_rows(X), self._card.prediction(quoted)
        columns = [self._card.target.or_training_mean(prediction), f"{prediction} IS NULL"]
        estimates, is_unanswered = evaluated(columns, frame)
        warn_of_unanswered(int(is_unanswered.sum()))
        return estimates

    @property
    def _card(self) -> Scorecard:
        return self.model_._stored.taken_as(Scorecard).model


class ScorecardClassifier(ClassifierMixin, _CardEstimator):  # type: ignore[misc]
    """A scorecard for the risk of the rarer of two classes. `options` maps those of `points` to their values."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a card. It is then in `model_`, and its text in `text_`."""
        labels = self._classes(y)
        if len(self.classes_) > 2:
            raise Refusal(f"Only binary classification is supported. y has {len(self.classes_)} classes")
        rarer = min(sorted(set(labels), reverse=True), key=labels.count)
        return self._fit(X, Target(getattr(y, "name", None), labels, risk=rarer))

    def predict(self, X: Any) -> NDArray[Any]:
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        risks = self._estimates(X)
        is_first = self._card.target.values[0] == self.classes_.tolist()[0]
        return np.column_stack([risks, 1 - risks] if is_first else [1 - risks, risks])


class ScorecardRegressor(RegressorMixin, _CardEstimator):  # type: ignore[misc]
    """A scorecard for a quantity. `options` maps those of `points` to their values."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a card. It is then in `model_`, and its text in `text_`."""
        amounts = validate_data(self, y=y, y_numeric=True).astype(np.float64)
        if len(amounts) == 1:
            raise Refusal("there is nothing to learn from 1 sample")
        return self._fit(X, Target(getattr(y, "name", None), amounts, is_class=False))

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._estimates(X)
