"""HIDER (Riquelme, Aguilar and Toro, 2000): an ordered list of rules, each found by evolution."""

from inductdb.ees.examples import Examples, random_keys
from inductdb.ees.index import Ees
from inductdb.learners.common.covering import cover
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import in_groups
from inductdb.learners.common.selectors import Selector
from inductdb.learners.evolutionary import published, tuning
from inductdb.learners.evolutionary.evolution import evolve
from inductdb.learners.evolutionary.fitness import hider_scoring
from inductdb.learners.evolutionary.population import BEST, MOST_GROUPS, best_selectors
from inductdb.learners.evolutionary.rotation import Axes, new_frame
from inductdb.learners.options import HiderOptions
from inductdb.models import RuleFamily
from inductdb.work import Work


def fit(examples: Examples, options: HiderOptions, work: Work) -> RuleFamily:
    if options.variant == "published":
        return published.fit(examples, options, work, is_dq=False)
    return in_groups(_fit, examples, options, work)


def _fit(examples: Examples, options: HiderOptions, work: Work) -> RuleFamily:
    random, cuts = random_keys(1, options.seed), allowed_cuts(options, examples, work)
    scoring, no_axes = hider_scoring(examples, options), Axes.of([], examples.values)

    def best_rule(remaining: Examples) -> list[Selector]:
        ees = Ees(remaining, cuts, most_groups=MOST_GROUPS)
        rules = evolve(ees, new_frame(ees, no_axes), examples.class_weights, scoring, options, random, work)
        return list(best_selectors(ees, rules).values()) if rules.fitness[BEST] else []

    return cover(examples, options, cuts, best_rule, tuning.NEGLIGIBLE_SHARE, work)
