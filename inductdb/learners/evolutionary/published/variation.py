"""The papers' initialisation, crossovers and mutation."""

import math

from inductdb.arrays import Words
from inductdb.jit import inlined, random_below, uniform
from inductdb.learners.evolutionary.published import tuning
from inductdb.learners.evolutionary.published.individuals import BOTTOM, TOP, Population
from inductdb.learners.evolutionary.published.space import Rows


@inlined
def initialise(rows: Rows, random: Words, rules: Population, rule: int) -> None:
    """A box around a random row, with that row's nominal values and class. What the row lacks gets no condition."""
    row = random_below(random, len(rows.labels))
    for axis in range(len(rows.ordered)):
        coordinate, low, high = rows.coordinates[axis, rows.row_bits[row]], BOTTOM, TOP
        if not math.isnan(coordinate):
            coordinate = min(max(coordinate, 0.0), 1.0)  # an infinity lies outside the range
            low, high = max(coordinate - uniform(random), BOTTOM), min(coordinate + uniform(random), TOP)
        rules.low[rule, axis], rules.high[rule, axis] = low, high
    for gene in range(len(rows.nominal)):
        start, stop = rows.first_bit[gene], rows.first_bit[gene + 1]
        own = start + rows.codes[rows.nominal[gene], row]
        for value in range(start, stop):
            rules.bits[rule, value] = own in (value, stop)
    for plane in range(rules.angle.shape[1]):
        rules.angle[rule, plane] = _between(random, 0.0, math.pi / 2)
    rules.label[rule] = rows.labels[row]


@inlined
def cross(rows: Rows, random: Words, rules: Population, one: int, other: int, children: Population, child: int) -> None:
    """Bounds by either paper's crossover, bits from either parent, angles between theirs, and the first's class."""
    for axis in range(len(rows.ordered)):
        lows, highs = (rules.low[one, axis], rules.low[other, axis]), (rules.high[one, axis], rules.high[other, axis])
        if rows.is_dq:
            low, high = _from_a_segment(random, lows, BOTTOM, 1.0), _from_a_segment(random, highs, 0.0, TOP)
        else:
            low, high = _between_or_outward(random, lows, highs)
        children.low[child, axis], children.high[child, axis] = low, high
    for value in range(rules.bits.shape[1]):
        children.bits[child, value] = rules.bits[one if random_below(random, 2) else other, value]
    for plane in range(rules.angle.shape[1]):
        children.angle[child, plane] = _between(random, rules.angle[one, plane], rules.angle[other, plane])
    children.label[child] = rules.label[one]


@inlined
def _between_or_outward(random: Words, lows: tuple[float, float], highs: tuple[float, float]) -> tuple[float, float]:
    """HIDER's: each bound lies between the parents', or at times between theirs and the edge on its side."""
    draw = uniform(random)
    if tuning.BOTH_BETWEEN <= draw < tuning.BOTH_OUTWARD or draw >= tuning.HIGH_OUTWARD:
        lows = BOTTOM, min(lows)
    if tuning.BOTH_BETWEEN <= draw < tuning.HIGH_OUTWARD:
        highs = max(highs), TOP
    return _between(random, lows[0], lows[1]), _between(random, highs[0], highs[1])


@inlined
def _from_a_segment(random: Words, parents: tuple[float, float], bottom: float, top: float) -> float:
    """DQ's: the parents' values cut the range in three, and the child's is mostly from the middle."""
    draw = uniform(random)
    if draw < tuning.OUTER_SEGMENT:
        parents = bottom, min(parents)
    elif draw < 2 * tuning.OUTER_SEGMENT:
        parents = max(parents), top
    return _between(random, parents[0], parents[1])


@inlined
def mutate(rows: Rows, random: Words, rules: Population, rule: int) -> None:
    """Change one gene at random: an interval, a set of values, and then one of DQ's angles or HIDER's class."""
    axes, attributes = len(rows.ordered), len(rows.codes)
    gene = random_below(random, attributes + (rules.angle.shape[1] if rows.is_dq else 1))
    if gene < axes:
        widen(rows, random, rules, rule, gene)
    elif gene < attributes:
        _mutate_set(random, rules, rule, rows.first_bit[gene - axes], rows.first_bit[gene - axes + 1])
    elif rows.is_dq:
        rules.angle[rule, gene - attributes] = _between(random, 0.0, math.pi / 2)
    else:
        rules.label[rule] = random_below(random, len(rows.weights))


@inlined
def widen(rows: Rows, random: Words, rules: Population, rule: int, axis: int) -> None:
    """Move either bound outward by the least distance between two rows."""
    if random_below(random, 2):
        rules.low[rule, axis] = max(rules.low[rule, axis] - rows.step, BOTTOM)
    else:
        rules.high[rule, axis] = min(rules.high[rule, axis] + rows.step, TOP)


@inlined
def _mutate_set(random: Words, rules: Population, rule: int, start: int, stop: int) -> None:
    """A set of nearly all the values becomes all of them, and any other has one bit flipped."""
    accepted = 0
    for value in range(start, stop):
        accepted += rules.bits[rule, value]
    if tuning.NEARLY_ALL * (stop - start) <= accepted < stop - start:
        for value in range(start, stop):
            rules.bits[rule, value] = True
    elif start < stop:
        value = start + random_below(random, stop - start)
        rules.bits[rule, value] = not rules.bits[rule, value]


@inlined
def _between(random: Words, one: float, other: float) -> float:
    return one + (other - one) * uniform(random)
