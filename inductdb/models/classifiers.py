"""Rulefamilies and trees. Both decide alike: of the branches of a node, the first that matches is taken."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Self

from inductdb.models.attributes import Attribute, Model, Target
from inductdb.models.cells import cells_of, merged
from inductdb.models.conditions import Condition, Term, terms_of
from inductdb.models.spelling import Value

Counts = tuple[int, ...]  # training rows of each of the target's classes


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

    def walk(self, depth: int = -1) -> Iterator["Node"]:
        """This node and those below it, in reading order, down to a depth if one is given."""
        yield self
        for child in self.children if depth else ():
            yield from child.walk(depth - 1)

    def paths(self, above: Condition = ()) -> Iterator[tuple[Condition, "Node"]]:
        """Each leaf with all the tests on the way to it."""
        if not self.children:
            yield above + self.condition, self
        for child in self.children:
            yield from child.paths(above + self.condition)


@dataclass(frozen=True)
class Classifier(Model):
    root: Node

    @cached_property
    def leaves(self) -> tuple[Node, ...]:
        """The nodes that give a class: a tree's leaves, or all the rules."""
        return tuple(node for node in self.root.walk() if node.decides)

    @property
    def size(self) -> int:
        return len(self.leaves)

    @property
    def conditions(self) -> int:
        return sum(len(terms_of(path)) for path, _ in self.root.paths())

    @cached_property
    def used(self) -> dict[str, Attribute]:
        """The attributes that some test reads, by name."""
        names = {name for node in self.root.walk() for test in node.condition for name in test.term.columns}
        return {attribute.name: attribute for attribute in self.attributes if attribute.name in names}

    def outcome(self, node: Node) -> tuple[int, int] | tuple[None, None]:
        """The training rows at a node that its class gets right and wrong."""
        if node.counts is None:
            return None, None
        correct = 0 if node.label is None else node.counts[self.target.values.index(node.label)]
        return correct, sum(node.counts) - correct

    def confidence(self, node: Node) -> float | None:
        if node.counts and any(node.counts):
            return node.counts[self.target.values.index(node.label)] / sum(node.counts)
        return None if node.shares is None else node.shares[self.target.values.index(node.label)]

    def widened(self) -> Self:
        """This model with a zero in its counts and shares for each class that the target has gained."""
        classes = len(self.target.values)

        def widen(node: Node) -> Node:
            counts = node.counts and node.counts + (0,) * (classes - len(node.counts))
            shares = node.shares and node.shares + (0.0,) * (classes - len(node.shares))
            return replace(node, children=tuple(map(widen, node.children)), counts=counts, shares=shares)

        return replace(self, root=widen(self.root))

    def counted(self, stopped: Mapping[tuple[int, Value], int]) -> Self:
        """This model with new counts, given the rows of each class that stop at each node's number."""
        target = self.target.including([label for _, label in stopped])

        def recount(node: Node) -> Node:
            children = tuple(map(recount, node.children))
            own = [stopped.get((node.number, label), 0) for label in target.values]
            counts = tuple(map(sum, zip(own, *(child.counts or () for child in children), strict=True)))
            return replace(node, children=children, counts=counts)

        root = recount(self.root)
        model = replace(self, target=replace(target, rows=root.counts or ()), root=root)
        return model if target == self.target else model.widened()


@dataclass(frozen=True)
class RuleFamily(Classifier):
    """Ordered rules, held as the children of a root numbered 0. A last rule with no tests is the ELSE."""

    kind = "rules"

    @classmethod
    def of(cls, attributes: tuple[Attribute, ...], target: Target, rules: list[Node]) -> Self:
        numbered = tuple(replace(rule, number=number) for number, rule in enumerate(rules, 1))
        return cls(attributes, target, Node((), None, numbered))

    @property
    def rules(self) -> tuple[Node, ...]:
        return self.root.children


@dataclass(frozen=True)
class Tree(Classifier):
    """Nodes numbered from 1 in reading order. A row that no branch takes is unknown."""

    kind = "tree"

    @classmethod
    def of(cls, attributes: tuple[Attribute, ...], target: Target, root: Node) -> Self:
        numbers = count(1)

        def numbered(node: Node) -> Node:
            number = next(numbers)
            return replace(node, number=number, children=tuple(map(numbered, node.children)))

        return cls(attributes, target, numbered(root))

    def as_rules(self) -> RuleFamily:
        """A rule for each leaf, with one set or interval for each term. Branches never overlap, so order is free."""
        paths = [(path, leaf) for path, leaf in self.root.paths() if leaf.decides]
        cells = cells_of((path for path, _ in paths), self.attributes)
        rules = [Node(merged(path, cells), leaf.label, counts=leaf.counts) for path, leaf in paths]
        return RuleFamily.of(self.attributes, self.target, rules)
