"""The search for a list of risks or of quantities."""

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.dataset import Dataset
from inductdb.ees.index import Ees
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.bands import bands_of, bands_of_chances
from inductdb.learners.anneal.chains import ChainResult, best_chain, run_chains
from inductdb.learners.anneal.evidence import evidence_for, standardised
from inductdb.learners.anneal.training import LOG_LOSS, SQUARED_LOSS, TrainingData, band_data
from inductdb.learners.options import AnnealOptions
from inductdb.models.tasks.quantity import Quantity
from inductdb.search.opinions import Opinion
from inductdb.search.teacher import opinion_of
from inductdb.work import Work


def search_estimates(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult | None:
    """The best list, or None if it may all be chance."""
    dataset = ees.dataset
    is_chance = not isinstance(dataset.target, Quantity)
    amounts = dataset.labels.astype(np.float64) if is_chance else standardised(dataset)
    opinion = opinion_of(ees, amounts, options.seed, work, is_chance=is_chance)
    honest_price = min(len(dataset) / tuning.HONEST_ROWS, 1.0)
    real = _training_data(ees, amounts, opinion, honest_price, options)
    if not opinion.is_skilled:
        best = best_chain(real, tuning.ESTIMATE_CHAINS, 1.0, options, work)
        return best if evidence_for(best, ees, options.simplicity).pays else None
    trust = opinion.trust(*tuning.ESTIMATE_TRUST)
    # What chance can gain falls with the square of the part that the real amounts keep.
    taught_price = max(tuning.TAUGHT_PRICE, tuning.CHANCE_PRICE * honest_price * (1 - trust) ** 2)
    taught = _training_data(ees, opinion.smoothed(amounts, trust), opinion, taught_price, options)
    taught = taught._replace(list_factor=tuning.TAUGHT_LIST_FACTOR)
    plans = [(real, 1.0), *[(taught, tuning.ESTIMATE_EFFORT)] * tuning.ESTIMATE_CHAINS]
    rival, *pupils = run_chains(plans, real, options, work)
    if evidence_for(rival, ees, options.simplicity).surplus > opinion.evidence:
        return rival  # it found a pattern that the teacher blurs
    return min(pupils, key=lambda result: result.score)


def _training_data(ees: Ees, amounts: Floats, opinion: Opinion, price: float, options: AnnealOptions) -> TrainingData:
    """A nat of a test must save `price` nats of the target, and a share of all that can be explained."""
    dataset = ees.dataset
    unexplained = opinion.unexplained if opinion.is_skilled else 1.0
    if isinstance(dataset.target, Quantity):
        bands, loss = bands_of(dataset, amounts, np.ones(len(dataset))), SQUARED_LOSS
        # The variance of the noise turns nats into the loss of a standardised amount.
        price = max(price * unexplained, tuning.QUANTITY_SHARE * len(dataset) / 2 * (1 - unexplained))
    else:
        bands, loss = bands_of_chances(dataset, amounts), LOG_LOSS
        price = max(price, tuning.RISK_SHARE * _entropy(dataset) * (1 - unexplained))
    data = band_data(ees, bands, loss, tuning.TEST_PRICE / price, options)
    if options.min_rows is not None or (loss == LOG_LOSS and len(bands.levels) == 2):
        return data  # real cases are no outliers, and a few may be all that a rare risk has
    sliver = tuning.SLIVER_ROWS_PER_ROOT * len(dataset) ** 0.5 * unexplained**0.5
    return data._replace(min_rows_needed=sliver * sum(dataset.target.rows) / len(dataset))


def _entropy(dataset: Dataset) -> float:
    """The log loss of the ELSE alone."""
    weights = dataset.class_counts * dataset.class_weights
    return float(-(weights * np.log(weights / weights.sum())).sum())
