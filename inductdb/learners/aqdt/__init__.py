"""AQDT-2: a tree made from rules. It is exact, or else as small as a given fidelity allows."""

from typing import NamedTuple

from inductdb.ees.evaluate import with_counts
from inductdb.ees.examples import Examples
from inductdb.learners.aqdt.assembly import Assembler
from inductdb.learners.aqdt.branching import Brancher, terms_in
from inductdb.learners.aqdt.estimates import as_classes, as_estimates
from inductdb.learners.aqdt.exact import exact_tree
from inductdb.learners.aqdt.plan import Plan
from inductdb.learners.aqdt.rows import imagined, observed
from inductdb.learners.options import AqdtOptions
from inductdb.models import Estimate, RuleFamily, Tree
from inductdb.work import Work


class Conversion(NamedTuple):
    tree: Tree
    too_large: bool  # the exact tree did not fit
    too_deep: bool  # some branch stopped at the limit on depth
    unsettled: bool  # the rules differ at some other leaf


def fit(examples: Examples, options: AqdtOptions, work: Work) -> Tree:
    family = with_counts(options.rules.fit(examples, work), examples)
    plan = Plan(
        lef=tuple((criterion, 0.0) for criterion in options.lef or ()),
        compact=options.mode == "compact",
        max_leaves=options.max_leaves,
        fidelity=options.fidelity,
    )
    return convert(family, plan, examples, work).tree


def convert(family: RuleFamily, plan: Plan, examples: Examples | None, work: Work) -> Conversion:
    if isinstance(family.target, Estimate):
        conversion = convert(as_classes(family), plan, examples, work)
        return conversion._replace(tree=as_estimates(conversion.tree, family.target))
    terms = terms_in(family)
    rows = None if examples is None else observed(family, terms, examples)
    brancher = Brancher(family, plan, terms, rows)
    assembler = Assembler(brancher)
    root = exact_tree(brancher, assembler, work) if plan.fidelity is None else None
    too_large = root is None and plan.fidelity is None
    if root is None:
        from inductdb.learners.aqdt.small import small_tree  # an exact tree needs no numba

        root, assembler = small_tree(Brancher(family, plan, terms, rows or imagined(family, terms)), work)
    tree = Tree.of(family.attributes, family.target, root.node)
    return Conversion(tree, too_large, assembler.too_deep, assembler.otherwise_unsure)
