"""A line of a scorecard: points for the rows that match a condition, or for each unit of a column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from inductdb.models.attributes import Attribute
from inductdb.models.conditions import Condition, Term, Test, condition_text
from inductdb.models.node import Counts
from inductdb.models.records import Record, condition_records, read_condition
from inductdb.models.spelling import identifier, literal

_PER = "PER"  # a slope's operator in induct.conditions


class Slope(NamedTuple):
    """A column's distance from `low`, with the column held between the two ends."""

    column: str
    low: float
    high: float

    def distance(self, values: Any) -> Any:
        return np.fmin(np.fmax(values, self.low), self.high) - self.low

    def __str__(self) -> str:
        return f"PER {identifier(self.column)} FROM {literal(self.low)} TO {literal(self.high)}"


@dataclass(frozen=True)
class Line:
    """It has a condition or a slope. With neither it adds to every row, as START does."""

    points: float
    condition: Condition = ()
    slope: Slope | None = None
    counts: Counts | None = None  # of the training rows that it applies to

    @property
    def tests(self) -> Condition:
        """What a row must pass for the line to apply. A slope applies wherever its column has a value."""
        return (Test(Term.of(self.slope.column), "IS NOT NULL"),) if self.slope else self.condition

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for test in self.tests for name in test.term.columns))

    @property
    def most(self) -> float:
        """What it adds where it adds most, or takes most away."""
        return self.points * (self.slope.high - self.slope.low) if self.slope else self.points

    @property
    def subject(self) -> str:
        return str(self.slope) if self.slope else condition_text(self.condition)

    def test_records(self, number: int) -> list[Record]:
        """Its rows of induct.conditions."""
        if not self.slope:
            return condition_records({"rule": number}, self.condition)
        column, *ends = self.slope
        return condition_records({"rule": number}, (Test(Term.of(column), _PER, tuple(ends)),))

    @classmethod
    def from_test_records(cls, points: float, rows: list[Record], attributes: Mapping[str, Attribute]) -> "Line":
        if [row["operator"] for row in rows] != [_PER]:
            return cls(points, read_condition(rows, attributes))
        attribute, (low, high) = attributes[rows[0]["attribute"]], map(float, rows[0]["operands"])
        if attribute.nominal or not attribute.domain.numeric or not low < high:
            raise ValueError("a slope runs upwards along a column of numbers")
        return cls(points, slope=Slope(attribute.name, low, high))
