"""What a sample can promise of its source."""

import math

from inductdb.ees.examples import Examples
from inductdb.learners.common import tuning


def least_rows(examples: Examples, min_rows: int | None) -> float:
    """The source's rows that a rule must seem to take, with a margin for the luck of a sample."""
    if min_rows is None:
        return 0.0
    unseen, margin = max(float(examples.stands_for.max()) - 1, 0.0), tuning.SAMPLE_DEVIATIONS
    return min_rows + margin * math.sqrt(min_rows * unseen) + margin**2 * unseen / 2
