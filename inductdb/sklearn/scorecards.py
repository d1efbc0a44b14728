"""The scikit-learn estimators that learn a scorecard, for binary classification and for regression."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from inductdb.models import Scorecard, quoted
from inductdb.sklearn.base import Estimator, Refusal, Target, evaluate_sql, warn_of_unanswered


class _ScorecardEstimator(Estimator):
    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        self.options = options

    def _fit(self, X: Any, target: Target) -> Self:
        frame = self._to_frame(X, reset=True)
        self._learn("SCORECARD", "points", frame, target)
        self._set_importances(self._importances(frame), frame)
        return self

    def _importances(self, frame: pd.DataFrame) -> dict[str, float]:
        """Return, for each column, the sum of the standard deviations of the points that its lines add."""
        importances: dict[str, float] = defaultdict(float)
        lines = self._scorecard.lines[1:]  # the first is START
        if not lines:
            return importances
        for line, points in zip(lines, evaluate_sql(self._scorecard.line_points_sql(), frame), strict=True):
            for name in line.columns:
                importances[name] += float(points.std()) / len(line.columns)
        return importances

    def _predict_estimates(self, X: Any) -> NDArray[np.float64]:
        """Return the probability or the quantity for each row, or the training mean where there is no answer."""
        frame, prediction = self._prediction_frame(X), self._scorecard.prediction(quoted)
        columns = [self._scorecard.target.or_training_mean(prediction), f"{prediction} IS NULL"]
        estimates, is_unanswered = evaluate_sql(columns, frame)
        warn_of_unanswered(int(is_unanswered.sum()))
        return estimates

    @property
    def _scorecard(self) -> Scorecard:
        return self.model_._stored.as_kind(Scorecard).model


class ScorecardClassifier(ClassifierMixin, _ScorecardEstimator):  # type: ignore[misc]
    """A scorecard for the probability of the rarer of two classes. `options` are those of the learner `points`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a scorecard. Afterwards it is in `model_`, and its text is in `text_`."""
        labels = self._fit_classes(y)
        if len(self.classes_) > 2:
            raise Refusal(f"Only binary classification is supported. y has {len(self.classes_)} classes")
        rarer_class = min(sorted(set(labels), reverse=True), key=labels.count)  # the later class, in a tie
        return self._fit(X, Target(getattr(y, "name", None), labels, risk=rarer_class))

    def predict(self, X: Any) -> NDArray[Any]:
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        risks = self._predict_estimates(X)
        is_risk_of_first_class = self._scorecard.target.values[0] == self.classes_.tolist()[0]
        return np.column_stack([risks, 1 - risks] if is_risk_of_first_class else [1 - risks, risks])


class ScorecardRegressor(RegressorMixin, _ScorecardEstimator):  # type: ignore[misc]
    """A scorecard that predicts a number. `options` are those of the learner `points`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a scorecard. Afterwards it is in `model_`, and its text is in `text_`."""
        values = validate_data(self, y=y, y_numeric=True).astype(np.float64)
        if len(values) == 1:
            raise Refusal("there is nothing to learn from 1 sample")
        return self._fit(X, Target(getattr(y, "name", None), values, is_class=False))

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._predict_estimates(X)
