"""What a subgroup may be rich in: a class, or high or low amounts."""

from dataclasses import dataclass

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.dataset import Dataset
from inductdb.learners.patterns import tuning
from inductdb.models import plain


@dataclass(frozen=True)
class Goal:
    """A score for each row, of which more is sought. A row is a case at each of the `levels` that it exceeds."""

    label: str
    stratum: int | None = None  # its rows score 1 and the others 0; without one, a row scores its amount times `sign`
    sign: int = 1
    levels: tuple[float, ...] = (0.0,)

    def scores(self, dataset: Dataset) -> Floats:
        if self.stratum is None:
            return self.sign * dataset.y.astype(np.float64)
        scores: Floats = (dataset.labels == self.stratum).astype(np.float64)
        return scores

    def tamed(self, scores: Floats) -> Floats:
        """Scores with their tails pulled in, so that no subgroup is built round a few outliers."""
        if self.stratum is not None:
            return scores
        median = np.median(scores)
        below, above = scores[scores < median], scores[scores > median]
        low = np.quantile(below, tuning.TAIL, method="higher") if len(below) else median
        high = np.quantile(above, 1 - tuning.TAIL, method="lower") if len(above) else median
        return scores.clip(low, high)


def goals_of(dataset: Dataset) -> list[Goal]:
    target = dataset.target
    if target.values:  # a risk's one value is its last stratum
        first = len(target.rows) - len(target.values)
        return [Goal(plain(value), stratum) for stratum, value in enumerate(target.values, first)]
    if dataset.y.min() == dataset.y.max():  # a sample may miss the few amounts that differ
        return []
    sides = (("high", 1), ("low", -1))
    return [Goal(label, None, sign, _levels(sign * dataset.y.astype(np.float64))) for label, sign in sides]


def _levels(scores: Floats) -> tuple[float, ...]:
    highest = scores[scores < scores.max()].max()  # that any row exceeds
    return tuple(np.unique(np.quantile(scores, tuning.QUANTILES, method="lower").clip(max=highest)).tolist())
