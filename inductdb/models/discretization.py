"""Intervals that cover the whole line, for each ordered attribute."""

from collections.abc import Iterator
from dataclasses import dataclass

from inductdb.models.attributes import Attribute, Model
from inductdb.models.classifiers import Counts
from inductdb.models.spelling import Value, plain


@dataclass(frozen=True)
class Interval:
    """The values x with low < x <= high. None is an open end."""

    attribute: str
    low: Value | None
    high: Value | None
    counts: Counts

    def __str__(self) -> str:
        low, high = (None if end is None else plain(end).removesuffix(".0") for end in (self.low, self.high))
        return f"({low or '-inf'}, {f'{high}]' if high else 'inf)'}"


@dataclass(frozen=True)
class Discretization(Model):
    kind = "discretization"
    intervals: tuple[Interval, ...]

    @property
    def size(self) -> int:
        return len(self.intervals)

    @property
    def conditions(self) -> None:
        return None

    @property
    def used(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    def intervals_of(self, attribute: str) -> Iterator[Interval]:
        return (interval for interval in self.intervals if interval.attribute == attribute)

    def cuts(self, attribute: str) -> list[Value]:
        return [interval.high for interval in self.intervals_of(attribute) if interval.high is not None]
