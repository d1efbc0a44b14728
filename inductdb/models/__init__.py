"""Models as frozen values, which know how to print, store and run themselves.

The words of this package, from the smallest part to the whole:

attribute      An input column, with its type. It is nominal if only equality matters, and otherwise ordered.
term           What a test compares: a column, or a weighted sum of columns.
related term   An attribute that is computed from related tables, such as `count(orders)`. See related/.
test           A term with an operator and operands, such as `age <= 30`.
condition      A tuple of tests that must all pass. Its text is SQL, unless it tests a related term.
node           A rule, or a node of a tree: a condition, an answer, and the counts of its training rows.
line           A row of a scorecard: points for a condition, or for each unit along a slope.
form           How a scorecard's lines combine into a prediction: by adding, by multiplying, or as log odds.
part           A rule, a leaf or a line, where it does not matter which. Parts are numbered.
task           What is predicted: a class, a risk, a duration, a quantity, a rate, or nothing. See tasks/.
model          Attributes, a task and parts. Its kind is a rule family, a tree, a scorecard or a discretization.
               It says separately which `terms` it tests, and which `inputs` must be read from a source for that.
trend          A MONOTONE constraint on a column: 1 if the estimate may only rise with it, and -1 if only fall.
records        A model as rows of the tables in the schema `induct`, which is called the knowledge base.
training spec  How a version was made: its source, its constraints, its learner and the learner's options.
stored model   A model with its name, its version, its training spec and its provenance.

The kinds derive from these classes:

Model
    Discretization
    Predictor           gives an answer for a row
        Scorecard       combines the points of every line that applies
        FirstMatch      takes the first branch whose condition holds
            RuleFamily
            Tree
"""

from inductdb.models.attributes import Attribute, Domain, domain_of
from inductdb.models.card_forms import CardForm
from inductdb.models.conditions import Condition, Test, condition_text, terms_of
from inductdb.models.discretization import Discretization, Interval
from inductdb.models.first_match import FirstMatch
from inductdb.models.kinds import KINDS
from inductdb.models.lines import Line, Slope
from inductdb.models.model import Model, Predictor
from inductdb.models.node import Counts, CriterionScore, Node
from inductdb.models.rulefamily import RuleFamily
from inductdb.models.scorecard import Scorecard
from inductdb.models.spec import LearnerCall, TrainingSpec
from inductdb.models.stored import APPROVED, LATEST, Outputs, Provenance, Stored, Summary, Version
from inductdb.models.tasks import (
    Classification,
    Duration,
    Estimate,
    Grouping,
    NoTarget,
    Observations,
    Quantity,
    Rate,
    Risk,
    Task,
)
from inductdb.models.terms import Term
from inductdb.models.tree import Tree

__all__ = [
    "APPROVED",
    "KINDS",
    "LATEST",
    "Attribute",
    "CardForm",
    "Classification",
    "Condition",
    "Counts",
    "CriterionScore",
    "Discretization",
    "Domain",
    "Duration",
    "Estimate",
    "FirstMatch",
    "Grouping",
    "Interval",
    "LearnerCall",
    "Line",
    "Model",
    "NoTarget",
    "Node",
    "Observations",
    "Outputs",
    "Predictor",
    "Provenance",
    "Quantity",
    "Rate",
    "Risk",
    "RuleFamily",
    "Scorecard",
    "Slope",
    "Stored",
    "Summary",
    "Task",
    "Term",
    "Test",
    "TrainingSpec",
    "Tree",
    "Version",
    "condition_text",
    "domain_of",
    "terms_of",
]
