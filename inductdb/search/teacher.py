"""A boosted model that says what to expect of each row, and how much of the target can be explained at all.

One model is grown without each fold, and all stop when the rows that they did not see gain no more. Every row
goes down each tree as it grows, so no tree is kept.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.jit import by_reference, inlined, kernel, random_below, uniform, unsigned
from inductdb.search import tuning
from inductdb.search.opinions import Course, Opinion
from inductdb.work import Work

_ATTRIBUTE, _LOW, _HIGH, _MISSING = range(4)  # a node's test, which passes the codes in [_LOW, _HIGH)
_GRADIENT, _CURVATURE = range(2)


@by_reference
class _Booster(NamedTuple):
    codes: NDArray[np.uint16]  # by attribute and row
    sizes: Ints
    nominal: Mask
    amounts: Floats
    is_chance: bool  # so that margins are log odds
    folds: Ints
    margins: Floats  # by the fold left out, and row
    nodes: NDArray[np.uint8]  # of each row; node k has the children 2k and 2k + 1
    drawn: NDArray[np.uint32]  # the rows that a tree is fitted to
    slopes: Floats  # the gradient and the curvature of the loss of each of those
    totals: Floats  # their sums by node
    sums: Floats  # and by node and code
    tests: Ints  # by node
    gains: Floats  # of those tests
    random: Words


def opinion_of(ees: Ees, amounts: Floats, seed: int, work: Work, *, is_chance: bool) -> Opinion:
    course = Course.of(ees.dataset, amounts, seed, is_chance=is_chance)
    return course.opinion(boosted(ees, course, seed, work))


def boosted(ees: Ees, course: Course, seed: int, work: Work, pace: float = 1.0) -> Floats:
    """The margins of as many trees as the rows not seen call for. A faster pace takes fewer, larger steps."""
    booster, best, best_round = _new_booster(ees, course, seed), course.no_opinion(), 0
    least_loss = course.loss(best)
    share = min(tuning.TEACHER_ROW_SHARE, tuning.TEACHER_MOST_ROWS / len(course.amounts))
    for rounds in range(0, round(tuning.TEACHER_ROUNDS / pace), tuning.ROUNDS_PER_CHECK):
        work.check()
        _boost(booster, tuning.ROUNDS_PER_CHECK, share, tuning.TEACHER_RATE * pace)
        if (loss := course.loss(booster.margins)) < least_loss:
            least_loss, best, best_round = loss, booster.margins.copy(), rounds
        elif rounds - best_round >= tuning.TEACHER_PATIENCE / pace:
            break
    return best


def _new_booster(ees: Ees, course: Course, seed: int) -> _Booster:
    rows, nodes = len(course.amounts), 2 ** (tuning.TEACHER_DEPTH + 1)
    return _Booster(
        codes=ees.binned.astype(np.uint16),
        sizes=ees.n_bins,
        nominal=ees.nominal,
        amounts=course.amounts,
        is_chance=course.is_chance,
        folds=course.folds,
        margins=course.no_opinion(),
        nodes=np.empty(rows, dtype=np.uint8),
        drawn=np.empty(rows, dtype=np.uint32),
        slopes=np.empty((rows, 2)),
        totals=np.empty((nodes, 2)),
        sums=np.empty((nodes // 2, ees.n_bins.max() + 1, 2)),
        tests=np.empty((nodes // 2, 4), dtype=np.int64),
        gains=np.empty(nodes // 2),
        random=random_keys(1, seed + 2),
    )


@kernel
def _boost(booster: _Booster, rounds: int, share: float, rate: float) -> None:
    """Add trees to each fold's model, level by level, each fitted to a share of the rows and of the attributes."""
    for tree in range(rounds * len(booster.margins)):
        fold = tree % len(booster.margins)
        count = _draw_rows(booster, fold, share)
        for level in range(tuning.TEACHER_DEPTH):
            first = 1 << level
            _sum_by_node(booster, count)
            for node in range(first, 2 * first):
                booster.gains[node] = 0.0
                for field in range(4):
                    booster.tests[node, field] = 0
            for attribute in range(len(booster.sizes)):
                if uniform(booster.random) < tuning.TEACHER_ATTRIBUTE_SHARE:
                    _sum_by_code(booster, count, attribute, first)
                    for node in range(first, 2 * first):
                        _try_tests(booster, node, attribute)
            _descend(booster)
        _sum_by_node(booster, count)
        for node in range(len(booster.totals)):
            booster.totals[node, _GRADIENT] *= rate / (booster.totals[node, _CURVATURE] + tuning.TEACHER_RIDGE)
        for row in range(len(booster.nodes)):
            booster.margins[fold, row] += booster.totals[booster.nodes[row], _GRADIENT]


@inlined
def _draw_rows(booster: _Booster, fold: int, share: float) -> int:
    """Put all rows at the root, and draw some from outside the fold. Returns how many."""
    count = 0
    for row in range(len(booster.nodes)):
        booster.nodes[row] = 1
        booster.drawn[unsigned(count)] = row
        count += (booster.folds[row] != fold) & (uniform(booster.random) < share)
    for at in range(count):
        expected, curvature = booster.margins[fold, booster.drawn[at]], 1.0
        if booster.is_chance:
            expected = 1 / (1 + math.exp(-expected))
            curvature = expected * (1 - expected)
        booster.slopes[at, _GRADIENT] = booster.amounts[booster.drawn[at]] - expected
        booster.slopes[at, _CURVATURE] = curvature
    return count


@inlined
def _sum_by_node(booster: _Booster, count: int) -> None:
    totals = booster.totals
    for node in range(len(totals)):
        totals[node, _GRADIENT] = totals[node, _CURVATURE] = 0.0
    for at in range(count):
        node = booster.nodes[booster.drawn[at]]
        totals[node, _GRADIENT] += booster.slopes[at, _GRADIENT]
        totals[node, _CURVATURE] += booster.slopes[at, _CURVATURE]


@inlined
def _sum_by_code(booster: _Booster, count: int, attribute: int, first: int) -> None:
    sums, codes = booster.sums, booster.codes[attribute]
    for node in range(first, 2 * first):
        for code in range(booster.sizes[attribute] + 1):
            sums[node, code, _GRADIENT] = sums[node, code, _CURVATURE] = 0.0
    for at in range(count):
        row = booster.drawn[at]
        node, code = booster.nodes[row], codes[row]
        sums[node, code, _GRADIENT] += booster.slopes[at, _GRADIENT]
        sums[node, code, _CURVATURE] += booster.slopes[at, _CURVATURE]


@inlined
def _try_tests(booster: _Booster, node: int, attribute: int) -> None:
    """Give a node the best test of an attribute, if that beats its own: of one value, or of some of the bounds."""
    size, sums, nominal = booster.sizes[attribute], booster.sums[node], booster.nominal[attribute]
    all_gradient, all_curvature = booster.totals[node, _GRADIENT], booster.totals[node, _CURVATURE]
    unsplit = all_gradient**2 / (all_curvature + tuning.TEACHER_RIDGE)
    stride = 1 if nominal else size // tuning.TEACHER_BOUNDS + 1
    for missing in range(2 if sums[size, _CURVATURE] > 0 else 1):
        gradient = curvature = 0.0
        next_tried = random_below(booster.random, stride)
        for code in range(size):
            if nominal or code == 0:
                gradient, curvature = missing * sums[size, _GRADIENT], missing * sums[size, _CURVATURE]
            gradient += sums[code, _GRADIENT]
            curvature += sums[code, _CURVATURE]
            if code == next_tried:
                next_tried += stride
                gain = gradient**2 / (curvature + tuning.TEACHER_RIDGE) - unsplit
                gain += (all_gradient - gradient) ** 2 / (all_curvature - curvature + tuning.TEACHER_RIDGE)
                if gain > booster.gains[node]:
                    test, booster.gains[node] = booster.tests[node], gain
                    test[_ATTRIBUTE], test[_MISSING] = attribute, missing
                    test[_LOW], test[_HIGH] = code if nominal else 0, code + 1


@inlined
def _descend(booster: _Booster) -> None:
    for row in range(len(booster.nodes)):
        node = booster.nodes[row]
        attribute = unsigned(booster.tests[node, _ATTRIBUTE])
        code = booster.codes[attribute, row]
        inside = (booster.tests[node, _LOW] <= code) & (code < booster.tests[node, _HIGH])
        missing = (code == booster.sizes[attribute]) & (booster.tests[node, _MISSING] == 1)
        booster.nodes[row] = 2 * node + (inside | missing)
