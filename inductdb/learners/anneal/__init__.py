"""anneal: a whole rule list, optimised by simulated annealing under a description-length score."""

import numpy as np

from inductdb.ees.examples import Examples, Ints, random_keys
from inductdb.ees.index import MOST_CODES, Cuts, Ees
from inductdb.learners.anneal.chains import Found, search
from inductdb.learners.anneal.drafts import ATTRIBUTE, FLAGS, FLAGS_PER_FIELD, HIGH, LOW, MISSING, ground_of
from inductdb.learners.anneal.refining import refine
from inductdb.learners.anneal.teacher import taught_rows
from inductdb.learners.covering import P, cuts_of, rule_family
from inductdb.learners.options import AnnealOptions
from inductdb.learners.selectors import Selector, selector_of
from inductdb.models import RuleFamily
from inductdb.work import Work

_MOST_GROUPS = 1000
_MOST_TAUGHT_ROWS = 5000
_CHECKING_EFFORT = 0.5  # of the search on the real rows alone, beside a taught one
_TRUST_IN_TEACHER = 10.0  # in units of the score


def fit(examples: Examples, options: AnnealOptions, work: Work) -> RuleFamily:
    """Two searches run side by side. On a small table, the second also learns from a teacher's rows."""
    cuts = cuts_of(options, examples, work)
    coarse = {name: edges for name, edges in _coarse_cuts(examples).items() if name not in cuts}
    ees = Ees(examples, {**coarse, **cuts}, most_groups=_MOST_GROUPS)
    real = second = ground_of(ees, ees.codes, examples.labels, options.simplicity)
    if is_taught := len(examples) <= _MOST_TAUGHT_ROWS:
        second = ground_of(ees, *taught_rows(ees, options.seed, work), options.simplicity)
    seeds, efforts = random_keys(2, options.seed), [_CHECKING_EFFORT if is_taught else 1.0, 1.0]
    jobs = [(ground, real, options, efforts[at], seeds[[at]]) for at, ground in enumerate([real, second])]
    one, other = work.map(search, jobs)
    best = one if one.score + is_taught * _flattery(one) < other.score else other
    rules = [[_selector(ees, test) for test in rule] for rule in best.tests]
    refine(rules, best.labels, examples, coarse)
    return rule_family(rules, examples, options, cuts)


def _flattery(found: Found) -> float:
    """How much better than a taught list one fitted to the real rows may score on them, just by chance.

    It wins by more where the classes follow a crisp pattern, such as parity, that a forest blurs.
    """
    return P("KAPPA", 1) * found.price + P("TRUST", _TRUST_IN_TEACHER)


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
