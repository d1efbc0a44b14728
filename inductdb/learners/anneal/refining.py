"""Refining thresholds. The chains know only bins, so each bound may then move within its two neighbouring bins."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Mask
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import term_values
from inductdb.learners.anneal import tuning
from inductdb.search.linear import WeightedLoss
from inductdb.search.losses import loss_named
from inductdb.search.selectors import Selector, first_matches, passing

_ROUNDING_ERROR = 1e-9


class _RowGains(NamedTuple):
    """What each row means to one rule. All three arrays have shape (n_rows,)."""

    gains: Floats  # by being covered
    relevant: Mask  # the rows that the rule's bounds are fitted to
    riskless: Mask  # the rows that get the same class whether it covers them or not


def refine_class_rules(
    rules: list[list[Selector]], labels: list[int], dataset: Dataset, coarse_cuts: Cuts
) -> list[list[Selector]]:
    """Refine the rules from the last to the first, and drop those that then correct no row.

    `labels` has each rule's class, and last that of the ELSE.
    """
    rule_of_row = first_matches(rules, dataset)
    predicted = np.array(labels)[rule_of_row]
    fallback = np.full(len(dataset), labels[-1])  # each row's class under the later rules, as they were refined
    weights, kept = dataset.sample_weight, []
    for position in reversed(range(len(rules))):
        label, reaching = labels[position], rule_of_row >= position
        is_right = dataset.labels == label
        gains = np.where(is_right, weights, 0.0) - np.where(dataset.labels == fallback, weights, 0.0)
        # Another rule for the same class may only patch this one's coarse bound, so its rows count here too.
        of_same_class = (predicted == label) & (rule_of_row != position) & (rule_of_row < len(rules))
        all_gains = np.where(of_same_class, np.where(is_right, weights, -weights), gains)
        row_gains = _RowGains(all_gains, relevant=reaching | of_same_class, riskless=of_same_class)
        selectors = _refine_rule(rules[position], row_gains, dataset, coarse_cuts)
        covered = passing(selectors, dataset)
        if gains[covered & reaching].sum() > _ROUNDING_ERROR:
            fallback[covered] = label
            kept.append(selectors)
    return kept[::-1]


def refine_estimate_rules(
    rules: list[list[Selector]], dataset: Dataset, loss: WeightedLoss, coarse_cuts: Cuts
) -> list[list[Selector]]:
    """Refine the rules from the last to the first.

    Whatever the task, a row gains the fall in its squared error. That stays finite where a rule's rate is 0 or 1.
    """
    squared, rule_of_row, weights = loss_named("squared"), first_matches(rules, dataset), loss.weights
    y = squared.scaling(loss.y).apply(loss.y)
    totals = np.bincount(rule_of_row, weights, len(rules) + 1)
    means = np.bincount(rule_of_row, weights * y, len(totals)) / np.where(totals > 0, totals, 1.0)
    fallback, refined = np.full(len(dataset), means[-1]), []
    for position in reversed(range(len(rules))):
        gains = weights * (squared.pointwise(y, fallback) - squared.pointwise(y, means[position]))
        row_gains = _RowGains(gains, relevant=rule_of_row >= position, riskless=np.zeros(len(dataset), dtype=np.bool_))
        refined.append(_refine_rule(rules[position], row_gains, dataset, coarse_cuts))
        fallback[passing(refined[-1], dataset)] = means[position]
    return refined[::-1]


def _refine_rule(rule: list[Selector], row_gains: _RowGains, dataset: Dataset, coarse_cuts: Cuts) -> list[Selector]:
    """Fit each selector in turn to the rows that pass all the others."""
    selectors = list(rule)
    for index, selector in enumerate(rule):
        cuts = coarse_cuts.get(selector.term.columns[0])
        if cuts is None:
            continue
        others = selectors[:index] + selectors[index + 1 :]
        for_upper_bound = row_gains._replace(relevant=row_gains.relevant & passing(others, dataset))
        for_lower_bound = for_upper_bound._replace(gains=-row_gains.gains)  # it gives up the rows below it
        values = term_values(selector.term, dataset)
        low = _refine_bound(selector.low, values, for_lower_bound, cuts)
        high = _refine_bound(selector.high, values, for_upper_bound, cuts)
        if low is None or high is None or low < high:
            selectors[index] = replace(selector, low=low, high=high)
    return selectors


def _refine_bound(bound: float | None, values: Floats, row_gains: _RowGains, cuts: Floats) -> float | None:
    """Return the bound between the neighbouring cuts with the most gain below it, unless its lead may be luck."""
    if bound is None or bound == np.inf:
        return bound
    start, stop = cuts[cuts < bound].max(initial=-np.inf), cuts[cuts > bound].min(initial=np.inf)
    rows = row_gains.relevant & (row_gains.gains != 0) & (values > start) & (values <= stop)
    gains = row_gains.gains[rows]
    candidates, ranks = np.unique(np.append(values[rows], [start, bound]), return_inverse=True)
    row_ranks, current = ranks[:-2], ranks[-1]
    gain_below = np.bincount(row_ranks, gains, len(candidates)).cumsum()
    variance_below = np.bincount(row_ranks, np.where(row_gains.riskless[rows], 0.0, gains**2), len(candidates)).cumsum()
    best = gain_below.argmax()
    separates_perfectly = gain_below[best] >= gains.clip(0).sum() - _ROUNDING_ERROR
    standard_deviation = abs(variance_below[best] - variance_below[current]) ** 0.5
    min_lead = 0 if separates_perfectly else tuning.REFINING_DEVIATIONS * standard_deviation
    if gain_below[best] - gain_below[current] > min_lead + _ROUNDING_ERROR and candidates[best] > -np.inf:
        return float(candidates[best])
    return bound
