"""The search for a small tree that agrees with the rules on enough rows: grow several, prune each, keep the best."""

import math
from collections.abc import Container, Iterator
from typing import NamedTuple

from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.assembly import Assembler, Subtree
from inductdb.learners.aqdt.branching import Brancher
from inductdb.learners.aqdt.growing import GREEDY, Grower, GrownNode, Lookahead
from inductdb.learners.common.pruning import Prunable
from inductdb.work import Work

_TOLERANCE = 1e-9


class _PrunedTree(NamedTuple):
    tree: Subtree
    assembler: Assembler
    errors: float


def small_tree(brancher: Brancher, work: Work) -> tuple[Subtree, Assembler, bool]:
    """Return the smallest tree found, the assembler that built it, and whether it agrees on enough rows.

    If no fidelity is asked for, or it is out of reach, this is the most faithful tree within the limit on leaves.
    """
    grower, root = Grower(brancher, work), brancher.root()
    max_errors = _max_errors(brancher, float(brancher.class_counts(root.rows).sum()))
    greedy = grower.grow(root, GREEDY, {})
    candidates = [_prune(greedy, max_errors, brancher)]
    for lookahead in _lookaheads(grower.effort_per_node * len(greedy.errors), _leaf_cost(greedy, max_errors)):
        candidates.append(_prune(grower.grow(root, lookahead, {}), max_errors, brancher))

    def preference(candidate: _PrunedTree) -> tuple[bool, float, int, float]:
        """Prefer a tree that answers at all, then one that meets the fidelity, then fewer leaves, then fewer errors."""
        n_leaves = candidate.tree.n_leaves
        return n_leaves == 0, max(candidate.errors, max_errors), n_leaves, candidate.errors

    best = min(candidates, key=preference)
    return best.tree, best.assembler, best.errors <= max_errors + _TOLERANCE


def _prune(grown: Prunable[GrownNode], max_errors: float, brancher: Brancher) -> _PrunedTree:
    """Prune a tree to the fewest leaves that make at most `max_errors`, and that do not leave every row unknown."""
    for n_leaves in range(grown.fewest_leaves(max_errors), len(grown.errors) + 1):
        assembler = Assembler(brancher)
        tree = _assemble(grown.node, set(grown.inner_nodes(n_leaves)), assembler, brancher)
        if tree.n_leaves:
            break
    return _PrunedTree(tree, assembler, grown.errors[n_leaves - 1])


def _lookaheads(greedy_effort: int, leaf_cost: float) -> list[Lookahead]:
    """Return a lookahead for each further tree to grow. The more work the greedy tree took, the fewer there are."""
    for max_effort, discrepancies, cost_factors in tuning.LOOKAHEADS:
        if greedy_effort <= max_effort:
            factors = cost_factors if leaf_cost else cost_factors[:1]  # every multiple of 0 gives the same tree
            return [Lookahead(tuning.TESTS_TRIED, discrepancies, factor * leaf_cost) for factor in factors]
    return []


def _max_errors(brancher: Brancher, n_rows: float) -> float:
    """Return the errors that the fidelity allows, less a margin for sampling error if the rows are a sample."""
    fidelity = 1.0 if brancher.plan.fidelity is None else brancher.plan.fidelity
    errors = (1 - fidelity) * n_rows
    unseen_per_row = brancher.rows.sampling_factor - 1
    return max(errors - tuning.SAMPLE_DEVIATIONS * math.sqrt(errors * unseen_per_row), 0.0)


def _leaf_cost(grown: Prunable[GrownNode], max_errors: float) -> float:
    """Estimate what a leaf is worth, as the mean errors saved by the last few leaves that the fidelity needs."""
    last = grown.fewest_leaves(max_errors) - 1
    first = max(last - tuning.LAST_LEAVES, 0)
    return float(grown.errors[first] - grown.errors[last]) / max(last - first, 1)


def _assemble(node: GrownNode, inner_nodes: Container[GrownNode], assembler: Assembler, brancher: Brancher) -> Subtree:
    """Return the subtree under a node, in which only `inner_nodes` keep their children."""
    if node.split is None or node not in inner_nodes:
        return assembler.leaf(node.problem)
    cells = brancher.cells[node.split.term]

    def branch_order(branch: tuple[int, GrownNode]) -> int:
        """Intervals are ordered by their lowest cell. Sets go by their highest, which puts "all other values" last."""
        mask, _ = branch
        return mask if cells.nominal else mask & -mask

    branches = sorted(_flatten_branches(node, inner_nodes, cells.everything), key=branch_order)
    split = node.split._replace(branches=[(mask, child.problem) for mask, child in branches])
    children = [_assemble(child, inner_nodes, assembler, brancher) for _, child in branches]
    return assembler.inner_node(node.problem, split, children)


def _flatten_branches(
    node: GrownNode, inner_nodes: Container[GrownNode], reaching: int
) -> Iterator[tuple[int, GrownNode]]:
    """Yield a node's branches within the cells `reaching`. A child that tests the same term gives its own instead."""
    assert node.split
    for (mask, _), child in zip(node.split.branches, node.children, strict=True):
        if child.split and child in inner_nodes and child.split.term == node.split.term:
            yield from _flatten_branches(child, inner_nodes, reaching & mask)
        else:
            yield reaching & mask, child
