"""Putting a tree together from its leaves up. In compact mode, branches that decide alike become one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.learners.aqdt.branching import Brancher, Split, Subproblem, join
from inductdb.models import Node, Value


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
        self.narrowed = False  # whether LEGAL VALUES left a value that the rules accept without a branch

    def leaf(self, problem: Subproblem) -> Subtree:
        node = self._labelled(problem)
        if not problem.is_settled:
            if node.decides and self._shows_shares(problem):
                node = replace(node, shares=self._shares([problem]))
            if problem.at_depth_limit and self._brancher.candidates(problem):
                self.too_deep = True
            else:
                self.otherwise_unsure = True
        return Subtree(node, int(node.decides), (node.label,))

    def fork(self, problem: Subproblem, split: Split, children: list[Subtree]) -> Subtree:
        """A node with a child for each branch of a split, or that child alone if its test would decide nothing."""
        cells = self._brancher.cells[split.term]
        possible = self._brancher.possible(split.term)
        if possible != cells.everything:
            kept = [index for index, (mask, _) in enumerate(split.branches) if mask & possible]
            split = split._replace(branches=[split.branches[index] for index in kept])
            children = [children[index] for index in kept]
        masks = [mask & possible for mask, _ in split.branches]
        if self._brancher.plan.compact:
            joined = join(cells, masks, [child.shape for child in children])
            masks = [mask for mask, _ in joined]
            children = [self._as_one(split, children, members) for _, members in joined]
        if illegal := possible & ~self._brancher.allowed(split.term):
            accepted = (rule.untested.get(split.term, illegal) for rule in problem.rules if rule.label is not None)
            self.narrowed |= any(mask & illegal for mask in accepted)
        # Where the rules say unknown the tree may answer, unless that is to be kept.
        may_generalise = not (self._brancher.plan.keeps_unknown or self._brancher.plan.legal_only)
        takes_all = masks == [possible]
        if len(children) == 1 and (takes_all or (may_generalise and not children[0].node.children)):
            return children[0]
        branches = [(mask, child) for mask, child in zip(masks, children, strict=True) if child.leaves]
        if not branches:
            return Subtree(Node((), None), 0, (None,))
        nodes = tuple(replace(child.node, condition=cells.condition(mask)) for mask, child in branches)
        node = Node((), self._main_class(problem), nodes, scores=split.scores)
        outline = split.term, *((mask, child.shape) for mask, child in branches)
        shape = self._shapes.setdefault(outline, len(self._shapes))
        return Subtree(node, sum(child.leaves for child in children), shape)

    def _shows_shares(self, problem: Subproblem) -> bool:
        """Under FIDELITY every leaf is a little unsure, which is not worth saying of each."""
        plan = self._brancher.plan
        if self._brancher.estimate:
            return False
        return bool(plan.without) or (
            plan.fidelity is None and bool(np.count_nonzero(self._brancher.masses(problem)) > 1)
        )

    def _labelled(self, problem: Subproblem) -> Node:
        if not problem.rules:
            return Node((), None)
        if problem.is_settled:
            return Node((), problem.rules[0].label)
        return Node((), self._brancher.answer(problem))

    def _main_class(self, problem: Subproblem) -> Value | None:
        return self._brancher.labels[self._brancher.masses(problem)[:-1].argmax()]

    def _as_one(self, split: Split, children: list[Subtree], members: list[int]) -> Subtree:
        """Equal subtrees as one. Leaves that are unsure pool their shares."""
        first = children[members[0]]
        if first.node.children or not any(children[each].node.shares for each in members):
            return first
        shares = self._shares([split.branches[each][1] for each in members])
        return first._replace(node=replace(first.node, shares=shares))

    def _shares(self, problems: list[Subproblem]) -> tuple[float, ...]:
        masses = np.sum([self._brancher.masses(problem) for problem in problems], axis=0)[:-1]
        return tuple((masses / (masses.sum() or 1)).tolist())
