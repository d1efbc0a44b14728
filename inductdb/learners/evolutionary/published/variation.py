"""The papers' genetic operators: initialisation, the two crossovers, and mutation."""

import math

from inductdb.arrays import Words
from inductdb.jit import inlined, random_below, uniform
from inductdb.learners.evolutionary.published import tuning
from inductdb.learners.evolutionary.published.population import MAX_BOUND, MIN_BOUND, PublishedPopulation
from inductdb.learners.evolutionary.published.space import ScaledData


@inlined
def initialise(data: ScaledData, random: Words, population: PublishedPopulation, individual: int) -> None:
    """Make an individual a box around a random row, with that row's nominal values and class.

    An attribute whose value the row lacks gets no condition.
    """
    row = random_below(random, len(data.labels))
    for axis in range(len(data.ordered_attributes)):
        coordinate, low, high = data.coordinates[axis, data.row_bits[row]], MIN_BOUND, MAX_BOUND
        if not math.isnan(coordinate):
            coordinate = min(max(coordinate, 0.0), 1.0)  # an infinite value lies outside the range
            low, high = max(coordinate - uniform(random), MIN_BOUND), min(coordinate + uniform(random), MAX_BOUND)
        population.low[individual, axis], population.high[individual, axis] = low, high
    for gene in range(len(data.nominal_attributes)):
        start, stop = data.first_bit[gene], data.first_bit[gene + 1]
        row_value = start + data.binned[data.nominal_attributes[gene], row]
        is_missing = row_value == stop
        for value in range(start, stop):
            population.bits[individual, value] = is_missing or value == row_value
    for plane in range(population.angle.shape[1]):
        population.angle[individual, plane] = _uniform_between(random, 0.0, math.pi / 2)
    population.label[individual] = data.labels[row]


@inlined
def cross(
    data: ScaledData,
    random: Words,
    parents: PublishedPopulation,
    first: int,
    second: int,
    children: PublishedPopulation,
    child: int,
) -> None:
    """Cross the bounds as the paper does, take each bit from either parent, and each angle from between theirs."""
    for axis in range(len(data.ordered_attributes)):
        lows = parents.low[first, axis], parents.low[second, axis]
        highs = parents.high[first, axis], parents.high[second, axis]
        if data.is_dq:
            low, high = _dq_crossover(random, lows, MIN_BOUND, 1.0), _dq_crossover(random, highs, 0.0, MAX_BOUND)
        else:
            low, high = _hider_crossover(random, lows, highs)
        children.low[child, axis], children.high[child, axis] = low, high
    for value in range(parents.bits.shape[1]):
        children.bits[child, value] = parents.bits[first if random_below(random, 2) else second, value]
    for plane in range(parents.angle.shape[1]):
        angle = _uniform_between(random, parents.angle[first, plane], parents.angle[second, plane])
        children.angle[child, plane] = angle
    children.label[child] = parents.label[first]


@inlined
def _hider_crossover(random: Words, lows: tuple[float, float], highs: tuple[float, float]) -> tuple[float, float]:
    """Return a child's two bounds. Each lies between the parents' or, now and then, further out than both."""
    draw = uniform(random)
    if tuning.BOTH_BETWEEN <= draw < tuning.BOTH_OUTWARD or draw >= tuning.HIGH_OUTWARD:
        lows = MIN_BOUND, min(lows)
    if tuning.BOTH_BETWEEN <= draw < tuning.HIGH_OUTWARD:
        highs = max(highs), MAX_BOUND
    return _uniform_between(random, lows[0], lows[1]), _uniform_between(random, highs[0], highs[1])


@inlined
def _dq_crossover(random: Words, parent_bounds: tuple[float, float], minimum: float, maximum: float) -> float:
    """Return one bound of a child. The parents' bounds cut the range in three, and it is mostly from the middle."""
    draw, segment = uniform(random), parent_bounds
    if draw < tuning.OUTER_SEGMENT:
        segment = minimum, min(parent_bounds)
    elif draw < 2 * tuning.OUTER_SEGMENT:
        segment = max(parent_bounds), maximum
    return _uniform_between(random, segment[0], segment[1])


@inlined
def mutate(data: ScaledData, random: Words, population: PublishedPopulation, individual: int) -> None:
    """Change one random gene. The genes are numbered: the intervals, the sets, and DQ's angles or HIDER's class."""
    n_axes, n_attributes = len(data.ordered_attributes), len(data.binned)
    gene = random_below(random, n_attributes + (population.angle.shape[1] if data.is_dq else 1))
    if gene < n_axes:
        widen(data, random, population, individual, gene)
    elif gene < n_attributes:
        _mutate_set(random, population, individual, data.first_bit[gene - n_axes], data.first_bit[gene - n_axes + 1])
    elif data.is_dq:
        population.angle[individual, gene - n_attributes] = _uniform_between(random, 0.0, math.pi / 2)
    else:
        population.label[individual] = random_below(random, len(data.class_weights))


@inlined
def widen(data: ScaledData, random: Words, population: PublishedPopulation, individual: int, axis: int) -> None:
    """Move one of the two bounds on an axis outward, by the least distance between two rows."""
    if random_below(random, 2):
        population.low[individual, axis] = max(population.low[individual, axis] - data.mutation_step, MIN_BOUND)
    else:
        population.high[individual, axis] = min(population.high[individual, axis] + data.mutation_step, MAX_BOUND)


@inlined
def _mutate_set(random: Words, population: PublishedPopulation, individual: int, start: int, stop: int) -> None:
    """Flip one of the bits from `start` up to `stop`, or set them all if nearly all are set already."""
    n_values, n_accepted = stop - start, 0
    for value in range(start, stop):
        n_accepted += int(population.bits[individual, value])
    if tuning.NEARLY_ALL * n_values <= n_accepted < n_values:
        for value in range(start, stop):
            population.bits[individual, value] = True
    elif n_values > 0:
        value = start + random_below(random, n_values)
        population.bits[individual, value] = not population.bits[individual, value]


@inlined
def _uniform_between(random: Words, first: float, second: float) -> float:
    return first + (second - first) * uniform(random)
