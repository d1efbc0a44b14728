"""A line of a scorecard: points, or a factor, for the rows that meet a condition or for each unit of a column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np

from inductdb.arrays import Floats
from inductdb.models.attributes import Attribute
from inductdb.models.conditions import Condition, Test, condition_records, condition_text, membership, read_condition
from inductdb.models.node import Counts
from inductdb.models.records import Record
from inductdb.models.terms import Term
from inductdb.sql_text import identifier, literal

_PER = "PER"  # a slope's operator in induct.conditions


class Slope(NamedTuple):
    """A stretch of a numeric column, along which a line gives its points for each unit.

    `excluded` has the special codes that get no points from it, like missing values.
    """

    column: str
    low: float
    high: float
    excluded: tuple[float, ...] = ()

    @overload
    def distance(self, values: float) -> float: ...

    @overload
    def distance(self, values: Floats) -> Floats: ...

    def distance(self, values: float | Floats) -> float | Floats:
        """Return how far along the slope each value lies: the value clipped to the two ends, less `low`.

        A missing value, which is NaN, gives 0. `SqlWriter.line_points` computes the same in SQL.
        """
        clipped = np.fmin(np.fmax(values, self.low), self.high)  # fmax turns NaN into `low`
        if self.excluded:
            clipped = np.where(np.isin(values, self.excluded), self.low, clipped)
        distance: float | Floats = clipped - self.low
        return distance

    def phrases(self) -> list[str]:
        """Return the slope's text, split where a line can break."""
        phrases = [f"PER {identifier(self.column)}", f"FROM {literal(self.low)} TO {literal(self.high)}"]
        return [*phrases, f"EXCEPT ({', '.join(map(literal, self.excluded))})"] if self.excluded else phrases

    def __str__(self) -> str:
        return " ".join(self.phrases())


@dataclass(frozen=True)
class Line:
    """A line has either a condition or a slope. With neither, it adds its points to every row, as START does."""

    points: float
    condition: Condition = ()
    slope: Slope | None = None
    counts: Counts | None = None  # of the training rows that the line applies to

    @property
    def tests(self) -> Condition:
        """The tests that a row must pass for the line to apply. A slope applies wherever its column has an amount."""
        if not self.slope:
            return self.condition
        return membership(Term.of(self.slope.column), self.slope.excluded, negated=True, or_null=False)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for test in self.tests for name in test.term.columns))

    @property
    def max_effect(self) -> float:
        """The most that an additive line adds to a row, with its sign. A slope has that at its high end."""
        return self.points * (self.slope.high - self.slope.low) if self.slope else self.points

    @property
    def subject(self) -> str:
        """The text of the line's slope or condition."""
        return str(self.slope) if self.slope else condition_text(self.condition)

    def test_records(self, number: int) -> list[Record]:
        """Return the line's rows of induct.conditions."""
        if not self.slope:
            return condition_records({"rule": number}, self.condition)
        column, low, high, excluded = self.slope
        return condition_records({"rule": number}, (Test(Term.of(column), _PER, (low, high, *excluded)),))

    @classmethod
    def from_test_records(cls, points: float, rows: list[Record], attributes: Mapping[str, Attribute]) -> "Line":
        if [row["operator"] for row in rows] != [_PER]:
            return cls(points, read_condition(rows, attributes))
        attribute = attributes[rows[0]["attribute"]]
        low, high, *excluded = map(float, rows[0]["operands"])
        if attribute.nominal or not attribute.domain.numeric or not low < high or np.isnan(excluded).any():
            raise ValueError("a slope runs upwards along a column of numbers")
        return cls(points, slope=Slope(attribute.name, low, high, tuple(excluded)))
