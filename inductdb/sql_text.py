"""How names and values are written in SQL, and so in rule text."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime, time
from string import ascii_lowercase, ascii_uppercase

Value = bool | int | float | str | date | datetime | time

# A fixed list, so that stored text does not change with DuckDB's version.
_KEYWORD_LIST = """
    all analyse analyze and anti any array as asc asof asymmetric at authorization between binary both
    by case cast check collate collation column columns concurrently constraint create cross default
    deferrable desc describe distinct do else end except false fetch for foreign freeze from full
    generated glob group having if ilike in initially inner intersect into is isnull join lambda lateral
    leading left like limit map natural not notnull null offset on only or order outer overlaps pivot
    pivot_longer pivot_wider placing positional primary qualify references returning right select semi
    show similar some struct summarize symmetric table tablesample then to trailing true try_cast tuple
    union unique unknown unpack unpivot using variadic verbose when where window with
"""
KEYWORDS = frozenset(_KEYWORD_LIST.split())
_PLAIN_NAME = re.compile(r"[^\W\d]\w*")
_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_EXACT_DECIMAL_DIGITS = 15


class UnquotedName(str):
    """A name that is an expression of our language, and so is printed without quotes."""


def fold_case(name: str) -> str:
    """Return the key under which DuckDB compares names. It ignores the case of ASCII letters only."""
    return name.translate(_ASCII_LOWER)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def identifier(name: str) -> str:
    """Return a name, in quotes only if it needs them."""
    if isinstance(name, UnquotedName):
        return str(name)
    return name if _PLAIN_NAME.fullmatch(name) and fold_case(name) not in KEYWORDS else quoted(name)


def without_collation(text: str) -> str:
    """Return SQL for text that compares code point by code point, whatever collation its column or the session has."""
    return f'{text} COLLATE "C"'


def double_or_null(number: str) -> str:
    """Return SQL for a number as a DOUBLE. NaN becomes NULL, since a model takes both as missing."""
    return f"NULLIF(CAST({number} AS DOUBLE), CAST('NaN' AS DOUBLE))"


def plain(value: Value) -> str:
    """Return a value as text without quotes, which `Attribute.coerce` reads back."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def literal(value: Value | None) -> str:
    """Return a value as a literal in DuckDB's SQL."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case int():
            return str(value)
        case float():
            return _float_literal(value)
        case str():
            return "'" + value.replace("'", "''") + "'"
        case datetime():
            return f"{'TIMESTAMPTZ' if value.tzinfo else 'TIMESTAMP'} '{value}'"
        case date():
            return f"DATE '{value}'"
        case time():
            return f"TIME '{value}'"


def list_literal(values: Iterable[Value | None], sql_type: str) -> str:
    """Return SQL for a list whose elements have a type."""
    elements = []
    for value in values:
        # An infinity is written as text, which without a cast would take the type of its neighbours.
        is_infinite = isinstance(value, float) and math.isinf(value)
        elements.append(f"{literal(value)}::DOUBLE" if is_infinite else literal(value))
    return f"CAST([{', '.join(elements)}] AS {sql_type}[])"


def _float_literal(number: float) -> str:
    text = repr(float(number))
    if not math.isfinite(number):
        return f"'{text}'"
    # SQL reads 0.1 as a DECIMAL, which reaches the nearest DOUBLE only while it is short.
    if "e" not in text and sum(map(str.isdigit, text)) > _EXACT_DECIMAL_DIGITS:
        return text + "e0"
    return text.removesuffix(".0")
