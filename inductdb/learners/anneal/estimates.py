"""The search for a list of risks or of quantities."""

import numpy as np

from inductdb.ees.examples import Floats
from inductdb.ees.index import Ees
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.bands import Bands, bands_of, bands_of_chances
from inductdb.learners.anneal.chains import ChainResult, best_chain
from inductdb.learners.anneal.evidence import evidence_for, standardised
from inductdb.learners.anneal.teacher import Opinion, opinion_of
from inductdb.learners.anneal.training import LOG_LOSS, SQUARED_LOSS, TrainingData, band_data
from inductdb.learners.options import AnnealOptions
from inductdb.models.questions.quantity import Quantity
from inductdb.work import Work


def search_estimates(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult | None:
    """The best list, or None if it may all be chance."""
    examples = ees.examples
    is_chance = not isinstance(examples.target, Quantity)
    amounts = examples.labels.astype(np.float64) if is_chance else standardised(examples)
    opinion = opinion_of(ees, amounts, options.seed, work, is_chance=is_chance)
    data = _training_data(ees, opinion.smoothed(amounts), opinion, options)
    best = best_chain(data, tuning.ESTIMATE_CHAINS, tuning.ESTIMATE_EFFORT, options, work)
    return best if opinion.is_skilled or evidence_for(best, ees, options.simplicity).pays else None


def _training_data(ees: Ees, amounts: Floats, opinion: Opinion, options: AnnealOptions) -> TrainingData:
    examples = ees.examples
    if isinstance(examples.target, Quantity):
        bands, loss = bands_of(examples, amounts, np.ones(len(examples))), SQUARED_LOSS
        nat = opinion.unexplained if opinion.is_skilled else 1.0  # a nat, in the loss of a standardised amount
    else:
        bands, loss, nat = bands_of_chances(examples, amounts), LOG_LOSS, 1.0
    if opinion.is_skilled:
        price = max(tuning.LEAST_TAUGHT_PRICE * nat, tuning.EXPLAINED_SHARE[loss] * _explained(bands, loss, opinion))
    else:
        price = min(len(examples) / tuning.HONEST_ROWS, 1.0)
    data = band_data(ees, bands, loss, tuning.TEST_PRICE / price, options)
    if options.min_rows is not None:
        return data
    sliver = tuning.SLIVER_ROWS_PER_ROOT * len(examples) ** 0.5 * opinion.unexplained
    return data._replace(least_rows=sliver * sum(examples.target.rows) / len(examples))


def _explained(bands: Bands, loss: int, opinion: Opinion) -> float:
    """By how much the teacher lowers the loss of the ELSE alone."""
    weights = bands.weights[bands.labels]
    mean = np.average(bands.levels[bands.labels], weights=weights)
    per_row = 0.5 if loss == SQUARED_LOSS else -mean * np.log(mean) - (1 - mean) * np.log1p(-mean)
    return float(weights.sum() * per_row * (1 - opinion.unexplained))
