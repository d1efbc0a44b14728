"""AQ, Michalski's covering algorithm, which learns the rules of each class from that class's own rows.

The rows of the class are the positives, and all other rows are the negatives. A complex is a conjunction of tests.

1. Pick a positive that no rule covers yet. This is the seed.
2. Build its star by beam search. Start from the empty complex, which covers every row. Pick a negative that a complex
   still covers, and specialise the complex in each way that keeps the seed and excludes that negative. Keep the best
   `maxstar` results, and repeat (`stars`, with `complexes` for the operations on one complex).
3. Generalise the best complex, by dropping tests and moving bounds (`stars`).
4. Take the best complex from a few seeds as a rule, and go back to step 1 until the class is covered (this module).
5. Put the rules of all classes in one list, the most accurate first, and drop those that add little (`ranking`).

With `mode = theory` a rule may cover no negative, and every positive is covered. With `mode = pattern`, complexes are
ranked by Michalski's quality measure Q, which trades errors against coverage. `training` prepares the kernels' arrays.

AQ is the rule learner of VINLEN. The method and Q follow the usual descriptions, and were not checked against
Michalski's papers.
"""

from collections.abc import Iterator

import numpy as np

from inductdb import limits
from inductdb.ees.binning import Binner
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.ees.index import Ees
from inductdb.learners.aq import tuning
from inductdb.learners.aq.complexes import POSITIVES, RESULT, new_complexes, to_selectors
from inductdb.learners.aq.ranking import CoverRule, bitmap_totals, order_rules
from inductdb.learners.aq.stars import find_rule
from inductdb.learners.aq.training import CoverData, consistent_rows, cover_data
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import fit_in_class_groups
from inductdb.learners.common.rule_lists import with_last_rule
from inductdb.learners.options import AqOptions
from inductdb.models import Node, RuleFamily
from inductdb.search.selectors import plainest_condition
from inductdb.work import Work


def fit(dataset: Dataset, options: AqOptions, work: Work) -> RuleFamily:
    return fit_in_class_groups(_fit, dataset, options, work)


def _fit(dataset: Dataset, options: AqOptions, work: Work) -> RuleFamily:
    cuts, is_theory = allowed_cuts(options, dataset, work), options.mode == "theory"
    max_categories = None if is_theory else tuning.MAX_BINS
    binner = Binner(max_bins=tuning.MAX_BINS, max_categories=max_categories, merge_by_class=True)
    ees = Ees(dataset, binner.fit(dataset, cuts))
    usable_rows = consistent_rows(ees, cuts) if is_theory else np.ones(len(dataset), np.bool_)
    labels = np.unique(dataset.labels[usable_rows]).tolist()
    rules: list[CoverRule] = []
    if len(labels) > 1:
        for n_done, label in enumerate(label for label in labels if label < dataset.n_predicted_classes):
            work.advance(n_done / len(labels))
            rules += _cover_class(ees, cover_data(ees, cuts, options, usable_rows, label), options.maxstar, work)
    nodes, uncovered = [], np.ones(len(dataset), dtype=np.bool_)
    for rule in order_rules(rules, ees, options):
        condition = plainest_condition(rule.selectors, dataset, cuts)
        nodes.append(Node(condition, dataset.target.values[rule.label]))
        uncovered &= ~matches(condition, dataset)
    return with_last_rule(nodes, dataset, uncovered, options, cuts)


def _cover_class(ees: Ees, data: CoverData, maxstar: int, work: Work) -> Iterator[CoverRule]:
    """Yield rules for one class, until its rows are covered or too many rules have been rejected."""
    complexes, n_rejected = new_complexes(len(ees.bins), ees.n_words, maxstar), 0
    min_margin = max(tuning.MIN_MARGIN, tuning.MIN_MARGIN_SHARE * data.positive_weight)
    for _ in range(limits.RULES):
        if not data.uncovered.any() or n_rejected > tuning.COVER_PATIENCE:
            return
        work.check()
        find_rule(data, complexes)
        constraints, rows = complexes.constraints[RESULT, : complexes.lengths[RESULT]], complexes.rows[RESULT]
        margin = complexes.stats[RESULT, POSITIVES] - bitmap_totals(rows & data.negatives, ees).max()
        if len(constraints) and (data.is_theory or margin > min_margin):
            yield CoverRule(data.label, to_selectors(ees, constraints), rows.copy())
        else:
            n_rejected += 1
        data.uncovered[:] &= ~rows
