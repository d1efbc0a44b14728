"""anneal: learns a decision list, which it optimises as a whole by simulated annealing.

The score of a list is its loss on the rows plus a penalty for its description length, as in the MDL principle
(`score`). Sequential covering fixes each rule before it looks at the next. Here any rule can change at any time.

A *chain* is one run of annealing, from an empty list down to a temperature of 0 (`chains`). Each move proposes one rule
and a position for it (`moves`). The rule is an edit of an existing one (`editing`) or is grown around an error of the
list (`growing`), and its tests are random or the best for the rows at hand (`best_test`). Only the rows whose rule
would change are counted again (`updating`), and the Metropolis criterion accepts or rejects the move. A move that
breaks the user's limits is rejected (`constraints`). Several chains run side by side, and the best list wins.

So strong a search would fit noise, and the two strategies guard against that in different ways:

- `classes` adds synthetic rows to a small table, labelled by a random forest (`synthetic_rows`, `forest`). For two
  noisy classes in a larger table, it fits the probabilities of a boosted teacher instead.
- `estimates`, for a task that predicts a number, fits a target that the boosted teacher has smoothed. The target is cut
  into bands that play the part of classes, so the same kernels serve (`bands`).

A list that says no more than luck would is replaced by its ELSE (`evidence`). Last, each threshold may move to a better
value inside its bin (`refining`). With very many classes, a tree's leaves may replace the list (`tree_leaves`).

`binning` makes the index, `data` and `state` hold what a chain reads and changes, and `packed_tests` is the form that
tests have in kernels.

The method is our own. It combines Rivest's decision lists, the simulated annealing of Kirkpatrick, Gelatt and Vecchi,
Rissanen's minimum description length, and the distillation of an ensemble into one small model.
"""

from dataclasses import replace

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.ees.resampling import without_row_weights
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.binning import build_index
from inductdb.learners.anneal.classes import search_classes
from inductdb.learners.anneal.estimates import search_estimates
from inductdb.learners.anneal.refining import refine_class_rules, refine_estimate_rules
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import fit_in_class_groups
from inductdb.learners.common.rule_lists import build_class_rules, build_estimate_rules
from inductdb.learners.common.special_codes import fit_with_codes_apart
from inductdb.learners.options import AnnealOptions
from inductdb.models import RuleFamily
from inductdb.search.min_rows import min_rows_needed
from inductdb.search.response import list_loss, response_of, robustly_scaled, winsorized
from inductdb.search.selectors import Selector, first_matches
from inductdb.work import Work

Rules = list[list[Selector]]  # without the ELSE


def fit(dataset: Dataset, options: AnnealOptions, work: Work) -> RuleFamily:
    return fit_with_codes_apart(_fit_list, dataset, options, work)


def _fit_list(dataset: Dataset, options: AnnealOptions, work: Work) -> RuleFamily:
    if dataset.target.predicts_number:
        return _fit_estimates(dataset, options, work)
    unweighted = without_row_weights(dataset)
    family = fit_in_class_groups(_fit_classes, unweighted, options, work)
    if np.count_nonzero(dataset.class_counts) > tuning.MAX_CLASSES_WITHOUT_TREE:
        from inductdb.learners.anneal.tree_leaves import better_of_list_and_tree  # most tables never need C4.5

        family = better_of_list_and_tree(family, unweighted, options, work)
    return replace(family, target=dataset.target)


def _fit_classes(dataset: Dataset, options: AnnealOptions, work: Work) -> RuleFamily:
    cuts = allowed_cuts(options, dataset, work)
    ees, coarse_cuts = build_index(dataset, cuts)
    rules: Rules = []
    if best := search_classes(ees, options, work):
        found, labels = best.selectors(ees), [int(answer) for answer in best.answers]
        refined = refine_class_rules(found, labels, dataset, coarse_cuts)
        rules = refined if _meet_min_rows(refined, dataset, options.min_rows) else found
    return build_class_rules(rules, dataset, options, cuts, options.max_values)


def _fit_estimates(dataset: Dataset, options: AnnealOptions, work: Work) -> RuleFamily:
    cuts = allowed_cuts(options, dataset, work)
    ees, coarse_cuts = build_index(dataset, cuts)
    rules: Rules = []
    response = robustly_scaled(response_of(dataset, list_loss(dataset)))
    response = response._replace(y=winsorized(response, 0.0))  # the scaling makes 0 the best constant
    if best := search_estimates(ees, response, options, work):
        found = best.selectors(ees)
        refined = refine_estimate_rules(found, dataset, response.of_source(dataset), coarse_cuts)
        rules = refined if _meet_min_rows(refined, dataset, options.min_rows) else found
    return build_estimate_rules(rules, dataset, cuts, options.max_values)


def _meet_min_rows(rules: Rules, dataset: Dataset, min_rows: int | None) -> bool:
    if min_rows is None:
        return True
    rows = np.bincount(first_matches(rules, dataset), dataset.source_rows)
    return bool((rows[rows > 0] >= min_rows_needed(dataset, min_rows)).all())
