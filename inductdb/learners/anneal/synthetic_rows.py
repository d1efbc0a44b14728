"""Synthetic rows for a small table, labelled by a random forest.

On few rows a strong search fits noise. A forest averages that noise away, and the list can learn the forest's smoother
boundary from as many labelled rows as we care to make. Each synthetic row is a real row in which some values are
swapped for those of other rows of its class.
"""

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.jit import as_int64, inlined, kernel, random_below, uniform
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.forest import Binned, forest_votes
from inductdb.work import Work


def with_synthetic_rows(ees: Ees, seed: int, work: Work) -> tuple[Binned, Ints]:
    """Return the bins and the classes of the real rows, followed by those of the synthetic rows."""
    dataset, random = ees.dataset, random_keys(1, seed + 1)
    n_synthetic = max(len(dataset), tuning.MIN_SYNTHETIC_ROWS)
    binned = np.empty((len(ees.bins), len(dataset) + n_synthetic), dtype=np.uint16)
    binned[:, : len(dataset)] = ees.binned
    class_start = np.append(0, dataset.class_counts.cumsum())
    _synthesize(binned, dataset.labels, class_start, ees.nominal, 1 / ees.n_bins, random)
    votes = forest_votes(ees, binned, random, work) * dataset.class_weights
    return binned, np.append(dataset.labels, votes.argmax(axis=1))


@kernel
def _synthesize(
    binned: Binned, labels: NDArray[np.int32], class_start: Ints, nominal: Mask, bin_widths: Floats, random: Words
) -> None:
    """Fill the columns of `binned`, of shape (n_attributes, n_real + n_synthetic), that follow the real rows.

    Each value comes from the original row, from a near neighbour in its class, or from any row of its class.
    `class_start` has the first real row of each class, and `bin_widths` scales each ordered attribute to a range of 1.
    """
    n_real = len(labels)
    n_synthetic = binned.shape[1] - n_real
    for synthetic in range(n_synthetic):
        original = synthetic * n_real // n_synthetic
        start, stop = class_start[labels[original]], class_start[labels[original] + 1]
        neighbour, nearest_distance = original, np.inf
        for _ in range(tuning.NEIGHBOUR_DRAWS):
            candidate = start + random_below(random, stop - start)
            distance = _distance(binned, nominal, bin_widths, original, candidate)
            if 0 < distance < nearest_distance:
                neighbour, nearest_distance = candidate, distance
        for attribute in range(len(binned)):
            draw = uniform(random)
            if draw < tuning.FROM_ANY_ROW:
                donor = start + random_below(random, stop - start)
            elif draw > 1 - tuning.FROM_NEIGHBOUR:
                donor = neighbour
            else:
                donor = original
            binned[attribute, n_real + synthetic] = binned[attribute, donor]


@inlined
def _distance(binned: Binned, nominal: Mask, bin_widths: Floats, first_row: int, second_row: int) -> float:
    distance = 0.0
    for attribute in range(len(binned)):
        gap = abs(as_int64(binned[attribute, second_row]) - as_int64(binned[attribute, first_row]))
        if nominal[attribute]:
            distance += tuning.NOMINAL_DISTANCE * min(gap, 1)
        else:
            distance += gap * bin_widths[attribute]
    return distance
