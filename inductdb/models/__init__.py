"""Knowledge as frozen values: conditions, questions, and a module for each kind of model."""

from inductdb.models.attributes import Attribute, Domain, domain_of
from inductdb.models.conditions import Condition, Term, Test, condition_text, terms_of
from inductdb.models.discretization import Discretization, Interval
from inductdb.models.first_match import FirstMatch
from inductdb.models.kinds import KINDS
from inductdb.models.lines import Line, Slope
from inductdb.models.model import Model, Predictor
from inductdb.models.node import Counts, Node, Score
from inductdb.models.rulefamily import RuleFamily
from inductdb.models.scorecard import Scorecard
from inductdb.models.spec import LearnerCall, TrainingSpec
from inductdb.models.spelling import Value, caseless, exactly, identifier, literal, plain, quoted
from inductdb.models.stored import APPROVED, LATEST, Outputs, Provenance, Stored, Summary, Version
from inductdb.models.tasks import Classification, Estimate, NoTarget, Quantity, Risk, Task
from inductdb.models.tree import Tree

__all__ = [
    "APPROVED",
    "KINDS",
    "LATEST",
    "Attribute",
    "Classification",
    "Condition",
    "Counts",
    "Discretization",
    "Domain",
    "Estimate",
    "FirstMatch",
    "Interval",
    "LearnerCall",
    "Line",
    "Model",
    "NoTarget",
    "Node",
    "Outputs",
    "Predictor",
    "Provenance",
    "Quantity",
    "Risk",
    "RuleFamily",
    "Score",
    "Scorecard",
    "Slope",
    "Stored",
    "Summary",
    "Task",
    "Term",
    "Test",
    "TrainingSpec",
    "Tree",
    "Value",
    "Version",
    "caseless",
    "condition_text",
    "domain_of",
    "exactly",
    "identifier",
    "literal",
    "plain",
    "quoted",
    "terms_of",
]
