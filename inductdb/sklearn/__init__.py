"""The learners as scikit-learn estimators. They take data frames with text and missing values."""

from inductdb.sklearn.first_match import RuleClassifier, TreeClassifier
from inductdb.sklearn.scorecards import ScorecardClassifier, ScorecardRegressor

__all__ = ["RuleClassifier", "ScorecardClassifier", "ScorecardRegressor", "TreeClassifier"]
