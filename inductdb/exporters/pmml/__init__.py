"""A model as PMML 4.4. Its outputs are named as PREDICT's columns are."""

from inductdb.exporters.pmml.scorecards import scorecard
from inductdb.exporters.pmml.trees import lacking_confidence, tree_model

__all__ = ["lacking_confidence", "scorecard", "tree_model"]
