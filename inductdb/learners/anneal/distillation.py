"""More rows for a small table: blends of its own, labelled by a forest that serves as the list's teacher.

On few rows a strong search fits chance. The forest averages chance away, and the list learns from it.
"""

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.jit import as_int64, inlined, kernel, random_below, uniform
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.forest import Codes, forest_votes
from inductdb.work import Work


def distilled_rows(ees: Ees, seed: int, work: Work) -> tuple[Codes, Ints]:
    """The codes and the classes of the real rows, followed by those of the blends."""
    dataset, random = ees.dataset, random_keys(1, seed + 1)
    blends = max(len(dataset), tuning.MIN_BLENDS)
    codes = np.empty((len(ees.bins), len(dataset) + blends), dtype=np.uint16)
    codes[:, : len(dataset)] = ees.binned
    class_start = np.append(0, dataset.class_counts.cumsum())
    _blend(codes, dataset.labels, class_start, ees.nominal, 1 / ees.n_bins, random)
    votes = forest_votes(ees, codes, random, work) * dataset.class_weights
    return codes, np.append(dataset.labels, votes.argmax(axis=1))


@kernel
def _blend(
    codes: Codes, labels: NDArray[np.int32], class_start: Ints, nominal: Mask, code_widths: Floats, random: Words
) -> None:
    """Each blend is a real row with values from others of its class: mostly from one that lies near it."""
    real = len(labels)
    blends = codes.shape[1] - real
    for blend in range(blends):
        original = blend * real // blends
        start, stop = class_start[labels[original]], class_start[labels[original] + 1]
        neighbour, nearest = original, np.inf
        for _ in range(tuning.NEIGHBOUR_DRAWS):
            other = start + random_below(random, stop - start)
            distance = _distance(codes, nominal, code_widths, original, other)
            if 0 < distance < nearest:
                neighbour, nearest = other, distance
        for attribute in range(len(codes)):
            draw = uniform(random)
            if draw < tuning.FROM_ANYONE:
                donor = start + random_below(random, stop - start)
            elif draw > 1 - tuning.FROM_NEIGHBOUR:
                donor = neighbour
            else:
                donor = original
            codes[attribute, real + blend] = codes[attribute, donor]


@inlined
def _distance(codes: Codes, nominal: Mask, code_widths: Floats, one: int, other: int) -> float:
    distance = 0.0
    for attribute in range(len(codes)):
        gap = abs(as_int64(codes[attribute, other]) - as_int64(codes[attribute, one]))
        if nominal[attribute]:
            distance += tuning.NOMINAL_DISTANCE * min(gap, 1)
        else:
            distance += gap * code_widths[attribute]
    return distance
