"""AQDT-2: a tree made from rules. It is exact if that fits in the leaves allowed, and grown best first if not."""

from typing import NamedTuple

from inductdb.ees.evaluate import with_counts
from inductdb.ees.examples import Examples
from inductdb.learners.aqdt.assembly import Assembler
from inductdb.learners.aqdt.best_first import best_first_tree
from inductdb.learners.aqdt.branching import Brancher, Plan
from inductdb.learners.aqdt.estimates import as_classes, as_estimates
from inductdb.learners.aqdt.exact import exact_tree
from inductdb.learners.options import AqdtOptions
from inductdb.models import Estimate, RuleFamily, Tree
from inductdb.work import Work


class Conversion(NamedTuple):
    tree: Tree
    too_large: bool  # the exact tree did not fit
    too_deep: bool  # some branch stopped at the limit on depth
    unmeasured: bool  # some leaf lacks an attribute that it needs


def fit(examples: Examples, options: AqdtOptions, work: Work) -> Tree:
    family = with_counts(options.rules.fit(examples, work), examples)
    return convert(family, Plan(compact=options.mode == "compact", max_leaves=options.max_leaves), examples, work).tree


def convert(family: RuleFamily, plan: Plan, examples: Examples | None, work: Work) -> Conversion:
    if isinstance(family.target, Estimate):
        classes, classed = as_classes(family, examples)
        conversion = convert(classes, plan, classed, work)
        return conversion._replace(tree=as_estimates(conversion.tree, family.target))
    brancher = Brancher(family, plan, examples)
    assembler = Assembler(brancher)
    root = exact_tree(brancher, assembler, work)
    too_large = root is None
    if root is None:
        assembler = Assembler(brancher)  # one that knows nothing of the abandoned leaves
        root = best_first_tree(brancher, assembler, work)
    unmeasured = assembler.otherwise_unsure and not plan.without.isdisjoint(family.used)
    return Conversion(Tree.of(family.attributes, family.target, root.node), too_large, assembler.too_deep, unmeasured)
