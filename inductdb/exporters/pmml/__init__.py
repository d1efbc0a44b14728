"""Writes a model as a PMML 4.4 document, whose outputs have the names of PREDICT's columns.

The document must give the same answers in the evaluators pypmml and JPMML. They read parts of the standard differently,
and the comments here say where that shapes the output.

    trees.py        rules or a tree, as a TreeModel
    scorecards.py   a scorecard, as a Scorecard
    predicates.py   a condition, as a predicate or as an expression
    fields.py       the input columns, and the fields that are derived from them
    document.py     the root element, the header and the output fields
    elements.py     small builders of XML elements and expressions
"""

from inductdb.exporters.pmml.scorecards import scorecard
from inductdb.exporters.pmml.trees import leaves_without_confidence, tree_model

__all__ = ["leaves_without_confidence", "scorecard", "tree_model"]
