"""HIDER (Riquelme, Aguilar and Toro, 2000): an ordered list of rules, each found by a genetic algorithm."""

from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.learners.common.covering import sequential_covering
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import fit_in_class_groups
from inductdb.learners.evolutionary import published, tuning
from inductdb.learners.evolutionary.evolution import evolve
from inductdb.learners.evolutionary.fitness import hider_settings
from inductdb.learners.evolutionary.population import BEST, BINNER, best_selectors
from inductdb.learners.evolutionary.rotation import ScaledAxes, new_rotation
from inductdb.learners.options import HiderOptions
from inductdb.models import RuleFamily
from inductdb.search.selectors import Selector
from inductdb.work import Work


def fit(dataset: Dataset, options: HiderOptions, work: Work) -> RuleFamily:
    if options.variant == "published":
        return published.fit(dataset, options, work, is_dq=False)
    return fit_in_class_groups(_fit, dataset, options, work)


def _fit(dataset: Dataset, options: HiderOptions, work: Work) -> RuleFamily:
    random, cuts = random_keys(1, options.seed), allowed_cuts(options, dataset, work)
    settings, no_axes = hider_settings(dataset, options), ScaledAxes.of([], dataset.X)

    def find_rule(remaining: Dataset) -> list[Selector]:
        ees = Ees(remaining, BINNER.fit(remaining, cuts))
        population = evolve(ees, new_rotation(ees, no_axes), dataset.class_weights, settings, options, random, work)
        return list(best_selectors(ees, population).values()) if population.fitness[BEST] else []

    return sequential_covering(dataset, options, cuts, find_rule, tuning.NEGLIGIBLE_SHARE, work)
