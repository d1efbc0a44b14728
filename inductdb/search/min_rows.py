"""The option `min_rows`, when only a sample of the source is searched."""

import math

from inductdb.ees.dataset import Dataset
from inductdb.search import tuning


def min_rows_needed(dataset: Dataset, min_rows: int | None) -> float:
    """Return how many source rows a rule must appear to cover, for it to cover `min_rows` of them almost surely.

    The margin is an upper confidence bound for a count, and is 0 if the data set is the whole source.
    """
    if min_rows is None:
        return 0.0
    unseen_per_row = max(float(dataset.sampling_factors.max()) - 1, 0.0)
    z = tuning.SAMPLE_DEVIATIONS
    return min_rows + z * math.sqrt(min_rows * unseen_per_row) + z**2 * unseen_per_row / 2
