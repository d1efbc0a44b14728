"""Sequential covering, as HIDER and DQ share it, and the ending that every rule list gets."""

from collections.abc import Callable

import numpy as np

from inductdb import limits
from inductdb.ees.evaluate import matches, term_values
from inductdb.ees.examples import Examples, Floats, Mask
from inductdb.ees.index import Cuts
from inductdb.learners.common.selectors import Selector, condition_of, passing
from inductdb.learners.options import RuleOptions
from inductdb.models import Condition, Discretization, Node, RuleFamily, Stored, Term, fold
from inductdb.work import Work

# Given the rows left and what a row of each class counts for, the best rule's selectors.
RuleSearch = Callable[[Examples, Floats], list[Selector]]

_LEFT_OVER = 0.025  # the share of rows that is not worth a search


def cuts_of(options: RuleOptions, examples: Examples, work: Work) -> Cuts:
    """The thresholds that the `cuts` option allows: a stored discretization's, or those of one fitted now."""
    if options.cuts is None:
        return {}
    model = options.cuts.model if isinstance(options.cuts, Stored) else options.cuts.fit(examples, work.silent())
    assert isinstance(model, Discretization)
    ordered = {fold(each.name): each for each in examples.attributes if not each.nominal}
    return {
        own.name: np.unique([own.position(own.coerce(cut)) for cut in model.cuts(each.name)])
        for each in model.attributes
        if (own := ordered.get(fold(each.name)))
    }


def cover(examples: Examples, options: RuleOptions, cuts: Cuts, search: RuleSearch, work: Work) -> RuleFamily:
    rules: list[Node] = []
    left = np.ones(len(examples), dtype=np.bool_)
    while len(rules) < (options.max_rules or limits.RULES) - 1:
        totals = weighed(examples, left)
        work.advance(1 - totals.sum() / len(examples))
        if np.count_nonzero(totals) < 2 or totals.sum() <= _LEFT_OVER * len(examples):
            break
        remaining = examples.take(left)
        condition = condition_of(search(remaining, examples.class_weights), remaining, cuts)
        covered = left & matches(condition, examples)
        if not condition or not covered.any():
            break
        rules.append(Node(condition, examples.target.values[weighed(examples, covered).argmax()]))
        left &= ~covered
    return ended(rules, examples, left, options, cuts)


def rule_family(rules: list[list[Selector]], examples: Examples, options: RuleOptions, cuts: Cuts) -> RuleFamily:
    """Rules in this order, each spelt for the rows that reach it and given their main class."""
    nodes = []
    left = np.ones(len(examples), dtype=np.bool_)
    for selectors in rules:
        if selectors is rules[-1] and len(selectors) == 1:
            selectors = [_plainer_side(selectors[0], examples, left)]
        if (left & passing(selectors, examples)).any():
            condition = condition_of(selectors, examples, cuts, np.flatnonzero(left))
            if not condition:
                break
            covered = left & matches(condition, examples)
            nodes.append(Node(condition, examples.target.values[weighed(examples, covered).argmax()]))
            left &= ~covered
    return ended(nodes, examples, left, options, cuts)


def _plainer_side(selector: Selector, examples: Examples, left: Mask) -> Selector:
    """A last test may swap places with the ELSE. It is then IS NULL rather than not, or names the fewer rows."""
    values = term_values(selector.term, examples)[left]
    taken, missing = selector.accepts(values), np.isnan(values)
    if missing.any():
        nothing = None if selector.allowed is None else np.zeros_like(selector.allowed)
        return Selector(selector.term, np.inf, None, nothing, True) if (taken != missing).all() else selector
    if taken.mean() <= 0.5 or None not in (selector.low, selector.high):
        return selector
    return Selector(selector.term, selector.high, selector.low, None if selector.allowed is None else ~selector.allowed)


def ended(rules: list[Node], examples: Examples, left: Mask, options: RuleOptions, cuts: Cuts) -> RuleFamily:
    """The rules with a last one for the rows that they leave, so that every training row has a rule."""
    label = int(weighed(examples, left if left.any() else ~left).argmax())
    value = examples.target.values[label]
    if options.otherwise == "majority":
        while rules and rules[-1].label == value:
            rules = rules[:-1]
        rules = [*rules, Node((), value)]
    elif left.any():
        rules = [*rules, Node(_outline(examples, left, label, cuts), value)]
    return RuleFamily.of(examples.attributes, examples.target, rules)


def weighed(examples: Examples, rows: Mask) -> Floats:
    """What some rows of each class count for."""
    counts = np.bincount(examples.labels[rows], minlength=len(examples.class_weights))
    totals: Floats = counts * examples.class_weights
    return totals


def _outline(examples: Examples, own: Mask, label: int, cuts: Cuts) -> Condition:
    """The one condition that keeps these rows and turns away the most rows of other classes.

    It lets the last rule say what its class looks like, so that a row unlike any class stays unknown.
    """
    others = (examples.labels != label) & ~own
    best, most_excluded = [], 0
    for attribute, values in zip(examples.attributes, examples.values, strict=True):
        term, missing = Term.of(attribute.name), bool(np.isnan(values[own]).any())
        present = values[own & ~np.isnan(values)]
        if attribute.nominal:
            allowed = np.bincount(present.astype(np.intp), minlength=len(attribute.values)) > 0
            selector = Selector(term, allowed=allowed, missing=missing)
        else:
            edges = cuts[attribute.name] if attribute.name in cuts else values[~np.isnan(values)]
            lower, higher = (edges[edges < present.min(initial=np.inf)], edges[edges >= present.max(initial=-np.inf)])
            low, high = lower.max() if len(lower) else None, higher.min() if len(higher) else None
            selector = Selector(term, low, high, missing=missing)
        excluded = int((others & ~selector.accepts(values)).sum())
        if excluded > most_excluded:
            best, most_excluded = [selector], excluded
    return condition_of(best, examples, cuts, np.flatnonzero(own | others))
