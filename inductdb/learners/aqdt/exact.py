"""The exact tree: depth first, each branch is split until its rules agree."""

from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.assembly import Assembler, Subtree
from inductdb.learners.aqdt.branching import Brancher, Subproblem
from inductdb.work import Work


def exact_tree(brancher: Brancher, assembler: Assembler, work: Work) -> Subtree | None:
    """The tree, or None if it does not fit in the leaves allowed."""
    plan = brancher.plan
    splits_left = max(tuning.SPLITS_PER_LEAF * plan.max_leaves, tuning.MIN_SPLITS)

    def subtree(problem: Subproblem, max_leaves: int) -> Subtree | None:
        nonlocal splits_left
        work.check()
        split = brancher.split(problem)
        if split is None:
            return assembler.leaf(problem)
        splits_left -= 1
        children: list[Subtree] = []
        leaves: dict[object, int] = {}  # of the children so far, counting once those that may merge
        for branch, (_, below) in enumerate(split.branches):
            # A child as large as an elder may yet merge with it.
            room = max([max_leaves - sum(leaves.values()), *leaves.values()])
            child = subtree(below, room)
            if child is None:
                return None
            children.append(child)
            leaves[child.shape if plan.compact else branch] = child.leaves
            if sum(leaves.values()) > max_leaves or splits_left < 0:
                return None
        fork = assembler.fork(problem, split, children)
        return fork if fork.leaves <= max_leaves else None

    return subtree(brancher.root(), plan.max_leaves)
