"""Intervals that cover the whole line, for each ordered attribute."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Self

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.conditions import Term, Test
from inductdb.models.deciding import Tester
from inductdb.models.model import Listing, Model
from inductdb.models.node import Counts
from inductdb.models.records import Record, Records, row_counts, typed
from inductdb.models.spelling import Value, identifier, literal, plain
from inductdb.models.tasks import Task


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
    kind = noun = "discretization"
    units = "interval", "intervals"
    made_by, learner_noun = "DISCRETIZE", "discretizer"
    example = "DISCRETIZE loans"
    tables = MappingProxyType({"intervals": ("position",)})
    listing = Listing("intervals", "position", hidden=("position",))
    intervals: tuple[Interval, ...]

    @property
    def size(self) -> int:
        return len(self.intervals)

    @property
    def conditions(self) -> None:
        return None

    @cached_property
    def inputs(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    def intervals_of(self, attribute: str) -> Iterator[Interval]:
        return iter(self._by_attribute.get(attribute, ()))

    @cached_property
    def _by_attribute(self) -> dict[str, list[Interval]]:
        found: dict[str, list[Interval]] = {}
        for interval in self.intervals:
            found.setdefault(interval.attribute, []).append(interval)
        return found

    def cuts(self, attribute: str) -> list[Value]:
        return [interval.high for interval in self.intervals_of(attribute) if interval.high is not None]

    def label(self, name: str, column: str) -> str:
        """SQL for the label of the interval that holds a column's value."""
        tester, term, branches = Tester(self.inputs, lambda _: column), Term.of(name), []
        for interval in self.intervals_of(name):
            test = Test(term, "IS NOT NULL") if interval.high is None else Test(term, "<=", (interval.high,))
            branches.append(f"WHEN {tester.condition((test,))} THEN {literal(str(interval))}")
        return f"CASE {' '.join(branches)} END"

    def text(self, depth: int | None = None) -> str:
        width, lines = max(len(str(interval)) for interval in self.intervals), []
        for attribute in self.attributes:
            lines.append(identifier(attribute.name))
            for interval in self.intervals_of(attribute.name):
                lines.append(f"  {interval!s:<{width}}  {self.target.describe_rows(interval.counts)}")
        return "\n".join(lines)

    def records(self) -> Records:
        attributes = self.inputs

        def record(position: int, interval: Interval) -> Record:
            place = attributes[interval.attribute].position
            return {
                "position": position,
                "attribute": interval.attribute,
                "low": None if interval.low is None else place(interval.low),
                "high": None if interval.high is None else place(interval.high),
                "label": str(interval),
                "counts": list(interval.counts),
            }

        return {"intervals": [record(*each) for each in enumerate(self.intervals, 1)]}

    @classmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self:
        by_name = {each.name: each for each in attributes}

        def interval(row: Record) -> Interval:
            attribute = by_name[row["attribute"]]
            counts = row_counts(typed(row["counts"], list), len(target.values)) or ()
            return Interval(attribute.name, _end(attribute, row["low"]), _end(attribute, row["high"]), counts)

        return cls(attributes, target, tuple(map(interval, records["intervals"])))


def _end(attribute: Attribute, stored: object) -> Value | None:
    if stored is None:
        return None
    position = typed(stored, float)
    # Stored cuts of a long DECIMAL may lie between its whole numbers.
    is_between = attribute.domain is Domain.INTEGER and not position.is_integer()
    return position if is_between or attribute.widens_floats else attribute.value_at(position)
