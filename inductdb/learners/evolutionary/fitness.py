"""The fitness of an individual. Its goals are the covered rows of its class, and its errors the other covered rows."""

from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.bitmaps import count_class, cover
from inductdb.ees.dataset import Dataset
from inductdb.jit import ONE, ZERO, as_int64, bit, by_reference, inlined, lowest_bit, popcount, subroutine
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.population import Population, TrainingData, code_range
from inductdb.learners.evolutionary.rotation import Frame, keep_inside, turn
from inductdb.learners.options import HiderOptions


@by_reference
class Scoring(NamedTuple):
    ratio: bool  # the DQ paper's ratio, in place of goals less errors
    error_costs: Floats  # in goals, for a rule of each class
    rc: float
    condition_cost: float
    term_cost: float  # of each term of a sum but the first
    max_conditions: int


def hider_scoring(dataset: Dataset, options: HiderOptions) -> Scoring:
    """What a condition gains by chance grows with the root of the rows, and so does its cost."""
    return Scoring(
        ratio=False,
        error_costs=np.full(len(dataset.target.values), tuning.ERROR_COST),
        rc=options.rc,
        condition_cost=options.simplicity * tuning.CONDITION_COST * len(dataset) ** 0.5,
        term_cost=0.0,
        max_conditions=options.max_conditions or len(dataset.attributes),
    )


@subroutine
def evaluate(data: TrainingData, frame: Frame, scoring: Scoring, rules: Population, rule: int) -> None:
    """Set an individual's fitness. It is 0 without goals or with too many conditions, and otherwise above 0."""
    attributes = len(data.nominal)
    if rules.angle.shape[1]:
        turn(frame, rules, rule)
    spans, conditions, volume = as_int64(0), 0, 1.0
    for attribute in range(attributes):
        spans_with_gene, share = _add_spans(data, rules, rule, attribute, spans)
        if spans_with_gene > spans:
            conditions += 1
            volume *= share
            if not frame.turned[attribute]:  # the EES cannot apply a turned face
                spans = spans_with_gene
    rules.fitness[rule] = 0.0
    if conditions > scoring.max_conditions:
        return
    if not cover(data.bitmaps, data.spans[:spans], data.bitmaps.all_rows, data.covered):
        return
    extra_terms = keep_inside(frame, data.covered)
    goals = errors = 0.0
    for label in range(len(data.weights)):
        weight = data.weights[label] * count_class(data.bitmaps, data.covered, label)
        if label == rules.label[rule]:
            goals = weight
        else:
            errors += weight
    if goals > 0:
        cost = scoring.condition_cost * conditions + scoring.term_cost * extra_terms
        coverage = volume ** (1 / attributes)
        rules.fitness[rule] = _fitness(scoring, rules.label[rule], len(data.labels), goals, errors, coverage, cost)


@inlined
def _fitness(
    scoring: Scoring, label: int, rows: int, goals: float, errors: float, coverage: float, cost: float
) -> float:
    if errors <= scoring.rc * goals:
        errors = 0.0
    if scoring.ratio:
        fitness = coverage / rows + goals / (1 + errors + cost / max(goals, 1.0))
    else:
        fitness = 2 * rows - scoring.error_costs[label] * errors + goals + coverage - cost
    # The roulette wheel needs a positive fitness, and this floor still ranks the rules that fall to it.
    return max(fitness, 1 / (1 + errors + cost) / rows)


@inlined
def _add_spans(data: TrainingData, rules: Population, rule: int, attribute: int, count: int) -> tuple[int, float]:
    """Append a gene's spans. Returns their new number, and the share of the attribute's codes that it accepts."""
    spans, first, size = data.spans, data.bitmaps.offsets[attribute], data.bitmaps.n_bins[attribute]
    bits, has_missing = rules.bits[rule, attribute], data.has_missing[attribute]
    if data.nominal[attribute]:
        accepted = popcount(bits & (bit(size) - ONE))
        if accepted == size:
            return count, 1.0
        # Each run of refused codes is a hole. `ends` has a bit where one begins, and one just past it.
        refused = ~bits & (bit(size + 1 if has_missing else size) - ONE)
        ends = refused ^ (refused << ONE)
        while ends != ZERO:
            spans[count, 1] = first + lowest_bit(ends)
            ends &= ends - ONE
            spans[count, 0] = first + lowest_bit(ends)
            ends &= ends - ONE
            count += 1
        return count, accepted / size
    start, stop = code_range(rules, rule, attribute, size)
    if stop - start == size:
        return count, 1.0
    spans[count, 0], spans[count, 1] = first + start, first + stop
    if has_missing and bits & ONE:
        # The range runs on through the code of a missing value, with a hole for the codes between.
        spans[count, 1] = first + size + 1
        if stop < size:
            count += 1
            spans[count, 0], spans[count, 1] = first + size, first + stop
    return count + 1, (stop - start) / size
