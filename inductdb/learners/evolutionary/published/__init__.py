"""HIDER and DQ as their papers give them: covering until no row is left, by rules that stay as they evolved."""

import numpy as np

from inductdb import limits
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.ees.sampling import random_keys
from inductdb.learners.common.rule_lists import with_last_rule
from inductdb.learners.evolutionary.published.evolution import evolve
from inductdb.learners.evolutionary.published.individuals import BEST
from inductdb.learners.evolutionary.published.space import Space
from inductdb.learners.evolutionary.published.writing import best_condition
from inductdb.learners.options import HiderOptions
from inductdb.models import Node, RuleFamily
from inductdb.work import Work


def fit(dataset: Dataset, options: HiderOptions, work: Work, *, is_dq: bool) -> RuleFamily:
    space, random = Space.of(dataset, is_dq), random_keys(1, options.seed)
    wants_else = options.otherwise == "majority"
    rules: list[Node] = []
    left = np.ones(len(dataset), dtype=np.bool_)
    while left.any() and len(rules) + wants_else < (options.max_rules or limits.RULES):
        work.advance(1 - left.mean())
        remaining = dataset.take(left)
        population, selected = evolve(space, remaining, options, random, work)
        label = population.label[BEST]
        if not selected[remaining.labels == label].any():
            break
        condition = best_condition(space, population, remaining, selected)
        covered = left & matches(condition, dataset)
        if not covered.any():  # a sum of infinities is missing in SQL, and so may select other rows than the box
            break
        rules.append(Node(condition, dataset.target.values[label]))
        left &= ~covered
    has_else = bool(rules) and not rules[-1].condition
    if not rules or (wants_else and not has_else):
        return with_last_rule(rules, dataset, left, options, {})
    return RuleFamily.of(dataset.attributes, dataset.target, rules)
