"""Optimal pruning of a tree to a given number of leaves, by dynamic programming from the leaves up."""

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from inductdb.arrays import Floats, Ints

T = TypeVar("T")
_TOLERANCE = 1e-9


class Prunable(Generic[T]):
    """A subtree, with the best way to prune it to each number of leaves.

    node
        Whatever the caller uses to identify the subtree's root.
    errors
        errors[k] is the fewest errors that the subtree can make with at most k + 1 leaves.
    """

    def __init__(
        self,
        node: T,
        leaf_errors: float,
        children: Sequence["Prunable[T]"],
        max_leaves: int,
        unrouted_errors: float = 0.0,
    ) -> None:
        """`leaf_errors` are the node's errors as a leaf. `unrouted_errors` are those on rows that no child takes."""
        self.node, self.children, self._leaf_errors = node, children, leaf_errors
        # Each child needs one leaf, and any further leaves are "spare". _allotments[c][k] is how many spare leaves
        # child c gets when it and the children before it have k between them.
        self._allotments: list[Ints] = []
        max_length = max(max_leaves - len(children) + 1, 0)
        errors_by_spare = np.array([unrouted_errors])
        for child in children:
            errors_by_spare, allotment = _best_allotment(errors_by_spare, child.errors)
            errors_by_spare = errors_by_spare[:max_length]
            self._allotments.append(allotment[:max_length])
        if children:
            too_few_leaves_to_split = np.full(len(children) - 1, leaf_errors)
            errors = np.concatenate([too_few_leaves_to_split, errors_by_spare])
        else:
            errors = np.array([leaf_errors])
        self.errors: Floats = np.minimum(errors[:max_leaves], leaf_errors)

    def fewest_leaves(self, max_errors: float) -> int:
        """Return the fewest leaves that make at most `max_errors`, or that come as close to it as is possible."""
        reachable_errors = max(max_errors, self.errors[-1])
        return int((self.errors <= reachable_errors + _TOLERANCE).argmax()) + 1

    def inner_nodes(self, max_leaves: int) -> Iterator[T]:
        """Yield the nodes that keep their children in the best tree with at most `max_leaves` leaves."""
        n_leaves = min(max_leaves, len(self.errors))
        if self.errors[n_leaves - 1] >= self._leaf_errors - _TOLERANCE:
            return
        yield self.node
        spare = n_leaves - len(self.children)
        for child, allotment in zip(reversed(self.children), reversed(self._allotments), strict=True):
            child_spare = int(allotment[spare])
            yield from child.inner_nodes(child_spare + 1)
            spare -= child_spare


def _best_allotment(earlier: Floats, child: Floats) -> tuple[Floats, Ints]:
    """Return, for each k, the minimum of earlier[k - j] + child[j], and the j that gives it."""
    size = len(earlier) + len(child) - 1
    errors, allotment = np.full(size, np.inf), np.zeros(size, dtype=np.int32)
    # Python loops over the shorter array, and NumPy over the longer.
    is_child_shorter = len(child) <= len(earlier)
    shorter, longer = (child, earlier) if is_child_shorter else (earlier, child)
    for offset, shorter_errors in enumerate(shorter):
        sums, window = longer + shorter_errors, slice(offset, offset + len(longer))
        improved = np.flatnonzero(sums < errors[window])
        errors[window][improved] = sums[improved]
        allotment[window][improved] = offset if is_child_shorter else improved
    return errors, allotment
