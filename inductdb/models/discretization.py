"""A discretization: for each ordered attribute, intervals that together hold every possible value."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Self

from inductdb.models.attributes import Attribute, Domain
from inductdb.models.conditions import Test
from inductdb.models.model import Listing, Model
from inductdb.models.node import Counts
from inductdb.models.records import Record, Records, check_type, read_row_counts
from inductdb.models.sql_writer import SqlWriter
from inductdb.models.tasks import Task
from inductdb.models.terms import Term
from inductdb.sql_text import Value, identifier, literal, plain


@dataclass(frozen=True)
class Interval:
    """The values x with low < x <= high. None is an open end."""

    attribute: str
    low: Value | None
    high: Value | None
    counts: Counts

    def __str__(self) -> str:
        low = "-inf" if self.low is None else plain(self.low).removesuffix(".0")
        if self.high is None:
            return f"({low}, inf)"
        return f"({low}, {plain(self.high).removesuffix('.0')}]"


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

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(Term.of(attribute.name) for attribute in self.attributes)

    @cached_property
    def inputs(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    def intervals_of(self, attribute: str) -> Iterator[Interval]:
        return iter(self._by_attribute.get(attribute, ()))

    @cached_property
    def _by_attribute(self) -> dict[str, list[Interval]]:
        intervals: dict[str, list[Interval]] = {}
        for interval in self.intervals:
            intervals.setdefault(interval.attribute, []).append(interval)
        return intervals

    def cuts(self, attribute: str) -> list[Value]:
        return [interval.high for interval in self.intervals_of(attribute) if interval.high is not None]

    def label(self, name: str, column: str) -> str:
        """Return SQL for the label of a value's interval, given the attribute's name and SQL for the value."""
        writer, term = SqlWriter(self.inputs, lambda _: column), Term.of(name)
        branches = []
        for interval in self.intervals_of(name):
            test = Test(term, "IS NOT NULL") if interval.high is None else Test(term, "<=", (interval.high,))
            branches.append(f"WHEN {writer.test(test)} THEN {literal(str(interval))}")
        return f"CASE {' '.join(branches)} END"

    def text(self, depth: int | None = None) -> str:
        width = max(len(str(interval)) for interval in self.intervals)
        lines = []
        for attribute in self.attributes:
            lines.append(identifier(attribute.name))
            for interval in self.intervals_of(attribute.name):
                lines.append(f"  {interval!s:<{width}}  {self.target.describe_counts(interval.counts)}")
        return "\n".join(lines)

    def records(self) -> Records:
        def record(position: int, interval: Interval) -> Record:
            attribute = self.inputs[interval.attribute]
            return {
                "position": position,
                "attribute": interval.attribute,
                "low": None if interval.low is None else attribute.position(interval.low),
                "high": None if interval.high is None else attribute.position(interval.high),
                "label": str(interval),
                "counts": list(interval.counts),
            }

        return {"intervals": [record(position, interval) for position, interval in enumerate(self.intervals, 1)]}

    @classmethod
    def from_records(cls, attributes: tuple[Attribute, ...], target: Task, records: Records) -> Self:
        by_name = {attribute.name: attribute for attribute in attributes}

        def read_interval(row: Record) -> Interval:
            attribute = by_name[row["attribute"]]
            counts = read_row_counts(check_type(row["counts"], list), len(target.values)) or ()
            low, high = _read_end(attribute, row["low"]), _read_end(attribute, row["high"])
            return Interval(attribute.name, low, high, counts)

        return cls(attributes, target, tuple(map(read_interval, records["intervals"])))


def _read_end(attribute: Attribute, stored: object) -> Value | None:
    if stored is None:
        return None
    position = check_type(stored, float)
    # Stored cuts of a long DECIMAL may lie between its whole numbers.
    is_between = attribute.domain is Domain.INTEGER and not position.is_integer()
    return position if is_between or attribute.widens_floats else attribute.value_at(position)
