"""Knowledge as frozen values."""

from inductdb.models.attributes import Attribute, Domain, Target, domain_of
from inductdb.models.classifiers import Classifier, Counts, Node, RuleFamily, Score, Tree
from inductdb.models.conditions import Condition, Term, Test, spell_condition, terms_of
from inductdb.models.discretization import Discretization, Interval
from inductdb.models.spelling import Value, exactly, fold, identifier, literal, plain, quoted
from inductdb.models.stored import AnyModel, Provenance, Stored

__all__ = [
    "AnyModel",
    "Attribute",
    "Classifier",
    "Condition",
    "Counts",
    "Discretization",
    "Domain",
    "Interval",
    "Node",
    "Provenance",
    "RuleFamily",
    "Score",
    "Stored",
    "Target",
    "Term",
    "Test",
    "Tree",
    "Value",
    "domain_of",
    "exactly",
    "fold",
    "identifier",
    "literal",
    "plain",
    "quoted",
    "spell_condition",
    "terms_of",
]
