"""AQDT-2, which builds a decision tree from a list of rules and not from rows.

The rules' tests cut each term (a column, or a weighted sum) into cells, and a set of cells is an integer bit mask. See
models/cells.py. Here a term is identified by its index in a list of all the rules' terms.

An exact tree gives the rules' answer on every row for which they give one (`exact`):

1. Rank the terms of the rules that reach a node by the lexicographic evaluation function, or LEF. This applies several
   criteria in order, each with a tolerance (`lef`).
2. Branch on the best term. Each branch gets the rules that accept its values (`branching`, with `rules`).
3. Make a leaf when all the rules at a node give the same answer (`leaves`).
4. In compact mode, merge branches that lead to equal subtrees (`assembly`).

An exact tree can be huge. If a fidelity is asked for, or the exact tree has too many leaves, a small tree is built
instead (`small`). This is not in the paper:

1. Label the rows with the rules' answers (`rows`).
2. Grow several trees on those rows, using only the rules' own tests, with a lookahead (`growing`, with the kernels in
   `counting`).
3. Prune each to the fewest leaves that agree with the rules on enough rows, and keep the smallest.

`plan` holds the user's settings. The source is Szydło, Śnieżyński and Michalski's paper on AQDT-2 in VINLEN. It names
the criteria without defining them all, so the definitions in `lef` were not checked against a source.
"""

from typing import NamedTuple, cast

from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import with_counts
from inductdb.learners.aqdt.assembly import Assembler
from inductdb.learners.aqdt.branching import Brancher, terms_in
from inductdb.learners.aqdt.exact import exact_tree
from inductdb.learners.aqdt.leaves import ClassLeaves, EstimateLeaves, estimates_as_classes
from inductdb.learners.aqdt.plan import Plan
from inductdb.learners.aqdt.rows import source_rows, synthetic_rows
from inductdb.learners.options import AqdtOptions
from inductdb.models import Estimate, RuleFamily, Tree
from inductdb.work import Work


class Conversion(NamedTuple):
    """A tree, and the ways in which it falls short of the rules."""

    tree: Tree
    too_large: bool  # the exact tree had too many leaves, so this is a small tree
    too_deep: bool  # some branch stopped at the limit on depth
    unsettled: bool  # for some other reason, rules with different answers reach one leaf
    narrowed: bool  # LEGAL VALUES left out a value that the rules accept
    agrees: bool  # the tree agrees with the rules on as many of the rows as was asked


def fit(dataset: Dataset, options: AqdtOptions, work: Work) -> Tree:
    """Learn rules, and convert them."""
    family = with_counts(options.rules.fit(dataset, work), dataset)
    plan = Plan(
        lef=tuple((criterion, 0.0) for criterion in options.lef or ()),
        compact=options.mode == "compact",
        max_leaves=options.max_leaves,
        fidelity=None if isinstance(options.fidelity, str) else options.fidelity,
    )
    conversion = convert(family, plan, dataset, work)
    if conversion.too_large or not conversion.agrees:
        work.notice(f"max_leaves = {options.max_leaves} keeps the tree from fidelity = {options.fidelity}")
    return conversion.tree.with_required(conversion.tree.tested.intersection(family.required))


def convert(family: RuleFamily, plan: Plan, dataset: Dataset | None, work: Work) -> Conversion:
    """Convert rules to a tree. `dataset` is None if the rules' source is no longer available."""
    leaves: ClassLeaves
    if family.target.predicts_number:
        class_rules = estimates_as_classes(family)
        task = cast(Estimate, family.target)
        leaves = EstimateLeaves(class_rules.target.values, task, by_distance=plan.fidelity is None)
    else:
        class_rules, leaves = family, ClassLeaves(family.target.values)
    terms, required = terms_in(family), set(family.required)
    rows = None if dataset is None else source_rows(class_rules, terms, dataset)

    brancher = Brancher(class_rules, required, leaves, plan, terms, rows)
    assembler, agrees = Assembler(brancher), True
    root = exact_tree(brancher, assembler, work) if plan.fidelity is None else None
    too_large = root is None and plan.fidelity is None
    if root is None:
        from inductdb.learners.aqdt.small import small_tree  # imported late, since an exact tree needs no numba

        brancher = Brancher(class_rules, required, leaves, plan, terms, rows or synthetic_rows(class_rules, terms))
        root, assembler, agrees = small_tree(brancher, work)
    tree = Tree.of(family.attributes, family.target, root.node).with_required(required - plan.without)
    return Conversion(tree, too_large, assembler.too_deep, assembler.unsettled, assembler.narrowed, agrees)
