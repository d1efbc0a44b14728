"""What someone should know of a tree that was just made from rules."""

from collections.abc import Iterator
from dataclasses import replace

from inductdb import limits
from inductdb.learners.aqdt import convert
from inductdb.learners.aqdt.plan import Plan
from inductdb.models import RuleFamily, identifier
from inductdb.statements.aqdt.measuring import Measured
from inductdb.wording import how_many, listed
from inductdb.work import Work

_MIN_EMPTY, _EMPTY_SHARE = 3, 0.25  # of the leaves, for a smaller tree to be worth growing and telling of


def remarks(made: Measured, family: RuleFamily, plan: Plan, work: Work) -> Iterator[str]:
    rows = "all rows" if plan.keeps_unknown else "the rows that the rules classify"
    measured = "unknown without rows" if made.fidelity is None else f"{made.fidelity:.6g} on {rows}"
    if family.target.predicts_number:
        measured += " (the share with just the same estimate)"
    if plan.fidelity is None and not made.is_exact:
        yield from (f"the tree is not exact{each}; its fidelity is {measured}" for each in _causes(made, family, plan))
    elif made.falls_short(plan):
        yield f"the fidelity is only {made.fidelity:.6g}: no tree was found that does better{_bounds(plan)}"
    elif made.dataset is None and not made.is_exact:
        yield "the tree was grown on rows drawn from the rules' stored counts, so its true fidelity is unknown"
    if plan.keeps_unknown and made.conversion.unsettled:
        yield "the tree is not exact, so it may guess for a new row that the rules leave unknown"
    elif made.guessed:
        yield (
            f"the tree guesses for {how_many(made.guessed, 'row')} that the rules leave unknown; "
            "KEEP UNKNOWN leaves them so"
        )
    empty = made.tree.empty_leaves
    if plan.fidelity is None and made.is_exact and empty >= max(_MIN_EMPTY, _EMPTY_SHARE * made.tree.size):
        small = work.aside(lambda: convert(family, replace(plan, fidelity=1.0), made.dataset, work)).tree
        if small.size < made.tree.size:
            yield (
                f"no row reaches {empty:,} of the {made.tree.size:,} leaves; FIDELITY 1 gives a tree with "
                f"{small.size:,} that agrees on these rows"
            )


def _causes(made: Measured, family: RuleFamily, plan: Plan) -> Iterator[str]:
    conversion = made.conversion
    if conversion.too_large:
        yield f", since that would take more than {how_many(plan.max_leaves, 'leaf', 'leaves')} (MAX LEAVES)"
    if conversion.too_deep:
        yield f", since that would take more than {limits.TREE_DEPTH} levels, the limit on depth"
    if conversion.unsettled and not plan.without.isdisjoint(family.inputs):
        guess = "a mean estimate" if family.target.predicts_number else "the likeliest class"
        yield f": without {_unmeasured(plan)}, some leaves give {guess}"
    if conversion.narrowed and made.agreement != 1:
        yield ": under LEGAL VALUES, a missing or unseen value is unknown"


def _bounds(plan: Plan) -> str:
    without = f", without {_unmeasured(plan)}" if plan.without else ""
    return (
        f" with at most {how_many(plan.max_leaves, 'leaf', 'leaves')}{without}{', on legal values' * plan.legal_only}"
    )


def _unmeasured(plan: Plan) -> str:
    return listed(map(identifier, sorted(plan.without)))
