"""A rule, or a node of a tree: a condition, an answer, and the training rows behind it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from inductdb.models.conditions import Condition, Term
from inductdb.models.spelling import Value

# Statistics of some rows. The question says what they are: the rows of each class, or the rows and their mean.
Counts = tuple[Any, ...]


@dataclass(frozen=True)
class Score:
    """How one attribute did on one of AQDT's criteria."""

    attribute: str
    criterion: str
    score: float
    survived: bool


@dataclass(frozen=True)
class Node:
    """A rule, or a node of a tree with the condition that leads into it."""

    condition: Condition
    label: Value | None
    children: tuple["Node", ...] = ()
    number: int = 0
    counts: Counts | None = None
    shares: tuple[float, ...] | None = None  # estimated from rules, where a leaf cannot tell classes apart
    scores: tuple[Score, ...] = ()

    @property
    def decides(self) -> bool:
        return not self.children and self.label is not None

    @property
    def tested(self) -> Term | None:
        return next((test.term for child in self.children for test in child.condition), None)

    @property
    def height(self) -> int:
        return max((1 + child.height for child in self.children), default=0)

    def walk(self, depth: int = -1) -> Iterator["Node"]:
        """This node and those below it, in reading order, down to a depth if one is given."""
        yield self
        for child in self.children if depth else ():
            yield from child.walk(depth - 1)

    def mapped(self, change: Callable[["Node"], "Node"]) -> "Node":
        """This node and those below it, each changed."""
        return replace(change(self), children=tuple(child.mapped(change) for child in self.children))

    def paths(self, above: Condition = ()) -> Iterator[tuple[Condition, "Node"]]:
        """Each leaf with all the tests on the way to it."""
        if not self.children:
            yield above + self.condition, self
        for child in self.children:
            yield from child.paths(above + self.condition)
