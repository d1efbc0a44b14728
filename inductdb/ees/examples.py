"""Training rows as numbers. This module does not import numba."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inductdb.models import Attribute, Question

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Words = NDArray[np.uint64]


@dataclass(frozen=True)
class Examples:
    """Rows sorted by their `labels`, which are the question's strata, in an order that depends on their content alone.

    `values` has a row for each attribute: positions if it is ordered, indexes into its legal values if
    it is nominal, and NaN where a value is missing. The target counts the source's rows, so it counts
    more than there are here if these are a sample.
    """

    attributes: tuple[Attribute, ...]
    target: Question
    values: Floats
    labels: NDArray[np.int32]
    amounts: Floats | None = None  # what is to be estimated: a quantity, or for a risk 1 and 0
    has_rest: bool = False  # whether the last class pools those that no rule is sought for

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def actual(self) -> Floats | Ints:
        """What predictions are compared with."""
        return self.labels if self.amounts is None else self.amounts

    @property
    def sought_classes(self) -> int:
        return len(self.target.rows) - self.has_rest

    @cached_property
    def class_counts(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.target.rows))

    @cached_property
    def stands_for(self) -> Floats:
        """How many of the source's rows one row of each class stands for."""
        return np.array(self.target.rows, dtype=np.float64) / np.maximum(self.class_counts, 1)

    @cached_property
    def class_weights(self) -> Floats:
        """What one row of each class counts for, scaled so that the mean row counts for 1."""
        weights = self.stands_for * self.target.weights
        scaled: Floats = weights * (len(self) / (weights * self.class_counts).sum())
        return scaled

    @cached_property
    def attribute_index(self) -> dict[str, int]:
        return {attribute.name: index for index, attribute in enumerate(self.attributes)}

    def take(self, rows: Mask | Ints) -> "Examples":
        rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        labels = self.labels[rows]
        counts = np.bincount(labels, minlength=len(self.target.rows)) * self.stands_for
        target = replace(self.target, rows=tuple(round(count) for count in counts.tolist()))
        amounts = None if self.amounts is None else self.amounts[rows]
        return Examples(self.attributes, target, self.values.take(rows, axis=1), labels, amounts, self.has_rest)

    def sample(self, rows: Ints, size: int, seed: int) -> "Examples":
        """These rows, or past `size` a stratified sample that stands for them."""
        if len(rows) <= size:
            return self.take(rows)
        counts = np.bincount(self.labels[rows], minlength=len(self.target.rows))
        drawn = []
        for own, quota in zip(np.split(rows, np.cumsum(counts)), quotas(counts.tolist(), size), strict=False):
            drawn.append(own[np.argpartition(random_keys(len(own), seed), quota - 1)[:quota]] if quota else own)
        represented = tuple(round(count) for count in (counts * self.stands_for).tolist())
        sample = self.take(np.sort(np.concatenate(drawn)))
        return replace(sample, target=replace(self.target, rows=represented))


def scrambled(keys: Words) -> Words:
    """splitmix64's mixing function: unlike NumPy's generators, it is the same in every version."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def random_keys(count: int, seed: int) -> Words:
    return scrambled(np.arange(count, dtype=np.uint64) + scrambled(np.array([seed], dtype=np.uint64)))


def canonical_order(values: Iterable[Floats], labels: Ints, ties: Iterable[Floats] = ()) -> Ints:
    """By label and a hash of the values. Rows that are equal in those go by some further columns."""
    keys = np.zeros(len(labels), dtype=np.uint64)
    for column in values:
        # NaN has many bit patterns, and zero has two.
        keys = scrambled(keys ^ np.where(np.isnan(column), np.nan, column + 0.0).view(np.uint64))
    return np.lexsort((*ties, keys, labels))


def stratified_folds(labels: Ints, folds: int, seed: int) -> Ints:
    """Each row's fold: every class is shuffled and dealt round, the deal going on from class to class."""
    dealt = np.empty(len(labels), dtype=np.int64)
    dealt[np.lexsort((random_keys(len(labels), seed), labels))] = np.arange(len(labels)) % folds
    return dealt


def quotas(class_rows: Sequence[int], size: int) -> list[int]:
    """How many rows of each class a sample takes: its share, but a rare class keeps more."""
    rows = np.array(class_rows)
    floor = np.minimum(rows, max(size // (4 * int(np.count_nonzero(rows))), 1))
    rest = rows - floor
    shared = np.diff(np.cumsum(rest) * max(size - floor.sum(), 0) // max(rest.sum(), 1), prepend=0)
    return [int(quota) for quota in floor + shared]


def spread(rows: int, count: int) -> Ints:
    """`count` places among `rows`, at even steps."""
    return (2 * np.arange(count) + 1) * rows // max(2 * count, 1)
