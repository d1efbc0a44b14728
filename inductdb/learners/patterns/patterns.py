"""The result of subgroup discovery."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.significance import neg_log_p
from inductdb.models import Condition

DEFAULT_TOP = 10


@dataclass(frozen=True)
class Pattern:
    condition: Condition
    goal: Goal
    cost: float  # the logarithm of the factor that corrects its p-value for the search
    searched_p_value: float  # the corrected p-value in the rows that were searched

    def p_value(self, subgroup: Sequence[int], population: Sequence[int]) -> float:
        """Return the corrected p-value. Each argument holds a number of rows, and then the cases at each level."""
        return math.exp(min(self.cost - neg_log_p(subgroup, population), 0.0))
