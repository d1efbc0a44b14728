"""The columns that a model reads and predicts."""

import math
import re
from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cached_property
from typing import cast

from inductdb.errors import Error
from inductdb.models.floats import Float32, Float64, floor_float32, nearest_float32
from inductdb.models.spelling import Value, exactly, identifier, literal

_EXACT_INTEGERS = 2**53
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


class Domain(Enum):
    """A family of column types, valued as the type that it is read as."""

    INTEGER = "HUGEINT"
    REAL = "DOUBLE"
    DATE = "DATE"
    TIMESTAMP = "TIMESTAMP"
    INSTANT = "TIMESTAMP WITH TIME ZONE"
    TIME = "TIME"
    BOOLEAN = "BOOLEAN"
    TEXT = "VARCHAR"

    @property
    def numeric(self) -> bool:
        return self in (Domain.INTEGER, Domain.REAL)

    @property
    def ordered(self) -> bool:
        return self not in (Domain.BOOLEAN, Domain.TEXT)

    @property
    def noun(self) -> str:
        if self.numeric:
            return "numbers"
        return {Domain.TEXT: "text", Domain.INSTANT: "timestamps"}.get(self, f"{self.name.lower()}s")


# Whole matches only: a type that passes is safe to write into SQL, wherever it came from.
_LABEL = r"'(?:[^']|'')*'"
_LONG_WHOLE_DECIMAL = r"DECIMAL\((1[6-9]|[23]\d), ?0\)"  # more digits than a DOUBLE holds
_TYPES = {
    Domain.INTEGER: rf"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|{_LONG_WHOLE_DECIMAL}",
    Domain.REAL: r"FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\)",
    Domain.DATE: r"DATE",
    Domain.TIMESTAMP: r"TIMESTAMP(_S|_MS|_NS)?",
    Domain.INSTANT: r"TIMESTAMP WITH TIME ZONE",
    Domain.TIME: r"TIME",
    Domain.BOOLEAN: r"BOOLEAN",
    Domain.TEXT: rf"VARCHAR|UUID|ENUM\({_LABEL}(, {_LABEL})*\)",
}


def domain_of(sql_type: str) -> Domain | None:
    return next((domain for domain, pattern in _TYPES.items() if re.fullmatch(pattern, sql_type)), None)


def too_large(values: Iterable[Value | None]) -> bool:
    """Whether any is a whole number that a DOUBLE cannot tell from its neighbours."""
    return any(isinstance(value, int) and abs(value) >= _EXACT_INTEGERS for value in values)


@dataclass(frozen=True)
class Attribute:
    """An input column. A nominal one lists its legal values, sorted; while learning, a ranked one does too."""

    name: str
    type: str
    nominal: bool = False
    values: tuple[Value, ...] = ()
    trend: int = field(default=0, kw_only=True)  # while learning: 1 if the estimate must not fall with it, -1 not rise
    # True in a model of format 1 or 2, which casts every number to DOUBLE, so that a FLOAT's 0.3 is more than 0.3.
    widens_floats: bool = field(default=False, kw_only=True)

    @cached_property
    def domain(self) -> Domain:
        domain = domain_of(self.type)
        if domain is None:
            raise Error(f"{identifier(self.name)} is of type {self.type}, which rules cannot test")
        return domain

    @property
    def is_ranked(self) -> bool:
        """Whether it is ordered only because ORDERED says so."""
        return not self.nominal and not self.domain.ordered

    @property
    def is_float32(self) -> bool:
        """Whether its values, and the literals that they are compared with, are rounded to a FLOAT."""
        return self.type == "FLOAT" and not self.widens_floats

    @property
    def reads_floats_as_printed(self) -> bool:
        """Whether it takes 0.3 in a FLOAT column for 0.3, though it was made from a more precise column."""
        return self.domain is Domain.REAL and self.type != "FLOAT" and not self.widens_floats

    @property
    def lists_values(self) -> bool:
        return self.nominal or self.is_ranked

    @cached_property
    def declared_order(self) -> tuple[Value, ...]:
        """All the values of a type that lists them."""
        if self.domain is Domain.BOOLEAN:
            return False, True
        return tuple(label[1:-1].replace("''", "'") for label in re.findall(_LABEL, self.type))

    @cached_property
    def _ranks(self) -> dict[Value, int]:
        return {value: rank for rank, value in enumerate(self.values)}

    def read(self, column: str, *, exact: bool = False) -> str:
        """SQL that reads a column as this attribute: numbers as DOUBLE, NaN as NULL, and text without collation.

        `exact` keeps whole numbers whole, for comparing with one that a DOUBLE cannot hold.
        """
        if self.domain is Domain.INTEGER and (exact or too_large(self.values[:1] + self.values[-1:])):
            return column
        if self.domain.numeric:
            return f"NULLIF(CAST({column} AS DOUBLE), CAST('NaN' AS DOUBLE))"
        typed = f"CAST({column} AS {self.domain.value})"
        return exactly(typed) if self.domain is Domain.TEXT else typed

    def at_own_precision(self, column: str) -> str:
        """Return SQL that brings a column of any type to this attribute's precision. DuckDB plans only one branch."""
        if self.is_float32:
            return f"CAST({column} AS FLOAT)"
        if self.reads_floats_as_printed:
            printed = f"CAST(CAST({column} AS VARCHAR) AS DOUBLE)"
            return f"CASE WHEN typeof({column}) = 'FLOAT' THEN {printed} ELSE CAST({column} AS DOUBLE) END"
        return column

    def coerce(self, value: Value) -> Value:
        """A literal as a value of this column. As in SQL, text in quotes may stand for any type."""
        try:
            coerced = _coerced(self.domain, value)
        except (ValueError, OverflowError):
            hint = f"; write {literal(str(value))}" if self.domain is Domain.TEXT else ""
            raise Error(f"{identifier(self.name)} holds {self.domain.noun}, not {literal(value)}{hint}") from None
        if self.type != "FLOAT":
            return coerced
        number = cast(float, coerced)
        rounded = nearest_float32(number) + 0.0
        if rounded == number:
            return Float32(number) if self.is_float32 else number
        has_exponent = isinstance(value, Float64) or (isinstance(value, str) and "e" in value.lower())
        return Float64(number) if has_exponent or self.widens_floats or math.isinf(rounded) else Float32(rounded)

    def position(self, value: Value) -> float:
        """An ordered value as the number that learners see: days for dates, microseconds for times, or a rank."""
        if self.is_ranked:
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
        if self.is_ranked:
            return self.values[int(position)]
        if self.type == "FLOAT":
            return floor_float32(position) if self.is_float32 else self.coerce(float(position))
        if self.domain is Domain.REAL:
            return float(position)
        if self.domain is Domain.INTEGER:
            return int(position)
        step = timedelta(days=1) if self.domain is Domain.DATE else _MICROSECOND
        steps = min(max(int(position), (datetime.min - _EPOCH) // step), (datetime.max - _EPOCH) // step)
        moment = _EPOCH + steps * step
        if self.domain is Domain.DATE:
            return moment.date()
        return moment.time() if self.domain is Domain.TIME else self.coerce(moment)


def _coerced(domain: Domain, value: Value | Decimal) -> Value:
    if isinstance(value, str) and domain is not Domain.TEXT:
        value = _parsed(domain, value)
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
            whole = domain is Domain.INTEGER and float(value).is_integer() and abs(value) < _EXACT_INTEGERS
            return int(value) if whole else float(value) + 0.0  # adding zero turns -0.0 into 0.0
        case Domain.TIMESTAMP | Domain.INSTANT, date():
            moment = value if isinstance(value, datetime) else datetime.combine(value, time())
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
            return moment.replace(tzinfo=UTC if domain is Domain.INSTANT else None)
        case Domain.DATE, date() if not isinstance(value, datetime):
            return value
        case Domain.TIME, time(tzinfo=None):
            return value
    raise ValueError


def _parsed(domain: Domain, text: str) -> Value:
    if domain.numeric:
        return int(text) if re.fullmatch(r"[+-]?\d+", text) else float(text)
    if domain is Domain.BOOLEAN:
        return bool(["false", "true"].index(text.lower()))
    if domain is Domain.DATE:
        return date.fromisoformat(text)
    return time.fromisoformat(text) if domain is Domain.TIME else datetime.fromisoformat(text)
