"""anneal: a whole rule list, optimised by simulated annealing under a description-length score."""

import numpy as np

from inductdb.arrays import Ints
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.learners.anneal.binning import build_index
from inductdb.learners.anneal.classes import search_classes
from inductdb.learners.anneal.conditions import ATTRIBUTE, accepted_codes
from inductdb.learners.anneal.estimates import search_estimates
from inductdb.learners.anneal.refining import first_matches, refined, refined_estimates
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import in_groups
from inductdb.learners.common.rule_lists import estimate_family, rule_family
from inductdb.learners.options import AnnealOptions
from inductdb.models import RuleFamily
from inductdb.search.binned_tests import BinnedTest, to_selector
from inductdb.search.min_rows import min_rows_needed
from inductdb.search.selectors import Selector
from inductdb.work import Work


def fit(dataset: Dataset, options: AnnealOptions, work: Work) -> RuleFamily:
    return _fit(dataset, options, work) if dataset.target.predicts_number else in_groups(_fit, dataset, options, work)


def _fit(dataset: Dataset, options: AnnealOptions, work: Work) -> RuleFamily:
    cuts = allowed_cuts(options, dataset, work)
    (ees, coarse), predicts_number = build_index(dataset, cuts), dataset.target.predicts_number
    best = (search_estimates if predicts_number else search_classes)(ees, options, work)
    rules = []
    if best is not None:
        rules = [_selectors(ees, tests) for tests in best.tests]
        if predicts_number:
            mended = refined_estimates(rules, dataset, coarse)
        else:
            mended = refined(rules, [int(answer) for answer in best.answers], dataset, coarse)
        if _take_enough_rows(mended, dataset, options.min_rows):
            rules = mended
    if predicts_number:
        return estimate_family(rules, dataset, cuts, options.max_values)
    return rule_family(rules, dataset, options, cuts, options.max_values)


def _take_enough_rows(rules: list[list[Selector]], dataset: Dataset, min_rows: int | None) -> bool:
    if min_rows is None:
        return True
    rows = np.bincount(first_matches(rules, dataset), dataset.source_rows)
    return bool((rows[rows > 0] >= min_rows_needed(dataset, min_rows)).all())


def _selectors(ees: Ees, tests: Ints) -> list[Selector]:
    in_column_order = sorted(tests, key=lambda test: test[ATTRIBUTE])
    return [
        to_selector(ees, BinnedTest.from_mask(test[ATTRIBUTE], accepted_codes(ees, test))) for test in in_column_order
    ]
