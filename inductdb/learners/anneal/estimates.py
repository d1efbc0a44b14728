"""The strategy for a task that predicts a number: chains on a smoothed target compete with one on the real target."""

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
from inductdb.search.response import Response
from inductdb.work import Work


def search_estimates(ees: Ees, response: Response, options: AnnealOptions, work: Work) -> ChainResult | None:
    """Return the best list, or None if all that it found may be luck."""
    dataset, y = ees.dataset, response.y
    teacher = boosted_prediction(ees, response.loss, y, response.weights, options.seed, work)
    unexplained = teacher.unexplained if teacher.beats_chance else 1.0
    # A tiny table could never pay the full penalties, however clean it is.
    full_weight = min(len(dataset) / tuning.FULL_PENALTY_ROWS, 1.0)
    real = _chain_data(ees, response, y, unexplained, full_weight, options)
    if not teacher.beats_chance:
        best = best_chain(real, tuning.ESTIMATE_CHAINS, 1.0, options, work)
        return best if estimate_evidence(best, ees, response, options.simplicity).is_sufficient else None

    mixing_weight = teacher.mixing_weight(*tuning.ESTIMATE_TEACHER_WEIGHT)
    remaining_noise = (1 - mixing_weight) ** 2  # the share of the noise's variance that smoothing leaves
    smoothed_weight = max(tuning.MIN_SMOOTHED_PENALTY, tuning.SMOOTHED_PENALTY * full_weight * remaining_noise)
    smoothed = _chain_data(ees, response, teacher.smooth(y, mixing_weight), unexplained, smoothed_weight, options)
    smoothed = smoothed._replace(list_factor=tuning.SMOOTHED_LIST_FACTOR)
    plans = [(real, 1.0), *[(smoothed, tuning.ESTIMATE_EFFORT)] * tuning.ESTIMATE_CHAINS]
    direct, *distilled = run_chains(plans, real, options, work)
    if estimate_evidence(direct, ees, response, options.simplicity).net_gain > teacher.log_likelihood_gain:
        return direct  # it has found a pattern, such as parity, that the teacher blurs
    return min(distilled, key=lambda result: result.score)


def _chain_data(
    ees: Ees, response: Response, y: Floats, unexplained: float, penalty_weight: float, options: AnnealOptions
) -> ChainData:
    """Return the data for fitting y, where each nat of a test must gain `penalty_weight` nats of the target.

    In a large table even a negligible effect gains that, so it must also gain a small share of all that is explainable.
    """
    dataset, loss, real_loss = ees.dataset, response.loss, response.of_source(ees.dataset)
    null_loss = real_loss.total(np.full(len(y), loss.best_constant(real_loss.y, real_loss.weights)))
    min_share = tuning.MIN_SHARES.get(loss.name, tuning.DEFAULT_MIN_SHARE)
    loss_per_nat = max(penalty_weight * loss.dispersion(unexplained), min_share * null_loss * (1 - unexplained))
    bands = make_bands(dataset, *response.smoothed_of_source(y))
    data = band_data(ees, bands, loss, tuning.PENALTY_WEIGHT / loss_per_nat, options)

    # Small rules tend to fit outliers. But a target that is just the label has none, and a rare one may have few rows.
    if options.min_rows is not None or np.array_equal(y, dataset.labels):
        return data
    unexplained_rows = min(len(dataset), tuning.MIN_ROWS_TABLE_SIZE_CAP) * unexplained
    min_rows = tuning.MIN_ROWS_PER_ROOT * math.sqrt(unexplained_rows)
    return data._replace(min_rows=min_rows * sum(dataset.target.rows) / len(dataset))
