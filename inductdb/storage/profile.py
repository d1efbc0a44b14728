"""Counts what each column of a source holds, and judges whether a learner can use it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from math import isnan
from typing import Any

from inductdb import limits
from inductdb.errors import Error
from inductdb.models import Attribute, Domain
from inductdb.models.attributes import exceeds_double
from inductdb.sql_text import Value, identifier, list_literal, literal, without_collation
from inductdb.storage.column_batches import Selection, aggregate_columns, batches
from inductdb.storage.engine import Engine

# Names such as id, customer_id, customerID and row_number.
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|key|no|nr|idx|index|serial|row|rowid)|row_?(names?|num|number)|#)|.*[a-z]I[dD]"
)
# The names that inductdb, DuckDB and pandas give to a column without a heading.
_PLACEHOLDER_NAME = re.compile(r"column\d+|Unnamed: \d+|__index_level_\d+__")

# A column of mostly unique text is still kept if a tenth of its rows have a common value: one that ten rows share.
_MIN_ROWS_OF_COMMON_VALUE = 10
_MIN_COMMON_FRACTION = 0.1

_MAX_NUMERIC_CLASSES = 20  # a numeric target with more distinct values is taken for a quantity
_MIN_UNIQUE_VALUES = 10  # with fewer distinct values, a column never counts as mostly unique
_MANY_VALUES = 100  # with more, it counts as mostly unique if it has fewer than two rows per value

# Row numbers are recognized if they are consecutive or, in more rows, if a split or a filter has left gaps in them.
_MIN_CONSECUTIVE_ROWS = 20
_MIN_ROWS_WITH_GAPS = 100
_MAX_RANGE_PER_ROW = 4

# Up to this many columns are grouped one by one. More are stacked into one, which is slower to run but quicker to plan.
_MAX_UNSTACKED_COLUMNS = 16


@dataclass(frozen=True)
class Profile:
    """The counts and the range of one column. Counts that are costly are taken only where they decide something."""

    attribute: Attribute
    rows: int
    present: int  # the number of rows with a value
    low: Value | None
    high: Value | None
    distinct: int | None = None  # the number of distinct values, if `needs_distinct`
    rows_with_common_value: int = 0  # counted if the column is categorical
    value_rows: Mapping[Value, int] | None = None  # the rows with each category, unless there are too many categories

    @property
    def needs_distinct(self) -> bool:
        """Whether the distinct values must be counted: the column is categorical, or might identify the rows."""
        if self.attribute.lists_values:
            return True
        has_telling_name = self._has_identifier_name or self._has_placeholder_name
        might_identify_rows = has_telling_name or self._has_consecutive_range or self._has_dense_range
        return self.attribute.domain is Domain.INTEGER and might_identify_rows

    @property
    def is_like_a_row_number(self) -> bool:
        """Whether the values are distinct integers with small gaps. Measurements so close together would repeat."""
        return self._has_dense_range and self._is_unique

    @property
    def is_inexact(self) -> bool:
        """Whether the column is ordered and has integers that are too large for a DOUBLE to hold exactly."""
        return not self.attribute.nominal and exceeds_double((self.low, self.high))

    @property
    def could_be_a_class(self) -> bool:
        return not self.is_mostly_unique and (self.distinct or 0) <= limits.CLASSES

    @property
    def is_likely_a_quantity(self) -> bool:
        return self.attribute.domain.numeric and (self.distinct or 0) > _MAX_NUMERIC_CLASSES

    @property
    def is_mostly_unique(self) -> bool:
        distinct = self.distinct or 0
        if distinct > _MANY_VALUES:
            return distinct > self.present / 2
        return distinct >= max(0.9 * self.present, _MIN_UNIQUE_VALUES)

    def exclusion_reason(self, *, other_inputs: list[str]) -> str | None:
        """Return the reason why this column cannot help a learner, or None if it can.

        The argument names one or more of the other input columns, if there are any.
        """
        if not self.present:
            return "all missing"
        if self.low == self.high and self.present == self.rows:
            return "constant"
        if self._is_row_identifier(other_inputs):
            return "a row identifier"
        if self.attribute.nominal:
            if self.is_mostly_unique and self.rows_with_common_value < _MIN_COMMON_FRACTION * self.present:
                return "free text or an identifier"
            if (self.distinct or 0) > limits.NOMINAL_VALUES:
                return f"more than {limits.NOMINAL_VALUES:,} values"
        return None

    def _is_row_identifier(self, other_inputs: list[str]) -> bool:
        if not self._is_unique:
            return False
        if self._has_identifier_name and self.needs_distinct:
            return True
        if not other_inputs:  # consecutive integers are kept if there is nothing else to learn from
            return False
        # A column without a heading, beside columns that have one, is usually the saved index of a data frame.
        is_saved_index = self._has_placeholder_name and not all(map(_PLACEHOLDER_NAME.fullmatch, other_inputs))
        return self._has_consecutive_range or is_saved_index

    @property
    def _is_unique(self) -> bool:
        return self.distinct == self.rows

    @property
    def _integers_in_range(self) -> int:
        """The number of integers from the lowest value to the highest, or 0 if the values are not integers."""
        if isinstance(self.low, int) and isinstance(self.high, int):
            return self.high - self.low + 1
        return 0

    @property
    def _has_consecutive_range(self) -> bool:
        return self.rows >= _MIN_CONSECUTIVE_ROWS and self._integers_in_range == self.rows

    @property
    def _has_dense_range(self) -> bool:
        is_dense = self.rows <= self._integers_in_range <= _MAX_RANGE_PER_ROW * self.rows
        return self.rows >= _MIN_ROWS_WITH_GAPS and is_dense

    @property
    def _has_identifier_name(self) -> bool:
        return has_identifier_name(self.attribute.name)

    @property
    def _has_placeholder_name(self) -> bool:
        return bool(_PLACEHOLDER_NAME.fullmatch(self.attribute.name))


def has_identifier_name(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.fullmatch(name))


def _value_sql(rows: Selection, attribute: Attribute) -> str:
    return attribute.read(rows.column(attribute.name), exact=True)


def _as_value(result: Any) -> Any:
    """Only a DECIMAL without decimal places arrives as a Decimal. Any other is read as a DOUBLE."""
    return int(result) if isinstance(result, Decimal) else result


def profile(engine: Engine, rows: Selection, attributes: list[Attribute]) -> list[Profile]:
    """Return the profile of each attribute."""
    ordered = [attribute for attribute in attributes if not attribute.lists_values]
    categorical: dict[str, list[Attribute]] = defaultdict(list)  # by the type of their values
    for attribute in attributes:
        if attribute.lists_values:
            categorical["VARCHAR" if attribute.domain is Domain.TEXT else attribute.type].append(attribute)
    profiles = _profile_ordered(engine, rows, ordered) if ordered else []
    for of_one_type in categorical.values():
        for batch in batches(of_one_type):
            profiles += _profile_categorical(engine, rows, batch)
    by_name = {column.attribute.name: column for column in profiles}
    return [by_name[attribute.name] for attribute in attributes]


def _profile_ordered(engine: Engine, rows: Selection, attributes: list[Attribute]) -> list[Profile]:
    # Reading NaN as missing takes long to plan. So numbers are first read as they are: any NaN is then the maximum.
    profiles = _ranges(engine, rows, attributes, [_plain_value_sql(rows, attribute) for attribute in attributes])
    if with_nan := [column.attribute for column in profiles if isinstance(column.high, float) and isnan(column.high)]:
        again = _ranges(engine, rows, with_nan, [_value_sql(rows, attribute) for attribute in with_nan])
        profiles = list({column.attribute.name: column for column in (*profiles, *again)}.values())

    to_count = {column.attribute: _value_sql(rows, column.attribute) for column in profiles if column.needs_distinct}
    distinct = dict(zip(to_count, count_distinct(engine, rows, list(to_count.values())), strict=True))
    return [replace(column, distinct=distinct.get(column.attribute)) for column in profiles]


def _plain_value_sql(rows: Selection, attribute: Attribute) -> str:
    is_real = attribute.domain is Domain.REAL
    return f"CAST({rows.column(attribute.name)} AS DOUBLE)" if is_real else _value_sql(rows, attribute)


def _ranges(engine: Engine, rows: Selection, attributes: list[Attribute], values: list[str]) -> list[Profile]:
    # The count of the constant 1 is the number of rows.
    aggregates = aggregate_columns(engine, rows, "count({0}), min({0}), max({0})", [*values, "1"])
    *results, n_rows, _, _ = map(_as_value, aggregates)
    to_profile = zip(attributes, results[0::3], results[1::3], results[2::3], strict=True)
    return [Profile(attribute, n_rows, present, low, high) for attribute, present, low, high in to_profile]


def _profile_categorical(engine: Engine, rows: Selection, attributes: Sequence[Attribute]) -> Iterator[Profile]:
    """Text is slow to read, so each column is read only once, to count its values. Those counts tell all the rest."""
    found = engine.run(f"""
        SELECT position, sum(n), sum(if(value IS NULL, 0, n)), min(value), max(value), count(value),
               sum(if(value IS NOT NULL AND n >= {_MIN_ROWS_OF_COMMON_VALUE}, n, 0)),
               CASE WHEN count(value) <= {limits.NOMINAL_VALUES}
                    THEN arg_max((value, n), n, {limits.NOMINAL_VALUES + 1}) END
        FROM ({_value_counts_sql(rows, attributes)}) GROUP BY position
    """)
    by_position = {position: results for position, *results in found}
    for position, attribute in enumerate(attributes):
        n_rows, present, low, high, distinct, n_common, counts = by_position.get(position, (0, 0, None, None, 0, 0, ()))
        value_rows = None if counts is None else {_as_value(value): n for value, n in counts if value is not None}
        yield Profile(attribute, n_rows, present, _as_value(low), _as_value(high), distinct, n_common, value_rows)


def _value_counts_sql(rows: Selection, attributes: Sequence[Attribute]) -> str:
    """Return a query for the `position` of an attribute, a `value` of it, and the number `n` of such rows."""
    values = [_value_sql(rows, attribute) for attribute in attributes]
    if len(values) <= _MAX_UNSTACKED_COLUMNS:
        return " UNION ALL ".join(
            f"SELECT {position} AS position, c0 AS value, count(*) AS n FROM {rows.select([value])} GROUP BY c0"
            for position, value in enumerate(values)
        )
    stacked = rows.select([f"unnest(range({len(values)}))", f"unnest([{', '.join(values)}])"])
    value = without_collation("c1") if attributes[0].domain is Domain.TEXT else "c1"
    return f"SELECT c0 AS position, {value} AS value, count(*) AS n FROM {stacked} GROUP BY 1, 2"


def count_distinct(engine: Engine, rows: Selection, values: list[str]) -> list[int]:
    return aggregate_columns(engine, rows, "count(DISTINCT {0})", values)


def count_missing(engine: Engine, rows: Selection, values: list[str]) -> list[int]:
    return aggregate_columns(engine, rows, "count(*) - count({0})", values)


def with_legal_values(
    engine: Engine, rows: Selection, attributes: list[Attribute], profiles: Iterable[Profile] = ()
) -> list[Attribute]:
    """Return the attributes with `values` filled in for the categorical ones.

    These are the distinct values in sorted order, unless the attribute has a declared order of values. They are read
    from the rows, unless one of the profiles has them.
    """
    distinct: dict[Attribute, Iterable[Value | None] | None] = {
        column.attribute: column.value_rows for column in profiles if column.value_rows is not None
    }
    categorical = [attribute for attribute in attributes if attribute.lists_values]
    to_read = {attribute: _value_sql(rows, attribute) for attribute in categorical if attribute not in distinct}
    distinct |= zip(to_read, aggregate_columns(engine, rows, "list(DISTINCT {0})", [*to_read.values()]), strict=True)
    legal_values: dict[Attribute, tuple[Value, ...]] = {}
    for attribute in categorical:
        values = tuple(sorted({attribute.coerce(value) for value in distinct[attribute] or () if value is not None}))
        if attribute.is_ranked and attribute.declared_order:
            values = attribute.declared_order
        _require_exact_literals(engine, rows, attribute, list(values))
        legal_values[attribute] = values
    return [replace(attribute, values=legal_values.get(attribute, ())) for attribute in attributes]


def class_rows(engine: Engine, rows: Selection, target: Profile) -> dict[Value, int]:
    """Return the number of rows in each class, with the classes in sorted order. The target must not have too many."""
    assert target.value_rows is not None
    counts = dict(sorted((target.attribute.coerce(label), n_rows) for label, n_rows in target.value_rows.items()))
    _require_exact_literals(engine, rows, target.attribute, list(counts))
    return counts


def _require_exact_literals(engine: Engine, rows: Selection, attribute: Attribute, values: list[Value]) -> None:
    """Refuse a nominal column with a value that no literal in a rule could match exactly.

    Examples are an infinite date, and two timestamps that differ by less than a microsecond.
    """
    if attribute.domain in (Domain.TEXT, Domain.BOOLEAN, Domain.INTEGER):
        return
    groups = f"""
        SELECT c0 AS value, CAST(max(c1) AS VARCHAR) AS printed, count(DISTINCT c1) AS merged
        FROM {rows.select([_value_sql(rows, attribute), rows.column(attribute.name)])} GROUP BY 1
    """
    legal_values = list_literal(values, attribute.domain.value)
    is_inexact = f"value IS NOT NULL AND (merged > 1 OR NOT list_contains({legal_values}, value))"
    [(example,)] = engine.run(f"SELECT min(printed) FROM ({groups}) WHERE {is_inexact}")
    if example is not None:
        raise Error(
            f"{identifier(attribute.name)} holds {literal(example)}, which a rule cannot name exactly; "
            "CAST the column AS VARCHAR in a query"
        )
