"""The scikit-learn regressor that learns a list of rules."""

from inductdb.sklearn.base import Regressor


class RuleRegressor(Regressor):
    """An ordered list of rules, each of which predicts a number. `options` maps the learner's options to values."""
