"""Replacing sampling weights by repeated rows, for the searches that count rows and weigh only whole classes."""

from dataclasses import replace

import numpy as np

from inductdb.ees.dataset import Dataset


def without_row_weights(dataset: Dataset) -> Dataset:
    """Return rows that weigh the same within each label, and that represent what the weighted rows did.

    Each label's rows are drawn in proportion to their weights, by systematic resampling. Only the effective number of
    rows (Kish) is drawn, so that the copies of a heavy row do not look like more evidence. If the weights differ only
    between the labels, every row is drawn once. The copies of a row share a group, and so stay in one fold.
    """
    if dataset.row_weights is None:
        return dataset
    drawn, mean_weights = [], np.ones(len(dataset.class_counts))
    for label in np.flatnonzero(dataset.class_counts):
        rows = np.flatnonzero(dataset.labels == label)
        weights = dataset.row_weights[rows]
        n_drawn = max(round(weights.sum() ** 2 / (weights**2).sum()), 1)
        drawn.append(rows[weights.cumsum().searchsorted((np.arange(n_drawn) + 0.5) / n_drawn * weights.sum())])
        mean_weights[label] = weights.mean()
    rows = np.concatenate(drawn)
    costs = tuple((mean_weights * dataset.target.weights).tolist())
    target = replace(dataset.target, weights=costs, weight_column=None)
    return replace(dataset.take(rows), target=target, row_weights=None, groups=rows)
