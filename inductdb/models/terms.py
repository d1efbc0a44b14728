"""The term: what a test compares with its operands.

A term is a column or a weighted sum of columns. Everything that depends on which it is belongs here: its input
columns, its type, its text, its SQL and its stored form.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from inductdb.models.attributes import Attribute
from inductdb.models.records import Record, check_type
from inductdb.sql_text import identifier, literal


@dataclass(frozen=True)
class Term:
    """A column, or a weighted sum of columns that is added from left to right.

    columns
        The source columns from which its value is computed.
    weights
        The weight of each column in a sum. A plain column has none.
    """

    columns: tuple[str, ...]
    weights: tuple[float, ...] = ()

    @classmethod
    def of(cls, column: str) -> "Term":
        return cls((column,))

    @property
    def column(self) -> str | None:
        """The name of the column if the term is a plain column, and None if it is computed."""
        return None if self.weights else self.columns[0]

    @property
    def is_computed(self) -> bool:
        return bool(self.weights)

    def weight_of(self, column: str) -> float:
        """Return by how much the term grows when a column grows by 1."""
        weights = self.weights or (1.0,)
        return sum(weight for name, weight in zip(self.columns, weights, strict=True) if name == column)

    def attribute(self, attributes_by_name: Mapping[str, Attribute]) -> Attribute:
        """Return the attribute that gives the type of the term's values. A sum is a DOUBLE, named by its text."""
        return self._sum_attribute if self.weights else attributes_by_name[self.columns[0]]

    @cached_property
    def _sum_attribute(self) -> Attribute:
        return Attribute(str(self), "DOUBLE")

    def read(self, column: Callable[[str], str], as_double: Callable[[str], str]) -> str:
        """Return SQL for the term's value, which is NULL where it is missing.

        `column` gives the SQL that reads a column, and `as_double` wraps SQL so that NaN becomes NULL.
        """
        if not self.weights:
            return column(self.columns[0])
        return as_double(self.to_sql(column))  # Opposite infinities add up to NaN.

    def to_sql(self, column: Callable[[str], str], number: Callable[[float], str] = literal) -> str:
        """Return the term as an expression, given functions that write a column and a weight."""
        if not self.weights:
            return column(self.columns[0])
        text = ""
        for name, weight in zip(self.columns, self.weights, strict=True):
            if text:
                text += " - " if weight < 0 else " + "
            elif weight < 0:
                text += "-"
            if abs(weight) != 1:
                text += f"{number(abs(weight))} * "
            text += column(name)
        return text

    def __str__(self) -> str:
        return self.to_sql(identifier)

    def to_record(self) -> Record:
        """Return the fields that describe the term in a row of induct.conditions or induct.branches."""
        return {
            "term": str(self),
            "attribute": self.column,
            "summands": list(self.columns) if self.weights else None,
            "weights": list(self.weights) or None,
        }

    @classmethod
    def from_record(cls, row: Record, attributes_by_name: Mapping[str, Attribute]) -> "Term":
        if row["attribute"] is not None:
            return cls.of(attributes_by_name[row["attribute"]].name)
        summands = [attributes_by_name[name] for name in row["summands"]]
        weights = tuple(check_type(weight, float) for _, weight in zip(summands, row["weights"], strict=True))
        if not summands or not all(summand.domain.numeric for summand in summands):
            raise ValueError("a sum takes numbers")
        return cls(tuple(summand.name for summand in summands), weights)
