"""What a source's columns hold, and which of them can help a learner. A `relation` here may end in a WHERE."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from inductdb import limits
from inductdb.errors import Error
from inductdb.models import Attribute, Domain, Value, identifier, literal, quoted
from inductdb.models.attributes import too_large
from inductdb.models.spelling import list_literal
from inductdb.storage.engine import Engine

_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|key|no|nr|idx|index|serial|row|rowid)|row_?(names?|num|number)|#)|.*[a-z]I[dD]"
)
_UNNAMED = re.compile(r"column\d+|Unnamed: \d+|__index_level_\d+__")  # as we, DuckDB and pandas call such a column
_COMMON_ROWS, _COMMON_SHARE = 10, 0.1  # text is worth keeping if a tenth of its rows have values that ten rows have
_MAX_NUMBERED_CLASSES = 20
_MIN_ROWS_TO_JUDGE = 10
_MIN_ROWS_IN_A_SEQUENCE = 20
_MAX_VALUES_WITH_FEW_ROWS = 100
_MAX_SPAN_FOR_A_ROW = 4  # of whole numbers that may still be row numbers, after a split or a filter
_MIN_ROWS_WITH_GAPS = 100
_PLAIN_BATCH = 250  # columns in one query, since DuckDB's planning grows with their square
_DISTINCT_BATCH = 32  # each holds a hash table


@dataclass(frozen=True)
class Profile:
    attribute: Attribute
    rows: int
    present: int
    low: Value | None
    high: Value | None
    distinct: int | None = None  # counted only where it decides something
    in_common_values: int = 0  # rows whose value many others share, counted likewise

    @property
    def is_sequence(self) -> bool:
        return self._could_be_sequence and self.distinct == self.rows

    @property
    def _could_be_sequence(self) -> bool:
        whole = isinstance(self.low, int) and isinstance(self.high, int) and self.high - self.low + 1 == self.rows
        return whole and self.rows >= _MIN_ROWS_IN_A_SEQUENCE

    @property
    def is_like_a_row_number(self) -> bool:
        """Measurements that lay so close together would repeat."""
        return self._is_dense and self.distinct == self.rows

    @property
    def _is_dense(self) -> bool:
        if not (isinstance(self.low, int) and isinstance(self.high, int) and self.rows >= _MIN_ROWS_WITH_GAPS):
            return False
        return self.rows <= self.high - self.low + 1 <= _MAX_SPAN_FOR_A_ROW * self.rows

    @property
    def _named_as_identifier(self) -> bool:
        return bool(_IDENTIFIER_NAME.fullmatch(self.attribute.name))

    @property
    def _unnamed(self) -> bool:
        return bool(_UNNAMED.fullmatch(self.attribute.name))

    @property
    def needs_distinct(self) -> bool:
        could_name_rows = self._could_be_sequence or self._is_dense or self._named_as_identifier or self._unnamed
        return self.attribute.lists_values or (self.attribute.domain is Domain.INTEGER and could_name_rows)

    @property
    def is_inexact(self) -> bool:
        return not self.attribute.nominal and too_large((self.low, self.high))

    def flaw(self, *, others: list[str]) -> str | None:
        """Why this column cannot help, if so, given some other inputs. Alone, a run of whole numbers is spared."""
        if not self.present:
            return "all missing"
        if self.low == self.high and self.present == self.rows:
            return "constant"
        if self.distinct == self.rows and self._named_as_identifier and self.needs_distinct:
            return "a row identifier"
        is_saved_index = self._unnamed and not all(map(_UNNAMED.fullmatch, others)) and self.distinct == self.rows
        if others and (self.is_sequence or is_saved_index):
            return "a row identifier"
        if self.attribute.nominal and self.mostly_unique and self.in_common_values < _COMMON_SHARE * self.present:
            return "free text or an identifier"
        if self.attribute.nominal and (self.distinct or 0) > limits.NOMINAL_VALUES:
            return f"more than {limits.NOMINAL_VALUES:,} values"
        return None

    @property
    def could_be_a_class(self) -> bool:
        return not self.mostly_unique and (self.distinct or 0) <= limits.CLASSES

    @property
    def is_likely_a_quantity(self) -> bool:
        return self.attribute.domain.numeric and (self.distinct or 0) > _MAX_NUMBERED_CLASSES

    @property
    def mostly_unique(self) -> bool:
        distinct = self.distinct or 0
        if distinct > _MAX_VALUES_WITH_FEW_ROWS:
            return distinct > self.present / 2
        return distinct >= max(0.9 * self.present, _MIN_ROWS_TO_JUDGE)


def _reading(attribute: Attribute) -> str:
    return attribute.read(quoted(attribute.name), exact=True)


def profile(engine: Engine, relation: str, attributes: list[Attribute]) -> list[Profile]:
    readings = [*map(_reading, attributes), "1"]
    *figures, rows, _, _ = aggregated(engine, relation, "count({0}), min({0}), max({0})", readings, _PLAIN_BATCH)
    figures = [int(each) if isinstance(each, Decimal) else each for each in figures]  # only whole ones are read so
    profiles = [Profile(attribute, rows, *figures[3 * i : 3 * i + 3]) for i, attribute in enumerate(attributes)]
    wanted = [each.attribute for each in profiles if each.needs_distinct]
    counts = dict(zip(wanted, count_distinct(engine, relation, list(map(_reading, wanted))), strict=True))
    profiles = [replace(each, distinct=counts.get(each.attribute)) for each in profiles]
    return [
        _with_common_values(engine, relation, each) if each.attribute.nominal and each.mostly_unique else each
        for each in profiles
    ]


def _with_common_values(engine: Engine, relation: str, found: Profile) -> Profile:
    read = _reading(found.attribute)
    groups = f"SELECT count({read}) AS n FROM {relation} GROUP BY {read}"
    [(rows,)] = engine.run(f"SELECT coalesce(sum(n), 0) FROM ({groups}) WHERE n >= {_COMMON_ROWS}")
    return replace(found, in_common_values=rows)


def count_distinct(engine: Engine, relation: str, expressions: list[str]) -> list[int]:
    return aggregated(engine, relation, "count(DISTINCT {0})", expressions, _DISTINCT_BATCH)


def count_missing(engine: Engine, relation: str, expressions: list[str]) -> list[int]:
    return aggregated(engine, relation, "count(*) - count({0})", expressions, _PLAIN_BATCH)


def with_legal_values(engine: Engine, relation: str, attributes: list[Attribute]) -> list[Attribute]:
    listing = [attribute for attribute in attributes if attribute.lists_values]
    lists = aggregated(engine, relation, "list(DISTINCT {0})", list(map(_reading, listing)), _DISTINCT_BATCH)
    values = {
        attribute: tuple(sorted({attribute.coerce(value) for value in found or () if value is not None}))
        for attribute, found in zip(listing, lists, strict=True)
    }
    values |= {each: each.declared_order for each in listing if each.is_ranked and each.declared_order}
    for attribute in listing:
        _require_spellable(engine, relation, attribute, list(values[attribute]))
    return [replace(attribute, values=values.get(attribute, ())) for attribute in attributes]


def class_rows(engine: Engine, relation: str, target: Attribute) -> dict[Value, int]:
    """The rows of each class, in the classes' order."""
    counts = engine.run(f"SELECT {target.read(quoted(target.name), exact=True)}, count(*) FROM {relation} GROUP BY 1")
    rows = dict(sorted((target.coerce(label), rows) for label, rows in counts if label is not None))
    _require_spellable(engine, relation, target, list(rows))
    return rows


def _require_spellable(engine: Engine, relation: str, attribute: Attribute, values: list[Value]) -> None:
    """Refuse a nominal value that a rule could not name: an infinite date, or one too fine to tell from the next."""
    if attribute.domain in (Domain.TEXT, Domain.BOOLEAN, Domain.INTEGER):
        return
    column, read = quoted(attribute.name), _reading(attribute)
    legal = list_literal(values, attribute.domain.value)
    groups = f"SELECT {read} AS value, CAST(max({column}) AS VARCHAR) AS spelt, count(DISTINCT {column}) AS merged"
    unfit = f"value IS NOT NULL AND (merged > 1 OR NOT list_contains({legal}, value))"
    [(spelt,)] = engine.run(f"SELECT min(spelt) FROM ({groups} FROM {relation} GROUP BY 1) WHERE {unfit}")
    if spelt is not None:
        raise Error(
            f"{identifier(attribute.name)} holds {literal(spelt)}, which a rule cannot name exactly; "
            "CAST the column AS VARCHAR in a query"
        )


def aggregated(engine: Engine, relation: str, aggregates: str, expressions: list[str], batch: int) -> list[Any]:
    """The same aggregates of each expression, a batch of expressions at a time."""
    figures: list[Any] = []
    for start in range(0, len(expressions), batch):
        named = {f"c{at}": sql for at, sql in enumerate(expressions[start : start + batch])}
        columns = ", ".join(f"{sql} AS {name}" for name, sql in named.items())
        wanted = ", ".join(map(aggregates.format, named))
        figures += engine.run(f"SELECT {wanted} FROM (SELECT {columns} FROM {relation})")[0]
    return figures
