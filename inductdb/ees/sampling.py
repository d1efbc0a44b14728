"""Orders, samples and folds of rows that are the same on every machine and in every version of NumPy."""

from collections.abc import Iterable, Sequence

import numpy as np

from inductdb.arrays import Floats, Ints, Words


def splitmix64(keys: Words) -> Words:
    """Hash each key with the mixing function of the SplitMix64 generator."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def random_keys(count: int, seed: int) -> Words:
    """Return `count` random 64-bit numbers. NumPy's own generators may give other numbers in another version."""
    return splitmix64(np.arange(count, dtype=np.uint64) + splitmix64(np.array([seed], dtype=np.uint64)))


def canonical_order(columns: Iterable[Floats], labels: Ints, tie_breakers: Iterable[Floats] = ()) -> Ints:
    """Return an order of the rows that depends only on their content: by label, and then by a hash of the values."""
    hashes = np.zeros(len(labels), dtype=np.uint64)
    for column in columns:
        # NaN has many bit patterns and zero has two, so each is first replaced by one of them.
        normalized = np.where(np.isnan(column), np.nan, column + 0.0)
        hashes = splitmix64(hashes ^ normalized.view(np.uint64))
    return np.lexsort((*tie_breakers, hashes, labels))


def stratified_folds(labels: Ints, n_folds: int, seed: int) -> Ints:
    """Return the fold of each row. The rows of each label are shuffled, and then given to the folds in turn."""
    folds = np.empty(len(labels), dtype=np.int64)
    folds[np.lexsort((random_keys(len(labels), seed), labels))] = np.arange(len(labels)) % n_folds
    return folds


def quotas(class_rows: Sequence[int], size: int) -> list[int]:
    """Return how many rows of each class a sample of `size` rows takes.

    A quarter of the sample is divided equally, so that a rare class keeps enough rows, and the rest in proportion.
    """
    rows = np.array(class_rows)
    guaranteed = np.minimum(rows, max(size // (4 * int(np.count_nonzero(rows))), 1))
    remaining_rows, remaining_size = rows - guaranteed, max(size - guaranteed.sum(), 0)
    # Rounding the running total, and not each share, makes the shares add up exactly.
    running_total = np.cumsum(remaining_rows) * remaining_size // max(remaining_rows.sum(), 1)
    return [int(quota) for quota in guaranteed + np.diff(running_total, prepend=0)]


def evenly_spaced(length: int, count: int) -> Ints:
    """Return `count` indexes into a sequence: the middles of that many equal parts of it."""
    return (2 * np.arange(count) + 1) * length // max(2 * count, 1)
