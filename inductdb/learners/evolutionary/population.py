"""The individuals of HIDER and DQ, and the rows on which they evolve.

An individual has a class, and a gene for each attribute. The gene of an ordered attribute is two bounds, on a scale
where the attribute's bins evenly fill [0, 1]. The gene of a nominal attribute is a bit for each bin. Either kind also
has a bit that says whether missing values pass. A gene that accepts every bin is no condition. DQ adds angles.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.binning import Binner
from inductdb.ees.bitmaps import Bitmaps
from inductdb.ees.index import Ees
from inductdb.jit import ALL, by_reference, inlined
from inductdb.learners.evolutionary import tuning
from inductdb.search.binned_tests import BinnedTest, to_selector
from inductdb.search.selectors import Selector

MAX_NOMINAL_BINS = 62  # so that one word holds a gene's bins, its bit for missing values, and the end of its last span
BINNER = Binner(max_categories=MAX_NOMINAL_BINS, merge_by_class=True)
MIN_BOUND, MAX_BOUND = -tuning.OVERHANG, 1 + tuning.OVERHANG
BEST = 0  # the position of the fittest individual


@by_reference
class Population(NamedTuple):
    low: Floats  # (size, n_attributes): the lower bound of each ordered gene
    high: Floats  # (size, n_attributes): its upper bound
    # (size, n_attributes): in a nominal gene, bit k accepts bin k and bit n_bins accepts missing values. An ordered
    # gene uses only bit 0, which accepts missing values.
    bits: Words
    angle: Floats  # (size, n_angles): the rotation of each axis but the last, in radians; HIDER has no angles
    partner: Ints  # (size, n_angles): the later axis towards which that axis is rotated
    label: Ints  # (size,): the class that each individual predicts
    fitness: Floats  # (size,)


@by_reference
class EvolutionData(NamedTuple):
    """The rows of one evolution, and its scratch arrays."""

    bitmaps: Bitmaps
    binned: NDArray[np.int32]  # (n_attributes, n_rows): the bin of each value
    labels: NDArray[np.int32]  # (n_rows,): the class of each row
    n_seed_rows: int  # the rows of the classes that a rule may predict, which come first
    nominal: Mask  # (n_attributes,): whether each attribute is nominal
    has_missing: Mask  # (n_attributes,): whether any row lacks its value
    class_weights: Floats  # (n_classes,): the weight of one row of each class
    spans: Ints  # (max_spans, 2), scratch: the tests of the individual being evaluated, as the index takes them
    covered: Words  # (n_words,), scratch: the bitmap of the rows that it covers
    random: Words  # (1,): the state of the random number generator


def new_population(size: int, n_attributes: int, n_angles: int) -> Population:
    return Population(
        low=np.zeros((size, n_attributes)),
        high=np.zeros((size, n_attributes)),
        bits=np.zeros((size, n_attributes), np.uint64),
        angle=np.zeros((size, n_angles)),
        partner=np.zeros((size, n_angles), np.int64),
        label=np.zeros(size, np.int64),
        fitness=np.zeros(size),
    )


def evolution_data(ees: Ees, class_weights: Floats, random: Words) -> EvolutionData:
    dataset = ees.dataset
    max_spans_per_gene = MAX_NOMINAL_BINS // 2 + 2  # a gene needs most if it rejects every other bin
    return EvolutionData(
        bitmaps=ees.bitmaps,
        binned=ees.binned,
        labels=dataset.labels,
        n_seed_rows=int(dataset.class_counts[: dataset.n_predicted_classes].sum()),
        nominal=ees.nominal,
        has_missing=ees.has_missing,
        class_weights=class_weights,
        spans=np.empty((len(ees.bins) * max_spans_per_gene, 2), dtype=np.int64),
        covered=np.empty(ees.n_words, dtype=np.uint64),
        random=random,
    )


def binned_tests(ees: Ees, population: Population, individual: int) -> list[BinnedTest]:
    """Return an individual's conditions, as they are before any rotation."""
    tests = []
    for attribute, n_bins in enumerate(ees.n_bins.tolist()):
        bits, all_bins = int(population.bits[individual, attribute]), (1 << n_bins) - 1
        if ees.nominal[attribute]:
            accepted, missing_bit = bits & all_bins, (bits >> n_bins) & 1
        else:
            start, stop = gene_bins(population, individual, attribute, n_bins)
            accepted, missing_bit = (1 << stop) - (1 << start), bits & 1
        if accepted != all_bins:
            tests.append(BinnedTest(attribute, accepted | (missing_bit << n_bins)))
    return tests


def best_selectors(ees: Ees, population: Population) -> dict[int, Selector]:
    """Return the best individual's selector for each attribute that it tests, as it is before any rotation."""
    return {test.attribute: to_selector(ees, test) for test in binned_tests(ees, population, BEST)}


@inlined
def gene_bins(population: Population, individual: int, attribute: int, n_bins: int) -> tuple[int, int]:
    """Return the first bin that an ordered gene accepts, and the one after the last."""
    start = min(max(int(population.low[individual, attribute] * n_bins + 0.5), 0), n_bins)
    stop = min(int(population.high[individual, attribute] * n_bins + 0.5), n_bins)
    return start, max(stop, start)


@inlined
def copy_individual(source: Population, source_index: int, target: Population, target_index: int) -> None:
    for attribute in range(source.low.shape[1]):
        target.low[target_index, attribute] = source.low[source_index, attribute]
        target.high[target_index, attribute] = source.high[source_index, attribute]
        target.bits[target_index, attribute] = source.bits[source_index, attribute]
    for axis in range(source.angle.shape[1]):
        target.angle[target_index, axis] = source.angle[source_index, axis]
        target.partner[target_index, axis] = source.partner[source_index, axis]
    target.label[target_index] = source.label[source_index]
    target.fitness[target_index] = source.fitness[source_index]


@inlined
def clear_gene(population: Population, individual: int, attribute: int) -> None:
    """Make a gene accept everything."""
    population.low[individual, attribute] = MIN_BOUND
    population.high[individual, attribute] = MAX_BOUND
    population.bits[individual, attribute] = ALL
