"""The exact tree, which is built depth first by splitting each branch until its rules agree."""

from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.assembly import Assembler, Subtree
from inductdb.learners.aqdt.branching import Brancher, Subproblem
from inductdb.work import Work


def exact_tree(brancher: Brancher, assembler: Assembler, work: Work) -> Subtree | None:
    """Return the exact tree, or None if it needs more leaves than the plan allows."""
    plan = brancher.plan
    splits_left = max(tuning.SPLITS_PER_LEAF * plan.max_leaves, tuning.MIN_SPLITS)

    def build(problem: Subproblem, max_leaves: int) -> Subtree | None:
        nonlocal splits_left
        work.check()
        split = brancher.split(problem)
        if split is None:
            return assembler.leaf(problem)
        splits_left -= 1
        children: list[Subtree] = []
        child_leaves: dict[object, int] = {}  # the leaves of each child so far; children that may merge count once
        for branch, (_, subproblem) in enumerate(split.branches):
            # A child that is too large for the unused leaves may still merge with an equally large earlier one.
            unused_leaves = max_leaves - sum(child_leaves.values())
            child = build(subproblem, max([unused_leaves, *child_leaves.values()]))
            if child is None:
                return None
            children.append(child)
            child_leaves[child.signature if plan.compact else branch] = child.n_leaves
            if sum(child_leaves.values()) > max_leaves or splits_left < 0:
                return None
        subtree = assembler.inner_node(problem, split, children)
        return subtree if subtree.n_leaves <= max_leaves else None

    return build(brancher.root(), plan.max_leaves)
