"""Tests and conditions. Their text is SQL, and means what it means there."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from inductdb.models.attributes import too_large
from inductdb.models.floats import operand_literals
from inductdb.models.spelling import Value, identifier, literal

# Written so that each works on one value and on an array alike.
COMPARISONS: Mapping[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
RANGE_OPERATORS = frozenset({"<", "<=", ">", ">=", "BETWEEN"})


@dataclass(frozen=True)
class Term:
    """A column, or a weighted sum of columns that is added from left to right."""

    columns: tuple[str, ...]
    weights: tuple[float, ...] = ()

    @classmethod
    def of(cls, column: str) -> "Term":
        return cls((column,))

    @property
    def column(self) -> str | None:
        return None if self.weights else self.columns[0]

    def to_sql(self, column: Callable[[str], str], number: Callable[[float], str] = literal) -> str:
        if not self.weights:
            return column(self.columns[0])
        text = ""
        for name, weight in zip(self.columns, self.weights, strict=True):
            sign = (" - " if weight < 0 else " + ") if text else ("-" if weight < 0 else "")
            factor = "" if abs(weight) == 1 else f"{number(abs(weight))} * "
            text += sign + factor + column(name)
        return text

    def __str__(self) -> str:
        return self.to_sql(identifier)


@dataclass(frozen=True)
class Test:
    term: Term
    operator: str
    operands: tuple[Value, ...] = ()
    or_null: bool = False

    @property
    def accepts_missing(self) -> bool:
        return self.or_null or self.operator == "IS NULL"

    @property
    def is_exact(self) -> bool:
        """Whether it compares a column with a whole number that a DOUBLE cannot hold."""
        return not self.term.weights and too_large(self.operands)

    def accepts(self, value: Any, operands: tuple[Any, ...]) -> Any:
        """Whether a value that is not missing passes, with the operands given in the value's own terms."""
        if self.operator in COMPARISONS:
            return COMPARISONS[self.operator](value, operands[0])
        if self.operator == "BETWEEN":
            return (value >= operands[0]) & (value <= operands[1])
        listed = value != value
        for operand in operands:
            listed = listed | (value == operand)
        return listed ^ (self.operator in ("NOT IN", "IS NOT NULL"))

    def to_sql(self, term: str, value: Callable[[Value], str] = literal) -> str:
        """Its SQL, for a term that is read as a DOUBLE if it is a number."""
        return self._joined(term, list(map(value, self.operands)))

    def _joined(self, term: str, operands: list[str]) -> str:
        if self.operator in ("IN", "NOT IN"):
            operands = [f"({', '.join(operands)})"]
        text = f"{term} {self.operator} {' AND '.join(operands)}" if operands else f"{term} {self.operator}"
        return f"({text} OR {term} IS NULL)" if self.or_null else text

    def pieces(self) -> list[str]:
        """Its text, parted after each value of a list."""
        if self.operator not in ("IN", "NOT IN"):
            return [str(self)]
        pieces = [f"{operand}," for operand in operand_literals(self.operands)]
        pieces[0] = f"{'(' if self.or_null else ''}{self.term} {self.operator} ({pieces[0]}"
        pieces[-1] = f"{pieces[-1].removesuffix(',')})"
        return [*pieces, f"OR {self.term} IS NULL)"] if self.or_null else pieces

    def __str__(self) -> str:
        return self._joined(str(self.term), operand_literals(self.operands))


Condition = tuple[Test, ...]


def condition_text(condition: Condition) -> str:
    return " AND ".join(map(str, condition)) or "TRUE"


def is_null_test(condition: Condition) -> bool:
    """Whether a condition says only that a term is missing."""
    return [test.operator for test in condition] == ["IS NULL"]


def terms_of(condition: Condition) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(test.term for test in condition))


def membership(term: Term, values: tuple[Value, ...], *, negated: bool, or_null: bool) -> Condition:
    """The plainest condition that a term is, or is not, one of some values."""
    if not values:
        if negated:
            return () if or_null else (Test(term, "IS NOT NULL"),)
        return (Test(term, "IS NULL"),) if or_null else (Test(term, "IS NULL"), Test(term, "IS NOT NULL"))
    single, several = ("<>", "NOT IN") if negated else ("=", "IN")
    return (Test(term, single if len(values) == 1 else several, values, or_null),)
