"""The individuals of HIDER and DQ, and the operators on one attribute's gene.

An ordered gene is two bounds on a scale where the attribute's codes fill [0, 1], and a bit that accepts
a missing value. A nominal gene is a bit for each code, then that same bit. DQ adds angles.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.bitmaps import Bitmaps
from inductdb.ees.examples import Floats, Ints, Mask, Words
from inductdb.ees.index import Ees
from inductdb.ees.jit import (
    ALL,
    ONE,
    ZERO,
    below,
    bit,
    inlined,
    lowest_bit,
    plain_or_compiled,
    popcount,
    random_bits,
    uniform,
)
from inductdb.learners.common.selectors import Selector, selector_of

MOST_GROUPS = 62  # a gene, its missing bit and the end of its last span fit one word
BOTTOM, TOP = -0.05, 1.05  # wider than the data, so that rows at the edge are easy to cover


class Population(NamedTuple):
    low: Floats
    high: Floats
    bits: Words
    angle: Floats  # of each axis but the last
    partner: Ints  # the axis that it turns towards
    label: Ints
    fitness: Floats


class Habitat(NamedTuple):
    """What a population lives on, and the arrays that it works in."""

    bitmaps: Bitmaps
    codes: NDArray[np.int32]
    labels: NDArray[np.int32]
    nominal: Mask
    has_missing: Mask
    weights: Floats
    spans: Ints
    covered: Words
    random: Words


def new_population(size: int, attributes: int, angles: int) -> Population:
    low, high = np.zeros((2, size, attributes))
    bits = np.zeros((size, attributes), np.uint64)
    angle, partner = np.zeros((size, angles)), np.zeros((size, angles), np.int64)
    return Population(low, high, bits, angle, partner, np.zeros(size, np.int64), np.zeros(size))


def new_habitat(ees: Ees, weights: Floats, random: Words) -> Habitat:
    spans = np.empty((len(ees.codings) * (MOST_GROUPS // 2 + 2), 2), dtype=np.int64)
    covered = np.empty(ees.words, dtype=np.uint64)
    return Habitat(
        ees.bitmaps, ees.codes, ees.examples.labels, ees.nominal, ees.has_missing, weights, spans, covered, random
    )


def gene_selector(ees: Ees, rules: Population, rule: int, attribute: int) -> Selector | None:
    size, bits = ees.codings[attribute].size, int(rules.bits[rule, attribute])
    if ees.nominal[attribute]:
        allowed = np.array([bits >> code & 1 for code in range(size + 1)], dtype=np.bool_)
    else:
        start, stop = code_range(rules, rule, attribute, size)
        allowed = np.array([start <= code < stop for code in range(size)] + [bits & 1], dtype=np.bool_)
    return None if allowed[:-1].all() else selector_of(ees, attribute, allowed)


@plain_or_compiled
def code_range(rules: Population, rule: int, attribute: int, size: int) -> tuple[int, int]:
    start = min(max(int(rules.low[rule, attribute] * size + 0.5), 0), size)
    return start, max(min(int(rules.high[rule, attribute] * size + 0.5), size), start)


@inlined
def copy_rule(source: Population, origin: int, target: Population, rule: int) -> None:
    for attribute in range(source.low.shape[1]):
        target.low[rule, attribute] = source.low[origin, attribute]
        target.high[rule, attribute] = source.high[origin, attribute]
        target.bits[rule, attribute] = source.bits[origin, attribute]
    for axis in range(source.angle.shape[1]):
        target.angle[rule, axis] = source.angle[origin, axis]
        target.partner[rule, axis] = source.partner[origin, axis]
    target.label[rule] = source.label[origin]
    target.fitness[rule] = source.fitness[origin]


@inlined
def clear_gene(rules: Population, rule: int, attribute: int) -> None:
    rules.low[rule, attribute], rules.high[rule, attribute], rules.bits[rule, attribute] = BOTTOM, TOP, ALL


@inlined
def seed_gene(habitat: Habitat, rules: Population, rule: int, attribute: int, row: int) -> None:
    """A gene that accepts the row: its own nominal value, or a random interval around its number."""
    code, size = habitat.codes[attribute, row], habitat.bitmaps.sizes[attribute]
    clear_gene(rules, rule, attribute)
    if code == size:
        return
    if habitat.nominal[attribute]:
        rules.bits[rule, attribute] = bit(code) | (random_bits(habitat.random) & bit(size))
    else:
        centre = (code + 0.5) / size
        rules.low[rule, attribute] = max(centre - uniform(habitat.random), BOTTOM)
        rules.high[rule, attribute] = min(centre + uniform(habitat.random), TOP)
        rules.bits[rule, attribute] = random_bits(habitat.random)


@inlined
def flip_value(habitat: Habitat, rules: Population, rule: int, attribute: int) -> None:
    """Flip one value's bit. A set with nearly all of its values becomes the set of all."""
    size = habitat.bitmaps.sizes[attribute]
    bits = rules.bits[rule, attribute] ^ bit(below(habitat.random, size + habitat.has_missing[attribute]))
    grew = popcount(bits) > popcount(rules.bits[rule, attribute])
    rules.bits[rule, attribute] = ALL if grew and popcount(bits & (bit(size) - ONE)) >= 0.9 * size else bits


@inlined
def add_spans(habitat: Habitat, rules: Population, rule: int, attribute: int, count: int) -> tuple[int, float]:
    """Append a gene's spans. Returns their new number, and the share of the attribute's codes that it accepts."""
    spans, first, size = habitat.spans, habitat.bitmaps.first[attribute], habitat.bitmaps.sizes[attribute]
    bits = rules.bits[rule, attribute]
    if habitat.nominal[attribute]:
        accepted = popcount(bits & (bit(size) - ONE))
        if accepted == size:
            return count, 1.0
        refused = ~bits & (bit(size + habitat.has_missing[attribute]) - ONE)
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
    if habitat.has_missing[attribute] and bits & ONE:
        spans[count, 1] = first + size + 1
        if stop < size:
            count += 1
            spans[count, 0], spans[count, 1] = first + size, first + stop
    return count + 1, (stop - start) / size
