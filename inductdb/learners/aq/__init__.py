"""AQ: each class is covered by rules that generalise from seed rows."""

from collections.abc import Iterator

import numpy as np

from inductdb import limits
from inductdb.ees.binning import Binner
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import matches
from inductdb.ees.index import Ees
from inductdb.learners.aq import tuning
from inductdb.learners.aq.complexes import FOUND, POSITIVES, new_complexes, selectors_of
from inductdb.learners.aq.ranking import Rule, bitmap_totals, ranked
from inductdb.learners.aq.stars import find_rule
from inductdb.learners.aq.training import TrainingData, training_data, uncontradicted
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import in_groups
from inductdb.learners.common.rule_lists import with_last_rule
from inductdb.learners.options import AqOptions
from inductdb.models import Node, RuleFamily
from inductdb.search.selectors import plainest_condition
from inductdb.work import Work


def fit(dataset: Dataset, options: AqOptions, work: Work) -> RuleFamily:
    return in_groups(_fit, dataset, options, work)


def _fit(dataset: Dataset, options: AqOptions, work: Work) -> RuleFamily:
    cuts, is_theory = allowed_cuts(options, dataset, work), options.mode == "theory"
    max_categories = None if is_theory else tuning.MAX_CODES
    binner = Binner(max_bins=tuning.MAX_CODES, max_categories=max_categories, merge_by_class=True)
    ees = Ees(dataset, binner.fit(dataset, cuts))
    trusted = uncontradicted(ees, cuts) if is_theory else np.ones(len(dataset), np.bool_)
    classes = np.unique(dataset.labels[trusted]).tolist()
    rules: list[Rule] = []
    if len(classes) > 1:
        for done, label in enumerate(each for each in classes if each < dataset.n_predicted_classes):
            work.advance(done / len(classes))
            rules += _cover_class(ees, training_data(ees, cuts, options, trusted, label), options.maxstar, work)
    nodes, left = [], np.ones(len(dataset), dtype=np.bool_)
    for rule in ranked(rules, ees, options):
        condition = plainest_condition(rule.selectors, dataset, cuts)
        nodes.append(Node(condition, dataset.target.values[rule.label]))
        left &= ~matches(condition, dataset)
    return with_last_rule(nodes, dataset, left, options, cuts)


def _cover_class(ees: Ees, data: TrainingData, maxstar: int, work: Work) -> Iterator[Rule]:
    """Rules for one class, until its rows are covered or too many rules have fallen short."""
    complexes, failures = new_complexes(len(ees.bins), ees.n_words, maxstar), 0
    least_lead = max(tuning.MIN_LEAD, tuning.MIN_LEAD_SHARE * data.positive_weight)
    for _ in range(limits.RULES):
        if not data.uncovered.any() or failures > tuning.COVER_PATIENCE:
            return
        work.check()
        find_rule(data, complexes)
        constraints, rows = complexes.constraints[FOUND, : complexes.lengths[FOUND]], complexes.rows[FOUND]
        lead = complexes.figures[FOUND, POSITIVES] - bitmap_totals(rows & data.negatives, ees).max()
        if len(constraints) and (data.theory or lead > least_lead):
            yield Rule(data.label, selectors_of(ees, constraints), rows.copy())
        else:
            failures += 1
        data.uncovered[:] &= ~rows
