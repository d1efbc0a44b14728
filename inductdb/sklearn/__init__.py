"""The learners as scikit-learn estimators. They accept data frames with text and missing values.

base.py         fits a model by running LEARN in a database in memory, and predicts with the model's SQL
roles.py        writes the clauses of that statement, from the data and the estimator's arguments
columns.py      converts columns of Python objects to types that DuckDB reads consistently
importances.py  measures how much each column matters to a model
classifiers.py  RuleClassifier and TreeClassifier
regressors.py   RuleRegressor
scorecards.py   ScorecardClassifier and ScorecardRegressor
"""

from inductdb.sklearn.classifiers import RuleClassifier, TreeClassifier
from inductdb.sklearn.regressors import RuleRegressor
from inductdb.sklearn.scorecards import ScorecardClassifier, ScorecardRegressor

__all__ = ["RuleClassifier", "RuleRegressor", "ScorecardClassifier", "ScorecardRegressor", "TreeClassifier"]
