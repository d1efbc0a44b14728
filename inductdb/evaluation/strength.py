"""What one attribute alone tells of the target, on rows that it was not fitted to.

Its values are put in groups, and each row is predicted from the other rows of its group. The strength is the share
of the entropy, or for a quantity of the variance, that this removes.
"""

from collections.abc import Iterator

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset

_INTERVALS = (2, 4, 8, 16, 32, 64)  # the groupings of an ordered attribute, of which the best counts
_PRIOR_ROWS = (1, 8, 64)  # at the overall rate, added to each group; the best counts, too
_MIN_ROWS = 100  # to suspect anything: a small table is often parted by one honest column
_DECISIVE = 0.95  # the strength that gives the target away
_TELLING_PRESENCE, _PURE = 0.2, 0.99  # of merely having a value, and the share of such rows that are alike


def strength(dataset: Dataset, place: int) -> float:
    return max(_strength(groups, dataset) for groups in _groupings(dataset, place))


def leak(dataset: Dataset, place: int, own_strength: float) -> str | None:
    """Why an attribute looks as if it were filled in once the outcome is known, if it does."""
    if len(dataset) < _MIN_ROWS:
        return None
    present = ~np.isnan(dataset.X[place])
    strata = np.bincount(dataset.labels[present], minlength=len(dataset.class_weights)) * dataset.class_weights
    is_one_sided = len(strata) > 1 and strata.max() >= _PURE * strata.sum()
    if is_one_sided and _strength(present.astype(np.intp), dataset) >= _TELLING_PRESENCE:
        return "it has a value for only one outcome"
    return "alone it all but decides the outcome" if own_strength >= _DECISIVE and len(dataset.attributes) > 1 else None


def _groupings(dataset: Dataset, place: int) -> Iterator[Ints]:
    """Each row's group. A missing value is a group of its own."""
    values = dataset.X[place]
    present = ~np.isnan(values)
    if dataset.attributes[place].nominal or not present.any():
        yield np.where(present, values + 1, 0).astype(np.intp)
        return
    distinct, ranks = np.unique(values[present], return_inverse=True)
    # Strata weigh alike, so that a rare one gets intervals of its own.
    weights = np.bincount(ranks, 1 / dataset.class_counts[dataset.labels[present]], len(distinct))
    middles = (weights.cumsum() - weights / 2) / weights.sum()
    for intervals in _INTERVALS:
        groups = np.zeros(len(values), dtype=np.intp)
        groups[present] = 1 + (middles * intervals).astype(np.intp)[ranks]
        yield groups


def _strength(groups: Ints, dataset: Dataset) -> float:
    if len(dataset.target.rows) == 1 and dataset.target.predicts_number:
        before, *after = _squared_errors(groups, dataset.y)
    else:
        before, *after = _code_lengths(groups, dataset)
    return max(1 - min(after) / before, 0.0) if before > 0 else 0.0


def _code_lengths(groups: Ints, dataset: Dataset) -> Iterator[float]:
    """The nats that give every row's class: without the groups, and then with them under each prior."""
    weights, classes = dataset.class_weights, len(dataset.class_weights)
    shares = dataset.class_counts * weights / len(dataset)
    cells, rows = np.unique(groups * classes + dataset.labels, return_counts=True)
    group, label = np.divmod(cells, classes)
    own = rows * weights[label]
    total = np.bincount(group, own)[group]
    yield float(-(own * np.log(shares[label])).sum())
    for prior in _PRIOR_ROWS:
        chance = (own - weights[label] + prior * shares[label]) / (total - weights[label] + prior)
        yield float(-(own * np.log(chance)).sum())


def _squared_errors(groups: Ints, amounts: Floats) -> Iterator[float]:
    deviations = (amounts - amounts.mean()) / (amounts.std() or 1)
    rows, sums, squares = (np.bincount(groups, deviations**power) for power in range(3))
    yield float(squares.sum())
    for prior in _PRIOR_ROWS:
        # A row with deviation d is missed by (size * d - sum) / (size - 1).
        size = np.maximum(rows, 1) + prior
        yield float(((size**2 * squares - (2 * size - rows) * sums**2) / (size - 1) ** 2).sum())
