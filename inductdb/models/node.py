"""A rule, or a node of a tree: a condition, an answer, and the training rows behind it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from inductdb.models.conditions import Condition
from inductdb.models.terms import Term
from inductdb.sql_text import Value

# The statistics of some rows. The task defines them: the number of rows of each class, or `MeanCounts`.
Counts = tuple[Any, ...]


@dataclass(frozen=True)
class CriterionScore:
    """One attribute's score on one of AQDT's criteria, and whether it stayed a candidate for the node's split."""

    attribute: str
    criterion: str
    score: float
    survived: bool


@dataclass(frozen=True)
class Node:
    """A rule, or a node of a tree.

    condition
        The rule's condition, or that of the branch which leads into the node.
    label
        Its answer: a class or an estimate. None means that it has none.
    number
        Its number within the model, as users see it.
    counts
        The statistics of the training rows that reach it, or None if they were not counted.
    shares
        In a tree made from rules, the share of each class at a leaf that cannot tell the classes apart.
    scores
        In a tree made from rules, how the attributes that competed for this node's split scored.
    """

    condition: Condition
    label: Value | None
    children: tuple["Node", ...] = ()
    number: int = 0
    counts: Counts | None = None
    shares: tuple[float, ...] | None = None
    scores: tuple[CriterionScore, ...] = ()

    @property
    def decides(self) -> bool:
        """Whether it is a rule or a leaf that gives an answer."""
        return not self.children and self.label is not None

    @property
    def tested(self) -> Term | None:
        """The term on which the node splits, or None for a leaf."""
        return next((test.term for child in self.children for test in child.condition), None)

    @property
    def height(self) -> int:
        return max((1 + child.height for child in self.children), default=0)

    def walk(self, depth: int = -1) -> Iterator["Node"]:
        """Yield this node and those below it in reading order, down to a depth if one is given."""
        yield self
        if depth != 0:
            for child in self.children:
                yield from child.walk(depth - 1)

    def map_nodes(self, change: Callable[["Node"], "Node"]) -> "Node":
        """Return this subtree with a function applied to each of its nodes."""
        return replace(change(self), children=tuple(child.map_nodes(change) for child in self.children))

    def paths(self, above: Condition = ()) -> Iterator[tuple[Condition, "Node"]]:
        """Yield each leaf with all the tests on the way to it."""
        if not self.children:
            yield above + self.condition, self
        for child in self.children:
            yield from child.paths(above + self.condition)
