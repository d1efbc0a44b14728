"""C4.5's estimates of errors on new rows, by which it prunes."""

import math
from statistics import NormalDist
from typing import NamedTuple

from inductdb.jit import inlined, subroutine
from inductdb.learners.c45.training import TrainingData
from inductdb.learners.c45.traversal import (
    CHILDREN,
    NEXT,
    NODE,
    START,
    STOP,
    UNVISITED,
    Stack,
    TreeArrays,
    deal,
    descend,
    open_frame,
    weigh,
)

_ROUNDING = 1e-9


class Confidence(NamedTuple):
    level: float
    deviations: float  # past which a normal distribution has that share


def confidence_of(level: float) -> Confidence:
    return Confidence(level, NormalDist().inv_cdf(1 - level))


@subroutine
def estimated_errors(confidence: Confidence, rows: float, errors: float) -> float:
    """The upper limit of a leaf's errors at the chosen confidence.

    It is Wilson's with a correction for continuity. For no error it is the exact one, and up to one error it is
    interpolated.
    """
    if rows <= _ROUNDING:
        return 0.0
    at_least_one, z = max(errors, 1.0), confidence.deviations
    limit = max(rows, at_least_one)
    if at_least_one + 0.5 < rows:
        rate = (at_least_one + 0.5) / rows
        spread = z * math.sqrt(rate * (1 - rate) / rows + z * z / (4 * rows * rows))
        limit = rows * (rate + z * z / (2 * rows) + spread) / (1 + z * z / rows)
    if errors >= 1:
        return limit
    faultless: float = rows * (1 - confidence.level ** (1 / rows))
    return faultless + errors * (limit - faultless)


@inlined
def errors_if_raised(
    data: TrainingData, tree: TreeArrays, stack: Stack, confidence: Confidence, top: int, subtree: int
) -> float:
    """The errors estimated for a subtree that took all the rows of the frame at the depth `top`."""
    errors, depth = 0.0, top + 1
    open_frame(stack.frames[depth], subtree, stack.frames[top, START], stack.frames[top, STOP])
    while depth > top:
        frame = stack.frames[depth]
        children = tree.nodes[frame[NODE], CHILDREN]
        if not children:
            load, wrong = weigh(data, stack, frame)
            errors += estimated_errors(confidence, load, wrong)
            depth -= 1
        elif frame[NEXT] == UNVISITED:
            deal(data, tree, stack, frame)
        elif frame[NEXT] < children:
            descend(tree, stack, depth)
            depth += 1
        else:
            depth -= 1
    return errors
