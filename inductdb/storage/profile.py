"""Counts what each column of a source holds, and judges whether a learner can use it.

A `relation` in this module is SQL that can follow FROM. It may end in a WHERE clause.
"""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from inductdb import limits
from inductdb.errors import Error
from inductdb.models import Attribute, Domain
from inductdb.models.attributes import exceeds_double
from inductdb.sql_text import Value, identifier, list_literal, literal, quoted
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

# The number of columns in one query. DuckDB's planning time grows with its square, and each DISTINCT has a hash table.
_BATCH_SIZE = 250
_DISTINCT_BATCH_SIZE = 32


@dataclass(frozen=True)
class Profile:
    """The counts and the range of one column. Counts that are costly are taken only where they decide something."""

    attribute: Attribute
    rows: int
    present: int  # the number of rows with a value
    low: Value | None
    high: Value | None
    distinct: int | None = None  # the number of distinct values, if `needs_distinct`
    rows_with_common_value: int = 0  # counted if the column is nominal and mostly unique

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


def _value_sql(attribute: Attribute) -> str:
    return attribute.read(quoted(attribute.name), exact=True)


def profile(engine: Engine, relation: str, attributes: list[Attribute]) -> list[Profile]:
    """Return the profile of each attribute."""
    # The count of the constant 1 is the number of rows.
    expressions = [*map(_value_sql, attributes), "1"]
    *results, n_rows, _, _ = aggregate_columns(
        engine, relation, "count({0}), min({0}), max({0})", expressions, _BATCH_SIZE
    )
    # Only a DECIMAL without decimal places arrives as a Decimal. Any other is read as a DOUBLE.
    results = [int(result) if isinstance(result, Decimal) else result for result in results]
    to_profile = zip(attributes, results[0::3], results[1::3], results[2::3], strict=True)
    profiles = [Profile(attribute, n_rows, present, low, high) for attribute, present, low, high in to_profile]

    to_count = [column.attribute for column in profiles if column.needs_distinct]
    distinct = dict(zip(to_count, count_distinct(engine, relation, list(map(_value_sql, to_count))), strict=True))
    profiles = [replace(column, distinct=distinct.get(column.attribute)) for column in profiles]

    for index, column in enumerate(profiles):
        if column.attribute.nominal and column.is_mostly_unique:
            n_common = _count_rows_with_common_value(engine, relation, column.attribute)
            profiles[index] = replace(column, rows_with_common_value=n_common)
    return profiles


def _count_rows_with_common_value(engine: Engine, relation: str, attribute: Attribute) -> int:
    value = _value_sql(attribute)
    groups = f"SELECT count({value}) AS n FROM {relation} GROUP BY {value}"
    [(n_rows,)] = engine.run(f"SELECT coalesce(sum(n), 0) FROM ({groups}) WHERE n >= {_MIN_ROWS_OF_COMMON_VALUE}")
    return int(n_rows)


def count_distinct(engine: Engine, relation: str, expressions: list[str]) -> list[int]:
    return aggregate_columns(engine, relation, "count(DISTINCT {0})", expressions, _DISTINCT_BATCH_SIZE)


def count_missing(engine: Engine, relation: str, expressions: list[str]) -> list[int]:
    return aggregate_columns(engine, relation, "count(*) - count({0})", expressions, _BATCH_SIZE)


def with_legal_values(engine: Engine, relation: str, attributes: list[Attribute]) -> list[Attribute]:
    """Return the attributes with `values` filled in for the categorical ones.

    These are the distinct values in sorted order, unless the attribute has a declared order of values.
    """
    categorical = [attribute for attribute in attributes if attribute.lists_values]
    expressions = list(map(_value_sql, categorical))
    distinct_lists = aggregate_columns(engine, relation, "list(DISTINCT {0})", expressions, _DISTINCT_BATCH_SIZE)
    legal_values: dict[Attribute, tuple[Value, ...]] = {}
    for attribute, distinct in zip(categorical, distinct_lists, strict=True):
        values = tuple(sorted({attribute.coerce(value) for value in distinct or () if value is not None}))
        if attribute.is_ranked and attribute.declared_order:
            values = attribute.declared_order
        _require_exact_literals(engine, relation, attribute, list(values))
        legal_values[attribute] = values
    return [replace(attribute, values=legal_values.get(attribute, ())) for attribute in attributes]


def class_rows(engine: Engine, relation: str, target: Attribute) -> dict[Value, int]:
    """Return the number of rows in each class, with the classes in sorted order."""
    groups = engine.run(f"SELECT {_value_sql(target)}, count(*) FROM {relation} GROUP BY 1")
    counts = dict(sorted((target.coerce(label), n_rows) for label, n_rows in groups if label is not None))
    _require_exact_literals(engine, relation, target, list(counts))
    return counts


def _require_exact_literals(engine: Engine, relation: str, attribute: Attribute, values: list[Value]) -> None:
    """Refuse a nominal column with a value that no literal in a rule could match exactly.

    Examples are an infinite date, and two timestamps that differ by less than a microsecond.
    """
    if attribute.domain in (Domain.TEXT, Domain.BOOLEAN, Domain.INTEGER):
        return
    column = quoted(attribute.name)
    groups = f"""
        SELECT {_value_sql(attribute)} AS value, CAST(max({column}) AS VARCHAR) AS printed,
               count(DISTINCT {column}) AS merged
        FROM {relation} GROUP BY 1
    """
    legal_values = list_literal(values, attribute.domain.value)
    is_inexact = f"value IS NOT NULL AND (merged > 1 OR NOT list_contains({legal_values}, value))"
    [(example,)] = engine.run(f"SELECT min(printed) FROM ({groups}) WHERE {is_inexact}")
    if example is not None:
        raise Error(
            f"{identifier(attribute.name)} holds {literal(example)}, which a rule cannot name exactly; "
            "CAST the column AS VARCHAR in a query"
        )


def aggregate_columns(
    engine: Engine, relation: str, aggregates: str, expressions: list[str], batch_size: int
) -> list[Any]:
    """Compute the same aggregates of each expression, and return all the results in one flat list.

    `aggregates` is SQL in which {0} stands for the expression, such as "min({0}), max({0})".
    """
    results: list[Any] = []
    for start in range(0, len(expressions), batch_size):
        by_alias = {f"c{index}": sql for index, sql in enumerate(expressions[start : start + batch_size])}
        columns = ", ".join(f"{sql} AS {alias}" for alias, sql in by_alias.items())
        select_list = ", ".join(map(aggregates.format, by_alias))
        results += engine.run(f"SELECT {select_list} FROM (SELECT {columns} FROM {relation})")[0]
    return results
