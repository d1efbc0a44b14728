"""The data that a page shows beside the model: how it performs on some rows, and where it came from."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

from inductdb.exporters.html.grids import CountGrid
from inductdb.exporters.html.regions import Picture
from inductdb.models import Value
from inductdb.models.records import Record

_Z = NormalDist().inv_cdf(0.975)  # for a 95% interval
_MAX_Z_SCORE = NormalDist().inv_cdf(0.99)  # by how many standard errors two equal proportions may seem to differ


class Statistic(NamedTuple):
    """A proportion or a mean over some rows, with its 95% confidence interval if that is known."""

    rows: int
    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def share(cls, hits: float, rows: int) -> "Statistic":
        """Return the proportion hits / rows with Wilson's interval, which TEST also gives for a risk."""
        if not rows:
            return cls(0)
        centre = hits + _Z**2 / 2
        half_width = _Z * math.sqrt(hits * (1 - hits / rows) + _Z**2 / 4)
        low = (centre - half_width) / (rows + _Z**2) if hits else 0.0
        high = (centre + half_width) / (rows + _Z**2) if hits < rows else 1.0
        return cls(rows, hits / rows, low, high)

    def lies_below(self, other: "Statistic") -> bool:
        """Return whether this interval lies wholly below another."""
        return self.high is not None and other.low is not None and self.high < other.low


class Confusion:
    """A confusion matrix: the number of rows for each pair of an actual and a predicted class.

    The prediction is None for a row that gets no answer.
    """

    def __init__(self, classes: Sequence[Value], cells: Mapping[tuple[Value, Value | None], int]) -> None:
        self.cells = {pair: rows for pair, rows in cells.items() if rows}
        self.actual: Counter[Value] = Counter()
        self.predicted: Counter[Value | None] = Counter()
        for (actual, predicted), rows in self.cells.items():
            self.actual[actual] += rows
            self.predicted[predicted] += rows
        self.classes = list(dict.fromkeys([*classes, *self.actual]))

    @property
    def accuracy(self) -> Statistic:
        n_correct = sum(self.cells.get((label, label), 0) for label in self.classes)
        return Statistic.share(n_correct, self.actual.total())

    @property
    def unknown(self) -> int:
        """The number of rows that get no answer."""
        return self.predicted[None]

    @cached_property
    def mistakes(self) -> list[tuple[Value, Value | None, int]]:
        """Each cell off the diagonal as (actual, predicted, rows), the largest first."""
        wrong = [(actual, predicted, rows) for (actual, predicted), rows in self.cells.items() if actual != predicted]
        return sorted(wrong, key=lambda mistake: -mistake[2])

    @cached_property
    def mistakes_by_class(self) -> dict[Value, list[tuple[Value | None, int]]]:
        """For each actual class, its wrong predictions and their numbers of rows."""
        by_class: dict[Value, list[tuple[Value | None, int]]] = {label: [] for label in self.classes}
        for actual, predicted, rows in self.mistakes:
            by_class[actual].append((predicted, rows))
        return by_class


@dataclass(frozen=True)
class Sample:
    """How a model performs on one set of rows. Whatever was not measured is empty or None.

    rows
        The number of rows that were measured.
    parts
        For each rule, leaf, line or interval, by number: its accuracy, or the actual risk or mean among its rows.
    overall, bands
        For a risk or a quantity, the row that TEST gives, and the rows of TEST ... BY BAND.
    grid
        For a quantity, the rows counted by their predicted and actual values.
    picture
        The decision regions, if the model can be drawn in a plane.
    unanswered
        The number of rows that get no estimate.
    ranges
        The range of each numeric column, without its outliers.
    """

    rows: int
    parts: Mapping[int, Statistic]
    confusion: Confusion | None = None
    overall: Record = field(default_factory=dict)
    bands: Sequence[Record] = ()
    grid: CountGrid | None = None
    picture: Picture | None = None
    unanswered: int = 0
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)


class DuplicateCounts(NamedTuple):
    """How many test rows equal a training row (`shared`), and how many training rows equal another (`repeated`)."""

    shared: int
    test_rows: int
    repeated: int
    training_rows: int

    @property
    def are_coincidental(self) -> bool:
        """Whether test rows equal a training row about as often as training rows equal each other, by a z-test.

        That is what new rows from the same population do. Far more repeats in training would be copies, which explain
        nothing. If every test row is shared, a leak would look just the same.
        """
        if not 0 < self.shared < self.test_rows:
            return False
        # Rows repeat in pairs, so only half of them count as independent.
        n_repeats, n_draws = self.repeated / 2, self.training_rows / 2
        pooled = (self.shared + n_repeats) / (self.test_rows + n_draws)
        standard_error = math.sqrt(pooled * (1 - pooled) * (1 / self.test_rows + 1 / n_draws))
        difference = abs(self.shared / self.test_rows - n_repeats / n_draws)
        return difference <= _MAX_Z_SCORE * standard_error


class Overlap(NamedTuple):
    """How many test rows are also in the source of a model, or of a model that it was made from."""

    model: str
    source: str
    rows: int | None  # None if the source cannot be compared
    is_unchanged: bool  # whether the source still holds the rows that the model was trained on
    matches: DuplicateCounts | None = None  # known if the rows were compared one by one

    @property
    def is_harmless(self) -> bool:
        """Whether the test rows are known not to have leaked into this model's training."""
        is_coincidental = self.matches is not None and self.matches.are_coincidental
        return self.is_unchanged and (self.rows == 0 or is_coincidental)


class TestSet(NamedTuple):
    """The table that a model was tested on, and how the model performed there."""

    source: str
    rows: int  # including those that could not be measured
    sample: Sample
    overlaps: Sequence[Overlap]

    @property
    def is_held_out(self) -> bool:
        """Whether the rows are known to be new: no more of them equal a training row than coincidence explains."""
        return bool(self.overlaps) and all(overlap.is_harmless for overlap in self.overlaps)


class Evidence(NamedTuple):
    """How a model performs on its training rows and, if it was tested, on other rows."""

    training: Sample
    test: TestSet | None = None

    @property
    def samples(self) -> list[Sample]:
        return [self.training, self.test.sample] if self.test else [self.training]

    @property
    def labels(self) -> list[str]:
        """The column heading for each of `samples`."""
        if self.test is None:
            return ["Training"]
        return ["Training", "Held out" if self.test.is_held_out else "Test"]

    @property
    def differing_parts(self) -> list[int]:
        """The numbers of the parts whose confidence intervals on the test and training rows do not overlap."""
        training, test = self.training.parts, self.samples[-1].parts
        return [
            number
            for number in sorted(training.keys() & test.keys())
            if test[number].lies_below(training[number]) or training[number].lies_below(test[number])
        ]


class History(NamedTuple):
    """A model's lineage and approvals."""

    versions: Sequence[Record]  # rows of induct.models: this version, the one that it was made from, and so on
    missing_parent: str | None  # the parent of the last of those, if it is not in this database
    approvals: Sequence[Record]  # of any version with this name, oldest first
