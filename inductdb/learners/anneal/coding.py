"""What the search may choose from: some cuts of each ordered attribute, and the values that a test may list."""

import numpy as np

from inductdb.ees.examples import Examples, Floats
from inductdb.ees.index import MOST_CODES, Coding, Cuts, Ees
from inductdb.learners.anneal import tuning


def coarse_cuts(examples: Examples) -> Cuts:
    """For each attribute with many values, some quantiles of each class, so that a rare one has cuts too."""
    most = min(int(tuning.CUTS_PER_ROOT * len(examples) ** 0.5) + tuning.EXTRA_CUTS, MOST_CODES - 1)
    counts = examples.class_counts[examples.class_counts > 0]
    per_class = max(most // len(counts), 1)
    shares = (np.arange(per_class) + 0.5) / per_class
    cuts = {}
    for attribute, values in zip(examples.attributes, examples.values, strict=True):
        if not attribute.nominal and len(np.unique(values)) > most:
            by_class = (np.sort(own[~np.isnan(own)]) for own in np.split(values, counts.cumsum()[:-1]))
            quantiles = [own[(shares * len(own)).astype(np.intp)] for own in by_class if len(own)]
            cuts[attribute.name] = np.unique(np.concatenate(quantiles))
    return cuts


def indexed(examples: Examples, cuts: Cuts) -> Ees:
    """The EES to search, in which the rare values of an attribute with many share one code."""
    pooled = {
        attribute.name: coding
        for attribute, values in zip(examples.attributes, examples.values, strict=True)
        if attribute.nominal and (coding := _pooled_coding(values, len(attribute.values)))
    }
    return Ees(examples, cuts, given=pooled)


def _pooled_coding(values: Floats, legal: int) -> Coding | None:
    """Only a value's rows decide whether it is rare. Grouping by classes would hand the search their labels."""
    rows = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=legal)
    commonest = np.argsort(-rows, kind="stable")[: tuning.MOST_VALUES]
    frequent = np.sort(commonest[rows[commonest] >= tuning.FREQUENT_ROWS])
    if np.count_nonzero(rows) <= max(len(frequent), tuning.FEW_VALUES):
        return None
    groups = np.zeros(legal, dtype=np.int64)
    groups[frequent] = 1 + np.arange(len(frequent))
    return Coding(len(frequent) + 1, groups=groups, is_pooled=True)
