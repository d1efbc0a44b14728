"""AQDT-2: a tree made from rules. It is exact if that fits in the leaves allowed, and grown best first if not."""

from typing import NamedTuple

from inductdb.ees.evaluate import with_counts
from inductdb.ees.examples import Examples
from inductdb.learners.aqdt.best_first import best_first_tree
from inductdb.learners.aqdt.branching import Brancher, Plan
from inductdb.learners.aqdt.exact import exact_tree
from inductdb.learners.options import AqdtOptions
from inductdb.models import RuleFamily, Tree
from inductdb.work import Work


class Conversion(NamedTuple):
    tree: Tree
    too_large: bool  # the exact tree did not fit
    unmeasured: bool  # some leaf lacks an attribute that it needs


def fit(examples: Examples, options: AqdtOptions, work: Work) -> Tree:
    family = with_counts(options.rules.fit(examples, work), examples)
    return convert(family, Plan(compact=options.mode == "compact", max_leaves=options.max_leaves), examples, work).tree


def convert(family: RuleFamily, plan: Plan, examples: Examples | None, work: Work) -> Conversion:
    brancher = Brancher(family, plan, examples)
    exact = exact_tree(brancher, work)
    root = exact or best_first_tree(brancher, work)
    tree = Tree.of(family.attributes, family.target, root.node)
    mixed = any(leaf.shares for leaf in tree.leaves)
    unmeasured = mixed and not plan.without.isdisjoint(family.used)
    return Conversion(tree, exact is None or (mixed and not unmeasured), unmeasured)
