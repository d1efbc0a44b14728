"""Chooses the number of groups, by asking whether any group so far really falls into two. It does so in two cases.

Its columns may vary together. Any rows can be split by k-means, and the distance then falls. So the fall is compared
with that in *reference* rows, as in the gap statistic of Tibshirani, Walther and Hastie (2001). Here the reference is
the group's own rows with each column shuffled.

Or one of its numbers may have two peaks, with a thinly populated *valley* between them.

Columns that vary together can also make one long cloud, which could be cut again and again. So of the partitions that
the splits lead to, the last is chosen that has a valley between every two groups. If none has, the one with the
deepest valleys is.
"""

from itertools import combinations

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.learners.clustering import tuning
from inductdb.learners.clustering.kmeans import Partition, kmeans_runs, lloyd, partition_of, total_distance
from inductdb.learners.clustering.space import Space
from inductdb.work import Work

_SPLIT_RUNS = 3
_GRID_STEPS_PER_BANDWIDTH = 3


def real_groups(space: Space, rng: np.random.Generator, work: Work) -> Floats | None:
    """Return the means of the real groups, or None if there are none."""
    space = space.sample(tuning.COUNTING_ROWS, rng)
    numbers = _number_coordinates(space)
    space = _jittered(space, numbers, rng)
    partition = partition_of(space, np.zeros(len(space.points), dtype=np.int64), 1)
    found = []  # the means of each partition, with the density in its shallowest valley
    while len(partition.means) < tuning.MAX_CHOSEN_GROUPS:
        work.check()
        if (finer := _with_one_more_group(space, numbers, partition, rng)) is None:
            break
        partition = finer
        pairs = combinations(range(len(partition.means)), 2)
        found.append((partition.means, max(_density_between(space, partition, *pair) for pair in pairs)))
    if well_separated := [means for means, density in found if density <= tuning.MAX_VALLEY_DENSITY]:
        return well_separated[-1]
    means, density = min(found, key=lambda each: each[1], default=(None, 1.0))
    return means if density < 1 else None


def _number_coordinates(space: Space) -> list[int]:
    """Return the coordinates of the numbers. A number with only two values is as good as a category."""
    single = [coordinates.start for coordinates in space.columns if coordinates.stop - coordinates.start == 1]
    return [coordinate for coordinate in single if len(np.unique(space.points[:, coordinate])) > 2]


def _jittered(space: Space, numbers: list[int], rng: np.random.Generator) -> Space:
    """Spread each number over the usual step between its values. Otherwise every whole number would be a peak."""
    points = space.points.copy()
    for number in numbers:
        is_known = points[:, number] != 0
        step = np.quantile(np.diff(np.unique(points[is_known, number])), 0.5, method="lower")
        points[is_known, number] += step * rng.uniform(-0.5, 0.5, is_known.sum())
    return space._replace(points=points)


def _with_one_more_group(
    space: Space, numbers: list[int], partition: Partition, rng: np.random.Generator
) -> Partition | None:
    """Return the partition after splitting one group, or None if no group really falls into two."""
    groups, n_groups = partition.groups.astype(np.int64), len(partition.means)
    members = [np.flatnonzero(groups == group) for group in range(n_groups)]
    members = [rows for rows in members if len(rows) >= tuning.MIN_SPLIT_ROWS]
    min_excess = tuning.MIN_GAIN_SHARE * total_distance(space)
    for rows in members:
        if (half := _half_by_kmeans(space.take(rows), numbers, min_excess, rng)) is not None:
            groups[rows[half]] = n_groups
            # Lloyd's algorithm mends the borders of all the groups, as in X-means (Pelleg and Moore, 2000).
            return lloyd(space, partition_of(space, groups, n_groups + 1).means)
    valleys = [(*_clearest_valley(space.points[rows, number]), rows, number) for rows in members for number in numbers]
    z_score, position, rows, number = max(valleys, key=lambda valley: valley[0], default=(0.0, 0.0, groups, 0))
    if z_score < tuning.MIN_VALLEY_Z_SCORE:
        return None
    groups[rows[space.points[rows, number] > position]] = n_groups
    return partition_of(space, groups, n_groups + 1)


def _half_by_kmeans(group: Space, numbers: list[int], min_excess: float, rng: np.random.Generator) -> Mask | None:
    """Return one half of a group, if splitting it gains clearly more than splitting the reference rows does."""
    # Within a group, the numbers that define it vary little. Noise would hide them unless they are stretched.
    points = group.points - np.average(group.points, axis=0, weights=group.weights)
    points[:, numbers] /= points[:, numbers].std(axis=0).clip(min=tuning.MIN_DEVIATION)
    group = group._replace(points=points)
    split = kmeans_runs(group, 2, _SPLIT_RUNS, rng)[0]
    for _ in range(tuning.REFERENCE_DRAWS):
        reference = kmeans_runs(_shuffled(group, rng), 2, _SPLIT_RUNS, rng)[0].explained
        if split.explained <= max(tuning.MIN_GAIN_RATIO * reference, reference + min_excess):
            return None
    half: Mask = split.groups == 1
    return half


def _shuffled(rows: Space, rng: np.random.Generator) -> Space:
    """Each column is drawn by the weights, so that a weighted value stays as common as it was."""
    points, running = np.empty_like(rows.points), rows.weights.cumsum()
    drawn: Ints = running.searchsorted((np.arange(len(running)) + 0.5) * running[-1] / len(running))
    for coordinates in rows.columns:
        points[:, coordinates] = rows.points[rng.permutation(drawn), coordinates]
    return rows._replace(points=points)


def _clearest_valley(values: Floats) -> tuple[float, float]:
    """Return the z-score and the position of the valley that is least likely to be chance. The score is 0 for none."""
    values = values[values != 0]  # missing numbers would make a peak at 0
    if len(values) < tuning.MIN_SPLIT_ROWS or not (bandwidth := tuning.VALLEY_BANDWIDTH * values.std()):
        return 0.0, 0.0
    grid = np.arange(values.min(), values.max(), bandwidth / _GRID_STEPS_PER_BANDWIDTH)
    counts = _smoothed_counts(values, np.ones(len(values)), grid, bandwidth)
    lower_peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    # The counts vary as Poisson's do. The square root gives them the same variance, whatever their size.
    z_scores = np.where(counts <= tuning.MAX_VALLEY_DENSITY * lower_peaks, np.sqrt(lower_peaks) - np.sqrt(counts), 0)
    best = int(z_scores.round(6).argmax())
    return round(float(np.sqrt(2) * z_scores[best]), 6), float(grid[best])


def _density_between(space: Space, partition: Partition, first: int, second: int) -> float:
    """Return the least density of two groups' rows between their means, over that at the less populated mean."""
    rows = np.flatnonzero(np.isin(partition.groups, (first, second)))
    direction = partition.means[second] - partition.means[first]
    # Where two means differ only by chance, a column is noise, which would fill the valley in.
    sizes = np.bincount(partition.groups, minlength=len(partition.means))[[first, second]].clip(min=1)
    standard_errors = space.points[rows].std(axis=0) * np.sqrt((1 / sizes).sum()) if len(rows) else 0.0
    direction[np.abs(direction) < tuning.MIN_VALLEY_Z_SCORE * standard_errors] = 0
    positions = (space.points[rows] - partition.means[first]) @ direction / (direction @ direction or 1)  # 0 to 1
    counts = _smoothed_counts(positions, space.weights[rows], np.linspace(0, 1, 9), tuning.VALLEY_BANDWIDTH)
    at_means = min(counts[0], counts[-1])
    # A few rows leave gaps by chance, so the count in the valley is raised by a standard error.
    return min(round(float((counts.min() + np.sqrt(at_means)) / at_means), 6), 1.0) if at_means else 1.0


def _smoothed_counts(values: Floats, weights: Floats, positions: Floats, bandwidth: float) -> Floats:
    """Return the weight of the values near each position, by a Gaussian kernel."""
    counts: Floats = np.exp(-(((values - positions[:, None]) / bandwidth) ** 2) / 2) @ weights
    return counts
