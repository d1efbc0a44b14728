"""Proposes the related terms that a search tries.

The proposals follow from the types of a link's columns, from their common values, and from the ages of its rows. Those
are read only in the rows that a sample of the source can see, so no later row has a say in what is tried.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from inductdb.binding.context import Context
from inductdb.binding.related.schemas import open_link
from inductdb.binding.special_codes import codes_text
from inductdb.evaluation.plain_codes import could_end_in_a_code, plain_codes
from inductdb.models import Attribute, Domain, domain_of
from inductdb.models.related.links import Link, related_column
from inductdb.models.related.sql import SOURCE, TermJoins
from inductdb.models.related.terms import AGE, AGES_OF_ROWS, Filter, RelatedTerm, Window, time_zone_fault
from inductdb.models.sql_writer import SqlWriter
from inductdb.sql_text import Value, identifier
from inductdb.storage.profile import has_identifier_name
from inductdb.wording import listed

_WINDOWS = (
    *(Window(hours, "HOURS") for hours in (1, 3)),
    *(Window(days, "DAYS") for days in (1, 7, 30, 90, 365, 1095)),
)
_WINDOWS_BETWEEN = tuple(Window(days, "DAYS") for days in (3, 14, 60, 180, 730, 1825))
_MAX_WINDOWS = 4  # for one link. The longest are kept.
_MIN_WINDOW_SHARE = 0.05  # A window is useless if fewer of the source rows than this have a related row within it.
_MAX_WINDOW_SHARE = 0.95  # It is also useless if more of them than this have all their related rows within it.
_SHORT_HISTORY_SHARE = 0.1  # For at most this share of the source rows, it may reach back before the table's first row.

_MAX_CATEGORIES = 12  # Each value of a column with at most this many values makes a filter.
_COMMONEST = 4  # In a column with more values, only this many of the commonest do.
_MAX_MEASURES = 40  # In a long table, such as one of lab results, this limit stands in place of _MAX_CATEGORIES.
_MAX_NUMBERS_OF_LONG_TABLE = 2
_MIN_CHANGING_SHARE = 0.02  # A column changes if it does for this share of the source rows that see several rows.
_FILTER_SHARES = 0.005, 0.85  # The least and the most of the rows that a filter may keep.
_MAX_DISTINCT_SHARE = 0.75  # With more distinct values for each row, count_distinct says the same as count.

# The time of a row's last update is missing exactly where the row changed after the as-of date, which tells the future.
_UPDATE_TIME = re.compile(r"updated|modified|last_?(update|change|edit)", re.IGNORECASE)


class _Column(NamedTuple):
    """What a column holds in the rows that are seen."""

    attribute: Attribute
    varies: bool  # whether it has more than one value
    changes_within_entity: bool  # whether one source row sees several of its values
    has_missing: bool
    repeats: bool  # whether a source row sees the same value several times
    n_values: int  # approximately
    codes: tuple[Value, ...]  # the numbers that plainly stand for "unknown", such as -999

    @property
    def is_amount(self) -> bool:
        return self.attribute.domain.numeric and not has_identifier_name(self.attribute.name)

    @property
    def is_category(self) -> bool:
        """Whether it holds text, booleans, or whole numbers that are named like codes."""
        is_code = self.attribute.domain is Domain.INTEGER and not self.is_amount and self.n_values <= _MAX_MEASURES
        return is_code or not self.attribute.domain.ordered


def propose_terms(
    link: Link, sample: str, as_of: Attribute | None, keys: Collection[str], context: Context, *, finds_codes: bool
) -> list[RelatedTerm]:
    """Return the terms to try for a link. `sample` is SQL for some rows of the source.

    `keys` names the columns on which any links join. A numeric one identifies a row elsewhere, so it makes no filter.
    One that never changes within an entity is left out altogether, since it would only tell the entities apart.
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
        and column.changes_within_entity
        and not (column.attribute.domain.numeric and column.attribute.name in keys)
        for value in seen.common_values(index, column, is_long=is_long)
    ]
    useful = [
        column
        for column in profiles
        if (column.varies or column.has_missing) and (column.changes_within_entity or column.attribute.name not in keys)
    ]
    coded = {column.attribute: column.codes for column in profiles if column.codes and finds_codes}
    for attribute, codes in coded.items():
        context.notice(
            f"took {codes_text(attribute, codes)} in {link} for a code and not an amount, so no sum or mean of that "
            "column is tried; make it NULL in a view to use them"
        )
    return [
        RelatedTerm(function, link, column, where, window, as_of)
        for function, column, where, window in _aggregates(link, useful, filters, windows, is_long, as_of)
        if not (function in ("sum", "avg") and column in coded)
    ]


def _usable_columns(link: Link, as_of: Attribute | None, context: Context) -> list[Attribute]:
    """Return the columns that tell something of a row. Its keys and its time only say where it belongs."""
    types, time = open_link(link, context).columns, None if link.gives_one_row else link.time
    names = [
        name for name in types if link.describes(name) and domain_of(types[name]) and not (time and name == time.name)
    ]
    columns = [related_column(name, types[name]) for name in names]
    if not as_of:
        return columns
    dates = [column for column in columns if column.domain.has_date]
    updates = [column for column in dates if _UPDATE_TIME.search(column.name) and column != link.time]
    if updates:
        context.notice(
            f"left out {listed(f'{link}.{identifier(column.name)}' for column in updates)}: it seems that rows of "
            f"{link} are changed later, so put any column that can change under that link's IGNORE"
        )
    unusable = [*updates, *(column for column in dates if time_zone_fault(column, as_of))]
    return [column for column in columns if column not in unusable]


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
        if not column.is_amount and not attribute.domain.has_date and column.repeats and column.changes_within_entity:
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
        overall = "count({0}), min({0}), max({0}), approx_count_distinct({0}), approx_count_distinct(hash({1}, {0}))"
        aggregates = ["count(*)", *(overall.format(value, self._keys) for value in values)]
        [(self.n_pairs, *figures)] = self._engine.run(f"SELECT {', '.join(aggregates)} FROM {self._pairs}")
        if not self.n_pairs or not columns:
            return []
        changes = ", ".join(f"coalesce(min({value}) < max({value}), FALSE) AS {value}" for value in values)
        [changing_shares] = self._engine.run(f"""
            SELECT coalesce(avg(CAST(COLUMNS(*) AS INTEGER)), 0)
            FROM (SELECT {changes} FROM {self._pairs} GROUP BY {self._keys} HAVING count(*) > 1)
        """)
        by_column = zip(columns, values, changing_shares, *(figures[start::5] for start in range(5)), strict=True)
        return [
            _Column(
                column,
                varies=lowest != highest,
                changes_within_entity=changing_share >= _MIN_CHANGING_SHARE,
                has_missing=0 < n_present < self.n_pairs,
                repeats=n_distinct_pairs < _MAX_DISTINCT_SHARE * self.n_pairs,
                n_values=n_values,
                codes=self._codes(column, value, lowest, highest) if column.domain.numeric and n_present else (),
            )
            for column, value, changing_share, n_present, lowest, highest, n_values, n_distinct_pairs in by_column
        ]

    def _codes(self, column: Attribute, value: str, lowest: float, highest: float) -> tuple[Value, ...]:
        if has_identifier_name(column.name) or not could_end_in_a_code(float(lowest), float(highest)):
            return ()
        [numbers] = self._engine.arrays(f"SELECT CAST({value} AS DOUBLE) FROM {self._pairs} WHERE {value} IS NOT NULL")
        return tuple(map(column.coerce, plain_codes(numbers, only_certain=True)))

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
        """Return the windows that are worth trying.

        A window must separate recent rows from older ones, and the table must reach back to its beginning.
        """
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
