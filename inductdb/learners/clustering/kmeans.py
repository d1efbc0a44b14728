"""Weighted k-means: Lloyd's algorithm, from the greedy k-means++ start of Arthur and Vassilvitskii (2007)."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.learners.clustering import tuning
from inductdb.learners.clustering.space import Space

_SEED_TRIALS = 3


class Partition(NamedTuple):
    """Some groups of rows. `explained` is the part of the squared distance to the origin that their means account for.

    That total is fixed, so the more is explained, the smaller the distance of the rows to their means.
    """

    groups: Ints  # (n_rows,)
    means: Floats  # (n_groups, n_coordinates)
    explained: float


def partition_of(space: Space, groups: Ints, n_groups: int) -> Partition:
    members = np.zeros((n_groups, len(groups)))
    members[groups, np.arange(len(groups))] = space.weights
    sizes = members.sum(axis=1)
    means = members @ space.points / np.where(sizes > 0, sizes, 1)[:, None]
    return Partition(groups, means, float(sizes @ (means**2).sum(axis=1)))


def total_distance(space: Space) -> float:
    """Return the weighted squared distance of the rows to the origin."""
    return float(np.einsum("r,rc,rc->", space.weights, space.points, space.points))


def relative_distances(space: Space, means: Floats) -> Floats:
    """Return each row's squared distance to each mean, less that to the origin, with shape (n_groups, n_rows)."""
    distances: Floats = (means**2).sum(axis=1)[:, None] - 2 * means @ space.points.T
    return distances


def kmeans_runs(space: Space, n_groups: int, n_runs: int, rng: np.random.Generator) -> list[Partition]:
    """Return the different results of several runs, the best first."""
    runs = (lloyd(space, _seeds(space, n_groups, rng)) for _ in range(n_runs))
    # The rounding hides the last digits, which differ between machines.
    by_explained = {float(f"{run.explained:.9g}"): run for run in runs}
    return [by_explained[explained] for explained in sorted(by_explained, reverse=True)]


def _seeds(space: Space, n_groups: int, rng: np.random.Generator) -> Floats:
    """Draw each next mean among the rows, with a chance that grows with the squared distance to the earlier ones."""
    lengths = (space.points**2).sum(axis=1)
    chosen, nearest = [], np.full(len(lengths), np.inf)
    chances = space.weights
    for _ in range(n_groups):
        running = chances.cumsum()
        trials = running.searchsorted(rng.random(_SEED_TRIALS) * running[-1]).clip(max=len(running) - 1)
        distances = np.minimum(nearest, np.maximum(lengths + relative_distances(space, space.points[trials]), 0))
        best = int((distances @ space.weights).round(6).argmin())
        chosen.append(trials[best])
        nearest = distances[best]
        chances = space.weights * nearest
    return space.points[chosen]


def lloyd(space: Space, means: Floats) -> Partition:
    partition = None
    for _ in range(tuning.KMEANS_STEPS):
        groups = relative_distances(space, means).round(9).argmin(axis=0)
        if partition and (groups == partition.groups).all():
            break
        partition = partition_of(space, groups, len(means))
        means = partition.means
    assert partition
    return partition
