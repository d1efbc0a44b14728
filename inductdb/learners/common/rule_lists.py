"""From the rules that a search found to a rulefamily: their spelling, their answers, and the last rule."""

from collections.abc import Mapping

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import answers, matches, term_values, with_counts
from inductdb.learners.options import RuleOptions
from inductdb.models import Attribute, Condition, Node, RuleFamily, Term, Test
from inductdb.models.conditions import RANGE_OPERATORS
from inductdb.models.ranks import with_listed_ranks
from inductdb.search.selectors import Selector, passing, plainest_condition


def rule_family(
    rules: list[list[Selector]], dataset: Dataset, options: RuleOptions, cuts: Cuts, max_values: int | None = None
) -> RuleFamily:
    """Rules in this order, each spelt for the rows that reach it and given their main class."""
    spelt, left = _spelt(rules, dataset, cuts, max_values)
    nodes = [Node(condition, dataset.target.values[class_totals(dataset, rows).argmax()]) for condition, rows in spelt]
    return with_last_rule(nodes, dataset, left, options, cuts)


def estimate_family(rules: list[list[Selector]], dataset: Dataset, cuts: Cuts, max_values: int | None) -> RuleFamily:
    """Rules in this order and an ELSE, with the estimates of their rows, less those that change no estimate."""
    spelt, _ = _spelt(rules, dataset, cuts, max_values)
    family = _estimated([*(condition for condition, _ in spelt), ()], dataset)
    while (idle := _idle_rule(family, dataset)) is not None:
        family = _estimated([rule.condition for rule in family.rules if rule is not idle], dataset)
    return family


def _estimated(conditions: list[Condition], dataset: Dataset) -> RuleFamily:
    rules = [Node(condition, dataset.target.usual_answer) for condition in conditions]
    return with_counts(RuleFamily.of(dataset.attributes, dataset.target, rules), dataset).reestimated()


def _idle_rule(family: RuleFamily, dataset: Dataset) -> Node | None:
    """A rule whose rows would all get the same estimate from the later ones."""
    estimates, fallback = answers(family, dataset), np.full(len(dataset), family.rules[-1].label)
    for rule in reversed(family.rules[:-1]):
        covered = matches(rule.condition, dataset)
        if (fallback[covered & (estimates == rule.label)] == rule.label).all():
            return rule
        fallback[covered] = rule.label
    return None


def _spelt(
    rules: list[list[Selector]], dataset: Dataset, cuts: Cuts, max_values: int | None
) -> tuple[list[tuple[Condition, Mask]], Mask]:
    """Each rule's condition, spelt for the rows that reach it, with those that it takes; and the rows left."""
    spelt = []
    listed = {each.name: each for each in dataset.attributes if max_values and each.is_ranked and each.declared_order}
    left = np.ones(len(dataset), dtype=np.bool_)
    for selectors in rules:
        is_last = selectors is rules[-1] and not dataset.has_other_class
        if is_last and len(selectors) == 1 and selectors[0].term.column not in listed:
            selectors = [_plainer_side(selectors[0], dataset, left)]
        if (left & passing(selectors, dataset)).any():
            condition = plainest_condition(selectors, dataset, cuts, np.flatnonzero(left))
            if not condition:
                break
            if max_values and listed:
                condition = _with_ranks_as_found(condition, selectors, listed)
                if any(len(test.operands) > max_values for test in with_listed_ranks(condition, listed)):
                    continue  # its range holds declared values that no row has
            covered = left & matches(condition, dataset)
            spelt.append((condition, covered))
            left &= ~covered
    return spelt, left


def _with_ranks_as_found(condition: Condition, selectors: list[Selector], listed: Mapping[str, Attribute]) -> Condition:
    """A range of an ENUM keeps the bounds that the search gave it, since the plainest may list more values."""
    tests = [test for test in condition if test.term.column not in listed or test.operator not in RANGE_OPERATORS]
    ranges = {test.term for test in condition if test not in tests}
    for each in selectors:
        for operator, bound in ((">", each.low), ("<=", each.high)):
            if each.term in ranges and bound is not None:
                tests.append(Test(each.term, operator, (listed[each.term.columns[0]].value_at(bound),), each.missing))
    return tuple(tests)


def _plainer_side(selector: Selector, dataset: Dataset, left: Mask) -> Selector:
    """A last test may swap places with the ELSE. It is then IS NULL rather than not, or names the fewer rows."""
    values = term_values(selector.term, dataset)[left]
    taken, missing = selector.accepts(values), np.isnan(values)
    if missing.any():
        is_not_null_test = (taken != missing).all()
        if not is_not_null_test:
            return selector
        no_values = None if selector.allowed is None else np.zeros_like(selector.allowed)
        return Selector(selector.term, low=np.inf, allowed=no_values, missing=True)
    is_interval = selector.low is not None and selector.high is not None
    if taken.mean() <= 0.5 or is_interval:
        return selector
    other_values = None if selector.allowed is None else ~selector.allowed
    return Selector(selector.term, low=selector.high, high=selector.low, allowed=other_values)


def with_last_rule(rules: list[Node], dataset: Dataset, left: Mask, options: RuleOptions, cuts: Cuts) -> RuleFamily:
    """The rules with a last one for the rows that they leave, so that every training row has a rule."""
    label = int(class_totals(dataset, left if left.any() else ~left).argmax())
    value = dataset.target.values[label]
    if options.otherwise == "majority":
        while rules and rules[-1].label == value:
            rules = rules[:-1]
        rules = [*rules, Node((), value)]
    elif left.any():
        rules = [*rules, Node(_outline(dataset, left, label, cuts), value)]
    return RuleFamily.of(dataset.attributes, dataset.target, rules)


def class_totals(dataset: Dataset, rows: Mask) -> Floats:
    """What some rows of each class count for."""
    counts = np.bincount(dataset.labels[rows], minlength=len(dataset.class_weights))
    totals: Floats = counts * dataset.class_weights
    return totals


def _outline(dataset: Dataset, own: Mask, label: int, cuts: Cuts) -> Condition:
    """The one condition that keeps these rows and turns away the most rows of other classes.

    It lets the last rule say what its class looks like, so that a row unlike any class stays unknown.
    """
    others = (dataset.labels != label) & ~own
    best, most_excluded = [], 0
    for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
        selector = _tightest_selector(attribute, values, own, cuts)
        excluded = int((others & ~selector.accepts(values)).sum())
        if excluded > most_excluded:
            best, most_excluded = [selector], excluded
    return plainest_condition(best, dataset, cuts, np.flatnonzero(own | others))


def _tightest_selector(attribute: Attribute, values: Floats, rows: Mask, cuts: Cuts) -> Selector:
    """The smallest set, or interval, of an attribute's values that holds some rows."""
    term, missing = Term.of(attribute.name), bool(np.isnan(values[rows]).any())
    present = values[rows & ~np.isnan(values)]
    if attribute.nominal:
        allowed = np.bincount(present.astype(np.intp), minlength=len(attribute.values)) > 0
        return Selector(term, allowed=allowed, missing=missing)
    edges = cuts[attribute.name] if attribute.name in cuts else values[~np.isnan(values)]
    lower = edges[edges < present.min(initial=np.inf)]
    higher = edges[edges >= present.max(initial=-np.inf)]
    return Selector(term, lower.max() if len(lower) else None, higher.min() if len(higher) else None, missing=missing)
