"""C4.5's pessimistic estimates of the errors on new rows, by which it prunes."""

import math
from statistics import NormalDist
from typing import NamedTuple

from inductdb.jit import inlined, subroutine
from inductdb.learners.c45.training import RankedData
from inductdb.learners.c45.traversal import (
    N_CHILDREN,
    NEXT_CHILD,
    NODE,
    START,
    STOP,
    UNVISITED,
    NodeStack,
    TreeArrays,
    assign_branches,
    count_classes,
    descend,
    open_frame,
)

_TOLERANCE = 1e-9


class Confidence(NamedTuple):
    level: float  # the option `confidence`
    z: float  # a standard normal variable exceeds this with the probability `level`


def confidence_of(level: float) -> Confidence:
    return Confidence(level, NormalDist().inv_cdf(1 - level))


@subroutine
def estimated_errors(confidence: Confidence, weight: float, errors: float) -> float:
    """Return the upper confidence limit of a leaf's errors, given its total weight and its training errors.

    It is Wilson's limit with a continuity correction. With no errors it is the exact binomial limit, and between zero
    and one error it is interpolated.
    """
    if weight <= _TOLERANCE:
        return 0.0
    at_least_one, z = max(errors, 1.0), confidence.z
    limit = max(weight, at_least_one)
    if at_least_one + 0.5 < weight:
        rate = (at_least_one + 0.5) / weight
        spread = z * math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
        limit = weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight)
    if errors >= 1:
        return limit
    limit_without_errors: float = weight * (1 - confidence.level ** (1 / weight))
    return limit_without_errors + errors * (limit - limit_without_errors)


@inlined
def errors_if_raised(
    data: RankedData, tree: TreeArrays, stack: NodeStack, confidence: Confidence, parent_depth: int, subtree: int
) -> float:
    """Return the estimated errors of the node `subtree` if it took all the rows of the frame at `parent_depth`."""
    errors, depth = 0.0, parent_depth + 1
    open_frame(stack.frames[depth], subtree, stack.frames[parent_depth, START], stack.frames[parent_depth, STOP])
    while depth > parent_depth:
        frame = stack.frames[depth]
        n_children = tree.nodes[frame[NODE], N_CHILDREN]
        if not n_children:
            weight, training_errors = count_classes(data, stack, frame)
            errors += estimated_errors(confidence, weight, training_errors)
            depth -= 1
        elif frame[NEXT_CHILD] == UNVISITED:
            assign_branches(data, tree, stack, frame)
        elif frame[NEXT_CHILD] < n_children:
            descend(tree, stack, depth)
            depth += 1
        else:
            depth -= 1
    return errors
