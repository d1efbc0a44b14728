"""What every kind of model shares in writing itself as rows, and in reading them back.

Exported JSON holds the same rows, so they may come from anywhere: all that could reach SQL or code is checked.
"""

import math
from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from inductdb.models.attributes import Attribute, Domain, domain_of
from inductdb.models.conditions import COMPARISONS, RANGE_OPERATORS, Condition, Term, Test
from inductdb.models.spelling import plain

Record = dict[str, Any]
Records = dict[str, list[Record]]  # by table
T = TypeVar("T")

MAX_ROWS = 2**44  # far above any table, and low enough that sums and multiples of counts fit 64 bits
_OPERAND_COUNTS = dict.fromkeys(COMPARISONS, 1) | {"BETWEEN": 2, "IS NULL": 0, "IS NOT NULL": 0}


def typed(value: object, kind: type[T]) -> T:
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(f"{str(value)[:40]!r} is not a valid {kind.__name__}")
    return value


def typed_numbers(numbers: list[Any] | None, kind: type[T], count: int) -> tuple[T, ...] | None:
    if numbers is None:
        return None
    if len(numbers) != count:
        raise ValueError(f"{len(numbers)} numbers stand where {count} belong")
    return tuple(typed(number, kind) for number in numbers)


def row_count(value: object) -> int:
    if not 0 <= (rows := typed(value, int)) < MAX_ROWS:
        raise ValueError(f"{rows} is no number of rows")
    return rows


def row_counts(values: list[Any] | None, count: int) -> tuple[int, ...] | None:
    counts = typed_numbers(values, int, count)
    return None if counts is None else tuple(map(row_count, counts))


def grouped(rows: list[Record], key: str) -> dict[int | None, list[Record]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def attribute_record(position: int, attribute: Attribute) -> Record:
    legal_values = list(map(plain, attribute.values)) if attribute.nominal else None
    return {"position": position, "attribute": attribute.name, "type": attribute.type, "legal_values": legal_values}


def read_attribute(row: Record, rounding: Container[str]) -> Attribute:
    """`rounding` has the names in induct.rounding, which formats 1 and 2 lack."""
    bare = Attribute(typed(row["attribute"], str), typed(row["type"], str))
    if domain_of(bare.type) is Domain.REAL and bare.name not in rounding:
        bare = replace(bare, widens_floats=True)
    if row["legal_values"] is None:
        return bare
    values = tuple(bare.coerce(typed(value, str)) for value in row["legal_values"])
    return replace(bare, nominal=True, values=values)


def condition_records(owner: Record, condition: Condition) -> list[Record]:
    return [
        {
            **owner,
            "position": position,
            "term": str(test.term),
            "attribute": test.term.column,
            "operator": test.operator,
            "operands": list(map(plain, test.operands)),
            "or_null": test.or_null,
            "summands": list(test.term.columns) if test.term.weights else None,
            "weights": list(test.term.weights) or None,
        }
        for position, test in enumerate(condition, 1)
    ]


def read_condition(rows: list[Record], attributes: Mapping[str, Attribute]) -> Condition:
    return tuple(_read_test(row, attributes) for row in rows)


def _read_test(row: Record, attributes: Mapping[str, Attribute]) -> Test:
    operator, texts = row["operator"], [typed(operand, str) for operand in row["operands"]]
    if not (texts if operator in ("IN", "NOT IN") else _OPERAND_COUNTS[operator] == len(texts)):
        raise ValueError(f"{operator} with {len(texts)} operands")
    if row["attribute"] is not None:
        attribute = attributes[row["attribute"]]
        term = Term.of(attribute.name)
        if attribute.nominal and operator in RANGE_OPERATORS:
            raise ValueError(f"{operator} on a nominal attribute")
    else:
        summands = [
            (attributes[name], typed(w, float)) for name, w in zip(row["summands"], row["weights"], strict=True)
        ]
        if not summands or not all(summand.domain.numeric for summand, _ in summands):
            raise ValueError("a sum takes numbers")
        term = Term(tuple(summand.name for summand, _ in summands), tuple(weight for _, weight in summands))
        attribute = Attribute(str(term), "DOUBLE")
    return Test(term, operator, tuple(map(attribute.coerce, texts)), typed(row["or_null"], bool))
