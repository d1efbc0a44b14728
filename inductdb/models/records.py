"""Records: a model as rows of the knowledge base's tables, and the checks for reading those rows back.

Exported JSON holds the same rows, so they may come from anywhere. Every value that could reach SQL or code is checked.
"""

import math
from collections import defaultdict
from collections.abc import Container
from dataclasses import replace
from typing import Any, TypeVar

from inductdb.models.attributes import Attribute, Domain, domain_of
from inductdb.sql_text import plain

Record = dict[str, Any]  # one row, by column name
Records = dict[str, list[Record]]  # the rows of each table, by table name
T = TypeVar("T")

MAX_ROWS = 2**44  # far above any table, and low enough that sums and multiples of counts fit 64 bits


def check_type(value: object, kind: type[T]) -> T:
    """Return a value if it has exactly this type, or raise ValueError. A float must be finite, and may be an int."""
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(f"{str(value)[:40]!r} is not a valid {kind.__name__}")
    return value


def read_numbers(numbers: list[Any] | None, kind: type[T], length: int) -> tuple[T, ...] | None:
    if numbers is None:
        return None
    if len(numbers) != length:
        raise ValueError(f"{len(numbers)} numbers stand where {length} belong")
    return tuple(check_type(number, kind) for number in numbers)


def read_row_count(value: object) -> int:
    rows = check_type(value, int)
    if not 0 <= rows < MAX_ROWS:
        raise ValueError(f"{rows} is no number of rows")
    return rows


def read_row_counts(values: list[Any] | None, length: int) -> tuple[int, ...] | None:
    # A model may hold a million counts, so they are checked one by one only to say what is wrong.
    if (
        values
        and len(values) == length
        and set(map(type, values)) == {int}
        and 0 <= min(values) <= max(values) < MAX_ROWS
    ):
        return tuple(values)
    counts = read_numbers(values, int, length)
    return None if counts is None else tuple(map(read_row_count, counts))


def read_weights(values: list[Any], length: int) -> tuple[float, ...]:
    weights = read_numbers(values, float, length)
    if weights is None or not all(0 <= weight < MAX_ROWS for weight in weights):
        raise ValueError("a total of weights is out of range")
    return weights


def group_by(rows: list[Record], key: str) -> dict[int | None, list[Record]]:
    """Return the rows that have each value in a column. Any other value gives an empty list."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def attribute_record(position: int, attribute: Attribute) -> Record:
    legal_values = list(map(plain, attribute.values)) if attribute.nominal else None
    return {"position": position, "attribute": attribute.name, "type": attribute.type, "legal_values": legal_values}


def read_attribute(row: Record, rounding: Container[str]) -> Attribute:
    """Read a row of induct.attributes. `rounding` has the names in induct.rounding, which formats 1 and 2 lack."""
    attribute = Attribute(check_type(row["attribute"], str), check_type(row["type"], str))
    if domain_of(attribute.type) is Domain.REAL and attribute.name not in rounding:
        attribute = replace(attribute, widens_floats=True)
    if row["legal_values"] is None:
        return attribute
    values = tuple(attribute.coerce(check_type(value, str)) for value in row["legal_values"])
    return replace(attribute, nominal=True, values=values)
