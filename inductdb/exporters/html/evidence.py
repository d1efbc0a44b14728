"""The data that a page shows beside the model: how it performs on some rows, and where it came from."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from inductdb.exporters.html.cutoffs import Cutoff
from inductdb.exporters.html.grids import CountGrid
from inductdb.exporters.html.regions import Picture
from inductdb.models.checks import Check, wilson_interval
from inductdb.models.group_profiles import GroupProfile
from inductdb.models.records import Record
from inductdb.sql_text import Value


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
        return cls(among.rows, share, *wilson_interval(share, among.weight * (among.weight / among.squared_weight)))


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
    cases
        For a risk, the number of rows that have its value.
    cutoffs
        For a risk, the cut-offs that a reader can choose among.
    bins
        For a scorecard, the actual risk or mean in each of its bins, by the bin's index.
    contributions
        For a scorecard, the standard deviation of the points that the lines on each set of columns give.
    profiles
        For groups, the size of each, and its traits if the rows could be read.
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
    cases: int | None = None
    cutoffs: Sequence[Cutoff] = ()
    bins: Mapping[int, Statistic] = field(default_factory=dict)
    contributions: Mapping[tuple[str, ...], float] = field(default_factory=dict)
    profiles: Sequence[GroupProfile] = ()
    is_weighted: bool = False


class TestSet(NamedTuple):
    """The table that a model was tested on, and how the model performed there."""

    source: str
    rows: int  # including those that could not be measured
    sample: Sample


class Evidence(NamedTuple):
    """How a model performs on its training rows and, if it was tested, on other rows.

    `checks` has the result of VALIDATE on the last of those. It is empty if there were no rows to run that on.
    """

    training: Sample
    test: TestSet | None = None
    checks: Sequence[Check] = ()

    @property
    def samples(self) -> list[Sample]:
        return [self.training, self.test.sample] if self.test else [self.training]

    @property
    def is_held_out(self) -> bool:
        return self.test is not None and any(check.name == "overlap" and check.passed for check in self.checks)

    @property
    def labels(self) -> list[str]:
        """The column heading for each of `samples`."""
        if self.test is None:
            return ["Training"]
        return ["Training", "Held out" if self.is_held_out else "Test"]


class History(NamedTuple):
    """A model's lineage and approvals."""

    versions: Sequence[Record]  # rows of induct.models: this version, the one that it was made from, and so on
    missing_parent: str | None  # the parent of the last of those, if it is not in this database
    approvals: Sequence[Record]  # of any version with this name, oldest first
