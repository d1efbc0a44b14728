"""What a search hands back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.significance import surprise
from inductdb.models import Condition

USUAL_TOP = 10


@dataclass(frozen=True)
class Pattern:
    condition: Condition
    goal: Goal
    cost: float  # in nats, of having searched for it

    def p_value(self, inside: Sequence[int], everyone: Sequence[int]) -> float:
        """Given the rows, and then the cases at each of the goal's levels."""
        return math.exp(min(self.cost - surprise(inside, everyone), 0.0))
