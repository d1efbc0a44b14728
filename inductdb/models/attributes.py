"""The columns that a model reads and predicts: their types, and how their values are read in SQL and in Python."""

import math
import re
from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cached_property, lru_cache
from typing import cast

from inductdb.errors import Error
from inductdb.models.floats import Float32, Float64, floor_float32, nearest_float32
from inductdb.sql_text import Value, double_or_null, identifier, literal, without_collation

_EXACT_INTEGER_LIMIT = 2**53  # from here on, a DOUBLE cannot hold every whole number
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


class Domain(Enum):
    """A family of column types. Its value is the SQL type that all of them are read as."""

    INTEGER = "HUGEINT"
    REAL = "DOUBLE"
    DATE = "DATE"
    TIMESTAMP = "TIMESTAMP"
    INSTANT = "TIMESTAMP WITH TIME ZONE"
    TIME = "TIME"
    BOOLEAN = "BOOLEAN"
    TEXT = "VARCHAR"

    @cached_property
    def numeric(self) -> bool:
        return self in (Domain.INTEGER, Domain.REAL)

    @property
    def ordered(self) -> bool:
        return self not in (Domain.BOOLEAN, Domain.TEXT)

    @property
    def has_date(self) -> bool:
        return self in (Domain.DATE, Domain.TIMESTAMP, Domain.INSTANT)

    @property
    def noun(self) -> str:
        if self.numeric:
            return "numbers"
        return {Domain.TEXT: "text", Domain.INSTANT: "timestamps"}.get(self, f"{self.name.lower()}s")


# A type must match its pattern in full. So one that does is safe to write into SQL, wherever it came from.
_ENUM_LABEL = r"'(?:[^']|'')*'"
_LONG_WHOLE_DECIMAL = r"DECIMAL\((1[6-9]|[23]\d), ?0\)"  # more digits than a DOUBLE holds
_TYPE_PATTERNS = {
    Domain.INTEGER: rf"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|{_LONG_WHOLE_DECIMAL}",
    Domain.REAL: r"FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\)",
    Domain.DATE: r"DATE",
    Domain.TIMESTAMP: r"TIMESTAMP(_S|_MS|_NS)?",
    Domain.INSTANT: r"TIMESTAMP WITH TIME ZONE",
    Domain.TIME: r"TIME",
    Domain.BOOLEAN: r"BOOLEAN",
    Domain.TEXT: rf"VARCHAR|UUID|ENUM\({_ENUM_LABEL}(, {_ENUM_LABEL})*\)",
}


@lru_cache
def domain_of(sql_type: str) -> Domain | None:
    """Return the domain of a DuckDB type, or None if models cannot test that type."""
    return next((domain for domain, pattern in _TYPE_PATTERNS.items() if re.fullmatch(pattern, sql_type)), None)


def exceeds_double(values: Iterable[Value | None]) -> bool:
    """Return whether any value is a whole number that a DOUBLE cannot tell from its neighbours."""
    return any(isinstance(value, int) and abs(value) >= _EXACT_INTEGER_LIMIT for value in values)


@dataclass(frozen=True)
class Attribute:
    """An input column.

    type
        Its DuckDB type in the source that the model was made from.
    nominal
        Whether its values have no order, so that tests may only list them.
    values
        The sorted legal values of a nominal attribute. While learning, a ranked attribute lists its values too.
    trend
        While learning, 1 if the estimate must not fall as the column grows, and -1 if it must not rise.
    special
        The sorted codes of a numeric column that are no amounts, such as -999 for unknown. They have no place in its
        order, so MONOTONE says nothing of them.
    widens_floats
        True in a model of format 1 or 2, which casts every number to DOUBLE, so that a FLOAT's 0.3 is more than 0.3.
    """

    name: str
    type: str
    nominal: bool = False
    values: tuple[Value, ...] = ()
    trend: int = field(default=0, kw_only=True)
    special: tuple[Value, ...] = field(default=(), kw_only=True)
    widens_floats: bool = field(default=False, kw_only=True)

    @cached_property
    def domain(self) -> Domain:
        domain = domain_of(self.type)
        if domain is None:
            raise Error(f"{identifier(self.name)} is of type {self.type}, which rules cannot test")
        return domain

    @property
    def is_ranked(self) -> bool:
        """Whether this is text, an ENUM or a boolean that is tested by ranges, because ORDERED says so."""
        return not self.nominal and not self.domain.ordered

    @property
    def is_float32(self) -> bool:
        """Whether its values, and the literals that they are compared with, are rounded to a FLOAT."""
        return self.type == "FLOAT" and not self.widens_floats

    @property
    def reads_floats_as_printed(self) -> bool:
        """Whether it was made from a more precise column, and so reads a FLOAT that prints as 0.3 as exactly that."""
        return self.domain is Domain.REAL and self.type != "FLOAT" and not self.widens_floats

    @property
    def lists_values(self) -> bool:
        return self.nominal or self.is_ranked

    @cached_property
    def declared_order(self) -> tuple[Value, ...]:
        """All the values of an ENUM or a boolean, in the type's own order. Other types have none."""
        if self.domain is Domain.BOOLEAN:
            return False, True
        return tuple(label[1:-1].replace("''", "'") for label in re.findall(_ENUM_LABEL, self.type))

    @cached_property
    def _ranks(self) -> dict[Value, int]:
        return {value: rank for rank, value in enumerate(self.values)}

    @cached_property
    def _has_huge_values(self) -> bool:
        return exceeds_double(self.values[:1] + self.values[-1:])  # The values are sorted.

    def read(self, column: str, *, exact: bool = False) -> str:
        """Return SQL that reads a column: a number as a DOUBLE, NaN as NULL, and text without its collation.

        `exact` keeps whole numbers whole, for comparing with one that a DOUBLE cannot hold.
        """
        if self.domain is Domain.INTEGER and (exact or self._has_huge_values):
            return column
        if self.domain.numeric:
            return double_or_null(column)
        value = f"CAST({column} AS {self.domain.value})"
        return without_collation(value) if self.domain is Domain.TEXT else value

    def without_special(self, number: str) -> str:
        """Return SQL that is NULL where a number of this column is a special code."""
        if not self.special:
            return number
        codes = ", ".join(f"CAST({literal(float(cast(float, code)))} AS DOUBLE)" for code in self.special)
        return f"CASE WHEN {number} NOT IN ({codes}) THEN {number} END"

    def at_own_precision(self, column: str) -> str:
        """Return SQL that brings a column of any type to this attribute's precision. DuckDB plans only one branch."""
        if self.is_float32:
            return f"CAST({column} AS FLOAT)"
        if self.reads_floats_as_printed:
            printed = f"CAST(CAST({column} AS VARCHAR) AS DOUBLE)"
            return f"CASE WHEN typeof({column}) = 'FLOAT' THEN {printed} ELSE CAST({column} AS DOUBLE) END"
        return column

    def coerce(self, value: Value) -> Value:
        """Convert a literal to a value of this column. As in SQL, text in quotes may stand for any type."""
        try:
            coerced = _coerce(self.domain, value)
        except (ValueError, OverflowError):
            hint = f"; write {literal(str(value))}" if self.domain is Domain.TEXT else ""
            raise Error(f"{identifier(self.name)} holds {self.domain.noun}, not {literal(value)}{hint}") from None
        return self._round_for_float(cast(float, coerced), value) if self.type == "FLOAT" else coerced

    def _round_for_float(self, number: float, written: Value) -> float:
        """Return the number that SQL compares with a FLOAT column. It rounds a literal unless that has an exponent."""
        rounded = nearest_float32(number) + 0.0
        if rounded == number:
            return Float32(number) if self.is_float32 else number
        has_exponent = isinstance(written, Float64) or (isinstance(written, str) and "e" in written.lower())
        if has_exponent or self.widens_floats or math.isinf(rounded):
            return Float64(number)
        return Float32(rounded)

    def position(self, value: Value) -> float:
        """Return an ordered value as learners see it: as days, as microseconds, as a rank, or as the number itself."""
        if self.is_ranked:  # An unknown value lies halfway between its neighbours.
            return self._ranks[value] if value in self._ranks else bisect(self.values, value) - 0.5
        match value:
            case datetime():
                return float((value.replace(tzinfo=None) - _EPOCH) // _MICROSECOND)
            case date():
                return float((value - _EPOCH.date()).days)
            case time():
                return self.position(datetime.combine(_EPOCH, value))
        return float(value)

    def value_at(self, position: float) -> Value:
        """Return the value that has a position. This is the inverse of `position`."""
        if self.is_ranked:
            return self.values[int(position)]
        if self.type == "FLOAT":
            return floor_float32(position) if self.is_float32 else self.coerce(float(position))
        if self.domain is Domain.REAL:
            return float(position)
        if self.domain is Domain.INTEGER:
            return int(position)
        step = timedelta(days=1) if self.domain is Domain.DATE else _MICROSECOND
        min_steps, max_steps = (datetime.min - _EPOCH) // step, (datetime.max - _EPOCH) // step
        steps = min(max(int(position), min_steps), max_steps)
        timestamp = _EPOCH + steps * step
        if self.domain is Domain.DATE:
            return timestamp.date()
        return timestamp.time() if self.domain is Domain.TIME else self.coerce(timestamp)


def _coerce(domain: Domain, value: Value | Decimal) -> Value:
    """Convert a value to a domain's Python type, or raise ValueError."""
    if isinstance(value, str) and domain is not Domain.TEXT:
        value = _parse(domain, value)
    if isinstance(value, Decimal):
        value = int(value) if value == int(value) else float(value)
    match domain, value:
        case (Domain.TEXT, str()) | (Domain.BOOLEAN, bool()):
            return value
        case _, bool():
            raise ValueError
        case Domain.INTEGER, int():
            return value
        case Domain.INTEGER | Domain.REAL, int() | float() if not math.isnan(value):
            is_whole = domain is Domain.INTEGER and float(value).is_integer() and abs(value) < _EXACT_INTEGER_LIMIT
            return int(value) if is_whole else float(value) + 0.0  # adding zero turns -0.0 into 0.0
        case Domain.TIMESTAMP | Domain.INSTANT, date():
            timestamp = value if isinstance(value, datetime) else datetime.combine(value, time())
            timestamp = timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp
            return timestamp.replace(tzinfo=UTC if domain is Domain.INSTANT else None)
        case Domain.DATE, date() if not isinstance(value, datetime):
            return value
        case Domain.TIME, time(tzinfo=None):
            return value
    raise ValueError


def _parse(domain: Domain, text: str) -> Value:
    if domain.numeric:
        return int(text) if re.fullmatch(r"[+-]?\d+", text) else float(text)
    if domain is Domain.BOOLEAN:
        if text.lower() not in ("true", "false"):
            raise ValueError
        return text.lower() == "true"
    if domain is Domain.DATE:
        return date.fromisoformat(text)
    return time.fromisoformat(text) if domain is Domain.TIME else datetime.fromisoformat(text)
