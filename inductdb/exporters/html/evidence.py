"""What a page shows beside the model: how it does on some rows, and where it came from."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

from inductdb.exporters.html.grids import Grid
from inductdb.exporters.html.regions import Picture
from inductdb.models import Value
from inductdb.models.records import Record

_Z = NormalDist().inv_cdf(0.975)
_CHANCE = NormalDist().inv_cdf(0.99)  # the standard errors by which two shares may differ by chance


class Figure(NamedTuple):
    """A share or a mean of some rows, with its 95% interval if that is known."""

    rows: int
    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def share(cls, hits: float, rows: int) -> "Figure":
        """With Wilson's interval, as TEST gives for a risk."""
        if not rows:
            return cls(0)
        centre, reach = hits + _Z**2 / 2, _Z * math.sqrt(hits * (1 - hits / rows) + _Z**2 / 4)
        low, high = ((centre + sign * reach) / (rows + _Z**2) for sign in (-1, 1))
        return cls(rows, hits / rows, low if hits else 0.0, high if hits < rows else 1.0)

    def lies_below(self, other: "Figure") -> bool:
        """Whether even their intervals do not meet."""
        return self.high is not None and other.low is not None and self.high < other.low


class Confusion:
    """The rows of each actual and predicted class. None is predicted for an unknown row."""

    def __init__(self, classes: Sequence[Value], cells: Mapping[tuple[Value, Value | None], int]) -> None:
        self.cells = {pair: rows for pair, rows in cells.items() if rows}
        self.actual: Counter[Value] = Counter()
        self.predicted: Counter[Value | None] = Counter()
        for (actual, given), rows in self.cells.items():
            self.actual[actual] += rows
            self.predicted[given] += rows
        self.classes = list(dict.fromkeys([*classes, *self.actual]))

    @property
    def accuracy(self) -> Figure:
        return Figure.share(sum(self.cells.get((each, each), 0) for each in self.classes), self.actual.total())

    @property
    def unknown(self) -> int:
        return self.predicted[None]

    @cached_property
    def mistakes(self) -> list[tuple[Value, Value | None, int]]:
        """The largest first."""
        wrong = [(actual, given, rows) for (actual, given), rows in self.cells.items() if actual != given]
        return sorted(wrong, key=lambda each: -each[2])

    @cached_property
    def taken_for(self) -> dict[Value, list[tuple[Value | None, int]]]:
        found: dict[Value, list[tuple[Value | None, int]]] = {each: [] for each in self.classes}
        for actual, given, rows in self.mistakes:
            found[actual].append((given, rows))
        return found


@dataclass(frozen=True)
class Sample:
    """How a model does on one set of rows. What was not measured is empty."""

    rows: int
    parts: Mapping[int, Figure]  # by number: the share that is right, or the actual risk or mean
    confusion: Confusion | None = None
    overall: Record = field(default_factory=dict)  # TEST's row
    bands: Sequence[Record] = ()  # its rows BY BAND
    grid: Grid | None = None  # of the estimates of a quantity against its actual values
    picture: Picture | None = None
    unanswered: int = 0  # the rows that get no estimate
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # of numeric columns, short of outliers


class Matches(NamedTuple):
    """How often a test row equals a training row, and how often a training row equals another."""

    shared: int
    test_rows: int
    repeated: int
    training_rows: int

    @property
    def are_look_alikes(self) -> bool:
        """Whether the two shares agree, as they do for new rows of the same population.

        Far more repeats would be copies, which explain nothing. If all test rows are shared, a leak looks the same.
        """
        if not 0 < self.shared < self.test_rows:
            return False
        repeats, draws = self.repeated / 2, self.training_rows / 2  # rows repeat in pairs, so only half are independent
        pooled = (self.shared + repeats) / (self.test_rows + draws)
        error = math.sqrt(pooled * (1 - pooled) * (1 / self.test_rows + 1 / draws))
        return abs(self.shared / self.test_rows - repeats / draws) <= _CHANCE * error


class Overlap(NamedTuple):
    """The test rows that are also in the source of a model, or of one that it was made from."""

    model: str
    source: str
    rows: int | None  # unless the source cannot be compared
    is_unchanged: bool
    matches: Matches | None = None  # if the rows were compared one by one

    @property
    def is_harmless(self) -> bool:
        return self.is_unchanged and (self.rows == 0 or bool(self.matches and self.matches.are_look_alikes))


class Test(NamedTuple):
    source: str
    rows: int  # with those that could not be measured
    sample: Sample
    overlaps: Sequence[Overlap]

    @property
    def is_held_out(self) -> bool:
        """Whether no more rows equal a training row than look-alikes explain."""
        return bool(self.overlaps) and all(each.is_harmless for each in self.overlaps)


class Evidence(NamedTuple):
    training: Sample
    test: Test | None = None

    @property
    def samples(self) -> list[Sample]:
        return [self.training, self.test.sample] if self.test else [self.training]

    @property
    def labels(self) -> list[str]:
        return ["Training", "Held out" if self.test.is_held_out else "Test"] if self.test else ["Training"]

    @property
    def differing(self) -> list[int]:
        """The parts whose interval on the test rows does not meet that of training."""
        before, after = self.training.parts, self.samples[-1].parts
        both = sorted(before.keys() & after.keys())
        return [each for each in both if after[each].lies_below(before[each]) or before[each].lies_below(after[each])]


class History(NamedTuple):
    versions: Sequence[Record]  # rows of induct.models: this one, the one that it was made from, and so on
    lost: str | None  # the parent of the last, if that is no longer here
    approvals: Sequence[Record]  # of any version of its name, oldest first
