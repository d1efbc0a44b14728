"""HIDER and DQ as their papers give them, without the refinements of the tuned variants in the parent package.

1. Scale the range of each ordered attribute to [0, 1] (`space`).
2. Evolve a population of rules on the rows that are still uncovered (`evolution`). An individual has two real bounds on
   each ordered attribute, a bit for each nominal value, a class, and in DQ angles (`population`). `variation` has each
   paper's crossover and mutation, and `fitness` has each paper's fitness function.
3. Write the best individual as a rule, just as it evolved (`writing`).
4. Remove the rows that it covers, and go back to step 2 until none is left (this module).

The parent package names the papers. docs/algorithms.md lists what they leave open, and what is done about each point.
"""

import numpy as np

from inductdb import limits
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.ees.sampling import random_keys
from inductdb.learners.common.rule_lists import with_last_rule
from inductdb.learners.evolutionary.published.evolution import evolve
from inductdb.learners.evolutionary.published.population import BEST
from inductdb.learners.evolutionary.published.space import GeneSpace
from inductdb.learners.evolutionary.published.writing import best_condition
from inductdb.learners.options import HiderOptions
from inductdb.models import Node, RuleFamily
from inductdb.work import Work


def fit(dataset: Dataset, options: HiderOptions, work: Work, *, is_dq: bool) -> RuleFamily:
    space, random = GeneSpace.of(dataset, is_dq), random_keys(1, options.seed)
    wants_else = options.otherwise == "majority"
    max_rules = options.max_rules or limits.RULES
    max_evolved_rules = max_rules - 1 if wants_else else max_rules
    rules: list[Node] = []
    uncovered = np.ones(len(dataset), dtype=np.bool_)
    while uncovered.any() and len(rules) < max_evolved_rules:
        work.advance(1 - uncovered.mean())
        remaining = dataset.take(uncovered)
        population, in_box = evolve(space, remaining, options, random, work)
        label = population.label[BEST]
        if not in_box[remaining.labels == label].any():
            break
        condition = best_condition(space, population, remaining, in_box)
        covered = uncovered & matches(condition, dataset)
        if not covered.any():  # a sum of infinities is missing in SQL, so the condition may select other rows
            break
        rules.append(Node(condition, dataset.target.values[label]))
        uncovered &= ~covered
    has_else = bool(rules) and not rules[-1].condition
    if not rules or (wants_else and not has_else):
        return with_last_rule(rules, dataset, uncovered, options, {})
    return RuleFamily.of(dataset.attributes, dataset.target, rules)
