"""The approximate tree: the leaf whose split sets the most rows right is split next, while leaves remain."""

from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

import numpy as np

from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.assembly import Assembler, Subtree
from inductdb.learners.aqdt.branching import Brancher, Split, Subproblem, adjacent
from inductdb.models.cells import Cells
from inductdb.work import Work


@dataclass
class _GrowingNode:
    problem: Subproblem
    split: Split | None = None  # set with the children
    children: tuple["_GrowingNode", ...] = ()


def best_first_tree(brancher: Brancher, assembler: Assembler, work: Work) -> Subtree:
    root, most_leaves = _GrowingNode(brancher.root()), brancher.plan.max_leaves
    frontier: list[tuple[float, int, _GrowingNode, Split]] = []
    serial = count()  # of equal splits, the earlier goes first

    def offer(node: _GrowingNode) -> None:
        if (errors := _errors(brancher, node.problem)) and (split := brancher.split(node.problem)):
            split = _with_fewer_branches(brancher, split, most_leaves)
            set_right = errors - sum(_errors(brancher, below) for _, below in split.branches)
            worth = set_right + tuning.PROMISE_OF_ERRORS * errors
            heappush(frontier, (-worth, next(serial), node, split))

    offer(root)
    leaves = 1
    while frontier and leaves < most_leaves:
        work.check()
        _, _, node, split = heappop(frontier)
        most_branches = most_leaves - leaves + 1
        split = _with_fewer_branches(brancher, split, most_branches)
        if len(split.branches) <= most_branches:
            leaves += len(split.branches) - 1
            node.split, node.children = split, tuple(_GrowingNode(below) for _, below in split.branches)
            for child in node.children:
                offer(child)
    return _assembled(root, assembler)


def _assembled(node: _GrowingNode, assembler: Assembler) -> Subtree:
    if node.split is None:
        return assembler.leaf(node.problem)
    return assembler.fork(node.problem, node.split, [_assembled(child, assembler) for child in node.children])


def _errors(brancher: Brancher, problem: Subproblem) -> float:
    """The weight on which a leaf here would differ from the rules. Where rows are known, only they count."""
    if brancher.has_rows and not len(problem.rows):
        return 0.0
    masses = brancher.masses(problem)
    return float(masses.sum() - masses.max())


def _with_fewer_branches(brancher: Brancher, split: Split, most: int) -> Split:
    """A split whose branches that no row reaches, and then its lightest down to `most`, have joined a neighbour."""
    cells, branches = brancher.cells[split.term], dict(enumerate(split.branches))

    def load(branch: int) -> float:
        _, problem = branches[branch]
        return len(problem.rows) if brancher.has_rows else sum(rule.mass for rule in problem.rules)

    for branch in sorted(branches, key=load):
        if load(branch) and len(branches) <= most:
            break
        host = _most_alike_neighbour(branch, branches, cells)
        if host is not None:
            (mask, problem), (host_mask, host_problem) = branches.pop(branch), branches[host]
            rows = np.concatenate([host_problem.rows, problem.rows])
            branches[host] = host_mask | mask, host_problem._replace(rows=rows)
    return split._replace(branches=list(branches.values()))


def _most_alike_neighbour(branch: int, branches: dict[int, tuple[int, Subproblem]], cells: Cells) -> int | None:
    """Of the branches that one could join, that whose rules differ least from its own."""
    mask, problem = branches[branch]
    numbers = {rule.number for rule in problem.rules}
    differences = {
        other: len(numbers ^ {rule.number for rule in other_problem.rules})
        for other, (other_mask, other_problem) in branches.items()
        if other != branch and (cells.nominal or adjacent(cells, mask, other_mask))
    }
    return min(differences, key=differences.__getitem__, default=None)
