"""AQDT parts classes, so to it each different estimate of a list is a class."""

from collections import defaultdict
from dataclasses import replace

from inductdb.models import Classification, Node, RuleFamily, Value


def as_classes(family: RuleFamily) -> RuleFamily:
    """The list with all the rows of each rule in the class of its estimate."""
    rows: dict[Value, int] = defaultdict(int)
    for rule in family.rules:
        assert rule.label is not None
        rows[rule.label] += family.target.total(rule.counts) if rule.counts else 0
    target = Classification.of(family.target.answer, rows)

    def classed(rule: Node) -> Node:
        taken = rule.counts and family.target.total(rule.counts)
        return replace(rule, counts=rule.counts and tuple(taken if label == rule.label else 0 for label in rows))

    return RuleFamily.of(family.attributes, target, list(map(classed, family.rules)))
