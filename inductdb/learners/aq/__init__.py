"""AQ: each class is covered by rules that generalise from seed rows."""

from collections.abc import Iterator

import numpy as np

from inductdb import limits
from inductdb.ees.evaluate import matches
from inductdb.ees.examples import Examples
from inductdb.ees.index import Ees
from inductdb.learners.aq import tuning
from inductdb.learners.aq.complexes import FOUND, POSITIVES, new_complexes, selectors_of
from inductdb.learners.aq.ranking import Rule, bitmap_totals, ranked
from inductdb.learners.aq.stars import find_rule
from inductdb.learners.aq.training import TrainingData, training_data, uncontradicted
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.grouping import in_groups
from inductdb.learners.common.rule_lists import with_last_rule
from inductdb.learners.common.selectors import condition_of
from inductdb.learners.options import AqOptions
from inductdb.models import Node, RuleFamily
from inductdb.work import Work


def fit(examples: Examples, options: AqOptions, work: Work) -> RuleFamily:
    return in_groups(_fit, examples, options, work)


def _fit(examples: Examples, options: AqOptions, work: Work) -> RuleFamily:
    cuts, is_theory = allowed_cuts(options, examples, work), options.mode == "theory"
    ees = Ees(examples, cuts, tuning.MOST_CODES, most_groups=None if is_theory else tuning.MOST_CODES)
    trusted = uncontradicted(ees, cuts) if is_theory else np.ones(len(examples), np.bool_)
    classes = np.unique(examples.labels[trusted]).tolist()
    rules: list[Rule] = []
    if len(classes) > 1:
        for done, label in enumerate(each for each in classes if each < examples.sought_classes):
            work.advance(done / len(classes))
            rules += _cover_class(ees, training_data(ees, cuts, options, trusted, label), options.maxstar, work)
    nodes, left = [], np.ones(len(examples), dtype=np.bool_)
    for rule in ranked(rules, ees, options):
        condition = condition_of(rule.selectors, examples, cuts)
        nodes.append(Node(condition, examples.target.values[rule.label]))
        left &= ~matches(condition, examples)
    return with_last_rule(nodes, examples, left, options, cuts)


def _cover_class(ees: Ees, data: TrainingData, maxstar: int, work: Work) -> Iterator[Rule]:
    """Rules for one class, until its rows are covered or too many rules have fallen short."""
    complexes, failures = new_complexes(len(ees.codings), ees.words, maxstar), 0
    least_lead = max(tuning.LEAST_LEAD, tuning.LEAST_LEAD_SHARE * data.positive_weight)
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
