"""The search for a list of classes. How it guards against chance depends on how many rows there are, and how noisy."""

from dataclasses import replace

import numpy as np

from inductdb.ees.index import Ees
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.bands import bands_of_chances
from inductdb.learners.anneal.chains import ChainResult, best_chain, run_chains
from inductdb.learners.anneal.distillation import distilled_rows
from inductdb.learners.anneal.evidence import evidence_for
from inductdb.learners.anneal.training import DECISION_LOSS, TrainingData, band_data, class_data
from inductdb.learners.options import AnnealOptions
from inductdb.search.opinions import Opinion
from inductdb.search.teacher import opinion_of
from inductdb.work import Work


def search_classes(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult | None:
    """The best list, or None if it may all be chance."""
    dataset = ees.dataset
    if len(dataset) > tuning.SMALL_ROWS:
        pilot = best_chain(_real_data(ees, options), 1, tuning.PILOT_EFFORT, options, work)
        noise = evidence_for(pilot, ees, options.simplicity).unexplained
        if noise > tuning.CLEAN_SHARE:
            return _noisy_search(ees, noise, options, work)
        if noise < tuning.CRISP_SHARE:
            return best_chain(_real_data(ees, options), tuning.CRISP_CHAINS, 1.0, options, work)
    return _borne_out(_real_search(ees, options, work), ees, options, work)


def _noisy_search(ees: Ees, noise: float, options: AnnealOptions, work: Work) -> ChainResult | None:
    """Two classes are learned from a teacher. Otherwise, and for its rival, the price of a test follows the noise."""
    wary = replace(options, simplicity=options.simplicity * (1 + tuning.NOISE_PRICE * (noise - tuning.CLEAN_SHARE)))
    if len(ees.dataset.class_counts) > 2:
        return _borne_out(_real_search(ees, wary, work), ees, wary, work)
    opinion = _opinion_on(1, ees, options, work)
    chains = 1 if opinion.is_skilled else tuning.CHAINS
    rival = best_chain(_real_data(ees, wary), chains, 1.0, wary, work)
    for_rival = evidence_for(rival, ees, wary.simplicity)
    if not opinion.is_skilled:
        return rival if for_rival.pays else None
    taught = _taught_search(ees, opinion, options, work)
    # The rival wins only on a pattern that the teacher blurs: it must explain more than the teacher itself.
    return rival if for_rival.surplus > opinion.evidence else taught


def _taught_search(ees: Ees, opinion: Opinion, options: AnnealOptions, work: Work) -> ChainResult:
    dataset = ees.dataset
    trust = opinion.trust(*tuning.DECISION_TRUST)
    bands = bands_of_chances(dataset, opinion.smoothed(dataset.labels.astype(np.float64), trust))
    scale = tuning.DECISION_SCALE / max(len(dataset) / tuning.DECISION_ROWS, 1) ** 0.5
    data = band_data(ees, bands, DECISION_LOSS, scale, options)._replace(list_factor=tuning.TAUGHT_LIST_FACTOR)
    best = best_chain(data, tuning.TAUGHT_CHAINS, tuning.TAUGHT_EFFORT, options, work)
    return best._replace(answers=[float(mean > 0.5) for mean in best.answers])


def _real_search(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult:
    if len(ees.dataset) <= tuning.MAX_DISTILLED_ROWS:
        return _distilled_search(ees, options, work)
    real = _real_data(ees, options)
    if len(real.class_counts) > tuning.MANY_CLASSES:
        return best_chain(real, tuning.CHAINS_FOR_MANY_CLASSES, tuning.EFFORT_FOR_MANY_CLASSES, options, work)
    return best_chain(real, tuning.CHAINS, 1.0, options, work)


def _distilled_search(ees: Ees, options: AnnealOptions, work: Work) -> ChainResult:
    """A chain that also learns from rows that a forest labels, unless a rival on the real rows clearly beats it."""
    rows = len(ees.dataset)
    real = _real_data(ees, options)
    augmented = class_data(ees, *distilled_rows(ees, options.seed, work), options)
    plans = [(augmented, max(rows / tuning.DISTILLED_EFFORT_ROWS, 1))]
    plans += [(real, tuning.RIVAL_EFFORT)] * (1 + rows // tuning.ROWS_PER_RIVAL)
    distilled, *rivals = run_chains(plans, real, options, work)
    rival = min(rivals, key=lambda result: result.score)
    # A longer list that scores better may just fit chance, which earns it about its own price. It earns
    # more only where the classes follow a crisp pattern, such as parity, that a forest blurs.
    handicap = rival.price if rival.price > distilled.price - tuning.SHORTER_BY else 0
    return rival if rival.score + handicap < distilled.score else distilled


def _borne_out(result: ChainResult, ees: Ees, options: AnnealOptions, work: Work) -> ChainResult | None:
    """A list stands if it pays for itself, or if a teacher can tell one of its classes on rows not seen."""
    if not result.tests or len(ees.dataset) <= tuning.TINY_ROWS or evidence_for(result, ees, options.simplicity).pays:
        return result
    labels = list(dict.fromkeys(result.answers[:-1]))[: min(len(ees.dataset.class_counts) - 1, tuning.CLASSES_TRIED)]
    return result if any(_opinion_on(int(label), ees, options, work).is_skilled for label in labels) else None


def _opinion_on(label: int, ees: Ees, options: AnnealOptions, work: Work) -> Opinion:
    return opinion_of(ees, (ees.dataset.labels == label).astype(np.float64), options.seed, work, is_chance=True)


def _real_data(ees: Ees, options: AnnealOptions) -> TrainingData:
    return class_data(ees, ees.binned, ees.dataset.labels, options)
