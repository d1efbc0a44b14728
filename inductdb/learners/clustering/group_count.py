"""Chooses the number of groups, by asking whether any group so far really falls into two.

Any rows can be split, and the distance then falls. So the fall is compared with that in *reference* rows, which have
no groups, as in the gap statistic of Tibshirani, Walther and Hastie (2001). Here the reference for a group is its own
rows with each column shuffled, and with each number reshaped to have a single peak. A group thus falls into two only
if its columns vary together, or if one of them has two peaks.

Columns that vary together can also make one long cloud, which could be cut again and again. So of the numbers of groups
that this leads to, the largest is chosen at which a thinly populated valley lies between every two groups. If there is
no such number, the one with the deepest valleys is.
"""

from itertools import combinations

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.learners.clustering import tuning
from inductdb.learners.clustering.kmeans import Partition, kmeans_runs, lloyd, partition_of, total_distance
from inductdb.learners.clustering.space import Space
from inductdb.work import Work

_SPLIT_RUNS = 3
_QUANTILES = 20  # A number with fewer different values is left as it is, since each of them is a peak.


def count_groups(space: Space, rng: np.random.Generator, work: Work) -> int:
    """Return the number of real groups, which is 1 if there are none.

    After each split, Lloyd's algorithm mends the borders of all the groups, as in X-means (Pelleg and Moore, 2000).
    """
    space = space.sample(tuning.COUNTING_ROWS, rng)
    min_excess = tuning.MIN_GAIN_SHARE * total_distance(space)
    groups = np.zeros(len(space.points), dtype=np.int64)
    valleys = {1: 1.0}  # for each number of groups, the density in the shallowest valley. One group has no valley.
    for n_groups in range(1, tuning.MAX_CHOSEN_GROUPS):
        work.check()
        members = (np.flatnonzero(groups == group) for group in range(n_groups))
        halves = (_real_half(space, rows, min_excess, rng) for rows in members)
        if (half := next((half for half in halves if half is not None), None)) is None:
            break
        groups[half] = n_groups
        partition = lloyd(space, partition_of(space, groups, n_groups + 1).means)
        groups = partition.groups.astype(np.int64)
        pairs = combinations(range(n_groups + 1), 2)
        valleys[n_groups + 1] = max(_valley_density(space, partition, *pair) for pair in pairs)
    well_separated = [number for number, density in valleys.items() if density <= tuning.MAX_VALLEY_DENSITY]
    return max(well_separated) if well_separated else min(valleys, key=valleys.__getitem__)


def _valley_density(space: Space, partition: Partition, first: int, second: int) -> float:
    """Return how dense the rows of two groups are between their means, over how dense they are at the thinner mean."""
    rows = np.flatnonzero(np.isin(partition.groups, (first, second)))
    direction = partition.means[second] - partition.means[first]
    positions = (space.points[rows] - partition.means[first]) @ direction / (direction @ direction or 1)  # 0 to 1
    distances = (positions - np.linspace(0, 1, 9)[:, None]) / tuning.VALLEY_BANDWIDTH
    densities = np.exp(-(distances**2) / 2) @ space.weights[rows]
    at_means = min(densities[0], densities[-1])
    return round(float(densities.min() / at_means), 6) if at_means else 1.0


def _real_half(space: Space, members: Ints, min_excess: float, rng: np.random.Generator) -> Ints | None:
    """Return the rows of one half of a group, if it really falls into two."""
    if len(members) < tuning.MIN_SPLIT_ROWS:
        return None
    rows = _standardised_again(space.take(members))
    split, single_peaked = _best_split(rows, rng), _with_single_peaks(rows)
    for _ in range(tuning.REFERENCE_DRAWS):
        reference = _best_split(_shuffled(single_peaked, rng), rng).spread
        if split.spread <= max(tuning.MIN_GAIN_RATIO * reference, reference + min_excess):
            return None
    half: Ints = members[split.groups == 1]
    return half


def _standardised_again(rows: Space) -> Space:
    """Within a group, the numbers that define it vary little. Noise would hide them unless they are stretched again."""
    points = rows.points.copy()
    for number in _numbers(rows):
        points[:, number] /= max(points[:, number].std(), tuning.MIN_DEVIATION)
    return rows._replace(points=points)


def _numbers(rows: Space) -> list[int]:
    """Return the coordinates of the attributes that have only one, which are those that are not categories."""
    return [coordinates.start for coordinates in rows.columns if coordinates.stop - coordinates.start == 1]


def _best_split(rows: Space, rng: np.random.Generator) -> Partition:
    """The points are first moved to a mean of 0, so the split's `spread` is how much it lowers the distance."""
    mean = np.average(rows.points, axis=0, weights=rows.weights)
    return kmeans_runs(rows._replace(points=rows.points - mean), 2, _SPLIT_RUNS, rng)[0]


def _shuffled(rows: Space, rng: np.random.Generator) -> Space:
    """Each column is drawn by the weights, so that a weighted value stays as common as it was."""
    points, running = np.empty_like(rows.points), rows.weights.cumsum()
    drawn = running.searchsorted((np.arange(len(running)) + 0.5) * running[-1] / len(running))
    for coordinates in rows.columns:
        points[:, coordinates] = rows.points[rng.permutation(drawn), coordinates]
    return rows._replace(points=points)


def _with_single_peaks(rows: Space) -> Space:
    points = rows.points.copy()
    for number in _numbers(rows):
        if len(np.unique(points[:, number])) > _QUANTILES:
            points[:, number] = _single_peaked(points[:, number])
    return rows._replace(points=points)


def _single_peaked(values: Floats) -> Floats:
    """Return values in the same order and with the same variance, whose density rises to one peak and then falls.

    The density is high where two quantiles lie close. So their distances are made to fall to the least, and then rise.
    """
    from scipy.optimize import isotonic_regression  # it is slow to import, and only needed without GROUPS

    shares = np.linspace(0, 1, _QUANTILES + 1)
    quantiles = np.quantile(values, shares)
    widths = np.diff(quantiles)
    peak = int(widths.argmin())
    falling, rising = isotonic_regression(widths[: peak + 1], increasing=False).x, isotonic_regression(widths[peak:]).x
    new_quantiles = np.append(0, np.concatenate([falling[:-1], rising]).cumsum())
    reshaped = np.interp(values, quantiles, new_quantiles)
    scaled: Floats = reshaped * (values.std() / (reshaped.std() or 1))
    return scaled
