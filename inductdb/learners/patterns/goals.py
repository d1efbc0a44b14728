"""What a subgroup may be rich in: one class, or high or low values of a quantity."""

from dataclasses import dataclass

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.dataset import Dataset
from inductdb.learners.patterns import tuning
from inductdb.sql_text import plain


@dataclass(frozen=True)
class Goal:
    """A score for each row. The search looks for subgroups with high scores.

    name
        As the result's `class` column has it.
    label
        The rows with this label score 1, and the others 0. If it is None, a row scores its quantity times `sign`.
    levels
        For the significance test, a row is a *case* at each of these levels that its score exceeds.
    """

    name: str
    label: int | None = None
    sign: int = 1
    levels: tuple[float, ...] = (0.0,)

    def scores(self, dataset: Dataset) -> Floats:
        if self.label is None:
            return self.sign * dataset.y
        scores: Floats = (dataset.labels == self.label).astype(np.float64)
        return scores

    def winsorize(self, scores: Floats) -> Floats:
        """Return the scores with both tails clipped, so that no subgroup is built around a few outliers."""
        if self.label is not None:
            return scores
        median = np.median(scores)
        below, above = scores[scores < median], scores[scores > median]
        low = np.quantile(below, tuning.TAIL, method="higher") if len(below) else median
        high = np.quantile(above, 1 - tuning.TAIL, method="lower") if len(above) else median
        return scores.clip(low, high)


def goals_of(dataset: Dataset) -> list[Goal]:
    """Return a goal for each value of the target that the task names, or for both directions if it names none."""
    values = dataset.target.values
    if values:
        first_label = len(dataset.target.rows) - len(values)  # a risk names one value, whose rows have the last label
        return [Goal(plain(value), label) for label, value in enumerate(values, first_label)]
    if dataset.y.min() == dataset.y.max():  # a sample may miss the few rows that differ
        return []
    return [Goal(name, None, sign, _levels(sign * dataset.y)) for name, sign in (("high", 1), ("low", -1))]


def _levels(scores: Floats) -> tuple[float, ...]:
    second_highest = scores[scores < scores.max()].max()  # at a higher level there would be no cases
    quantiles = np.quantile(scores, tuning.QUANTILES, method="lower")
    return tuple(np.unique(quantiles.clip(max=second_highest)).tolist())
