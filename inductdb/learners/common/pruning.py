"""The best way to cut a tree back to a number of leaves, by dynamic programming."""

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from inductdb.arrays import Floats, Ints

T = TypeVar("T")
_ROUNDING = 1e-9


class Prunable(Generic[T]):
    """A subtree. `errors[k]` is the least that it can make with k + 1 leaves or fewer."""

    def __init__(
        self, node: T, as_leaf: float, children: Sequence["Prunable[T]"], max_leaves: int, lost: float = 0.0
    ) -> None:
        """`lost` are the errors on the rows that no child takes."""
        self.node, self.children, self._as_leaf = node, children, as_leaf
        self._shares: list[Ints] = []  # of each child, in the spare leaves that it and its elders have
        together = np.array([lost])  # by the leaves beyond one for each child
        for child in children:
            together, shares = _best_sharing(together, child.errors, max(max_leaves - len(children) + 1, 0))
            self._shares.append(shares)
        forked = [np.full(max(len(children) - 1, 0), as_leaf), together] if children else [np.array([as_leaf])]
        self.errors: Floats = np.minimum(np.concatenate(forked)[:max_leaves], as_leaf)

    def fewest_leaves(self, errors: float) -> int:
        """That make no more errors than these, or else as few as can be."""
        return int((self.errors <= max(errors, self.errors[-1]) + _ROUNDING).argmax()) + 1

    def forks(self, leaves: int) -> Iterator[T]:
        """The nodes that keep their children in the best tree with at most so many leaves."""
        leaves = min(leaves, len(self.errors))
        if self.errors[leaves - 1] >= self._as_leaf - _ROUNDING:
            return
        yield self.node
        spare = leaves - len(self.children)
        for child, shares in zip(reversed(self.children), reversed(self._shares), strict=True):
            own = int(shares[spare])
            yield from child.forks(own + 1)
            spare -= own


def _best_sharing(elders: Floats, child: Floats, most: int) -> tuple[Floats, Ints]:
    """For each number of spare leaves, the least errors of both together, and how many of them the child gets."""
    size = len(elders) + len(child) - 1
    errors, shares = np.full(size, np.inf), np.zeros(size, dtype=np.int32)
    is_child_shorter = len(child) <= len(elders)
    shorter, longer = (child, elders) if is_child_shorter else (elders, child)
    for given, own in enumerate(shorter):
        sums, places = longer + own, slice(given, given + len(longer))
        better = np.flatnonzero(sums < errors[places])
        errors[places][better] = sums[better]
        shares[places][better] = given if is_child_shorter else better
    return errors[:most], shares[:most]
