"""What a search hands back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inductdb.learners.patterns.goals import Goal
from inductdb.learners.patterns.significance import surprise
from inductdb.models import Attribute, Condition, Value, literal

USUAL_TOP = 10


@dataclass(frozen=True)
class Pattern:
    condition: Condition
    goal: Goal
    cost: float  # in nats, of having searched for it

    def p_value(self, inside: Sequence[int], everyone: Sequence[int]) -> float:
        """Given the rows, and then the cases at each of the goal's levels."""
        return math.exp(min(self.cost - surprise(inside, everyone), 0.0))

    def text(self, attributes: Mapping[str, Attribute]) -> str:
        return " AND ".join(
            test.spell(str(test.term), _beside_float if attributes[test.term.columns[0]].type == "FLOAT" else literal)
            for test in self.condition
        )


def _beside_float(value: Value) -> str:
    """SQL would round 0.1 to a FLOAT to compare it with one, where rules widen the FLOAT. 0.1e0 is a DOUBLE."""
    text = literal(value)
    return text if "e" in text or float(np.float32(value)) == value else f"{text}e0"  # type: ignore[arg-type]
