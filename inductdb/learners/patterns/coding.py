"""The thresholds and the values that a test may name. They are short from the start, and blind to the target."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.binning import Bins
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.ees.thresholds import threshold_between
from inductdb.learners.patterns import tuning
from inductdb.models import Attribute, Domain
from inductdb.work import Work


def indexed(dataset: Dataset, with_nan: Collection[str], work: Work) -> Ees:
    """An EES of one class, so that a row's bit is its number."""
    cuts, codings = {}, {}
    max_values = max(tuning.LISTED_VALUES // len(dataset.attributes), tuning.MAX_CUTS)
    for attribute, values in zip(dataset.attributes, dataset.X, strict=True):
        work.check()
        present = values[~np.isnan(values)]
        if attribute.nominal:
            codings[attribute.name] = _pooled(present, len(attribute.values), max_values)
        else:
            cuts[attribute.name] = _round_cuts(np.sort(present), attribute, attribute.name in with_nan)
    from inductdb.ees.binning import Binner

    fitted = zip(dataset.attributes, Binner().fit(dataset, cuts), strict=True)
    return Ees(replace(dataset, labels=np.zeros_like(dataset.labels)), [codings.get(a.name, b) for a, b in fitted])


def _pooled(present: Floats, legal: int, most: int) -> Bins:
    """A code for each frequent value, after one that any others share."""
    rows = np.bincount(present.astype(np.intp), minlength=legal)
    commonest = np.argsort(-rows, kind="stable")[:most]
    frequent = np.sort(commonest[rows[commonest] >= tuning.MIN_ROWS])
    is_pooled = len(frequent) < legal or not legal
    groups = np.zeros(legal, dtype=np.int64)
    groups[frequent] = is_pooled + np.arange(len(frequent))
    return Bins(len(frequent) + is_pooled, category_bins=groups, has_rare_bin=is_pooled)


def _round_cuts(ordered: Floats, attribute: Attribute, has_nan: bool) -> Floats:
    """A cut in each gap between few values. Among many, the roundest number near each quantile."""
    distinct, rows = np.unique(ordered, return_counts=True)
    most = min(int(tuning.CUTS_PER_ROOT * len(ordered) ** 0.5) + tuning.MIN_CUTS, tuning.MAX_CUTS)
    if len(distinct) <= (most if attribute.domain is Domain.REAL else tuning.MAX_CUTS):  # whole numbers are short
        windows = list(pairwise(distinct))
    else:
        marks = np.unique(ordered[_ranks(len(ordered), most)])
        is_heavy = rows > len(ordered) / most  # such as the zeros of an amount, which deserve a cut on each side
        gaps = np.flatnonzero(is_heavy[:-1] | is_heavy[1:])
        windows = [*zip(marks, marks[2:], strict=False), *zip(distinct[gaps], distinct[gaps + 1], strict=True)]
    avoided = distinct if has_nan else None  # its lower bounds are spelt with BETWEEN, which includes them
    return np.unique([threshold_between(low, high, attribute, avoided) for low, high in windows])


def _ranks(rows: int, steps: int) -> list[int]:
    """Places at even steps, and at halving ones towards both ends, where rare cases often lie."""
    tail = [rank for halvings in range(1, rows.bit_length()) if (rank := rows // steps >> halvings) >= tuning.MIN_ROWS]
    return [*(step * (rows - 1) // steps for step in range(steps + 1)), *tail, *(rows - 1 - rank for rank in tail)]
