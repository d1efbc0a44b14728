"""anneal: a whole rule list, optimised by simulated annealing under a description-length score."""

import numpy as np

from inductdb.ees.examples import Examples, Ints
from inductdb.ees.index import Ees
from inductdb.learners.anneal.classes import search_classes
from inductdb.learners.anneal.coding import coarse_cuts, indexed
from inductdb.learners.anneal.conditions import ATTRIBUTE, accepted_codes
from inductdb.learners.anneal.estimates import search_estimates
from inductdb.learners.anneal.refining import first_matches, refined, refined_estimates
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import in_groups
from inductdb.learners.common.rule_lists import estimate_family, rule_family
from inductdb.learners.common.sampling import least_rows
from inductdb.learners.common.selectors import Selector, selector_of
from inductdb.learners.options import AnnealOptions
from inductdb.models import RuleFamily
from inductdb.work import Work


def fit(examples: Examples, options: AnnealOptions, work: Work) -> RuleFamily:
    return _fit(examples, options, work) if examples.target.is_estimated else in_groups(_fit, examples, options, work)


def _fit(examples: Examples, options: AnnealOptions, work: Work) -> RuleFamily:
    cuts = allowed_cuts(options, examples, work)
    coarse = {name: edges for name, edges in coarse_cuts(examples).items() if name not in cuts}
    ees, is_estimated = indexed(examples, {**coarse, **cuts}), examples.target.is_estimated
    best = (search_estimates if is_estimated else search_classes)(ees, options, work)
    rules = []
    if best is not None:
        rules = [_selectors(ees, tests) for tests in best.tests]
        if is_estimated:
            mended = refined_estimates(rules, examples, coarse)
        else:
            mended = refined(rules, [int(answer) for answer in best.answers], examples, coarse)
        if _take_enough_rows(mended, examples, options.min_rows):
            rules = mended
    if is_estimated:
        return estimate_family(rules, examples, cuts, options.max_values)
    return rule_family(rules, examples, options, cuts, options.max_values)


def _take_enough_rows(rules: list[list[Selector]], examples: Examples, min_rows: int | None) -> bool:
    if min_rows is None:
        return True
    rows = np.bincount(first_matches(rules, examples), examples.stands_for[examples.labels])
    return bool((rows[rows > 0] >= least_rows(examples, min_rows)).all())


def _selectors(ees: Ees, tests: Ints) -> list[Selector]:
    in_column_order = sorted(tests, key=lambda test: test[ATTRIBUTE])
    return [selector_of(ees, test[ATTRIBUTE], accepted_codes(ees, test)) for test in in_column_order]
