"""The data that a page shows beside the model: how it performs on some rows, and where it came from."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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


class Tally(NamedTuple):
    """A number of rows, with the sum of their weights and of the squares of those. The last is 0 if it is not known."""

    rows: int = 0
    weight: float = 0.0
    squared_weight: float = 0.0

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(*tallies, strict=True)))


class Statistic(NamedTuple):
    """A proportion or a mean over some rows, with its 95% confidence interval if that is known."""

    rows: int
    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def share(cls, hits: float, rows: int) -> "Statistic":
        """Return the proportion hits / rows among rows that all weigh the same."""
        return cls.weighted_share(hits, Tally(rows, rows, rows))

    @classmethod
    def weighted_share(cls, hit_weight: float, among: Tally) -> "Statistic":
        """Return a share of some rows' weight, with Wilson's interval for their effective number (Kish)."""
        if not among.weight:
            return cls(among.rows)
        share = min(hit_weight / among.weight, 1.0)
        if not among.squared_weight:
            return cls(among.rows, share)
        n = among.weight * (among.weight / among.squared_weight)
        centre = n * share + _Z**2 / 2
        half_width = _Z * math.sqrt(n * share * (1 - share) + _Z**2 / 4)
        low = (centre - half_width) / (n + _Z**2) if share else 0.0
        high = (centre + half_width) / (n + _Z**2) if share < 1 else 1.0
        return cls(among.rows, share, low, high)

    def lies_below(self, other: "Statistic") -> bool:
        """Return whether this interval lies wholly below another."""
        return self.high is not None and other.low is not None and self.high < other.low


class Confusion:
    """A confusion matrix: the number of rows for each pair of an actual and a predicted class.

    The prediction is None for a row that gets no answer. As in TEST, counts are of rows, and shares are of weights.
    """

    def __init__(self, classes: Sequence[Value], tallies: Mapping[tuple[Value, Value | None], Tally]) -> None:
        tallies = {pair: tally for pair, tally in tallies.items() if tally.rows}
        self.total = Tally.total(tallies.values())
        self.cells = {pair: tally.rows for pair, tally in tallies.items()}
        self.weights = {pair: tally.weight for pair, tally in tallies.items()}
        self.actual: Counter[Value] = Counter()
        self.predicted: Counter[Value | None] = Counter()
        self._class_weights: dict[Value, float] = {}
        for (actual, predicted), tally in tallies.items():
            self.actual[actual] += tally.rows
            self.predicted[predicted] += tally.rows
            self._class_weights[actual] = self._class_weights.get(actual, 0.0) + tally.weight
        self.classes = list(dict.fromkeys([*classes, *self.actual]))

    @property
    def accuracy(self) -> Statistic:
        hit_weight = sum(weight for (actual, predicted), weight in self.weights.items() if actual == predicted)
        return Statistic.weighted_share(hit_weight, self.total)

    @property
    def baseline(self) -> tuple[Value, float]:
        """The commonest class, and the accuracy of always answering it."""
        label, weight = max(self._class_weights.items(), key=lambda item: item[1])
        return label, weight / self.total.weight

    def share_taken_for(self, actual: Value, predicted: Value | None) -> float | None:
        """Return the share of a class that gets a prediction. For the class itself, that is its recall."""
        class_weight = self._class_weights.get(actual)
        return self.weights.get((actual, predicted), 0.0) / class_weight if class_weight else None

    @property
    def unknown(self) -> int:
        """The number of rows that get no answer."""
        return self.predicted[None]

    @cached_property
    def mistakes(self) -> list[tuple[Value, Value | None, int]]:
        """Each cell off the diagonal as (actual, predicted, rows), the largest by weight first."""
        wrong = [(actual, predicted, rows) for (actual, predicted), rows in self.cells.items() if actual != predicted]
        return sorted(wrong, key=lambda mistake: -self.weights[mistake[:2]])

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
        For an estimate, the row that TEST gives, and the rows of TEST ... BY BAND. Each band also has the `low` and the
        `high` end of an interval for its `actual`.
    grid
        For a quantity, the rows counted by their predicted and actual values.
    picture
        The decision regions, if the model can be drawn in a plane.
    unanswered
        The number of rows that get no estimate.
    ranges
        The range of each numeric column, without its outliers and its special codes.
    is_weighted
        Whether the model has a column of weights, and these rows have it too.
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
    is_weighted: bool = False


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
