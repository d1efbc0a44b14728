"""The smallest tree found that agrees with the rules on enough rows: several are grown, and each is cut back."""

import math
from collections.abc import Container, Iterator
from typing import NamedTuple

from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.assembly import Assembler, Subtree
from inductdb.learners.aqdt.branching import Brancher
from inductdb.learners.aqdt.growing import GREEDY, Grower, Grown, Search
from inductdb.learners.common.pruning import Prunable
from inductdb.work import Work


class _Candidate(NamedTuple):
    tree: Subtree
    assembler: Assembler
    errors: float


def small_tree(brancher: Brancher, work: Work) -> tuple[Subtree, Assembler, bool]:
    """With no fidelity asked, or one out of reach, it is the most faithful that fits in the leaves allowed.

    Also returns whether it agrees on enough rows.
    """
    grower, root = Grower(brancher, work), brancher.root()
    allowed = _allowed_errors(brancher, float(brancher.counts(root.rows).sum()))
    greedy = grower.grow(root, GREEDY, {})
    searches = _searches(grower.effort * len(greedy.errors), _last_saving(greedy, allowed))
    candidates = [
        _cut_back(each, allowed, brancher) for each in (greedy, *(grower.grow(root, s, {}) for s in searches))
    ]
    best = min(
        candidates, key=lambda each: (not each.tree.leaves, max(each.errors, allowed), each.tree.leaves, each.errors)
    )
    return best.tree, best.assembler, best.errors <= allowed + 1e-9


def _cut_back(grown: Prunable[Grown], allowed: float, brancher: Brancher) -> _Candidate:
    """A tree that leaves every row unknown is no tree, however well it agrees."""
    for leaves in range(grown.fewest_leaves(allowed), len(grown.errors) + 1):
        assembler = Assembler(brancher)
        tree = _assembled(grown.node, set(grown.forks(leaves)), assembler, brancher)
        if tree.leaves:
            break
    return _Candidate(tree, assembler, grown.errors[leaves - 1])


def _searches(effort: int, price: float) -> list[Search]:
    """As thorough as the effort of the greedy tree allows."""
    for most_effort, detours, factors in tuning.SEARCHES:
        if effort <= most_effort:
            return [Search(tuning.TRIES, detours, factor * price) for factor in (factors if price else factors[:1])]
    return []


def _allowed_errors(brancher: Brancher, rows: float) -> float:
    """A sample gets a margin for its luck."""
    errors = (1 - (1.0 if brancher.plan.fidelity is None else brancher.plan.fidelity)) * rows
    unseen = max(float(brancher.rows.weights.max(initial=1)) - 1, 0.0)
    return max(errors - tuning.SAMPLE_DEVIATIONS * math.sqrt(errors * unseen), 0.0)


def _last_saving(grown: Prunable[Grown], allowed: float) -> float:
    """The errors that each of the last few leaves saves, which is what a leaf is worth."""
    last = grown.fewest_leaves(allowed) - 1
    first = max(last - tuning.LAST_LEAVES, 0)
    return float(grown.errors[first] - grown.errors[last]) / max(last - first, 1)


def _assembled(node: Grown, forks: Container[Grown], assembler: Assembler, brancher: Brancher) -> Subtree:
    if node.split is None or node not in forks:
        return assembler.leaf(node.problem)
    cells = brancher.cells[node.split.term]
    # Intervals go upwards, and the branch for all other values stands last.
    branches = sorted(_branches(node, forks, cells.everything), key=lambda b: b[0] if cells.nominal else b[0] & -b[0])
    split = node.split._replace(branches=[(mask, child.problem) for mask, child in branches])
    return assembler.fork(node.problem, split, [_assembled(child, forks, assembler, brancher) for _, child in branches])


def _branches(node: Grown, forks: Container[Grown], within: int) -> Iterator[tuple[int, Grown]]:
    """A node's branches, where tests of one term in a row are one fork."""
    assert node.split
    for (mask, _), child in zip(node.split.branches, node.children, strict=True):
        if child.split and child in forks and child.split.term == node.split.term:
            yield from _branches(child, forks, within & mask)
        else:
            yield within & mask, child
