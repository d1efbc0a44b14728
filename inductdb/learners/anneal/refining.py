"""After a search on a few cuts of each attribute, each bound may move to any value near its cut."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import term_values
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.evidence import standardised
from inductdb.search.selectors import Selector, passing

_ROUNDING = 1e-9


class _Stakes(NamedTuple):
    """What one rule stands to gain from each row."""

    gains: Floats  # by covering it
    available: Mask  # the rows that its bounds are fitted to
    safe: Mask  # those that keep their class either way, so that taking them risks nothing


def refined(rules: list[list[Selector]], labels: list[int], dataset: Dataset, coarse: Cuts) -> list[list[Selector]]:
    """The rules mended from the last to the first, without those that then set nothing right.

    `labels` ends with the class of the ELSE.
    """
    owners = first_matches(rules, dataset)
    predicted = np.array(labels)[owners]
    fallback = np.full(len(dataset), labels[-1])  # each row's class by the later rules, as mended
    weights, kept = dataset.sample_weight, []
    for position in reversed(range(len(rules))):
        label, reaching = labels[position], owners >= position
        right = dataset.labels == label
        gains = np.where(right, weights, 0.0) - np.where(dataset.labels == fallback, weights, 0.0)
        # A bound also reaches for rows that another rule gives this class, which may just patch a coarse cut.
        shared = (predicted == label) & (owners != position) & (owners < len(rules))
        shared_gains = np.where(right, weights, -weights)
        stakes = _Stakes(np.where(shared, shared_gains, gains), available=reaching | shared, safe=shared)
        selectors = _with_better_bounds(rules[position], stakes, dataset, coarse)
        covered = passing(selectors, dataset)
        if gains[covered & reaching].sum() > _ROUNDING:
            fallback[covered] = label
            kept.append(selectors)
    return kept[::-1]


def refined_estimates(rules: list[list[Selector]], dataset: Dataset, coarse: Cuts) -> list[list[Selector]]:
    """The rules mended from the last to the first. A row gains by the fall in its squared error."""
    owners, weights = first_matches(rules, dataset), dataset.sample_weight
    amounts, totals = standardised(dataset), np.bincount(owners, weights, len(rules) + 1)
    means = np.bincount(owners, weights * amounts, len(totals)) / np.where(totals > 0, totals, 1.0)
    fallback, mended = np.full(len(dataset), means[-1]), []
    for position in reversed(range(len(rules))):
        gains = weights * ((amounts - fallback) ** 2 - (amounts - means[position]) ** 2)
        stakes = _Stakes(gains, available=owners >= position, safe=np.zeros(len(dataset), dtype=np.bool_))
        mended.append(_with_better_bounds(rules[position], stakes, dataset, coarse))
        fallback[passing(mended[-1], dataset)] = means[position]
    return mended[::-1]


def first_matches(rules: list[list[Selector]], dataset: Dataset) -> Ints:
    """The position of the rule that takes each row, counting the ELSE."""
    owners = np.full(len(dataset), len(rules))
    for position in reversed(range(len(rules))):
        owners[passing(rules[position], dataset)] = position
    return owners


def _with_better_bounds(rule: list[Selector], stakes: _Stakes, dataset: Dataset, coarse: Cuts) -> list[Selector]:
    """Each selector in turn, fitted to the rows that pass all the others."""
    selectors = list(rule)
    for at, selector in enumerate(rule):
        cuts = coarse.get(selector.term.columns[0])
        if cuts is None:
            continue
        others = selectors[:at] + selectors[at + 1 :]
        below_high = stakes._replace(available=stakes.available & passing(others, dataset))
        below_low = below_high._replace(gains=-stakes.gains)  # a lower bound gives up the rows below it
        values = term_values(selector.term, dataset)
        low = _better_bound(selector.low, values, below_low, cuts)
        high = _better_bound(selector.high, values, below_high, cuts)
        if low is None or high is None or low < high:
            selectors[at] = replace(selector, low=low, high=high)
    return selectors


def _better_bound(bound: float | None, values: Floats, stakes: _Stakes, cuts: Floats) -> float | None:
    """Between the neighbouring cuts, the bound with the most gain below it, unless that may be chance."""
    if bound is None or bound == np.inf:
        return bound
    start, stop = cuts[cuts < bound].max(initial=-np.inf), cuts[cuts > bound].min(initial=np.inf)
    rows = stakes.available & (stakes.gains != 0) & (values > start) & (values <= stop)
    gains = stakes.gains[rows]
    candidates, ranks = np.unique(np.append(values[rows], [start, bound]), return_inverse=True)
    row_ranks, current = ranks[:-2], ranks[-1]
    worth = np.bincount(row_ranks, gains, len(candidates)).cumsum()
    variance = np.bincount(row_ranks, np.where(stakes.safe[rows], 0.0, gains**2), len(candidates)).cumsum()
    best = worth.argmax()
    is_flawless = worth[best] >= gains.clip(0).sum() - _ROUNDING
    chance = 0 if is_flawless else tuning.REFINING_DEVIATIONS * abs(variance[best] - variance[current]) ** 0.5
    if worth[best] - worth[current] > chance + _ROUNDING and candidates[best] > -np.inf:
        return float(candidates[best])
    return bound
