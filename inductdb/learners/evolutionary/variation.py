"""The genetic operators: initialisation, selection, crossover and mutation."""

import math

from inductdb.arrays import Words
from inductdb.jit import ALL, ONE, bit, inlined, popcount, random_below, random_bits, uniform
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.population import BEST, BOTTOM, TOP, Population, TrainingData, clear_gene


@inlined
def initialise(data: TrainingData, rules: Population, rule: int) -> None:
    """A box around a random row, of that row's class. Half of DQ's start turned, in one plane."""
    row, attributes = random_below(data.random, data.seeds), len(data.nominal)
    for attribute in range(attributes):
        clear_gene(rules, rule, attribute)
    for _ in range(1 + random_below(data.random, 2 * tuning.FIRST_CONDITIONS - 1)):
        _initialise_gene(data, rules, rule, random_below(data.random, attributes), row)
    rules.label[rule] = data.labels[row]
    if rules.angle.shape[1] and rule % 2:
        redraw_angle(data.random, rules, rule, random_below(data.random, rules.angle.shape[1]))


@inlined
def _initialise_gene(data: TrainingData, rules: Population, rule: int, attribute: int, row: int) -> None:
    """A gene that accepts the row: its own nominal value, or a random interval around its number."""
    code, size = data.codes[attribute, row], data.bitmaps.n_bins[attribute]
    clear_gene(rules, rule, attribute)
    if code == size:  # the row's value is missing
        return
    if data.nominal[attribute]:
        rules.bits[rule, attribute] = bit(code) | (random_bits(data.random) & bit(size))
    else:
        centre = (code + 0.5) / size
        rules.low[rule, attribute] = max(centre - uniform(data.random), BOTTOM)
        rules.high[rule, attribute] = min(centre + uniform(data.random), TOP)
        rules.bits[rule, attribute] = random_bits(data.random)


@inlined
def select(random: Words, rules: Population) -> int:
    """The roulette wheel, by rejection against the best."""
    for _ in range(tuning.ROULETTE_SPINS):
        rule = random_below(random, len(rules.label))
        if uniform(random) * rules.fitness[BEST] <= rules.fitness[rule]:
            return rule
    return BEST


@inlined
def cross(data: TrainingData, rules: Population, one: int, other: int, children: Population, child: int) -> None:
    """Take each bit from either parent, and each bound from between theirs or, at times, from outside both."""
    for attribute in range(len(data.nominal)):
        picks = random_bits(data.random)
        children.bits[child, attribute] = (rules.bits[one, attribute] & picks) | (rules.bits[other, attribute] & ~picks)
        if not data.nominal[attribute]:
            lows = rules.low[one, attribute], rules.low[other, attribute]
            highs = rules.high[one, attribute], rules.high[other, attribute]
            draw = uniform(data.random)
            if tuning.WIDEN_LOW_FROM <= draw < tuning.WIDEN_LOW_TO:
                lows = BOTTOM, min(lows[0], lows[1])
            if draw >= tuning.WIDEN_HIGH_FROM:
                highs = max(highs[0], highs[1]), TOP
            children.low[child, attribute] = lows[0] + (lows[1] - lows[0]) * uniform(data.random)
            children.high[child, attribute] = highs[0] + (highs[1] - highs[0]) * uniform(data.random)
    # The angles are the first parent's, blended with the other's where both turn in the same plane.
    for axis in range(rules.angle.shape[1]):
        angle, second = rules.angle[one, axis], rules.angle[other, axis]
        if angle != 0 and second != 0 and rules.partner[one, axis] == rules.partner[other, axis]:
            angle += (second - angle) * uniform(data.random)
        children.angle[child, axis], children.partner[child, axis] = angle, rules.partner[one, axis]
    children.label[child] = rules.label[one]


@inlined
def mutate(data: TrainingData, rules: Population, rule: int) -> None:
    """Change one gene at random. After those of the attributes come the class, and then the angles."""
    attributes, angles, random = len(data.nominal), rules.angle.shape[1], data.random
    gene = random_below(random, attributes + 1 + angles)
    if gene == attributes:
        rules.label[rule] = data.labels[random_below(random, data.seeds)]
    elif gene > attributes:
        axis = gene - attributes - 1
        rules.angle[rule, axis] = 0.0
        if random_below(random, angles + 1) == 0:  # so that few planes are turned, however many there are
            redraw_angle(random, rules, rule, axis)
    elif uniform(random) < tuning.CLEARED_SHARE:
        clear_gene(rules, rule, gene)
    elif data.nominal[gene]:
        _flip_value(data, rules, rule, gene)
    elif uniform(random) < tuning.REDRAWN_SHARE:
        if random_bits(random) & ONE:
            rules.low[rule, gene] = uniform(random) * rules.high[rule, gene]
        else:
            rules.high[rule, gene] = 1 - uniform(random) * (1 - rules.low[rule, gene])
    elif data.has_missing[gene] and random_below(random, tuning.MISSING_ONE_IN) == 0:
        rules.bits[rule, gene] ^= ONE
    else:
        widen(random, rules, rule, gene, 1 / data.bitmaps.n_bins[gene])


@inlined
def _flip_value(data: TrainingData, rules: Population, rule: int, attribute: int) -> None:
    """Flip one value's bit. A set that grows to nearly all of its values becomes the set of all."""
    size, before = data.bitmaps.n_bins[attribute], rules.bits[rule, attribute]
    codes = size + 1 if data.has_missing[attribute] else size
    bits = before ^ bit(random_below(data.random, codes))
    grew = popcount(bits) > popcount(before)
    if grew and popcount(bits & (bit(size) - ONE)) >= tuning.NEARLY_ALL * size:
        bits = ALL
    rules.bits[rule, attribute] = bits


@inlined
def widen(random: Words, rules: Population, rule: int, attribute: int, distance: float) -> None:
    """Move either bound outward, or inward if the distance is negative."""
    if random_bits(random) & ONE:
        rules.low[rule, attribute] = max(rules.low[rule, attribute] - distance, BOTTOM)
    else:
        rules.high[rule, attribute] = min(rules.high[rule, attribute] + distance, TOP)


@inlined
def redraw_angle(random: Words, rules: Population, rule: int, axis: int) -> None:
    """Turn an axis by up to a right angle, towards any later one."""
    rules.partner[rule, axis] = axis + 1 + random_below(random, rules.angle.shape[1] - axis)
    rules.angle[rule, axis] = uniform(random) * math.pi / 2
