"""Proposes the related terms that a search tries.

The proposals follow from the types of a link's columns, from their common values, and from the ages of its rows. Those
are read only in the rows that a sample of the source can see, so no later row has a say in what is tried.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from inductdb.binding.context import Context
from inductdb.binding.related.schemas import open_link
from inductdb.models import Attribute, Domain, Value, domain_of
from inductdb.models.related.links import Link, related_column
from inductdb.models.related.sql import SOURCE, TermJoins
from inductdb.models.related.terms import AGE, AGES_OF_ROWS, Filter, RelatedTerm, Window, time_zone_fault
from inductdb.models.sql_writer import SqlWriter
from inductdb.storage.profile import has_identifier_name

_WINDOWS = (
    *(Window(hours, "HOURS") for hours in (1, 3)),
    *(Window(days, "DAYS") for days in (1, 7, 30, 90, 365, 1095)),
)
_WINDOWS_BETWEEN = tuple(Window(days, "DAYS") for days in (3, 14, 60, 180, 730, 1825))
_MAX_WINDOWS = 4  # for one link. The longest are kept.
_MIN_WINDOW_SHARE = 0.05  # So many of the source rows must have a related row within a window,
_MAX_WINDOW_SHARE = 0.95  # and at most so many may have all of theirs within it.
_SHORT_HISTORY_SHARE = 0.1  # For so many of the source rows, a window may reach back before the table's first row.

_MAX_CATEGORIES = 12  # A column with more values is a filter only for its commonest,
_COMMONEST = 4  # which are so many,
_MAX_MEASURES = 40  # or so many in a long table, such as that of lab results, where each value names another measure.
_MAX_NUMBERS_OF_LONG_TABLE = 2
_MIN_CHANGING_SHARE = 0.02  # of the source rows that see several rows
_FILTER_SHARES = 0.005, 0.85  # The least and the most of the rows that a filter may keep.
_MAX_DISTINCT_SHARE = 0.75  # With more distinct values for each row, count_distinct says the same as count.


class _Column(NamedTuple):
    """What a column holds in the rows that are seen."""

    attribute: Attribute
    varies: bool
    changes: bool  # whether it varies among the rows of one source row. If not, it only says which entity that is.
    has_missing: bool
    repeats: bool  # whether a source row sees the same value several times
    n_values: int  # approximately

    @property
    def is_amount(self) -> bool:
        return self.attribute.domain.numeric and not has_identifier_name(self.attribute.name)

    @property
    def is_category(self) -> bool:
        """Whether it holds text, booleans, or whole numbers that are named like codes."""
        is_code = self.attribute.domain is Domain.INTEGER and not self.is_amount and self.n_values <= _MAX_MEASURES
        return is_code or not self.attribute.domain.ordered


def propose_terms(
    link: Link, sample: str, as_of: Attribute | None, keys: Collection[str], context: Context
) -> list[RelatedTerm]:
    """Return the terms to try for a link. `sample` is SQL for some rows of the source.

    `keys` names the columns on which any links join. Such a number identifies a row elsewhere, and makes no filter.
    If such a column is the same in all the rows that a source row sees, it only repeats a key.
    """
    columns = _usable_columns(link, as_of, context)
    if link.gives_one_row:
        return [
            RelatedTerm(AGE if column.domain.has_date and as_of else None, link, column, as_of=as_of)
            for column in columns
            if not has_identifier_name(column.name)
        ]
    counts = [RelatedTerm("count", link, column, as_of=as_of) for column in (None, *columns)]
    joins = TermJoins(counts, sample, SOURCE, SqlWriter({}))
    values = {f"value_{index}": joins.row_value(link, column) for index, column in enumerate(columns)}
    pairs = joins.pairs(link, values | ({"age": joins.row_age(link)} if link.dated_by else {}))
    seen = _SeenRows(context.scope.standalone(f"({pairs})"), ", ".join(joins.moment_keys(link)), context)
    profiles = seen.profile(columns)
    if not seen.n_pairs:
        return []
    windows = seen.windows() if link.dated_by else []
    is_long = 0 < sum(column.is_amount for column in profiles) <= _MAX_NUMBERS_OF_LONG_TABLE
    filters = [
        Filter(column.attribute, value)
        for index, column in enumerate(profiles)
        if column.is_category
        and column.changes
        and not (column.attribute.domain.numeric and column.attribute.name in keys)
        for value in seen.common_values(index, column, is_long=is_long)
    ]
    useful = [
        column
        for column in profiles
        if (column.varies or column.has_missing) and (column.changes or column.attribute.name not in keys)
    ]
    return [
        RelatedTerm(function, link, column, where, window, as_of)
        for function, column, where, window in _aggregates(link, useful, filters, windows, is_long, as_of)
    ]


def _usable_columns(link: Link, as_of: Attribute | None, context: Context) -> list[Attribute]:
    """Return the columns that tell something of a row. Its keys and its time only say where it belongs."""
    taken = {*link.ignored, *(own.name for _, own in link.on)}
    if link.time and not link.gives_one_row:
        taken.add(link.time.name)
    types = open_link(link, context).columns
    columns = [related_column(name, types[name]) for name in types if name not in taken and domain_of(types[name])]
    return [column for column in columns if not (as_of and column.domain.has_date and time_zone_fault(column, as_of))]


def _aggregates(
    link: Link,
    columns: Sequence[_Column],
    filters: Sequence[Filter],
    windows: Sequence[Window],
    is_long: bool,
    as_of: Attribute | None,
) -> Iterator[tuple[str, Attribute | None, Filter | None, Window | None]]:
    """Yield the function, the column, the filter and the window of each aggregate."""
    is_dated, every_window = link.dated_by is not None, (None, *windows)
    long_windows = (None, *windows[-1:])  # for the aggregates that are costly, or very many
    amounts = [column.attribute for column in columns if column.is_amount and column.varies]
    if not link.is_unique or link.time:  # otherwise its rows are counted and dated just as its parent's
        yield from (("count", None, None, window) for window in every_window)
        if is_dated:
            yield from ((function, None, None, None) for function in AGES_OF_ROWS)
    for amount in amounts:
        if is_dated:
            yield "last", amount, None, None
        for function in ("avg", "sum", "min", "max"):
            yield from ((function, amount, None, window) for window in every_window)
    for column in columns:
        attribute = column.attribute
        if attribute.domain.has_date and as_of:
            yield from ((function, attribute, None, None) for function in AGES_OF_ROWS)
        if column.has_missing:
            yield from (("count", attribute, None, window) for window in long_windows)
        if not column.is_amount and not attribute.domain.has_date and column.repeats and column.changes:
            yield from (("count_distinct", attribute, None, window) for window in long_windows)
        if is_dated and not attribute.domain.ordered and column.varies and column.n_values <= _MAX_MEASURES:
            yield "last", attribute, None, None
    for where in filters:
        for function in ("count", "share"):
            yield from ((function, None, where, window) for window in every_window)
        if is_dated:
            yield "days_since_last", None, where, None
        for amount in amounts if is_long else ():
            if is_dated:
                yield "last", amount, where, None
            for function in ("avg", "sum", "min", "max"):
                yield from ((function, amount, where, window) for window in long_windows)


class _SeenRows:
    """The rows of a link that a sample sees, each as often as it is seen. `keys` tells the source rows apart."""

    def __init__(self, pairs: str, keys: str, context: Context) -> None:
        self._pairs, self._keys, self._engine = pairs, keys, context.engine
        self.n_pairs = 0

    def profile(self, columns: Sequence[Attribute]) -> list[_Column]:
        values = [f"value_{index}" for index in range(len(columns))]
        overall = "count({0}), min({0}) < max({0}), approx_count_distinct({0}), approx_count_distinct(hash({1}, {0}))"
        aggregates = ["count(*)", *(overall.format(value, self._keys) for value in values)]
        [(self.n_pairs, *figures)] = self._engine.run(f"SELECT {', '.join(aggregates)} FROM {self._pairs}")
        if not self.n_pairs or not columns:
            return []
        changes = ", ".join(f"coalesce(min({value}) < max({value}), FALSE) AS {value}" for value in values)
        [changing_shares] = self._engine.run(f"""
            SELECT coalesce(avg(CAST(COLUMNS(*) AS INTEGER)), 0)
            FROM (SELECT {changes} FROM {self._pairs} GROUP BY {self._keys} HAVING count(*) > 1)
        """)
        by_column = zip(columns, changing_shares, *(figures[start::4] for start in range(4)), strict=True)
        return [
            _Column(
                column,
                varies=bool(varies),
                changes=changing_share >= _MIN_CHANGING_SHARE,
                has_missing=0 < n_present < self.n_pairs,
                repeats=n_distinct_pairs < _MAX_DISTINCT_SHARE * self.n_pairs,
                n_values=n_values,
            )
            for column, changing_share, n_present, varies, n_values, n_distinct_pairs in by_column
        ]

    def common_values(self, index: int, column: _Column, *, is_long: bool) -> list[Value]:
        least, most = (share * self.n_pairs for share in _FILTER_SHARES)
        rows = self._engine.run(f"""
            SELECT value_{index}, count(*) FROM {self._pairs} WHERE value_{index} IS NOT NULL
            GROUP BY 1 ORDER BY 2 DESC, 1 ASC LIMIT {_MAX_MEASURES + 1}
        """)
        takes_all = len(rows) <= (_MAX_MEASURES if is_long else _MAX_CATEGORIES)
        values = [column.attribute.coerce(value) for value, n_rows in rows if least <= n_rows <= most]
        return values if takes_all else values[:_COMMONEST]

    def windows(self) -> list[Window]:
        """Return the windows that part a source row's recent rows from its older ones, and that the history fills."""
        as_of, newest, oldest = (
            np.asarray(column, dtype=np.float64)
            for column in self._engine.arrays(
                f"SELECT as_of, min(age), max(age) FROM {self._pairs} GROUP BY {self._keys}"
            )
        )
        histories = as_of - (as_of - oldest).min()
        usual_history = float(np.quantile(histories, _SHORT_HISTORY_SHARE))

        def is_filled(window: Window) -> bool:
            return window.microseconds <= usual_history

        def is_useful(window: Window) -> bool:
            has_some, has_all = ((ages <= window.microseconds).mean() for ages in (newest, oldest))
            return bool(has_some >= _MIN_WINDOW_SHARE and has_all <= _MAX_WINDOW_SHARE)

        windows = [window for window in _WINDOWS if is_filled(window) and is_useful(window)]
        # Where the rows go back to the start of the table, a total over all time grows with the calendar. The longest
        # window that is filled says nearly the same now, and will mean the same later.
        if np.median(oldest / histories) > 0.5:
            filled = list(filter(is_filled, (*_WINDOWS, *_WINDOWS_BETWEEN)))
            longest = sorted(filled, key=lambda window: window.microseconds)[-1:]
            windows += [window for window in longest if window not in windows]
        return windows[-_MAX_WINDOWS:]
