"""What a sample can promise of its source."""

import math

from inductdb.ees.dataset import Dataset
from inductdb.search import tuning


def min_rows_needed(dataset: Dataset, min_rows: int | None) -> float:
    """The source's rows that a rule must seem to take, with a margin for the luck of a sample."""
    if min_rows is None:
        return 0.0
    unseen, margin = max(float(dataset.sampling_factors.max()) - 1, 0.0), tuning.SAMPLE_DEVIATIONS
    return min_rows + margin * math.sqrt(min_rows * unseen) + margin**2 * unseen / 2
