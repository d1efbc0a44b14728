"""The best subset of a pool within the budget, by annealing on the Gram matrix alone.

A move drops a few lines and refills the budget. Every feature's gain is kept exact, with the points of the
chosen lines refitted, and a line's coming or going updates them all in one pass over a small tableau.
"""

import math
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.jit import by_reference, kernel, random_below, subroutine, uniform
from inductdb.learners.points import tuning

_FREE = -1


@by_reference
class Pool(NamedTuple):
    """Feature 0 is START."""

    gram: Floats  # with the ridges on its diagonal
    pulls: Floats
    conditions: Ints
    prices: Floats
    signs: Ints
    floors: Floats  # a feature with no more variance left than this says too little that the others do not
    spans: Ints  # features whose spans overlap cannot share a card
    budget: int


@by_reference
class Subset(NamedTuple):
    """Each chosen feature has a slot. The tableau has a column for each feature, the target, and each slot."""

    chosen: Ints  # by slot
    tableau: Floats  # by slot, the regression of each column on the chosen features; then the two rows below


_VARIANCES, _PULLS = (
    -2,
    -1,
)  # what the chosen features leave of each column's square, and of its product with the target


class Choice(NamedTuple):
    features: Ints
    points: Floats
    inverse: Floats  # of their Gram matrix
    entries: Ints  # how often each feature of the pool was worth taking


def best_subset(pool: Pool, start: Ints, moves: int, random: Words) -> Choice:
    size, slots = len(pool.pulls), min(pool.budget + 1, len(pool.pulls))
    present, trial, best = (Subset(np.full(slots, _FREE), np.zeros((slots + 2, size + 1 + slots))) for _ in range(3))
    trial.tableau[_VARIANCES, :size], trial.tableau[_PULLS, :size] = pool.gram.diagonal(), pool.pulls
    entries = np.zeros(size, dtype=np.int64)
    _anneal(pool, start, moves, present, trial, best, entries, random)
    used = np.flatnonzero(best.chosen != _FREE)
    return Choice(best.chosen[used], best.tableau[used, size], best.tableau[np.ix_(used, size + 1 + used)], entries)


@kernel
def _anneal(
    pool: Pool, start: Ints, moves: int, present: Subset, trial: Subset, best: Subset, entries: Ints, random: Words
) -> None:
    for feature in start:
        _enter(pool, trial, feature)
    present_score = best_score = -np.inf
    for move in range(moves + 1):
        barred = _drop(pool, trial, min(move, 1 + random_below(random, tuning.MAX_DROPPED)), random)
        _refill(pool, trial, barred, tuning.MAX_THRIFT * uniform(random), entries)
        score, weakest = _pruned(pool, trial)
        if score > best_score:
            best_score = score
            _copy(trial, best)
        temperature = tuning.HEAT * weakest * (1 - move / (moves + 1))
        if score > present_score + temperature * math.log(1 - uniform(random)):
            present_score = score
            _copy(trial, present)
        else:
            _copy(present, trial)


@subroutine
def _drop(pool: Pool, subset: Subset, count: int, random: Words) -> int:
    """Drop up to so many lines at random. Returns the last one's feature, which must not come straight back."""
    dropped = _FREE
    while count:
        slot = random_below(random, len(subset.chosen))
        if subset.chosen[slot] != _FREE:
            count -= 1
            if slot:
                dropped = subset.chosen[slot]
                _leave(pool, subset, slot)
    return dropped


@subroutine
def _refill(pool: Pool, subset: Subset, barred: int, thrift: float, entries: Ints) -> None:
    while True:
        feature = _best_feature(pool, subset, barred, thrift)
        if feature == _FREE:
            return
        _enter(pool, subset, feature)
        entries[feature] += 1


@subroutine
def _best_feature(pool: Pool, subset: Subset, barred: int, thrift: float) -> int:
    """The one that gains most beyond its price. The more thrift, the more that gain counts per condition."""
    room = pool.budget
    for feature in subset.chosen:
        room -= pool.conditions[feature] if feature != _FREE else 0
    best, most = _FREE, 0.0
    variances, pulls = subset.tableau[_VARIANCES], subset.tableau[_PULLS]
    for feature in range(1, len(pool.pulls) if room else 0):
        gain = pulls[feature] ** 2 / (2 * variances[feature]) - pool.prices[feature]
        if gain > most and variances[feature] > pool.floors[feature] and pool.conditions[feature] <= room:
            gain /= 1 + thrift * (pool.conditions[feature] - 1)
            if (
                gain > most
                and feature != barred
                and pulls[feature] * pool.signs[feature] >= 0
                and not _overlaps(pool.spans, subset.chosen, feature)
            ):
                best, most = feature, gain
    return best


@subroutine
def _overlaps(spans: Ints, chosen: Ints, feature: int) -> bool:
    for other in chosen:
        if other != _FREE and spans[other, 0] < spans[feature, 1] and spans[feature, 0] < spans[other, 1]:
            return True
    return False


@subroutine
def _pruned(pool: Pool, subset: Subset) -> tuple[float, float]:
    """Drop lines that go against a trend or do not earn their price. Returns the score, and a weak line's worth."""
    size = len(pool.pulls)
    while True:
        score, worst, least, lines, rarity = -subset.tableau[_VARIANCES, size] / 2, 0, 0.0, 0, 1e-300
        for slot in range(1, len(subset.chosen)):
            feature, points = subset.chosen[slot], subset.tableau[slot, size]
            if feature != _FREE:
                worth = points**2 / (2 * subset.tableau[slot, size + 1 + slot])
                surplus = (worth if points * pool.signs[feature] >= 0 else -worth) - pool.prices[feature]
                score, lines, rarity = score - pool.prices[feature], lines + 1, rarity + 1 / worth
                if surplus < least:
                    worst, least = slot, surplus
        if not worst:
            return score, lines / rarity
        _leave(pool, subset, worst)


@subroutine
def _enter(pool: Pool, subset: Subset, feature: int) -> None:
    size, tableau, slot = len(pool.pulls), subset.tableau, 0
    while subset.chosen[slot] != _FREE:
        slot += 1
    own, products, variance = tableau[slot], pool.gram[feature], tableau[_VARIANCES, feature]
    for column in range(size):
        own[column] = products[column] / variance
    own[size], own[size + 1 + slot] = pool.pulls[feature] / variance, 1 / variance
    for other in range(len(subset.chosen)):
        if subset.chosen[other] != _FREE:
            _subtract(own, tableau[other], products[subset.chosen[other]] / variance)
    for other in range(len(subset.chosen)):
        if subset.chosen[other] != _FREE:
            _subtract(tableau[other], own, tableau[other, feature])
    _explain(tableau, own, variance, own[size])
    subset.chosen[slot] = feature


@subroutine
def _leave(pool: Pool, subset: Subset, slot: int) -> None:
    size, tableau, own = len(pool.pulls), subset.tableau, subset.tableau[slot]
    variance, subset.chosen[slot] = 1 / own[size + 1 + slot], _FREE
    for other in range(len(subset.chosen)):
        if subset.chosen[other] != _FREE:
            _subtract(tableau[other], own, tableau[other, size + 1 + slot] * variance)
    _explain(tableau, own, -variance, own[size])
    for column in range(len(own)):
        own[column] = 0.0


@subroutine
def _explain(tableau: Floats, own: Floats, variance: float, points: float) -> None:
    variances = tableau[_VARIANCES]
    for column in range(len(own)):
        variances[column] -= variance * own[column] ** 2
    _subtract(tableau[_PULLS], own, variance * points)


@subroutine
def _subtract(row: Floats, other: Floats, times: float) -> None:
    for column in range(len(row)):
        row[column] -= times * other[column]


@subroutine
def _copy(source: Subset, copy: Subset) -> None:
    for slot in range(len(source.chosen)):
        copy.chosen[slot] = source.chosen[slot]
    for row in range(len(source.tableau)):
        one, other = source.tableau[row], copy.tableau[row]
        for column in range(len(one)):
            other[column] = one[column]
