"""anneal: a whole rule list, optimised by simulated annealing under a description-length score."""

import numpy as np

from inductdb.ees.examples import Examples, Ints, random_keys
from inductdb.ees.index import MOST_CODES, Cuts, Ees
from inductdb.learners.anneal.chains import Found, search
from inductdb.learners.anneal.drafts import ATTRIBUTE, FLAGS, FLAGS_PER_FIELD, HIGH, LOW, MISSING, ground_of
from inductdb.learners.anneal.refining import refined
from inductdb.learners.anneal.teacher import taught_rows
from inductdb.learners.common.covering import cuts_of, rule_family
from inductdb.learners.common.selectors import Selector, selector_of
from inductdb.learners.options import AnnealOptions
from inductdb.models import RuleFamily
from inductdb.work import Work

_MOST_GROUPS = 1000
_MOST_TAUGHT_ROWS = 5000
_MANY_CLASSES = 8  # then a list is long, and its many rules even out the luck of a search


def fit(examples: Examples, options: AnnealOptions, work: Work) -> RuleFamily:
    cuts = cuts_of(options, examples, work)
    coarse = {name: edges for name, edges in _coarse_cuts(examples).items() if name not in cuts}
    ees = Ees(examples, {**coarse, **cuts}, most_groups=_MOST_GROUPS)
    best = _best_list(ees, options, work)
    rules = [[_selector(ees, test) for test in sorted(rule, key=lambda test: test[ATTRIBUTE])] for rule in best.tests]
    return rule_family(refined(rules, best.labels, examples, coarse), examples, options, cuts)


def _best_list(ees: Ees, options: AnnealOptions, work: Work) -> Found:
    """Several searches side by side. On a small table, one of them also learns from a teacher's rows."""
    examples = ees.examples
    real = ground_of(ees, ees.codes, examples.labels, options.simplicity)
    is_taught = len(examples) <= _MOST_TAUGHT_ROWS
    plans = [(real, 1.0)] * (2 if len(examples.class_counts) > _MANY_CLASSES else 4)
    if is_taught:
        taught = ground_of(ees, *taught_rows(ees, options.seed, work), options.simplicity)
        plans = [(taught, max(len(examples) / 2000, 1))] + [(real, 0.5)] * (1 + len(examples) // 1000)
    seeds = random_keys(len(plans), options.seed)
    jobs = [(ground, real, options, effort, seeds[[at]]) for at, (ground, effort) in enumerate(plans)]
    first, *others = work.map(search, jobs)
    other = min(others, key=lambda found: found.score)
    # A longer list that scores better may just fit chance, which earns it about its own price. It earns
    # more only where the classes follow a crisp pattern, such as parity, that a forest blurs.
    handicap = other.price if is_taught and other.price > first.price - 1 else 0
    return other if other.score + handicap < first.score else first


def _coarse_cuts(examples: Examples) -> Cuts:
    """For each attribute with many values, some quantiles of each class, so that a rare one has cuts too."""
    codes = min(int(3 * len(examples) ** 0.5) + 4, MOST_CODES - 1)
    counts = examples.class_counts[examples.class_counts > 0]
    steps = (np.arange(each := max(codes // len(counts), 1)) + 0.5) / each
    cuts = {}
    for attribute, values in zip(examples.attributes, examples.values, strict=True):
        if not attribute.nominal and len(np.unique(values)) > codes:
            classes = (np.sort(own[own == own]) for own in np.split(values, counts.cumsum()[:-1]))
            quantiles = [own[(steps * len(own)).astype(np.intp)] for own in classes if len(own)]
            cuts[attribute.name] = np.unique(np.concatenate(quantiles))
    return cuts


def _selector(ees: Ees, test: Ints) -> Selector:
    codes = np.arange(ees.codings[test[ATTRIBUTE]].size)
    if ees.nominal[test[ATTRIBUTE]]:
        allowed = test[FLAGS + codes // FLAGS_PER_FIELD] >> codes % FLAGS_PER_FIELD & 1 > 0
    else:
        allowed = (codes >= test[LOW]) & (codes < test[HIGH])
    return selector_of(ees, test[ATTRIBUTE], np.append(allowed, test[MISSING] > 0))
