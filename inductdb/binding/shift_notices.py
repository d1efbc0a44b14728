"""Warns when the inputs to PREDICT or TEST differ grossly from training, as when a unit has changed.

This is a quick check of means, missing values and the ranges of slopes. DRIFT makes the full comparison.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from inductdb.binding.columns import Binding
from inductdb.binding.context import Context
from inductdb.binding.profiling import summarize_columns
from inductdb.binding.related.link_checks import notice_stale_links
from inductdb.models import Attribute, Model, Predictor, Scorecard, Slope, Stored, Summary
from inductdb.models.related.terms import TermName
from inductdb.sql_text import double_or_null, identifier, literal, quoted
from inductdb.storage.histograms import tolerances
from inductdb.wording import how_many, rounded

_PREVIEW_ROWS = 10_000  # all rows are read only if something looks odd in so many first ones
_MAX_RANGE_ROWS = 1_000_000  # only so many first rows are compared with the ranges of slopes
_MIN_ROWS = 20  # fewer rows say too little about a scale or a share
_MAX_SCALE_RATIO = 20  # values may be so many times smaller or larger than in training
_MAX_MEAN_SHIFT = 4  # in standard deviations of the training rows
_ALL_MISSING_P_VALUE = 0.01  # a column with no values is reported if that is less likely than this
_MAX_MISSING_INCREASE = 0.25  # as a share of the rows
_NEXTVAL = re.compile(r"\bnextval\s*\(", re.IGNORECASE)


def notice_shifts(stored: Stored[Model], binding: Binding, context: Context) -> None:
    if _NEXTVAL.search(binding.source.sql):  # reading the source would use up numbers of its sequence
        return
    notice_stale_links(stored.model.related_terms, binding.source, context)
    columns = {attribute: binding.column(name) for name, attribute in stored.model.inputs.items()}
    preview = f"(FROM {binding.source.sql} LIMIT {_PREVIEW_ROWS})"
    n_rows, summaries = summarize_columns(context.engine, preview, columns)
    if n_rows == _PREVIEW_ROWS and any(_describe_shifts(n_rows, summaries, stored.summaries)):
        n_rows, summaries = summarize_columns(context.engine, binding.source.sql, columns)
    required = stored.as_kind(Predictor).model.required
    for summary in summaries:
        if summary.attribute in required and summary.missing:
            lacking = how_many(round(summary.missing * n_rows), "row")
            context.notice(f"no answer for {lacking} without {identifier(summary.attribute)}, which is under REQUIRES")
            continue
        for shift in _describe_shifts(n_rows, [summary], stored.summaries):
            context.notice(f"{shift}, so the predictions may be wrong")
    if stored.is_kind(Scorecard):
        _notice_rows_beyond_slopes(stored.as_kind(Scorecard), binding, context)


def _notice_rows_beyond_slopes(stored: Stored[Scorecard], binding: Binding, context: Context) -> None:
    """Count the rows whose value in the column of a slope lies outside the values of the training rows."""
    card, ranges, tests = stored.model, {}, []
    for summary in stored.summaries:
        name = summary.attribute
        if not (slopes := [line.slope for line in card.lines if line.slope and line.slope.column == name]):
            continue
        codes = (*card.inputs[name].special, *(code for slope in slopes for code in slope.excluded))
        attribute = replace(card.inputs[name], special=tuple(dict.fromkeys(codes)))
        if ends := _training_range(summary, attribute, slopes):
            ranges[name] = low, high = ends
            below, above = tolerances(attribute, ends)
            amount = attribute.without_special(double_or_null(binding.column(name)))
            tests.append(f"count_if({amount} NOT BETWEEN {literal(low - below)} AND {literal(high + above)})")
    if not tests:
        return
    rows = f"(FROM {binding.source.sql} LIMIT {_MAX_RANGE_ROWS})"
    [(n_rows, *counts)] = context.engine.run(f"SELECT count(*), {', '.join(tests)} FROM {rows}")
    extent = f" of the first {n_rows:,}" if n_rows == _MAX_RANGE_ROWS else ""
    for (name, (low, high)), n_beyond in zip(ranges.items(), counts, strict=True):
        if n_beyond:
            context.notice(
                f"{identifier(name)} is beyond its training range, {rounded(low)} to {rounded(high)}, in "
                f"{how_many(n_beyond, 'row')}{extent}, so its slope may not hold there"
            )


def _training_range(summary: Summary, attribute: Attribute, slopes: Sequence[Slope]) -> tuple[float, float] | None:
    """Return the least and the greatest training value that is not a special code, or None if they are unknown."""
    known = summary.edges or []
    if summary.values and summary.counts and not any(summary.counts[len(summary.values) : -1]):  # none is withheld
        known = sorted(attribute.position(attribute.coerce(value)) for value in summary.values)
    amounts = [value for value in known if value not in attribute.special and math.isfinite(value)]
    if not amounts:
        return None
    low, high = amounts[0], amounts[-1]
    # A code at the end of a histogram hides where the amounts end. The slopes are then the best guide.
    if summary.edges and known[0] != low:
        low = min(low, *(slope.low for slope in slopes))
    if summary.edges and known[-1] != high:
        high = max(high, *(slope.high for slope in slopes))
    return low, high


def notice_changed_scales(stored: Stored[Predictor], labelled: str, context: Context) -> None:
    """Give a notice for each tested column that seems to be in another unit than in training."""
    columns = {attribute: quoted(name) for name, attribute in stored.model.inputs.items()}
    n_rows, summaries = summarize_columns(context.engine, labelled, columns)
    training_by_name = {summary.attribute: summary for summary in stored.summaries}
    for now in summaries:
        if (before := training_by_name.get(now.attribute)) and (change := _describe_scale(n_rows, now, before)):
            context.notice(f"{change}; if its unit has changed, convert it first")


def _describe_shifts(n_rows: int, summaries: Collection[Summary], training: Collection[Summary]) -> Iterator[str]:
    """Yield a message for each column whose summary differs grossly from that of the training rows."""
    training_by_name = {summary.attribute: summary for summary in training}
    for now in summaries:
        name = identifier(now.attribute)
        has_profile = now.attribute in training_by_name
        before = training_by_name.get(now.attribute, Summary(now.attribute, 0, None, None))
        if now.missing == 1 and before.missing**n_rows < _ALL_MISSING_P_VALUE:
            yield f"{name} is missing in every row"
        elif has_profile and n_rows >= _MIN_ROWS and now.missing - before.missing > _MAX_MISSING_INCREASE:
            yield f"{name} is missing in {now.missing:.0%} of the rows, and was in {before.missing:.0%} in training"
        elif isinstance(now.attribute, TermName) and _has_become_zero(n_rows, now, before):
            yield f"{name} is 0 in every row, as if no key had a row in {now.attribute.term.link}"
        elif change := _describe_scale(n_rows, now, before):
            yield change
        elif has_profile and now.missing and not before.missing:
            yield f"{name} is missing in {how_many(round(now.missing * n_rows), 'row')}, and never was in training"


def _has_become_zero(n_rows: int, now: Summary, before: Summary) -> bool:
    """Return whether a count or a total is now 0 throughout, which a mean as in training would make very unlikely."""
    if not (now.mean == now.deviation == 0 and before.mean and before.deviation):
        return False
    return n_rows >= _MIN_ROWS and abs(before.mean) * math.sqrt(n_rows) > _MAX_MEAN_SHIFT * before.deviation


def _describe_scale(n_rows: int, now: Summary, before: Summary) -> str | None:
    if n_rows * (1 - now.missing) < _MIN_ROWS or not _is_off_scale(now, before):
        return None
    name = identifier(now.attribute)
    return f"{name} is on another scale: its mean is {now.mean:,.6g} here, and was {before.mean:,.6g} in training"


def _is_off_scale(now: Summary, before: Summary) -> bool:
    if now.mean is None or before.mean is None or now.deviation is None or not before.deviation:
        return False
    has_moved = abs(now.mean - before.mean) > _MAX_MEAN_SHIFT * before.deviation
    # Root mean squares are compared, and not deviations, since a narrow slice of the usual rows has a small deviation.
    ratio = math.hypot(now.mean, now.deviation) / math.hypot(before.mean, before.deviation)
    return has_moved or 0 < ratio < 1 / _MAX_SCALE_RATIO or ratio > _MAX_SCALE_RATIO
