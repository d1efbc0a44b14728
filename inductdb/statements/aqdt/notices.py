"""The notices that tell a user where a new tree differs from the rules that it was made from."""

from collections.abc import Iterator
from dataclasses import replace

from inductdb import limits
from inductdb.learners.aqdt import convert
from inductdb.learners.aqdt.plan import Plan
from inductdb.models import RuleFamily
from inductdb.sql_text import identifier
from inductdb.statements.aqdt.fidelity import MeasuredTree
from inductdb.wording import how_many, listed
from inductdb.work import Work

# A smaller tree is tried and suggested if no row reaches at least this number and this share of the leaves.
_MIN_EMPTY_LEAVES = 3
_MIN_EMPTY_SHARE = 0.25


def tree_notices(measured: MeasuredTree, family: RuleFamily, plan: Plan, work: Work) -> Iterator[str]:
    rows = "all rows" if plan.keeps_unknown else "the rows that the rules classify"
    fidelity = "unknown without rows" if measured.fidelity is None else f"{measured.fidelity:.6g} on {rows}"
    if family.target.predicts_number:
        fidelity += " (the share with just the same estimate)"
    if plan.fidelity is None and not measured.is_exact:
        for cause in _causes_of_inexactness(measured, family, plan):
            yield f"the tree is not exact{cause}; its fidelity is {fidelity}"
    elif measured.falls_short(plan):
        yield f"the fidelity is only {measured.fidelity:.6g}: no tree was found that does better {_limits(plan)}"
    elif measured.dataset is None and not measured.is_exact:
        yield "the tree was grown on rows drawn from the rules' stored counts, so its true fidelity is unknown"
    if plan.keeps_unknown and measured.conversion.unsettled:
        yield "the tree is not exact, so it may guess for a new row that the rules leave unknown"
    elif measured.guessed:
        yield (
            f"the tree guesses for {how_many(measured.guessed, 'row')} that the rules leave unknown; "
            "KEEP UNKNOWN leaves them so"
        )
    n_empty = measured.tree.empty_leaves
    has_many_empty_leaves = n_empty >= max(_MIN_EMPTY_LEAVES, _MIN_EMPTY_SHARE * measured.tree.size)
    if plan.fidelity is None and measured.is_exact and has_many_empty_leaves:
        small = work.run_in_thread(lambda: convert(family, replace(plan, fidelity=1.0), measured.dataset, work)).tree
        if small.size < measured.tree.size:
            yield (
                f"no row reaches {n_empty:,} of the {measured.tree.size:,} leaves; FIDELITY 1 gives a tree with "
                f"{small.size:,} that agrees on these rows"
            )


def _causes_of_inexactness(measured: MeasuredTree, family: RuleFamily, plan: Plan) -> Iterator[str]:
    conversion = measured.conversion
    if conversion.too_large:
        yield f", since that would take more than {how_many(plan.max_leaves, 'leaf', 'leaves')} (MAX LEAVES)"
    if conversion.too_deep:
        yield f", since that would take more than {limits.TREE_DEPTH} levels, the limit on depth"
    if conversion.unsettled and not plan.without.isdisjoint(family.inputs):
        guess = "a mean estimate" if family.target.predicts_number else "the likeliest class"
        yield f": without {_list_forbidden_columns(plan)}, some leaves give {guess}"
    if conversion.narrowed and measured.agreement != 1:
        yield ": under LEGAL VALUES, a missing or unseen value is unknown"


def _limits(plan: Plan) -> str:
    clauses = [f"with at most {how_many(plan.max_leaves, 'leaf', 'leaves')}"]
    if plan.without:
        clauses.append(f"without {_list_forbidden_columns(plan)}")
    if plan.legal_only:
        clauses.append("on legal values")
    return ", ".join(clauses)


def _list_forbidden_columns(plan: Plan) -> str:
    return listed(map(identifier, sorted(plan.without)))
