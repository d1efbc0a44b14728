"""Turning the rules that a search found into a model: their final conditions, their predictions, and the last rule."""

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
from inductdb.sql_text import Value


def build_class_rules(
    rules: list[list[Selector]], dataset: Dataset, options: RuleOptions, cuts: Cuts, max_values: int | None = None
) -> RuleFamily:
    """Return an ordered list of the rules, in which each predicts the majority class of the rows that it takes."""
    conditions, uncovered = _write_conditions(rules, dataset, cuts, max_values)
    nodes = [Node(condition, majority_class(dataset, rows)) for condition, rows in conditions]
    return with_last_rule(nodes, dataset, uncovered, options, cuts)


def build_estimate_rules(
    rules: list[list[Selector]], dataset: Dataset, cuts: Cuts, max_values: int | None
) -> RuleFamily:
    """Return an ordered list of the rules and an ELSE, in which each predicts the mean of the rows that it takes.

    Rules that change no row's estimate are left out.
    """
    conditions, _ = _write_conditions(rules, dataset, cuts, max_values)
    family = _fit_estimates([*(condition for condition, _ in conditions), ()], dataset)
    while (redundant := _redundant_rule(family, dataset)) is not None:
        family = _fit_estimates([rule.condition for rule in family.rules if rule is not redundant], dataset)
    return family


def _fit_estimates(conditions: list[Condition], dataset: Dataset) -> RuleFamily:
    rules = [Node(condition, dataset.target.baseline_answer) for condition in conditions]
    return with_counts(RuleFamily.of(dataset.attributes, dataset.target, rules), dataset).reestimate()


def _redundant_rule(family: RuleFamily, dataset: Dataset) -> Node | None:
    """Return a rule whose rows would all get the same estimate from the later rules, if there is one."""
    estimates, later_estimates = answers(family, dataset), np.full(len(dataset), family.rules[-1].label)
    for rule in reversed(family.rules[:-1]):
        covered = matches(rule.condition, dataset)
        if (later_estimates[covered & (estimates == rule.label)] == rule.label).all():
            return rule
        later_estimates[covered] = rule.label
    return None


def _write_conditions(
    rules: list[list[Selector]], dataset: Dataset, cuts: Cuts, max_values: int | None
) -> tuple[list[tuple[Condition, Mask]], Mask]:
    """Return each rule's plainest condition with the rows that it takes, and then the rows that no rule takes."""
    conditions = []
    # A range of an ENUM is printed as a list of its values, so `max_values` applies to it too.
    enums = {
        attribute.name: attribute
        for attribute in dataset.attributes
        if max_values and attribute.is_ranked and attribute.declared_order
    }
    uncovered = np.ones(len(dataset), dtype=np.bool_)
    for selectors in rules:
        is_last = selectors is rules[-1] and not dataset.has_other_class
        if is_last and len(selectors) == 1 and selectors[0].term.column not in enums:
            selectors = [_plainer_side(selectors[0], dataset, uncovered)]
        if not (uncovered & passing(selectors, dataset)).any():
            continue
        condition = plainest_condition(selectors, dataset, cuts, np.flatnonzero(uncovered))
        if not condition:
            break
        if max_values and enums:
            condition = _restore_enum_bounds(condition, selectors, enums)
            if any(len(test.operands) > max_values for test in with_listed_ranks(condition, enums)):
                continue  # the range also holds declared values that no row has, which the search did not count
        covered = uncovered & matches(condition, dataset)
        conditions.append((condition, covered))
        uncovered &= ~covered
    return conditions, uncovered


def _restore_enum_bounds(condition: Condition, selectors: list[Selector], enums: Mapping[str, Attribute]) -> Condition:
    """Give each range of an ENUM the bounds that the search chose, since centred bounds may list more values."""
    tests = [test for test in condition if test.term.column not in enums or test.operator not in RANGE_OPERATORS]
    enum_terms = {test.term for test in condition if test not in tests}
    for selector in selectors:
        for operator, bound in ((">", selector.low), ("<=", selector.high)):
            if selector.term in enum_terms and bound is not None:
                value = enums[selector.term.columns[0]].value_at(bound)
                tests.append(Test(selector.term, operator, (value,), selector.missing))
    return tuple(tests)


def _plainer_side(selector: Selector, dataset: Dataset, rows: Mask) -> Selector:
    """Return a last rule's only test, or its opposite if that reads better. The ELSE takes the other side.

    IS NULL reads better than IS NOT NULL. Otherwise the better test is the one that takes fewer of the rows.
    """
    values = term_values(selector.term, dataset)[rows]
    covered, missing = selector.accepts(values), np.isnan(values)
    if missing.any():
        is_not_null_test = (covered != missing).all()
        if not is_not_null_test:
            return selector
        no_values = None if selector.allowed is None else np.zeros_like(selector.allowed)
        return Selector(selector.term, low=np.inf, allowed=no_values, missing=True)
    is_interval = selector.low is not None and selector.high is not None
    if covered.mean() <= 0.5 or is_interval:
        return selector
    other_values = None if selector.allowed is None else ~selector.allowed
    return Selector(selector.term, low=selector.high, high=selector.low, allowed=other_values)


def with_last_rule(
    rules: list[Node], dataset: Dataset, uncovered: Mask, options: RuleOptions, cuts: Cuts
) -> RuleFamily:
    """Return the rules as a model, with one more for the uncovered rows, so that every training row has a rule."""
    label = int(class_totals(dataset, uncovered if uncovered.any() else ~uncovered).argmax())
    value = dataset.target.values[label]
    if options.otherwise == "majority":
        while rules and rules[-1].label == value:  # the ELSE makes these rules redundant
            rules = rules[:-1]
        rules = [*rules, Node((), value)]
    elif uncovered.any():
        rules = [*rules, Node(_enclosing_condition(dataset, uncovered, label, cuts), value)]
    return RuleFamily.of(dataset.attributes, dataset.target, rules)


def class_totals(dataset: Dataset, rows: Mask) -> Floats:
    """Return the total weight of each class among some rows."""
    counts = np.bincount(dataset.labels[rows], minlength=len(dataset.class_weights))
    totals: Floats = counts * dataset.class_weights
    return totals


def majority_class(dataset: Dataset, rows: Mask) -> Value:
    """Return the class with the greatest total weight among some rows."""
    return dataset.target.values[int(class_totals(dataset, rows).argmax())]


def _enclosing_condition(dataset: Dataset, rows: Mask, label: int, cuts: Cuts) -> Condition:
    """Return the condition on one attribute that keeps all these rows and excludes the most rows of other classes.

    With it the last rule describes its class, so that a new row that is unlike every class stays unknown.
    """
    others = (dataset.labels != label) & ~rows
    best, max_excluded = [], 0
    for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
        selector = _tightest_selector(attribute, values, rows, cuts)
        n_excluded = int((others & ~selector.accepts(values)).sum())
        if n_excluded > max_excluded:
            best, max_excluded = [selector], n_excluded
    return plainest_condition(best, dataset, cuts, np.flatnonzero(rows | others))


def _tightest_selector(attribute: Attribute, values: Floats, rows: Mask, cuts: Cuts) -> Selector:
    """Return the smallest set, or interval, of an attribute's values that holds some rows."""
    term, missing = Term.of(attribute.name), bool(np.isnan(values[rows]).any())
    present = values[rows & ~np.isnan(values)]
    if attribute.nominal:
        allowed = np.bincount(present.astype(np.intp), minlength=len(attribute.values)) > 0
        return Selector(term, allowed=allowed, missing=missing)
    thresholds = cuts[attribute.name] if attribute.name in cuts else values[~np.isnan(values)]
    lower = thresholds[thresholds < present.min(initial=np.inf)]
    higher = thresholds[thresholds >= present.max(initial=-np.inf)]
    return Selector(term, lower.max() if len(lower) else None, higher.min() if len(higher) else None, missing=missing)
