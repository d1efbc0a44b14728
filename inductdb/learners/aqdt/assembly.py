"""Building a model's nodes from the leaves up. In compact mode, branches with equal subtrees are merged."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb.learners.aqdt.branching import Brancher, Subproblem, TermSplit, merge_by_key
from inductdb.models import Node
from inductdb.sql_text import Value


class Subtree(NamedTuple):
    node: Node
    n_leaves: int  # not counting leaves that predict unknown
    signature: object  # equal for two subtrees that have the same tests and answers


class Assembler:
    """Builds the nodes of one tree, and notes where it is not exact. `Conversion` explains the three flags."""

    def __init__(self, brancher: Brancher) -> None:
        self._brancher = brancher
        # Each distinct subtree gets a number as its signature, so that comparing two does not walk them.
        self._signatures: dict[object, int] = {}
        self.too_deep = False
        self.unsettled = False
        self.narrowed = False

    def leaf(self, problem: Subproblem) -> Subtree:
        node = Node((), self._leaf_label(problem))
        if not problem.is_settled:
            if node.decides and self._shows_shares(problem):
                node = replace(node, shares=self._class_shares([problem]))
            if problem.at_depth_limit and self._brancher.candidate_terms(problem):
                self.too_deep = True
            else:
                self.unsettled = True
        return Subtree(node, int(node.decides), (node.label,))

    def inner_node(self, problem: Subproblem, split: TermSplit, children: list[Subtree]) -> Subtree:
        """Return a node with a child for each branch of a split, or just the child if the test would decide nothing."""
        plan, cells = self._brancher.plan, self._brancher.cells[split.term]
        possible = self._brancher.possible_cells(split.term)
        if possible != cells.everything:
            kept = [index for index, (mask, _) in enumerate(split.branches) if mask & possible]
            split = split._replace(branches=[split.branches[index] for index in kept])
            children = [children[index] for index in kept]
        masks = [mask & possible for mask, _ in split.branches]
        if plan.compact:
            merged = merge_by_key(cells, masks, [child.signature for child in children])
            masks = [mask for mask, _ in merged]
            children = [self._merge_children(split, children, members) for _, members in merged]
        if illegal := possible & ~self._brancher.allowed_cells(split.term):
            accepted = (rule.untested.get(split.term, illegal) for rule in problem.rules if rule.label is not None)
            self.narrowed |= any(mask & illegal for mask in accepted)

        if len(children) == 1:
            # Where the rules say unknown, the tree may give an answer, unless the user wants those rows kept unknown.
            may_generalise = not (plan.keeps_unknown or plan.legal_only)
            is_leaf = not children[0].node.children
            if masks == [possible] or (may_generalise and is_leaf):
                return children[0]
        branches = [(mask, child) for mask, child in zip(masks, children, strict=True) if child.n_leaves]
        if not branches:
            return Subtree(Node((), None), 0, (None,))
        nodes = tuple(replace(child.node, condition=cells.condition(mask)) for mask, child in branches)
        node = Node((), self._majority_class(problem), nodes, scores=split.scores)
        structure = split.term, *((mask, child.signature) for mask, child in branches)
        signature = self._signatures.setdefault(structure, len(self._signatures))
        return Subtree(node, sum(child.n_leaves for child in children), signature)

    def _shows_shares(self, problem: Subproblem) -> bool:
        """Whether a leaf that rules of several classes reach should list the share of each class."""
        plan = self._brancher.plan
        if not self._brancher.leaves.has_shares:
            return False
        if plan.without:
            return True
        # Under FIDELITY nearly every leaf is a little mixed, which is not worth saying of each.
        return plan.fidelity is None and bool(np.count_nonzero(self._brancher.class_masses(problem)) > 1)

    def _leaf_label(self, problem: Subproblem) -> Value | None:
        if not problem.rules:
            return None
        if problem.is_settled:
            return problem.rules[0].label
        return self._brancher.leaf_answer(problem)

    def _majority_class(self, problem: Subproblem) -> Value | None:
        return self._brancher.leaves.labels[self._brancher.class_masses(problem)[:-1].argmax()]

    def _merge_children(self, split: TermSplit, children: list[Subtree], members: list[int]) -> Subtree:
        """Return one subtree for the equal children with these indexes. Mixed leaves pool their class shares."""
        first = children[members[0]]
        if first.node.children or not any(children[member].node.shares for member in members):
            return first
        shares = self._class_shares([split.branches[member][1] for member in members])
        return first._replace(node=replace(first.node, shares=shares))

    def _class_shares(self, problems: list[Subproblem]) -> tuple[float, ...]:
        masses = np.sum([self._brancher.class_masses(problem) for problem in problems], axis=0)[:-1]
        return tuple((masses / (masses.sum() or 1)).tolist())
