"""The strategy for a risk or a quantity: chains on a smoothed target compete with one on the real target."""

import math

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.index import Ees
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.bands import make_bands
from inductdb.learners.anneal.chains import ChainResult, best_chain, run_chains
from inductdb.learners.anneal.data import ChainData, band_data
from inductdb.learners.anneal.evidence import estimate_evidence
from inductdb.learners.options import AnnealOptions
from inductdb.search.boosting import boosted_prediction
from inductdb.search.linear import WeightedLoss
from inductdb.search.losses import loss_of
from inductdb.work import Work


def search_estimates(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult | None:
    """Return the best list, or None if all that it found may be luck."""
    dataset, loss = ees.dataset, loss_of(ees.dataset.target)
    y = loss.scaling(dataset.y).apply(dataset.y)
    real_loss = WeightedLoss(loss, y, dataset.sample_weight)
    teacher = boosted_prediction(ees, loss, y, options.seed, work)
    unexplained = teacher.unexplained if teacher.beats_chance else 1.0
    # A tiny table could never pay the full penalties, however clean it is.
    full_weight = min(len(dataset) / tuning.FULL_PENALTY_ROWS, 1.0)
    real = _chain_data(ees, real_loss, y, unexplained, full_weight, options)
    if not teacher.beats_chance:
        best = best_chain(real, tuning.ESTIMATE_CHAINS, 1.0, options, work)
        return best if estimate_evidence(best, ees, loss, y, options.simplicity).is_sufficient else None

    mixing_weight = teacher.mixing_weight(*tuning.ESTIMATE_TEACHER_WEIGHT)
    remaining_noise = (1 - mixing_weight) ** 2  # the share of the noise's variance that smoothing leaves
    smoothed_weight = max(tuning.MIN_SMOOTHED_PENALTY, tuning.SMOOTHED_PENALTY * full_weight * remaining_noise)
    smoothed = _chain_data(ees, real_loss, teacher.smooth(y, mixing_weight), unexplained, smoothed_weight, options)
    smoothed = smoothed._replace(list_factor=tuning.SMOOTHED_LIST_FACTOR)
    plans = [(real, 1.0), *[(smoothed, tuning.ESTIMATE_EFFORT)] * tuning.ESTIMATE_CHAINS]
    direct, *distilled = run_chains(plans, real, options, work)
    if estimate_evidence(direct, ees, loss, y, options.simplicity).net_gain > teacher.log_likelihood_gain:
        return direct  # it has found a pattern, such as parity, that the teacher blurs
    return min(distilled, key=lambda result: result.score)


def _chain_data(
    ees: Ees, real_loss: WeightedLoss, y: Floats, unexplained: float, penalty_weight: float, options: AnnealOptions
) -> ChainData:
    """Return the data for fitting y, where each nat of a test must gain `penalty_weight` nats of the target.

    In a large table even a negligible effect gains that, so it must also gain a small share of all that is explainable.
    """
    dataset, loss = ees.dataset, real_loss.loss
    null_loss = real_loss.total(np.full(len(y), loss.best_constant(real_loss.y, real_loss.weights)))
    min_share = tuning.MIN_SHARES.get(loss.name, tuning.DEFAULT_MIN_SHARE)
    loss_per_nat = max(penalty_weight * loss.dispersion(unexplained), min_share * null_loss * (1 - unexplained))
    bands = make_bands(dataset, loss, y)
    data = band_data(ees, bands, loss, tuning.PENALTY_WEIGHT / loss_per_nat, options)

    # Small rules tend to fit outliers. But a target that is just the label has none, and a rare one may have few rows.
    if options.min_rows is not None or np.array_equal(bands.labels, dataset.labels):
        return data
    min_rows = tuning.MIN_ROWS_PER_ROOT * math.sqrt(len(dataset) * unexplained)
    return data._replace(min_rows=min_rows * sum(dataset.target.rows) / len(dataset))
