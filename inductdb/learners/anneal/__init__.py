"""anneal: a whole rule list, optimised by simulated annealing under a description-length score."""

import numpy as np

from inductdb.ees.examples import Examples, Ints, random_keys
from inductdb.ees.index import MOST_CODES, Cuts, Ees
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.chains import ChainResult, run_chain
from inductdb.learners.anneal.conditions import ATTRIBUTE, accepted_codes
from inductdb.learners.anneal.distillation import distilled_rows
from inductdb.learners.anneal.refining import refined
from inductdb.learners.anneal.training import TrainingData, training_data
from inductdb.learners.common.cuts import allowed_cuts
from inductdb.learners.common.rule_lists import rule_family
from inductdb.learners.common.selectors import Selector, selector_of
from inductdb.learners.options import AnnealOptions
from inductdb.models import RuleFamily
from inductdb.work import Work


def fit(examples: Examples, options: AnnealOptions, work: Work) -> RuleFamily:
    cuts = allowed_cuts(options, examples, work)
    coarse = {name: edges for name, edges in _coarse_cuts(examples).items() if name not in cuts}
    ees = Ees(examples, {**coarse, **cuts}, most_groups=tuning.MOST_GROUPS)
    search = _distilled_search if len(examples) <= tuning.MOST_DISTILLED_ROWS else _plain_search
    best = search(ees, options, work)
    rules = [_selectors(ees, tests) for tests in best.tests]
    return rule_family(refined(rules, best.labels, examples, coarse), examples, options, cuts)


def _plain_search(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult:
    """The best of several chains on the real rows."""
    real = training_data(ees, ees.codes, ees.examples.labels, options.simplicity)
    chains = tuning.CHAINS_FOR_MANY_CLASSES if len(real.class_counts) > tuning.MANY_CLASSES else tuning.CHAINS
    return min(_run_chains([(real, 1.0)] * chains, real, options, work), key=lambda result: result.score)


def _distilled_search(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult:
    """A chain that also learns from rows that a forest labels, unless a rival on the real rows clearly beats it."""
    rows = len(ees.examples)
    real = training_data(ees, ees.codes, ees.examples.labels, options.simplicity)
    augmented = training_data(ees, *distilled_rows(ees, options.seed, work), options.simplicity)
    plans = [(augmented, max(rows / tuning.DISTILLED_EFFORT_ROWS, 1))]
    plans += [(real, tuning.RIVAL_EFFORT)] * (1 + rows // tuning.ROWS_PER_RIVAL)
    distilled, *rivals = _run_chains(plans, real, options, work)
    rival = min(rivals, key=lambda result: result.score)
    # A longer list that scores better may just fit chance, which earns it about its own price. It earns
    # more only where the classes follow a crisp pattern, such as parity, that a forest blurs.
    handicap = rival.price if rival.price > distilled.price - tuning.SHORTER_BY else 0
    return rival if rival.score + handicap < distilled.score else distilled


def _run_chains(
    plans: list[tuple[TrainingData, float]], real: TrainingData, options: AnnealOptions, work: Work
) -> list[ChainResult]:
    """Side by side, a chain for each pair of data and effort, with a seed of its own."""
    seeds = random_keys(len(plans), options.seed)
    jobs = [(data, real, options, effort, seeds[[at]]) for at, (data, effort) in enumerate(plans)]
    return work.map(run_chain, jobs)


def _coarse_cuts(examples: Examples) -> Cuts:
    """For each attribute with many values, some quantiles of each class, so that a rare one has cuts too."""
    most = min(int(tuning.CUTS_PER_ROOT * len(examples) ** 0.5) + tuning.EXTRA_CUTS, MOST_CODES - 1)
    counts = examples.class_counts[examples.class_counts > 0]
    per_class = max(most // len(counts), 1)
    shares = (np.arange(per_class) + 0.5) / per_class
    cuts = {}
    for attribute, values in zip(examples.attributes, examples.values, strict=True):
        if not attribute.nominal and len(np.unique(values)) > most:
            by_class = (np.sort(own[~np.isnan(own)]) for own in np.split(values, counts.cumsum()[:-1]))
            quantiles = [own[(shares * len(own)).astype(np.intp)] for own in by_class if len(own)]
            cuts[attribute.name] = np.unique(np.concatenate(quantiles))
    return cuts


def _selectors(ees: Ees, tests: Ints) -> list[Selector]:
    in_column_order = sorted(tests, key=lambda test: test[ATTRIBUTE])
    return [selector_of(ees, test[ATTRIBUTE], accepted_codes(ees, test)) for test in in_column_order]
