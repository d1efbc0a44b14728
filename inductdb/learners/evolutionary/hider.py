"""HIDER (Riquelme, Aguilar and Toro, 2000): an ordered list of rules, each found by evolution."""

import numpy as np

from inductdb.ees.examples import Examples, Floats, random_keys
from inductdb.ees.index import Ees
from inductdb.learners.common.covering import cover, cuts_of
from inductdb.learners.common.selectors import Selector
from inductdb.learners.evolutionary.evolution import Scoring, fittest
from inductdb.learners.evolutionary.genes import MOST_GROUPS, gene_selector
from inductdb.learners.evolutionary.rotation import Axes, new_frame
from inductdb.learners.options import HiderOptions
from inductdb.models import RuleFamily
from inductdb.work import Work

_CONDITION_COST = 0.07  # in goals, for each root of the rows


def fit(examples: Examples, options: HiderOptions, work: Work) -> RuleFamily:
    random, cuts = random_keys(1, options.seed), cuts_of(options, examples, work)
    scoring, no_axes = hider_scoring(examples, options), Axes.of([], examples.values)

    def search(remaining: Examples, weights: Floats) -> list[Selector]:
        ees = Ees(remaining, cuts, most_groups=MOST_GROUPS)
        rules = fittest(ees, new_frame(ees, no_axes), weights, scoring, options, random, work)
        selectors = (gene_selector(ees, rules, 0, attribute) for attribute in range(len(ees.codings)))
        return list(filter(None, selectors)) if rules.fitness[0] else []

    return cover(examples, options, cuts, search, work)


def hider_scoring(examples: Examples, options: HiderOptions) -> Scoring:
    """What a condition gains by chance grows with the root of the rows, and so does its cost."""
    cost = options.simplicity * _CONDITION_COST * len(examples) ** 0.5
    error_costs = np.full(len(examples.target.values), 2.0)
    most = options.max_conditions or len(examples.attributes)
    return Scoring(False, error_costs, options.rc, cost, 0.0, most)
