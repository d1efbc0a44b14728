"""Removes from a column's profile the values that only a few rows have. Their rows are still counted."""

import sys
from dataclasses import replace
from itertools import accumulate, pairwise

from inductdb import limits
from inductdb.models import Attribute, Summary
from inductdb.models.tasks.estimate import decimals_for
from inductdb.sql_text import Value

_DIGITS = 3  # a standard deviation keeps so many digits, and its mean as many decimals as that leaves


def shareable_summary(summary: Summary, attribute: Attribute, named: set[Value] | None) -> Summary:
    """Return the part of a summary that may be exported.

    `named` holds the values that the model's tests name. It is None for a column that is under REQUIRES but not tested.
    """
    if named is None or not (summary.edges or summary.values is not None):
        return _missing_counts_only(summary)
    return _with_shared_edges(summary, attribute) if summary.edges else _with_shared_values(summary, attribute, named)


def _missing_counts_only(summary: Summary) -> Summary:
    *present, missing = summary.counts or [0]
    return Summary(summary.attribute, summary.missing, None, None, counts=[0, sum(present), missing])


def _with_shared_values(summary: Summary, attribute: Attribute, named: set[Value]) -> Summary:
    """Keep the values that a test names or that enough rows share, and pool the rows of the others."""
    *listed, other_known, unlisted, missing = summary.counts or []
    rows = dict(zip(summary.values or (), listed, strict=True))
    kept = {text: n for text, n in rows.items() if n >= limits.SHARED_ROWS or attribute.coerce(text) in named}
    withheld = sum(listed) - sum(kept.values()) + other_known + unlisted
    if len(kept) < len(rows):  # values with small weights may count for no row at all
        withheld = max(withheld, 1)
    return replace(
        summary,
        mean=None if withheld else summary.mean,
        deviation=None if withheld else summary.deviation,
        # PREDICT takes a ranked column's `seen` for all its values, and would call the withheld ones unseen.
        seen=None if not attribute.lists_values or (withheld and attribute.is_ranked) else sorted(kept),
        values=list(kept),
        counts=[*kept.values(), 0, withheld, missing],
    )


def _with_shared_edges(summary: Summary, attribute: Attribute) -> Summary:
    """Keep the edges that may be shared, and merge the bins on both sides of any other.

    If the least or the greatest value is withheld, a bound well outside the data takes its place.
    """
    edges, (below, *between, above, missing) = summary.edges or [], summary.counts or []
    allowed = set(summary.shareable_edges or ())  # a profile in format 2 marks none as shareable
    rows_up_to = {edge: rows for edge, rows in zip(edges, accumulate(between), strict=True) if edge in allowed}
    if not rows_up_to:
        return _missing_counts_only(summary)
    low, high = min(rows_up_to), max(rows_up_to)
    span = high - low
    if low > edges[0]:
        lower_bound = _round_bound(low - span / 2)
        rows_up_to[lower_bound if lower_bound < edges[0] else -sys.float_info.max] = 0
    if high < edges[-1]:
        upper_bound = _round_bound(high + span / 2)
        rows_up_to[upper_bound if upper_bound > edges[-1] else sys.float_info.max] = sum(between)
    kept = sorted(rows_up_to)
    counts = [later - earlier for earlier, later in pairwise([0, *map(rows_up_to.__getitem__, kept)])]
    mean = deviation = None
    # A deviation wider than the span comes from a few extreme rows, and would reveal their values.
    # So would a mean that a few rows outweigh. Special codes are no part of either, so they do not widen the span.
    amounts = allowed.intersection(edges).difference(map(attribute.position, attribute.special))
    amount_span = max(amounts) - min(amounts) if amounts and sum(between) >= limits.SHARED_ROWS else 0
    if summary.mean is not None and summary.deviation and summary.deviation <= amount_span:
        decimals = decimals_for(summary.deviation, _DIGITS)
        mean, deviation = round(summary.mean, decimals), round(summary.deviation, decimals)
    return Summary(
        summary.attribute,
        summary.missing,
        mean,
        deviation,
        edges=kept,
        counts=[below, *counts, above, missing],
        shareable_edges=kept,
    )


def _round_bound(number: float) -> float:
    return float(f"{min(max(number, -1e300), 1e300):.6g}")
