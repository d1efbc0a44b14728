"""Tests and conditions. Their text is SQL, and means what it means there.

A test compares a term with some operands, as in `age <= 30`. A condition is a tuple of tests that must all pass.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from inductdb.models.attributes import Attribute, exceeds_double
from inductdb.models.floats import operand_literals
from inductdb.models.records import Record, check_type
from inductdb.models.terms import Term
from inductdb.sql_text import Value, literal, plain

# Each of these works on one value and on an array alike.
COMPARISONS: Mapping[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
RANGE_OPERATORS = frozenset({"<", "<=", ">", ">=", "BETWEEN"})
_LIST_OPERATORS = ("IN", "NOT IN")
_OPERAND_COUNTS = dict.fromkeys(COMPARISONS, 1) | {"BETWEEN": 2, "IS NULL": 0, "IS NOT NULL": 0}


@dataclass(frozen=True)
class Test:
    """A comparison of a term. A missing value fails it, unless the operator is IS NULL or `or_null` is set."""

    term: Term
    operator: str
    operands: tuple[Value, ...] = ()
    or_null: bool = False

    @property
    def accepts_missing(self) -> bool:
        return self.or_null or self.operator == "IS NULL"

    @cached_property
    def is_exact(self) -> bool:
        """Whether the test compares a column with a whole number that a DOUBLE cannot hold."""
        return not self.term.is_computed and exceeds_double(self.operands)

    def accepts(self, value: Any, operands: tuple[Any, ...]) -> Any:
        """Return whether a value that is not missing passes, or a mask for an array of values.

        The caller passes the operands, encoded in the same way as the value: as ranks, for example.
        """
        if self.operator in COMPARISONS:
            return COMPARISONS[self.operator](value, operands[0])
        if self.operator == "BETWEEN":
            return (value >= operands[0]) & (value <= operands[1])
        is_listed = value != value  # False, in the shape of the value
        for operand in operands:
            is_listed = is_listed | (value == operand)
        is_negated = self.operator in ("NOT IN", "IS NOT NULL")
        return is_listed ^ is_negated

    def to_sql(self, term: str, value: Callable[[Value], str] = literal) -> str:
        """Return the test as SQL, given SQL for its term and a function that writes an operand.

        A numeric term must be read as a DOUBLE.
        """
        return self._format(term, [value(operand) for operand in self.operands])

    def __str__(self) -> str:
        return self._format(str(self.term), operand_literals(self.operands))

    def _format(self, term: str, operands: list[str]) -> str:
        text = f"{term} {self.operator}"
        if self.operator in _LIST_OPERATORS:
            text += f" ({', '.join(operands)})"
        elif operands:
            text += f" {' AND '.join(operands)}"
        return f"({text} OR {term} IS NULL)" if self.or_null else text

    def phrases(self) -> list[str]:
        """Return the test's text, split after each value of a list so that a line can break there."""
        if self.operator not in _LIST_OPERATORS:
            return [str(self)]
        phrases = [f"{operand}," for operand in operand_literals(self.operands)]
        phrases[0] = f"{self.term} {self.operator} ({phrases[0]}"
        phrases[-1] = f"{phrases[-1].removesuffix(',')})"
        if self.or_null:
            phrases[0] = f"({phrases[0]}"
            phrases.append(f"OR {self.term} IS NULL)")
        return phrases


Condition = tuple[Test, ...]


def condition_text(condition: Condition) -> str:
    return " AND ".join(map(str, condition)) or "TRUE"


def is_null_test(condition: Condition) -> bool:
    """Return whether a condition says only that a term is missing."""
    return [test.operator for test in condition] == ["IS NULL"]


def terms_of(condition: Condition) -> tuple[Term, ...]:
    """Return the distinct terms of a condition, in order."""
    return tuple(dict.fromkeys(test.term for test in condition))


def membership(term: Term, values: tuple[Value, ...], *, negated: bool, or_null: bool) -> Condition:
    """Return the simplest condition which says that a term is, or is not, one of some values."""
    if values:
        for_one, for_several = ("<>", "NOT IN") if negated else ("=", "IN")
        return (Test(term, for_one if len(values) == 1 else for_several, values, or_null),)
    if negated:
        return () if or_null else (Test(term, "IS NOT NULL"),)
    if or_null:
        return (Test(term, "IS NULL"),)
    return Test(term, "IS NULL"), Test(term, "IS NOT NULL")  # which no row passes


def condition_records(owner: Record, condition: Condition) -> list[Record]:
    """Return a row for each test. `owner` holds the key of the rule or node that the condition belongs to."""
    records = []
    for position, test in enumerate(condition, 1):
        term = test.term.to_record()
        # Exported JSON shows the fields in this order, with those that only some terms use at the end.
        leading = {"position": position, "term": term.pop("term"), "attribute": term.pop("attribute")}
        comparison = {"operator": test.operator, "operands": list(map(plain, test.operands)), "or_null": test.or_null}
        records.append(owner | leading | comparison | term)
    return records


def read_condition(rows: list[Record], attributes_by_name: Mapping[str, Attribute]) -> Condition:
    return tuple(_read_test(row, attributes_by_name) for row in rows)


def _read_test(row: Record, attributes_by_name: Mapping[str, Attribute]) -> Test:
    operator, texts = row["operator"], [check_type(operand, str) for operand in row["operands"]]
    is_complete = bool(texts) if operator in _LIST_OPERATORS else len(texts) == _OPERAND_COUNTS[operator]
    if not is_complete:
        raise ValueError(f"{operator} with {len(texts)} operands")
    term = Term.from_record(row, attributes_by_name)
    attribute = term.attribute(attributes_by_name)
    if attribute.nominal and operator in RANGE_OPERATORS:
        raise ValueError(f"{operator} on a nominal attribute")
    return Test(term, operator, tuple(map(attribute.coerce, texts)), check_type(row["or_null"], bool))
