"""From what a search found to the tests that people read.

A search stops at any bound that sorts the training rows as it wants. Here each bound moves to a short
number in the middle of its gap, each set of values takes its shorter spelling, and whatever excludes no
row is dropped. The rows covered stay the same.
"""

from dataclasses import dataclass, replace

import numpy as np

from inductdb.ees.evaluate import term_values
from inductdb.ees.examples import Examples, Floats, Ints, Mask
from inductdb.ees.index import Cuts, Ees
from inductdb.learners.common.thresholds import threshold_between
from inductdb.models import Attribute, Condition, Term, Test
from inductdb.models.conditions import membership


@dataclass(frozen=True)
class Selector:
    """The values of one term that a rule accepts: those in (low, high], or the `allowed` legal values."""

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


def passing(selectors: list[Selector], examples: Examples) -> Mask:
    rows = np.ones(len(examples), dtype=np.bool_)
    for selector in selectors:
        rows &= selector.accepts(term_values(selector.term, examples))
    return rows


def selector_of(ees: Ees, attribute: int, allowed: Mask) -> Selector:
    """The selector for some codes of an attribute, which are a range if it is ordered."""
    coding = ees.codings[attribute]
    term, missing = Term.of(ees.examples.attributes[attribute].name), bool(allowed[-1])
    if coding.groups is not None:
        return Selector(term, allowed=allowed[coding.groups] & (coding.groups >= 0), missing=missing)
    assert coding.edges is not None
    codes = np.flatnonzero(allowed[:-1])
    if not len(codes):
        return Selector(term, np.inf, missing=missing)
    low = coding.edges[codes[0] - 1] if codes[0] > 0 else None
    high = coding.edges[codes[-1]] if codes[-1] < len(coding.edges) else None
    return Selector(term, low, high, missing=missing)


def condition_of(selectors: list[Selector], examples: Examples, cuts: Cuts, rows: Ints | None = None) -> Condition:
    """The plainest condition that covers what the selectors do, among the rows that reach the rule."""
    columns = [term_values(each.term, examples, slice(None) if rows is None else rows) for each in selectors]
    verdicts = [selector.accepts(values) for selector, values in zip(selectors, columns, strict=True)]
    # How many selectors each row fails. Each is taken out in turn, and put back as it is spelt.
    failures = sum((~verdict).astype(np.int16) for verdict in verdicts)
    tests: list[Test] = []
    for selector, values, verdict in zip(selectors, columns, verdicts, strict=True):
        failures = failures - ~verdict
        deciding = failures == 0  # the rows that pass all the other selectors
        inside, outside = values[deciding & verdict], values[deciding & ~verdict]
        if not len(outside):
            continue
        name = selector.term.column
        attribute = examples.attributes[examples.attribute_index[name]] if name else Attribute("sum", "DOUBLE")
        selector = replace(selector, missing=bool(np.isnan(inside).any()))
        inside, outside = inside[~np.isnan(inside)], outside[~np.isnan(outside)]
        if attribute.nominal:
            selector, spelt = _shorter_set(selector, attribute, inside, outside)
        else:
            all_values = term_values(selector.term, examples)
            selector, spelt = _centred(selector, attribute, inside, outside, cuts.get(name or ""), all_values)
        tests += spelt
        failures = failures + ~selector.accepts(values)
    return tuple(tests)


def _shorter_set(
    selector: Selector, attribute: Attribute, inside: Floats, outside: Floats
) -> tuple[Selector, Condition]:
    accepted, rejected = (
        np.bincount(each.astype(np.intp), minlength=len(attribute.values)) > 0 for each in (inside, outside)
    )
    negated = bool(rejected.sum() < accepted.sum())
    values = tuple(attribute.values[index] for index in np.flatnonzero(rejected if negated else accepted))
    condition = membership(selector.term, values, negated=negated, or_null=selector.missing)
    return replace(selector, allowed=~rejected if negated else accepted), condition


def _centred(
    selector: Selector, attribute: Attribute, inside: Floats, outside: Floats, cuts: Floats | None, avoided: Floats
) -> tuple[Selector, Condition]:
    if not len(inside):
        return replace(selector, low=np.inf), (Test(selector.term, "IS NULL"),)

    def threshold(below: float, above: float) -> float:
        if cuts is None:
            return threshold_between(below, above, attribute, avoided)
        candidates = cuts[(cuts >= below) & (cuts < above)]
        return float(candidates[len(candidates) // 2])

    least, most = inside.min(), inside.max()
    lower, higher = outside[outside < least], outside[outside > most]
    low = threshold(lower.max(), least) if len(lower) else None
    high = threshold(most, higher.min()) if len(higher) else None
    condition = tuple(
        Test(selector.term, operator, (attribute.value_at(bound),), selector.missing)
        for operator, bound in ((">", low), ("<=", high))
        if bound is not None
    )
    return replace(selector, low=low, high=high), condition or (Test(selector.term, "IS NOT NULL"),)
