"""The fitness of an individual. Its goals are the covered rows of its class, and its errors the other covered rows."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.bitmaps import count_class, cover
from inductdb.ees.dataset import Dataset
from inductdb.jit import ONE, ZERO, as_int64, bit, by_reference, inlined, lowest_bit, popcount, subroutine
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.population import EvolutionData, Population, gene_bins
from inductdb.learners.evolutionary.rotation import Rotation, apply_rotated_faces, rotate
from inductdb.learners.options import HiderOptions


@by_reference
class FitnessSettings(NamedTuple):
    """The parameters of the fitness function. All costs are in goals."""

    uses_ratio: bool  # whether it is the DQ paper's goals / (1 + errors), and not HIDER's goals less errors
    error_costs: Floats  # (n_classes,): the cost of one error for a rule of each class
    rc: float  # the relaxing coefficient: errors count as none while they are at most rc * goals
    condition_cost: float
    term_cost: float  # the cost of each term of a weighted sum after the first
    max_conditions: int


def hider_settings(dataset: Dataset, options: HiderOptions) -> FitnessSettings:
    return FitnessSettings(
        uses_ratio=False,
        error_costs=np.full(len(dataset.class_weights), tuning.ERROR_COST),
        rc=options.rc,
        # What a condition gains by chance grows with the square root of the rows, so its cost does too.
        condition_cost=options.simplicity * tuning.CONDITION_COST * len(dataset) ** 0.5,
        term_cost=0.0,
        max_conditions=options.max_conditions or len(dataset.attributes),
    )


@subroutine
def evaluate(
    data: EvolutionData, rotation: Rotation, settings: FitnessSettings, population: Population, individual: int
) -> None:
    """Set an individual's fitness. It is 0 with no goals or with too many conditions, and otherwise positive."""
    n_attributes = len(data.nominal)
    if population.angle.shape[1]:
        rotate(rotation, population, individual)
    n_spans, n_conditions, volume = as_int64(0), 0, 1.0
    for attribute in range(n_attributes):
        n_spans_with_gene, accepted_share = _append_spans(data, population, individual, attribute, n_spans)
        if n_spans_with_gene > n_spans:
            n_conditions += 1
            volume *= accepted_share
            if not rotation.is_rotated[attribute]:  # the index cannot apply a rotated face, so its spans are discarded
                n_spans = n_spans_with_gene
    population.fitness[individual] = 0.0
    if n_conditions > settings.max_conditions:
        return
    if not cover(data.bitmaps, data.spans[:n_spans], data.bitmaps.all_rows, data.covered):
        return
    n_extra_terms = apply_rotated_faces(rotation, data.covered)
    goals = errors = 0.0
    for label in range(len(data.class_weights)):
        weight = data.class_weights[label] * count_class(data.bitmaps, data.covered, label)
        if label == population.label[individual]:
            goals = weight
        else:
            errors += weight
    if goals > 0:
        cost = settings.condition_cost * n_conditions + settings.term_cost * n_extra_terms
        coverage = volume ** (1 / n_attributes)  # the side of a cube with the rule's volume
        rule_label, n_rows = population.label[individual], len(data.labels)
        population.fitness[individual] = _fitness(settings, rule_label, n_rows, goals, errors, coverage, cost)


@inlined
def _fitness(
    settings: FitnessSettings, label: int, n_rows: int, goals: float, errors: float, coverage: float, cost: float
) -> float:
    if errors <= settings.rc * goals:
        errors = 0.0
    if settings.uses_ratio:
        fitness = coverage / n_rows + goals / (1 + errors + cost / max(goals, 1.0))
    else:
        fitness = 2 * n_rows - settings.error_costs[label] * errors + goals + coverage - cost
    # The roulette wheel needs a positive fitness. This floor still ranks the individuals that fall to it.
    return max(fitness, 1 / (1 + errors + cost) / n_rows)


@inlined
def _append_spans(
    data: EvolutionData, population: Population, individual: int, attribute: int, n_spans: int
) -> tuple[int, float]:
    """Write a gene's spans (see ees/bitmaps.py) to `data.spans`, after the first `n_spans`.

    Return the new number of spans, and the share of the attribute's bins that the gene accepts.
    """
    spans, offset, n_bins = data.spans, data.bitmaps.offsets[attribute], data.bitmaps.n_bins[attribute]
    bits, has_missing = population.bits[individual, attribute], data.has_missing[attribute]
    if data.nominal[attribute]:
        n_accepted = popcount(bits & (bit(n_bins) - ONE))
        if n_accepted == n_bins:
            return n_spans, 1.0
        # Each run of rejected bins becomes a removing span. `ends` has a bit where one begins, and one just past it.
        rejected = ~bits & (bit(n_bins + 1 if has_missing else n_bins) - ONE)
        ends = rejected ^ (rejected << ONE)
        while ends != ZERO:
            spans[n_spans, 1] = offset + lowest_bit(ends)
            ends &= ends - ONE
            spans[n_spans, 0] = offset + lowest_bit(ends)
            ends &= ends - ONE
            n_spans += 1
        return n_spans, n_accepted / n_bins
    start, stop = gene_bins(population, individual, attribute, n_bins)
    if stop - start == n_bins:
        return n_spans, 1.0
    spans[n_spans, 0], spans[n_spans, 1] = offset + start, offset + stop
    if has_missing and bits & ONE != ZERO:
        # The span runs on through the bin of missing values, and a second span removes the bins in between.
        spans[n_spans, 1] = offset + n_bins + 1
        if stop < n_bins:
            n_spans += 1
            spans[n_spans, 0], spans[n_spans, 1] = offset + n_bins, offset + stop
    return n_spans + 1, (stop - start) / n_bins
