"""The learners as scikit-learn estimators. They accept data frames with text and missing values.

base.py         fits a model by running LEARN in a database in memory, and predicts with the model's SQL
columns.py      converts columns of Python objects to types that DuckDB reads consistently
classifiers.py  RuleClassifier and TreeClassifier
scorecards.py   ScorecardClassifier and ScorecardRegressor
"""

from inductdb.sklearn.classifiers import RuleClassifier, TreeClassifier
from inductdb.sklearn.scorecards import ScorecardClassifier, ScorecardRegressor

__all__ = ["RuleClassifier", "ScorecardClassifier", "ScorecardRegressor", "TreeClassifier"]
