"""The genetic operators: initialisation, selection, crossover and mutation."""

import math

from inductdb.arrays import Words
from inductdb.jit import ALL, ONE, bit, inlined, popcount, random_below, random_bits, uniform
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.population import BEST, MAX_BOUND, MIN_BOUND, EvolutionData, Population, clear_gene


@inlined
def initialise(data: EvolutionData, population: Population, individual: int) -> None:
    """Make an individual a box around a random row, with that row's class. Half of DQ's are rotated in one plane."""
    row, n_attributes = random_below(data.random, data.n_seed_rows), len(data.nominal)
    for attribute in range(n_attributes):
        clear_gene(population, individual, attribute)
    for _ in range(1 + random_below(data.random, 2 * tuning.INITIAL_CONDITIONS - 1)):
        _initialise_gene(data, population, individual, random_below(data.random, n_attributes), row)
    population.label[individual] = data.labels[row]
    n_angles = population.angle.shape[1]
    if n_angles and individual % 2:
        redraw_angle(data.random, population, individual, random_below(data.random, n_angles))


@inlined
def _initialise_gene(data: EvolutionData, population: Population, individual: int, attribute: int, row: int) -> None:
    """Make a gene accept a row's nominal value, or a random interval around its value. Missing values may pass."""
    row_bin, n_bins = data.binned[attribute, row], data.bitmaps.n_bins[attribute]
    clear_gene(population, individual, attribute)
    if row_bin == n_bins:  # the row's value is missing
        return
    if data.nominal[attribute]:
        population.bits[individual, attribute] = bit(row_bin) | (random_bits(data.random) & bit(n_bins))
    else:
        centre = (row_bin + 0.5) / n_bins
        population.low[individual, attribute] = max(centre - uniform(data.random), MIN_BOUND)
        population.high[individual, attribute] = min(centre + uniform(data.random), MAX_BOUND)
        population.bits[individual, attribute] = random_bits(data.random)


@inlined
def select(random: Words, population: Population) -> int:
    """Return an individual with a probability in proportion to its fitness: a roulette wheel by rejection sampling."""
    for _ in range(tuning.ROULETTE_SPINS):
        individual = random_below(random, len(population.label))
        if uniform(random) * population.fitness[BEST] <= population.fitness[individual]:
            return individual
    return BEST


@inlined
def cross(data: EvolutionData, parents: Population, first: int, second: int, children: Population, child: int) -> None:
    """Take each bit from either parent, and each bound from between theirs or, now and then, from outside both."""
    for attribute in range(len(data.nominal)):
        from_first = random_bits(data.random)
        first_bits, second_bits = parents.bits[first, attribute], parents.bits[second, attribute]
        children.bits[child, attribute] = (first_bits & from_first) | (second_bits & ~from_first)
        if not data.nominal[attribute]:
            # The child's bounds are drawn from these two ranges.
            lows = parents.low[first, attribute], parents.low[second, attribute]
            highs = parents.high[first, attribute], parents.high[second, attribute]
            draw = uniform(data.random)
            if tuning.WIDEN_LOW_FROM <= draw < tuning.WIDEN_LOW_TO:
                lows = MIN_BOUND, min(lows[0], lows[1])
            if draw >= tuning.WIDEN_HIGH_FROM:
                highs = max(highs[0], highs[1]), MAX_BOUND
            children.low[child, attribute] = lows[0] + (lows[1] - lows[0]) * uniform(data.random)
            children.high[child, attribute] = highs[0] + (highs[1] - highs[0]) * uniform(data.random)
    # The angles are the first parent's, blended with the second's where both rotate in the same plane.
    for axis in range(parents.angle.shape[1]):
        angle, second_angle = parents.angle[first, axis], parents.angle[second, axis]
        if angle != 0 and second_angle != 0 and parents.partner[first, axis] == parents.partner[second, axis]:
            angle += (second_angle - angle) * uniform(data.random)
        children.angle[child, axis], children.partner[child, axis] = angle, parents.partner[first, axis]
    children.label[child] = parents.label[first]


@inlined
def mutate(data: EvolutionData, population: Population, individual: int) -> None:
    """Change one random gene. The genes are numbered: first the attributes, then the class, and then the angles."""
    n_attributes, n_angles, random = len(data.nominal), population.angle.shape[1], data.random
    gene = random_below(random, n_attributes + 1 + n_angles)
    if gene == n_attributes:
        population.label[individual] = data.labels[random_below(random, data.n_seed_rows)]
    elif gene > n_attributes:
        axis = gene - n_attributes - 1
        population.angle[individual, axis] = 0.0
        if random_below(random, n_angles + 1) == 0:  # this keeps few planes rotated, however many there are
            redraw_angle(random, population, individual, axis)
    elif uniform(random) < tuning.CLEARED_SHARE:
        clear_gene(population, individual, gene)
    elif data.nominal[gene]:
        _flip_value(data, population, individual, gene)
    elif uniform(random) < tuning.REDRAWN_SHARE:
        if random_bits(random) & ONE:
            population.low[individual, gene] = uniform(random) * population.high[individual, gene]
        else:
            population.high[individual, gene] = 1 - uniform(random) * (1 - population.low[individual, gene])
    elif data.has_missing[gene] and random_below(random, tuning.MISSING_ONE_IN) == 0:
        population.bits[individual, gene] ^= ONE
    else:
        widen(random, population, individual, gene, 1 / data.bitmaps.n_bins[gene])


@inlined
def _flip_value(data: EvolutionData, population: Population, individual: int, attribute: int) -> None:
    """Flip one bit of a nominal gene. A set that grows to nearly all of the values becomes the set of all."""
    n_bins, old_bits = data.bitmaps.n_bins[attribute], population.bits[individual, attribute]
    n_bits = n_bins + 1 if data.has_missing[attribute] else n_bins
    bits = old_bits ^ bit(random_below(data.random, n_bits))
    grew = popcount(bits) > popcount(old_bits)
    if grew and popcount(bits & (bit(n_bins) - ONE)) >= tuning.NEARLY_ALL * n_bins:
        bits = ALL
    population.bits[individual, attribute] = bits


@inlined
def widen(random: Words, population: Population, individual: int, attribute: int, distance: float) -> None:
    """Move one of a gene's two bounds outward, or inward if the distance is negative."""
    if random_bits(random) & ONE:
        population.low[individual, attribute] = max(population.low[individual, attribute] - distance, MIN_BOUND)
    else:
        population.high[individual, attribute] = min(population.high[individual, attribute] + distance, MAX_BOUND)


@inlined
def redraw_angle(random: Words, population: Population, individual: int, axis: int) -> None:
    """Rotate an axis by up to a right angle, towards a random later axis."""
    population.partner[individual, axis] = axis + 1 + random_below(random, population.angle.shape[1] - axis)
    population.angle[individual, axis] = uniform(random) * math.pi / 2
