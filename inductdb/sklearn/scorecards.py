"""The scikit-learn estimators that learn a scorecard, for binary classification and for regression."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from inductdb.arrays import Floats
from inductdb.binding.columns import unused_name
from inductdb.models import Scorecard
from inductdb.sklearn.base import Classifier, Estimator, Regressor, engine_with, evaluate_sql
from inductdb.sklearn.importances import point_deviations
from inductdb.sklearn.roles import Monotone, Ordered, Special
from inductdb.sql_text import quoted


class _ScorecardEstimator(Estimator):
    _kind = "SCORECARD"

    def __init__(
        self,
        options: Mapping[str, Any] | None = None,
        *,
        monotone: Monotone | None = None,
        ordered: Ordered | None = None,
        special: Special | None = None,
    ) -> None:
        super().__init__("points", options, monotone=monotone, ordered=ordered, special=special)

    def reasons(self, X: Any) -> list[list[str]]:
        """Return for each row the features that PREDICT gives as its reasons. A row without an answer has none."""
        frame, card = self._prediction_frame(X), self._scorecard
        names = {output: unused_name(output, frame.columns) for output in card.added_columns}
        query = card.prediction_query("data", quoted, list(names.values()))
        with engine_with(frame) as engine:
            rows = engine.run(f"SELECT {quoted(names['reasons'])} FROM ({query})")
        feature_names = dict(zip(frame.columns, self._feature_names(frame), strict=True))
        return [[feature_names[name] for name in reasons or ()] for (reasons,) in rows]

    def _importances(self, frame: pd.DataFrame, weights: Floats | None) -> Mapping[str, float]:
        return point_deviations(self._scorecard, lambda expressions: evaluate_sql(expressions, frame), weights)

    @property
    def _scorecard(self) -> Scorecard:
        return self.model_._stored.as_kind(Scorecard).model


class ScorecardClassifier(Classifier, _ScorecardEstimator):
    """A scorecard for the probability of the rarer of two classes. `options` are those of the learner `points`."""


class ScorecardRegressor(Regressor, _ScorecardEstimator):
    """A scorecard that predicts a number. `options` are those of the learner `points`."""
