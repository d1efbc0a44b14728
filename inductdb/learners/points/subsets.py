"""Best subset selection for least squares under a budget of conditions, by simulated annealing.

It reads only the normal equations of the pool, and never a row. A move drops a few random lines, refills the budget by
forward selection, and removes lines that no longer earn their penalty by backward elimination.

As in stepwise regression with the sweep operator, a tableau holds the regression of every feature on the chosen ones.
The exact gain of adding or dropping any feature, with all coefficients refitted, can be read from it.
"""

import math
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Words
from inductdb.jit import by_reference, kernel, random_below, subroutine, uniform
from inductdb.learners.points import tuning

_NONE = -1  # an empty slot, or no feature
_VARIANCES, _COVARIANCES = -2, -1  # the last two rows of a tableau


@by_reference
class Pool(NamedTuple):
    """The features to choose from. Feature 0 is the intercept, which is always chosen."""

    gram: Floats  # (n_features, n_features): X'WX, with the ridge added to its diagonal
    Xty: Floats  # (n_features,)
    n_conditions: Ints  # (n_features,)
    penalties: Floats  # (n_features,)
    required_signs: Ints  # (n_features,): of each coefficient, or 0
    min_variances: Floats  # (n_features,): a feature is collinear if the chosen ones leave it no more variance
    intervals: Ints  # (n_features, 2): two features whose intervals overlap may not both be chosen
    budget: int  # the most conditions in all


@by_reference
class _Subset(NamedTuple):
    """Some chosen features, each in a slot. The intercept is in slot 0.

    The tableau comes from regressing each feature of the pool, and the target, on the chosen features:

                              a column for each feature   one for the target        one for each slot
        a row for each slot   its coefficient             its coefficient           the inverse Gram matrix
        _VARIANCES            residual sum of squares     the same, less a constant
        _COVARIANCES          residual times the target's
    """

    features: Ints  # (n_slots,), with _NONE in an empty slot
    tableau: Floats  # (n_slots + 2, n_features + 1 + n_slots)


class Selection(NamedTuple):
    features: Ints  # (n_chosen,): indexes into the pool
    inverse_gram: Floats  # (n_chosen, n_chosen)
    times_added: Ints  # (n_features,): how often forward selection took each feature of the pool


def best_subset(pool: Pool, start: Ints, n_moves: int, random: Words) -> Selection:
    """Return the best subset that some moves find, beginning with the features in `start`."""
    n_features = len(pool.Xty)
    n_slots = min(pool.budget + 1, n_features)
    current, trial, best = (
        _Subset(np.full(n_slots, _NONE), np.zeros((n_slots + 2, n_features + 1 + n_slots))) for _ in range(3)
    )
    trial.tableau[_VARIANCES, :n_features] = pool.gram.diagonal()
    trial.tableau[_COVARIANCES, :n_features] = pool.Xty
    times_added = np.zeros(n_features, dtype=np.int64)
    _anneal(pool, start, n_moves, current, trial, best, times_added, random)
    slots = np.flatnonzero(best.features != _NONE)
    return Selection(best.features[slots], best.tableau[np.ix_(slots, n_features + 1 + slots)], times_added)


@kernel
def _anneal(
    pool: Pool,
    start: Ints,
    n_moves: int,
    current: _Subset,
    trial: _Subset,
    best: _Subset,
    times_added: Ints,
    random: Words,
) -> None:
    """Leave the best subset in `best`. The three subsets start empty, and a higher score is better."""
    for feature in start:
        _add(pool, trial, feature)
    current_score = best_score = -math.inf
    for move in range(n_moves + 1):
        n_dropped = min(move, 1 + random_below(random, tuning.MAX_DROPPED))  # the first move only refills
        last_dropped = _drop_at_random(pool, trial, n_dropped, random)
        _select_forward(pool, trial, last_dropped, tuning.MAX_PER_CONDITION * uniform(random), times_added)
        score, typical_worth = _eliminate_backward(pool, trial)
        if score > best_score:
            best_score = score
            _copy(trial, best)
        temperature = tuning.START_TEMPERATURE * typical_worth * (1 - move / (n_moves + 1))
        if score > current_score + temperature * math.log(1 - uniform(random)):  # the Metropolis criterion
            current_score = score
            _copy(trial, current)
        else:
            _copy(current, trial)


@subroutine
def _drop_at_random(pool: Pool, subset: _Subset, count: int, random: Words) -> int:
    """Draw `count` chosen features and drop them, except the intercept. Return the last one that was dropped."""
    dropped = _NONE
    while count:
        slot = random_below(random, len(subset.features))
        if subset.features[slot] != _NONE:
            count -= 1
            if slot > 0:
                dropped = subset.features[slot]
                _remove(pool, subset, slot)
    return dropped


@subroutine
def _select_forward(pool: Pool, subset: _Subset, barred: int, per_condition: float, times_added: Ints) -> None:
    """Add the best feature again and again. `barred` may not be added, or the move would often undo itself."""
    while True:
        feature = _best_feature(pool, subset, barred, per_condition)
        if feature == _NONE:
            return
        _add(pool, subset, feature)
        times_added[feature] += 1


@subroutine
def _best_feature(pool: Pool, subset: _Subset, barred: int, per_condition: float) -> int:
    """Return the allowed feature with the highest gain less penalty, or _NONE if none gains.

    If `per_condition` is 0 the plain gains are compared, and if it is 1 the gains per condition.
    """
    room = pool.budget
    for feature in subset.features:
        if feature != _NONE:
            room -= pool.n_conditions[feature]
    best, best_gain = _NONE, 0.0
    if room == 0:
        return best
    variances, covariances = subset.tableau[_VARIANCES], subset.tableau[_COVARIANCES]
    for feature in range(1, len(pool.Xty)):
        if variances[feature] <= pool.min_variances[feature]:
            continue
        gain = covariances[feature] ** 2 / (2 * variances[feature]) - pool.penalties[feature]
        if gain <= best_gain or pool.n_conditions[feature] > room or feature == barred:
            continue
        gain /= 1 + per_condition * (pool.n_conditions[feature] - 1)
        has_allowed_sign = covariances[feature] * pool.required_signs[feature] >= 0
        if gain > best_gain and has_allowed_sign and not _overlaps_chosen(pool.intervals, subset.features, feature):
            best, best_gain = feature, gain
    return best


@subroutine
def _overlaps_chosen(intervals: Ints, chosen: Ints, feature: int) -> bool:
    for other in chosen:
        if (
            other != _NONE
            and intervals[other, 0] < intervals[feature, 1]
            and intervals[feature, 0] < intervals[other, 1]
        ):
            return True
    return False


@subroutine
def _eliminate_backward(pool: Pool, subset: _Subset) -> tuple[float, float]:
    """Drop, worst first, the features that are worth less than their penalty or have a forbidden sign.

    A feature's worth is the rise in the loss if it is dropped. Returns the subset's score, and the harmonic mean of the
    worths, which is near that of a weak line.
    """
    target = len(pool.Xty)
    while True:
        score = -subset.tableau[_VARIANCES, target] / 2
        worst_slot, worst_surplus = 0, 0.0
        n_lines, inverse_worths = 0, 1e-300
        for slot in range(1, len(subset.features)):
            feature, coefficient = subset.features[slot], subset.tableau[slot, target]
            if feature == _NONE:
                continue
            worth = coefficient**2 / (2 * subset.tableau[slot, target + 1 + slot])
            has_allowed_sign = coefficient * pool.required_signs[feature] >= 0
            surplus = (worth if has_allowed_sign else -worth) - pool.penalties[feature]
            if surplus < worst_surplus:
                worst_slot, worst_surplus = slot, surplus
            score -= pool.penalties[feature]
            n_lines += 1
            inverse_worths += 1 / max(worth, 1e-300)
        if worst_slot == 0:
            return score, n_lines / inverse_worths
        _remove(pool, subset, worst_slot)


@subroutine
def _add(pool: Pool, subset: _Subset, feature: int) -> None:
    """Put a feature in the first empty slot, and update the tableau."""
    target, tableau = len(pool.Xty), subset.tableau
    slot = 0
    while subset.features[slot] != _NONE:
        slot += 1
    # The new row is each column's regression on the part of the feature that the chosen ones leave unexplained.
    new_row, products, variance = tableau[slot], pool.gram[feature], tableau[_VARIANCES, feature]
    for column in range(target):
        new_row[column] = products[column] / variance
    new_row[target] = pool.Xty[feature] / variance
    new_row[target + 1 + slot] = 1 / variance
    for other in range(len(subset.features)):
        if subset.features[other] != _NONE:
            _subtract_multiple(new_row, tableau[other], products[subset.features[other]] / variance)
    for other in range(len(subset.features)):
        if subset.features[other] != _NONE:
            _subtract_multiple(tableau[other], new_row, tableau[other, feature])
    _update_unexplained(tableau, new_row, variance, new_row[target])
    subset.features[slot] = feature


@subroutine
def _remove(pool: Pool, subset: _Subset, slot: int) -> None:
    """Empty a slot, and update the tableau. This reverses `_add`."""
    target, tableau, old_row = len(pool.Xty), subset.tableau, subset.tableau[slot]
    variance = 1 / old_row[target + 1 + slot]
    subset.features[slot] = _NONE
    for other in range(len(subset.features)):
        if subset.features[other] != _NONE:
            _subtract_multiple(tableau[other], old_row, tableau[other, target + 1 + slot] * variance)
    _update_unexplained(tableau, old_row, -variance, old_row[target])
    for column in range(len(old_row)):
        old_row[column] = 0.0


@subroutine
def _update_unexplained(tableau: Floats, row: Floats, variance: float, coefficient: float) -> None:
    """Take from the last two rows what a feature explains. A negative `variance` gives it back."""
    variances = tableau[_VARIANCES]
    for column in range(len(row)):
        variances[column] -= variance * row[column] ** 2
    _subtract_multiple(tableau[_COVARIANCES], row, variance * coefficient)


@subroutine
def _subtract_multiple(row: Floats, other: Floats, factor: float) -> None:
    for column in range(len(row)):
        row[column] -= factor * other[column]


@subroutine
def _copy(source: _Subset, destination: _Subset) -> None:
    for slot in range(len(source.features)):
        destination.features[slot] = source.features[slot]
    for row in range(len(source.tableau)):
        source_row, destination_row = source.tableau[row], destination.tableau[row]
        for column in range(len(source_row)):
            destination_row[column] = source_row[column]
