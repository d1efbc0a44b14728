"""Rule lists whose estimate follows some columns' trends.

As a column moves the way that should raise the estimate, a row may enter a rule or leave it, from or to some
later rule. So a rule that rows can enter must estimate no less than any later one, and a rule that they can
leave no more.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from inductdb.models.attributes import Attribute
from inductdb.models.cells import cells_of
from inductdb.models.conditions import Condition, terms_of
from inductdb.models.node import Node
from inductdb.models.questions import Question
from inductdb.models.ranks import accepted_ranks
from inductdb.models.records import typed


class Crossings(NamedTuple):
    entering: bool
    leaving: bool


def crossings(condition: Condition, attributes: Mapping[str, Attribute]) -> Crossings:
    """How rows can cross a condition's border as the estimate should rise."""
    entering = leaving = False
    for term in terms_of(condition):
        tests = tuple(test for test in condition if test.term == term)
        for name, weight in zip(term.columns, term.weights or (1.0,), strict=True):
            direction = attributes[name].trend * weight
            if direction:
                upward = _as_it_grows(tests, attributes[name])
                entering |= upward.entering if direction > 0 else upward.leaving
                leaving |= upward.leaving if direction > 0 else upward.entering
    return Crossings(entering, leaving)


def _as_it_grows(tests: Condition, attribute: Attribute) -> Crossings:
    if attribute.declared_order:
        accepted = accepted_ranks(tests, attribute)
        steps = set(pairwise(value in accepted for value in attribute.declared_order))
        return Crossings((False, True) in steps, (True, False) in steps)
    operators = {test.operator for test in tests} - {"IS NULL", "IS NOT NULL"}
    return Crossings(bool(operators - {"<", "<="}), bool(operators - {">", ">="}))


def held_monotone(rules: Sequence[Node], attributes: Mapping[str, Attribute], target: Question) -> list[Node]:
    """The rules, where those whose rates go against a trend share one estimate, of their rows together."""
    held = list(rules)
    pools = {rule.number: [rule] for rule in rules}
    while pair := breach(held, attributes):
        pool = pools[pair[0].number] + pools[pair[1].number]
        pools |= {rule.number: pool for rule in pool}
        estimate = target.best_answer(target.pooled([rule.counts or target.no_rows for rule in pool]))
        held = [replace(rule, label=estimate) if pools[rule.number] is pool else rule for rule in held]
    return held


def breach(rules: Sequence[Node], attributes: Mapping[str, Attribute]) -> tuple[Node, Node] | None:
    """The rule and the later one between which a row might move furthest against a trend, if any."""
    cells = cells_of((rule.condition for rule in rules), attributes.values())
    steady = [each for term, each in cells.items() if not any(attributes[name].trend for name in term.columns)]
    pairs = []
    for place, rule in enumerate(rules):
        entering, leaving = crossings(rule.condition, attributes)
        for later in rules[place + 1 :] if entering or leaving else ():
            rise = typed(rule.label, float) - typed(later.label, float)
            is_against = (entering and rise < 0) or (leaving and rise > 0)
            if is_against and all(each.mask(rule.condition + later.condition) for each in steady):
                pairs.append((abs(rise), (rule, later)))
    return max(pairs, key=lambda each: each[0])[1] if pairs else None
