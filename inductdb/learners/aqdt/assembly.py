"""Putting a tree together from its leaves up. In compact mode, branches that decide alike become one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.learners.aqdt.branching import Brancher, Split, Subproblem, join
from inductdb.models import Node


class Subtree(NamedTuple):
    node: Node
    leaves: int
    shape: object  # equal for subtrees that decide alike


class Assembler:
    def __init__(self, brancher: Brancher) -> None:
        self._brancher = brancher
        self._shapes: dict[object, int] = {}  # a number for each, so that comparing two does not walk them
        self.too_deep = False  # whether the limit on depth left some leaf unsure
        self.otherwise_unsure = False  # whether anything else did

    def leaf(self, problem: Subproblem) -> Subtree:
        node = self._labelled(problem)
        if not problem.is_settled:
            node = replace(node, shares=self._shares([problem]))
            if problem.at_depth_limit and self._brancher.candidates(problem):
                self.too_deep = True
            else:
                self.otherwise_unsure = True
        return Subtree(node, 1, (node.label,))

    def fork(self, problem: Subproblem, split: Split, children: list[Subtree]) -> Subtree:
        """A node with a child for each branch of a split, or that child alone if its test would decide nothing."""
        cells = self._brancher.cells[split.term]
        masks = [mask for mask, _ in split.branches]
        if self._brancher.plan.compact:
            joined = join(cells, masks, [child.shape for child in children])
            masks = [mask for mask, _ in joined]
            children = [self._as_one(split, children, members) for _, members in joined]
        if len(children) == 1 and (masks[0] == cells.everything or not children[0].node.children):
            return children[0]
        branches = list(zip(masks, children, strict=True))
        nodes = tuple(replace(child.node, condition=cells.condition(mask)) for mask, child in branches)
        node = replace(self._labelled(problem), children=nodes, scores=split.scores)
        outline = split.term, *((mask, child.shape) for mask, child in branches)
        shape = self._shapes.setdefault(outline, len(self._shapes))
        return Subtree(node, sum(child.leaves for child in children), shape)

    def _labelled(self, problem: Subproblem) -> Node:
        if not problem.rules:
            return Node((), None)
        if problem.is_settled:
            return Node((), problem.rules[0].label)
        return Node((), self._brancher.family.target.values[self._brancher.masses(problem).argmax()])

    def _as_one(self, split: Split, children: list[Subtree], members: list[int]) -> Subtree:
        """Equal subtrees as one. Leaves that are unsure pool their shares."""
        first = children[members[0]]
        if first.node.children or not any(children[each].node.shares for each in members):
            return first
        shares = self._shares([split.branches[each][1] for each in members])
        return first._replace(node=replace(first.node, shares=shares))

    def _shares(self, problems: list[Subproblem]) -> tuple[float, ...]:
        masses = np.sum([self._brancher.masses(problem) for problem in problems], axis=0)
        return tuple((masses / (masses.sum() or 1)).tolist())
