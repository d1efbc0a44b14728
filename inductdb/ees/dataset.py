"""The data set: the training rows as arrays, in the one form that every learner takes.

This module does not import numba, so statements that learn nothing can use it without the wait.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.sampling import quotas, random_keys, stratified_folds
from inductdb.models import Attribute, Estimate, Observations, Task


@dataclass(frozen=True)
class Dataset:
    """Rows of a source, or a stratified sample of them, sorted by their labels.

    attributes
        The input columns.
    target
        The task. Its `rows` count the whole source, so they exceed the rows here if these are a sample.
    X : shape (n_attributes, n_rows)
        One contiguous array for each attribute, which is the transpose of scikit-learn's X. A nominal value is its
        index in `attribute.values`, an ordered value is its `attribute.position`, and a missing value is NaN.
    labels : shape (n_rows,)
        The stratum of each row, which samples and folds keep in proportion. It is the index of the row's class, or 1
        if the row has the value whose risk is asked and 0 if not. All rows of a quantity have the label 0.
    y : shape (n_rows,)
        What is to be predicted: the quantity, the amount for one unit of a rate, or else the label as a float.
    row_weights, exposures, durations : shape (n_rows,)
        The columns of WEIGHTED BY, PER and DURATION, or None. Only the ratios of the weights matter.
    groups : shape (n_rows,)
        Rows with the same number here stay in one fold. None means that each row is a group of its own.
    source_has_negative
        Whether a quantity is negative in some row of the source, which a sample may have missed.
    source_has_vast_row
        Whether one row of a sampled source has a large share of its total quantity.
    has_other_class
        Whether the last class merges several classes that no rule should predict.
    missing_fails_all_tests
        The names of the attributes on which a learner may try neither IS NULL nor OR IS NULL.
    """

    attributes: tuple[Attribute, ...]
    target: Task
    X: Floats
    labels: NDArray[np.int32]
    y: Floats
    row_weights: Floats | None = field(default=None, kw_only=True)
    exposures: Floats | None = field(default=None, kw_only=True)
    durations: Floats | None = field(default=None, kw_only=True)
    groups: Ints | None = field(default=None, kw_only=True)
    source_has_negative: bool = field(default=False, kw_only=True)
    source_has_vast_row: bool = field(default=False, kw_only=True)
    has_other_class: bool = field(default=False, kw_only=True)
    missing_fails_all_tests: frozenset[str] = field(default=frozenset(), kw_only=True)

    @classmethod
    def of_classes(cls, attributes: tuple[Attribute, ...], target: Task, X: Floats, labels: Ints) -> Self:
        return cls(attributes, target, X, labels.astype(np.int32, copy=False), labels.astype(np.float64))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def estimate(self) -> Estimate:
        """The task, for a learner that predicts a number."""
        return cast(Estimate, self.target)

    @property
    def is_never_negative(self) -> bool:
        return not self.source_has_negative and bool(self.y.min() >= 0)

    @cached_property
    def observations(self) -> Observations:
        """The rows as the task's statistics and metrics take them. Their weights represent the whole source."""
        weights, exposures, durations = (
            np.ones(len(self)) if column is None else column
            for column in (self.row_weights, self.exposures, self.durations)
        )
        return Observations(self.y, weights * self.source_rows, exposures, durations)

    @cached_property
    def attribute_index(self) -> dict[str, int]:
        return {attribute.name: index for index, attribute in enumerate(self.attributes)}

    @cached_property
    def attributes_by_name(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    @property
    def n_predicted_classes(self) -> int:
        """The number of classes that a rule may predict. They come first."""
        return len(self.target.rows) - self.has_other_class

    @cached_property
    def class_counts(self) -> Ints:
        """The number of rows with each label."""
        return np.bincount(self.labels, minlength=len(self.target.rows))

    @cached_property
    def sampling_factors(self) -> Floats:
        """For each label, the number of source rows that one row here represents. It is 1 without sampling."""
        return np.array(self.target.rows, dtype=np.float64) / np.maximum(self.class_counts, 1)

    @cached_property
    def class_weights(self) -> Floats:
        """For each label, the weight of a row: its sampling factor times its class's cost, scaled to a mean of 1."""
        weights = self.sampling_factors * self.target.weights
        scaled: Floats = weights * (len(self) / (weights * self.class_counts).sum())
        return scaled

    @cached_property
    def sample_weight(self) -> Floats:
        """The weight of each row in a loss or a mean, which includes its exposure. The weights have a mean of 1."""
        weights: Floats = self.class_weights[self.labels]
        for column in (self.row_weights, self.exposures):
            if column is not None:
                weights = weights * column
                weights /= weights.mean()
        return weights

    @cached_property
    def source_rows(self) -> Floats:
        """For each row, the number of source rows that it represents. Limits such as `min_rows` count these."""
        return self.sampling_factors[self.labels]

    def folds(self, n_folds: int, seed: int) -> Ints:
        """Return the fold of each row. The folds are stratified by the label of each group's first row."""
        if self.groups is None:
            return stratified_folds(self.labels, n_folds, seed)
        _, first_rows, group_of_row = np.unique(self.groups, return_index=True, return_inverse=True)
        return stratified_folds(self.labels[first_rows], n_folds, seed)[group_of_row]

    def with_attributes(self, names: Sequence[str]) -> "Dataset":
        """Return the same rows with only some of the attributes."""
        if list(names) == list(self.attribute_index):
            return self
        indexes = [self.attribute_index[name] for name in names]
        return replace(self, attributes=tuple(self.attributes[index] for index in indexes), X=self.X[indexes])

    def take(self, rows: Mask | Ints) -> "Dataset":
        """Return some of the rows. Their task counts the source rows that they represent."""
        rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else np.asarray(rows, dtype=np.intp)

        def taken(column: NDArray[Any] | None) -> Any:
            return None if column is None else column[rows]

        return replace(
            self,
            target=self._task_of(rows),
            X=self.X.take(rows, axis=1),
            labels=self.labels[rows],
            y=self.y[rows],
            row_weights=taken(self.row_weights),
            exposures=taken(self.exposures),
            durations=taken(self.durations),
            groups=taken(self.groups),
        )

    def sample(self, rows: Ints, size: int, seed: int) -> "Dataset":
        """Return some rows, or a stratified sample that represents them if there are more than `size`."""
        if len(rows) <= size:
            return self.take(rows)
        counts = np.bincount(self.labels[rows], minlength=len(self.target.rows))
        drawn = []
        for stratum, quota in zip(np.split(rows, np.cumsum(counts)), quotas(counts.tolist(), size), strict=False):
            if quota:
                smallest_keys = np.argpartition(random_keys(len(stratum), seed), quota - 1)[:quota]
                stratum = stratum[smallest_keys]
            drawn.append(stratum)
        return replace(self.take(np.sort(np.concatenate(drawn))), target=self._task_of(rows))

    def _task_of(self, rows: Ints) -> Task:
        counts = np.bincount(self.labels[rows], minlength=len(self.target.rows)) * self.sampling_factors
        return replace(self.target, rows=tuple(round(count) for count in counts.tolist()))
