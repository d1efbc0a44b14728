"""The strategy for classes. How it guards against noise depends on the number of rows, and on how noisy they are.

small, or fairly clean   a chain with synthetic rows, against chains on the real rows (or those alone, if large)
almost exact             chains on the real rows, since there is no noise to fit
noisy, two classes       chains on the probabilities of a teacher, against a chain on the real rows
noisy, more classes      as for a clean table, with higher penalties
"""

import math
from dataclasses import replace

import numpy as np

from inductdb.ees.index import Ees
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.bands import make_bands
from inductdb.learners.anneal.chains import ChainResult, best_chain, run_chains
from inductdb.learners.anneal.data import ChainData, band_data, class_data
from inductdb.learners.anneal.evidence import class_evidence
from inductdb.learners.anneal.synthetic_rows import with_synthetic_rows
from inductdb.learners.options import AnnealOptions
from inductdb.search.boosting import boosted_prediction
from inductdb.search.losses import loss_named
from inductdb.search.response import response_of
from inductdb.search.teacher import TeacherPrediction
from inductdb.work import Work

_LOGISTIC = loss_named("logistic")  # a teacher predicts the probability of one class


def search_classes(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult | None:
    """Return the best list, or None if all that it found may be luck."""
    if len(ees.dataset) > tuning.SMALL_ROWS:
        pilot = best_chain(_real_data(ees, options), 1, tuning.PILOT_EFFORT, options, work)
        noise = class_evidence(pilot, ees, options.simplicity).unexplained
        if noise > tuning.NOISY_SHARE:
            return _search_noisy(ees, noise, options, work)
        if noise < tuning.EXACT_SHARE:
            return best_chain(_real_data(ees, options), tuning.EXACT_CHAINS, 1.0, options, work)
    return _if_supported(_search_labels(ees, options, work), ees, options, work)


def _search_noisy(ees: Ees, noise: float, options: AnnealOptions, work: Work) -> ChainResult | None:
    strict = replace(options, simplicity=options.simplicity * (1 + tuning.NOISE_PENALTY * (noise - tuning.NOISY_SHARE)))
    if len(ees.dataset.class_counts) > 2:
        return _if_supported(_search_labels(ees, strict, work), ees, strict, work)
    teacher = _teacher_for(1, ees, options, work)
    direct = best_chain(_real_data(ees, strict), 1 if teacher.beats_chance else tuning.CHAINS, 1.0, strict, work)
    evidence = class_evidence(direct, ees, strict.simplicity)
    if not teacher.beats_chance:
        return direct if evidence.is_sufficient else None
    if evidence.net_gain > teacher.log_likelihood_gain:
        return direct  # it has found a pattern, such as parity, that the teacher blurs
    return _search_probabilities(ees, teacher, options, work)


def _search_probabilities(ees: Ees, teacher: TeacherPrediction, options: AnnealOptions, work: Work) -> ChainResult:
    """Minimise the errors that are expected under the smoothed probabilities of the second class."""
    dataset = ees.dataset
    smoothed = teacher.smooth(dataset.y, teacher.mixing_weight(*tuning.CLASS_TEACHER_WEIGHT))
    loss_scale = tuning.SMOOTHED_LOSS_SCALE / math.sqrt(max(len(dataset) / tuning.SMOOTHED_LOSS_ROWS, 1))
    bands = make_bands(dataset, *response_of(dataset, _LOGISTIC).smoothed_of_source(smoothed))
    data = band_data(ees, bands, _LOGISTIC, loss_scale, options)
    data = data._replace(counts_errors=True, list_factor=tuning.SMOOTHED_LIST_FACTOR)
    best = best_chain(data, tuning.SMOOTHED_CHAINS, tuning.SMOOTHED_EFFORT, options, work)
    return best._replace(answers=[float(probability > 0.5) for probability in best.answers])


def _search_labels(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult:
    if len(ees.dataset) <= tuning.MAX_AUGMENTED_ROWS:
        return _search_augmented(ees, options, work)
    real = _real_data(ees, options)
    if len(real.class_counts) > tuning.MANY_CLASSES:
        return best_chain(real, tuning.CHAINS_FOR_MANY_CLASSES, tuning.EFFORT_FOR_MANY_CLASSES, options, work)
    return best_chain(real, tuning.CHAINS, 1.0, options, work)


def _search_augmented(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult:
    """Return the list of a chain with synthetic rows, unless a chain on the real rows alone clearly beats it."""
    n_rows, real = len(ees.dataset), _real_data(ees, options)
    augmented = class_data(ees, *with_synthetic_rows(ees, options.seed, work), options)
    plans = [(augmented, tuning.AUGMENTED_EFFORT * max(n_rows / tuning.AUGMENTED_EFFORT_ROWS, 1))]
    plans += [(real, tuning.DIRECT_EFFORT)] * (1 + n_rows // tuning.ROWS_PER_DIRECT_CHAIN)
    distilled, *direct_results = run_chains(plans, real, options, work)
    direct = min(direct_results, key=lambda result: result.score)
    # By fitting noise, a longer list can gain about as much as its own penalty. It gains more only where the classes
    # follow an exact pattern that a forest blurs.
    is_shorter = direct.penalty <= distilled.penalty - tuning.SHORTER_BY
    handicap = 0 if is_shorter else direct.penalty
    return direct if direct.score + handicap < distilled.score else distilled


def _if_supported(result: ChainResult, ees: Ees, options: AnnealOptions, work: Work) -> ChainResult | None:
    """Return a list if it has enough evidence, or if a teacher can predict one of its classes on held-out rows."""
    if not result.tests or len(ees.dataset) <= tuning.TINY_ROWS:
        return result
    if class_evidence(result, ees, options.simplicity).is_sufficient:
        return result
    n_tried = min(len(ees.dataset.class_counts) - 1, tuning.CLASSES_TRIED)
    labels = list(dict.fromkeys(result.answers[:-1]))[:n_tried]
    return result if any(_teacher_for(int(label), ees, options, work).beats_chance for label in labels) else None


def _teacher_for(label: int, ees: Ees, options: AnnealOptions, work: Work) -> TeacherPrediction:
    y = (ees.dataset.labels == label).astype(np.float64)
    return boosted_prediction(ees, _LOGISTIC, y, np.ones(len(y)), options.seed, work)


def _real_data(ees: Ees, options: AnnealOptions) -> ChainData:
    return class_data(ees, ees.binned, ees.dataset.labels, options)
