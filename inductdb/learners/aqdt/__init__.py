"""AQDT-2: a tree made from rules. It is exact, or else as small as a given fidelity allows."""

from typing import NamedTuple

from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import with_counts
from inductdb.learners.aqdt.assembly import Assembler
from inductdb.learners.aqdt.branching import Brancher, terms_in
from inductdb.learners.aqdt.estimates import as_classes
from inductdb.learners.aqdt.exact import exact_tree
from inductdb.learners.aqdt.plan import Plan
from inductdb.learners.aqdt.rows import imagined, observed
from inductdb.learners.options import AqdtOptions
from inductdb.models import RuleFamily, Tree
from inductdb.work import Work


class Conversion(NamedTuple):
    tree: Tree
    too_large: bool  # the exact tree did not fit
    too_deep: bool  # some branch stopped at the limit on depth
    unsettled: bool  # the rules differ at some other leaf
    narrowed: bool  # LEGAL VALUES left out a value that the rules accept
    agrees: bool  # on as many of the rows as was asked


def fit(dataset: Dataset, options: AqdtOptions, work: Work) -> Tree:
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
    return conversion.tree.requiring(conversion.tree.tested.intersection(family.required))


def convert(family: RuleFamily, plan: Plan, dataset: Dataset | None, work: Work) -> Conversion:
    terms, classes = terms_in(family), as_classes(family) if family.target.predicts_number else family
    rows = None if dataset is None else observed(classes, terms, dataset)
    brancher = Brancher(family, plan, terms, rows)
    assembler, agrees = Assembler(brancher), True
    root = exact_tree(brancher, assembler, work) if plan.fidelity is None else None
    too_large = root is None and plan.fidelity is None
    if root is None:
        from inductdb.learners.aqdt.small import small_tree  # an exact tree needs no numba

        root, assembler, agrees = small_tree(Brancher(family, plan, terms, rows or imagined(classes, terms)), work)
    tree = Tree.of(family.attributes, family.target, root.node).requiring(set(family.required) - plan.without)
    return Conversion(tree, too_large, assembler.too_deep, assembler.otherwise_unsure, assembler.narrowed, agrees)
