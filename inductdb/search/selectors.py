"""A test in terms of values, and the way from there to the condition that people read.

"Selector" is Michalski's word for a test of one attribute. A search stops at any bound that divides the training rows
as it wants. `plainest_condition` then moves each bound to a short number in the middle of its gap, writes each set of
values with IN or NOT IN, whichever is shorter, and drops tests that exclude no row. The same rows stay covered.
"""

from dataclasses import dataclass, replace

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import term_attribute, term_values
from inductdb.ees.thresholds import threshold_between
from inductdb.models import Attribute, Condition, Term, Test
from inductdb.models.conditions import membership


@dataclass(frozen=True)
class Selector:
    """The values of one term that pass.

    For an ordered term they are those above `low`, up to and including `high`. A bound of None is no bound, and a
    `low` of infinity lets no value pass. For a nominal term, `allowed` says of each of the attribute's values whether
    it passes. `missing` says whether a missing value does.
    """

    term: Term
    low: float | None = None
    high: float | None = None
    allowed: Mask | None = None
    missing: bool = False

    def accepts(self, values: Floats) -> Mask:
        missing = np.isnan(values)
        if self.allowed is not None:
            return np.append(self.allowed, self.missing)[np.where(missing, -1, values).astype(np.intp)]
        inside = ~missing
        if self.low is not None:
            inside &= values > self.low
        if self.high is not None:
            inside &= values <= self.high
        return inside | missing if self.missing else inside

    def as_range(self, attribute: Attribute) -> Condition:
        """Return the condition for an ordered term."""
        if self.low == np.inf:
            return (Test(self.term, "IS NULL"),)
        comparisons = tuple(
            Test(self.term, operator, (attribute.value_at(bound),), self.missing)
            for operator, bound in ((">", self.low), ("<=", self.high))
            if bound is not None
        )
        return comparisons or (Test(self.term, "IS NOT NULL"),)

    def as_list(self, attribute: Attribute, *, negated: bool, among: Mask | bool = True) -> Condition:
        """Return the condition for a nominal term. It names only values that are `among` those given."""
        listed = np.flatnonzero((self.allowed != negated) & among)
        values = tuple(attribute.values[index] for index in listed)
        return membership(self.term, values, negated=negated, or_null=self.missing)


def passing(selectors: list[Selector], dataset: Dataset) -> Mask:
    """Return which rows pass all the selectors."""
    rows = np.ones(len(dataset), dtype=np.bool_)
    for selector in selectors:
        rows &= selector.accepts(term_values(selector.term, dataset))
    return rows


def first_matches(rules: list[list[Selector]], dataset: Dataset) -> Ints:
    """Return for each row the position of the first rule that it passes, or len(rules) if it passes none."""
    positions = np.full(len(dataset), len(rules))
    for position in reversed(range(len(rules))):
        positions[passing(rules[position], dataset)] = position
    return positions


def plainest_condition(selectors: list[Selector], dataset: Dataset, cuts: Cuts, rows: Ints | None = None) -> Condition:
    """Return the plainest condition that covers what the selectors cover, among some rows or among all."""
    columns = [term_values(selector.term, dataset, slice(None) if rows is None else rows) for selector in selectors]
    passes = [selector.accepts(values) for selector, values in zip(selectors, columns, strict=True)]
    # Each selector in turn is taken out of this count, rewritten, and put back in its new form.
    n_failed = sum((~passed).astype(np.int16) for passed in passes)
    tests: list[Test] = []
    for selector, values, passed in zip(selectors, columns, passes, strict=True):
        n_failed = n_failed - ~passed
        passes_others = n_failed == 0
        inside, outside = values[passes_others & passed], values[passes_others & ~passed]
        if not len(outside):
            continue
        attribute = term_attribute(selector.term, dataset)
        selector = replace(selector, missing=bool(np.isnan(inside).any()))
        inside, outside = inside[~np.isnan(inside)], outside[~np.isnan(outside)]
        if attribute.nominal:
            accepted, rejected = _occurring(attribute, inside), _occurring(attribute, outside)
            negated = bool(rejected.sum() < accepted.sum())
            selector = replace(selector, allowed=~rejected if negated else accepted)
            tests += selector.as_list(attribute, negated=negated)
        else:
            selector = _with_centred_bounds(selector, inside, outside, dataset, cuts)
            tests += selector.as_range(attribute)
        n_failed = n_failed + ~selector.accepts(values)
    return tuple(tests)


def _occurring(attribute: Attribute, values: Floats) -> Mask:
    return np.bincount(values.astype(np.intp), minlength=len(attribute.values)) > 0


def _with_centred_bounds(selector: Selector, inside: Floats, outside: Floats, dataset: Dataset, cuts: Cuts) -> Selector:
    """Move each bound to the middle of the gap between the values that must pass and those that must not."""
    if not len(inside):
        return replace(selector, low=np.inf)
    attribute, allowed_cuts = term_attribute(selector.term, dataset), cuts.get(selector.term.column or "")

    def threshold(below: float, above: float) -> float:
        if allowed_cuts is None:
            return threshold_between(below, above, attribute, avoided=term_values(selector.term, dataset))
        candidates = allowed_cuts[(allowed_cuts >= below) & (allowed_cuts < above)]
        return float(candidates[len(candidates) // 2])

    smallest, largest = inside.min(), inside.max()
    lower, higher = outside[outside < smallest], outside[outside > largest]
    low = threshold(lower.max(), smallest) if len(lower) else None
    high = threshold(largest, higher.min()) if len(higher) else None
    return replace(selector, low=low, high=high)
