"""Chooses the related terms to cluster by. With no target to judge them by, a few plain ones sum up each link.

They say how many rows there are, how recent the last is, how large their amounts are, and what kinds they are of.
"""

from collections.abc import Sequence

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.models.related.terms import RelatedTerm

_FUNCTIONS = ("count", "days_since_last", "avg", "share")  # in the order of preference
_MAX_PER_LINK = 5
_MAX_MISSING_SHARE = 0.2  # Where many rows have no related row at all, the count says enough.
_MAX_CORRELATION = 0.8  # of ranks. A term that is closer to an earlier one would only count the same thing twice.


def summary_candidates(candidates: Sequence[RelatedTerm]) -> list[RelatedTerm]:
    """Return the columns of the links to one row, and then the plain aggregates in the order of preference.

    A count over all time grows with the calendar, so it is taken over the longest window, if there is one.
    """
    columns = [term for term in candidates if not term.is_aggregate]
    counts = {
        term.link: term
        for term in sorted(candidates, key=lambda term: term.window.microseconds if term.window else 0)
        if term.function == "count" and not (term.column or term.where)
    }
    others = [
        term
        for function in _FUNCTIONS[1:]
        for term in candidates
        if term.function == function and not term.window and (function == "share" or not term.where)
        if function != "days_since_last" or not term.column
    ]
    return [*columns, *counts.values(), *others]


def distinct_terms(dataset: Dataset, terms: Sequence[RelatedTerm]) -> list[RelatedTerm]:
    """Return the terms that are in the data set, without the aggregates that say much the same as an earlier one."""
    kept: dict[RelatedTerm, np.ndarray | None] = {}
    for term in terms:
        if (index := dataset.attribute_index.get(term.name)) is None:
            continue
        if not term.is_aggregate:
            kept[term] = None
            continue
        distinct, codes, counts = np.unique(dataset.X[index], return_inverse=True, return_counts=True)
        if len(distinct) < 2 or sum(other.link == term.link for other in kept) >= _MAX_PER_LINK:
            continue
        if np.isnan(dataset.X[index]).mean() > _MAX_MISSING_SHARE:
            continue
        ranks = (counts.cumsum() - counts / 2)[codes]
        if all(other is None or abs(np.corrcoef(ranks, other)[0, 1]) <= _MAX_CORRELATION for other in kept.values()):
            kept[term] = ranks
    return list(kept)
