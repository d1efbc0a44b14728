"""AQ's star: the rules that cover one seed row, specialised against the rows of other classes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.bitmaps import Bitmaps, count_class
from inductdb.ees.examples import Floats, Ints, Mask, Words
from inductdb.ees.jit import (
    ALL,
    ZERO,
    below,
    bit,
    helper,
    inlined,
    kernel,
    lowest_bit,
    plain_or_compiled,
    popcount,
    whole,
)

# A limit is an attribute, a kind and a code. The last two kinds name a row instead, whose value is the bound.
ABOVE, UPTO, ONLY, EXCEPT, PRESENT, ABOVE_ROW, UPTO_ROW = range(7)
FOUND, _BEST, _TRIAL, _BASE, _BEAMS = range(5)  # slots for complexes; two beams come last
_MOST_EXCEPTIONS = 64
_SEEDS = 3  # stars for each rule
_PATIENCE = 2  # steps of a star that may gain nothing

Merit = tuple[float, float, float]


class Space(NamedTuple):
    """The rows, and the covering of one class."""

    bitmaps: Bitmaps  # whose rows are the trusted ones
    codes: NDArray[np.int32]
    values: Floats
    slots: Ints
    places: Ints  # the row of each bit
    nominal: Mask
    exact: Mask  # the attributes that may be cut anywhere
    weights: Floats
    theory: bool
    most_conditions: int
    label: int
    new: Words  # the class's rows that no rule covers yet
    others: Words
    positives: float
    negatives: float
    random: Words


class Complexes(NamedTuple):
    limits: Ints
    lengths: Ints
    rows: Words
    figures: Floats  # p, n, Q and the number of conditions


def new_complexes(attributes: int, words: int, maxstar: int) -> Complexes:
    slots = _BEAMS + 2 * maxstar
    limits = np.empty((slots, _MOST_EXCEPTIONS + 5 * attributes + 1, 3), dtype=np.int64)
    return Complexes(limits, np.zeros(slots, np.int64), np.empty((slots, words), np.uint64), np.zeros((slots, 4)))


@plain_or_compiled
def quality(p: float, n: float, positives: float, negatives: float) -> float:
    """Michalski's Q with w = 0.5, of a rule that covers p of the positives and n of the negatives."""
    gain = (p / max(p + n, 1e-300) - positives / (positives + negatives)) * (positives + negatives) / negatives
    return math.sqrt(p / positives * gain) if gain > 0 else gain


@kernel
def find_rule(space: Space, held: Complexes) -> None:
    """Leave in FOUND the best rule from the stars of a few seeds."""
    found, best = whole(FOUND), whole(_BEST)
    for attempt in range(_SEEDS):
        _star(space, held, _pick(space, space.new, space.new))
        _generalise(space, held)
        if not attempt or _merit(space, held, best) > _merit(space, held, found):
            _copy(held, best, found)


@inlined
def _star(space: Space, held: Complexes, seed: int) -> None:
    best, trial, width = whole(_BEST), whole(_TRIAL), (len(held.lengths) - _BEAMS) // 2
    beam, spare, size, idle = _BEAMS, _BEAMS + width, 1, 0
    held.lengths[beam] = 0
    _fill(space, held, beam)
    _copy(held, beam, best)
    while size and idle < _PATIENCE:
        kept = 0
        for partial in range(beam, beam + size):
            other = _pick(space, held.rows[partial], space.others)
            for choice in range(2 * len(space.nominal) * (other >= 0)):
                kind, operand = _against(space, choice // 2, seed, other, choice % 2 == 1)
                if kind >= 0 and (kind != EXCEPT or held.lengths[partial] < _MOST_EXCEPTIONS):
                    _narrow(space, held, partial, choice // 2, kind, operand)
                    if held.figures[trial, 3] <= space.most_conditions:
                        kept = _offer(held, spare, kept, width)
        beam, spare, size, idle = spare, beam, kept, idle + 1
        for partial in range(beam, beam + size):
            if _merit(space, held, partial) > _merit(space, held, best) or not held.lengths[best]:
                _copy(held, partial, best)
                idle = 0
        if space.theory and held.figures[best, 1]:
            idle = 0


@inlined
def _against(space: Space, attribute: int, seed: int, other: int, second: bool) -> tuple[int, int]:
    """Extension-against: a limit that keeps the seed and turns another row away. A nominal value gives two."""
    own, its, missing = space.codes[attribute, seed], space.codes[attribute, other], space.bitmaps.sizes[attribute]
    if own == its:  # one code may hold many values
        gap = space.values[attribute, other] - space.values[attribute, seed]
        if second or not space.exact[attribute] or not abs(gap) > 0:
            return -1, 0
        return (UPTO_ROW, seed) if gap > 0 else (ABOVE_ROW, other)
    if second:
        return ONLY if space.nominal[attribute] or own == missing else -1, whole(own)
    if own == missing or its == missing:
        return PRESENT if its == missing else -1, 0
    if space.nominal[attribute]:
        return EXCEPT, whole(its)
    return UPTO if own < its else ABOVE, (own + its - 1) // 2


@inlined
def _offer(held: Complexes, beam: int, size: int, width: int) -> int:
    """Keep the trial if it is among the most promising, and new. Returns the size of the beam."""
    figures, worst = held.figures, beam
    for slot in range(beam, beam + size):
        is_twin = figures[slot, 2] == figures[_TRIAL, 2]
        for word in range(held.rows.shape[1] * is_twin):
            is_twin &= held.rows[slot, word] == held.rows[_TRIAL, word]
        if is_twin:
            return size
        if (figures[slot, 2], -figures[slot, 3]) <= (figures[worst, 2], -figures[worst, 3]):
            worst = slot
    if size < width or (figures[_TRIAL, 2], -figures[_TRIAL, 3]) > (figures[worst, 2], -figures[worst, 3]):
        _copy(held, whole(_TRIAL), beam + size if size < width else worst)
    return min(size + 1, width)


@inlined
def _generalise(space: Space, held: Complexes) -> None:
    """Drop each limit of the best rule, or move it, wherever the rule is no worse for that."""
    best, base, trial = whole(_BEST), whole(_BASE), whole(_TRIAL)
    for at in range(held.lengths[best] - 1, -1, -1):
        attribute, kind = held.limits[best, at, 0], held.limits[best, at, 1]
        _copy(held, best, base)
        held.lengths[base] -= 1
        for field in range(3):
            held.limits[base, at, field] = held.limits[base, held.lengths[base], field]
        _fill(space, held, base)
        if held.lengths[base] and _merit(space, held, base) >= _merit(space, held, best):
            _copy(held, base, best)
        for code in range((space.bitmaps.sizes[attribute] - 1) * (kind <= UPTO)):
            _narrow(space, held, base, attribute, kind, code)
            if _merit(space, held, trial) > _merit(space, held, best):
                _copy(held, trial, best)


@inlined
def _merit(space: Space, held: Complexes, slot: int) -> Merit:
    """The LEF. A theory wants no errors, then the most new rows, then the fewest conditions."""
    figures = held.figures[slot]
    is_consistent = space.theory and figures[0] > 0 and figures[1] == 0
    return 1.0 * is_consistent, figures[0] if is_consistent else figures[2], -figures[3]


@helper
def _pick(space: Space, rows: Words, among: Words) -> int:
    """A row at random, or -1."""
    start, turn = below(space.random, len(rows)), below(space.random, 64)
    for step in range(len(rows)):
        word = (start + step) % len(rows)
        both = rows[word] & among[word]
        if both:
            later = both & (ALL << np.uint64(turn))
            return int(space.places[64 * word + lowest_bit(later if later else both)])
    return -1


@helper
def _copy(held: Complexes, source: int, slot: int) -> None:
    held.lengths[slot] = held.lengths[source]
    for at in range(held.lengths[source]):
        for field in range(3):
            held.limits[slot, at, field] = held.limits[source, at, field]
    for word in range(held.rows.shape[1]):
        held.rows[slot, word] = held.rows[source, word]
    for field in range(4):
        held.figures[slot, field] = held.figures[source, field]


@helper
def _narrow(space: Space, held: Complexes, source: int, attribute: int, kind: int, operand: int) -> None:
    """Make the trial a complex with one more limit, which replaces a looser one of its kind."""
    _copy(held, source, whole(_TRIAL))
    limits, at = held.limits[_TRIAL], 0
    while at < held.lengths[_TRIAL] and (limits[at, 0] != attribute or limits[at, 1] != kind or kind == EXCEPT):
        at += 1
    limits[at, 0], limits[at, 1], limits[at, 2] = attribute, kind, operand
    held.lengths[_TRIAL] = max(held.lengths[_TRIAL], at + 1)
    _apply(space, limits[at], held.rows[_TRIAL])
    _rate(space, held, whole(_TRIAL))


@helper
def _fill(space: Space, held: Complexes, slot: int) -> None:
    for word in range(held.rows.shape[1]):
        held.rows[slot, word] = space.bitmaps.rows[word]
    for at in range(held.lengths[slot]):
        _apply(space, held.limits[slot, at], held.rows[slot])
    _rate(space, held, slot)


@helper
def _apply(space: Space, limit: Ints, rows: Words) -> None:
    attribute, kind, operand = limit[0], limit[1], limit[2]
    if kind >= ABOVE_ROW:
        values = space.values[attribute]
        for row in range(len(values)):
            if not (values[row] > values[operand] if kind == ABOVE_ROW else values[row] <= values[operand]):
                rows[space.slots[row] >> 6] &= ~bit(space.slots[row] & 63)
        return
    nodes = space.bitmaps.nodes[space.bitmaps.first[attribute] :]
    low = nodes[operand + 1 if kind == ABOVE else operand if kind == ONLY else 0]
    high = nodes[operand + 1 if kind == UPTO or kind == ONLY else space.bitmaps.sizes[attribute]]  # noqa: SIM109
    before, after, hole = nodes[operand], nodes[operand + 1], ALL if kind == EXCEPT else ZERO
    for word in range(len(rows)):
        rows[word] &= (low[word] ^ high[word]) & ~((before[word] ^ after[word]) & hole)


@helper
def _rate(space: Space, held: Complexes, slot: int) -> None:
    rows, limits, p, n, conditions = held.rows[slot], held.limits[slot], 0.0, 0.0, 0
    for word in range(space.bitmaps.class_start[space.label], space.bitmaps.class_start[space.label + 1]):
        p += popcount(rows[word] & space.new[word])
    for label in range(len(space.weights)):
        n += space.weights[label] * count_class(space.bitmaps, rows, label) if label != space.label else 0.0
    for at in range(held.lengths[slot]):
        earlier = 0
        while limits[earlier, 0] != limits[at, 0]:
            earlier += 1
        conditions += earlier == at
    figures, p = held.figures[slot], p * space.weights[space.label]
    figures[0], figures[1], figures[3] = p, n, conditions
    figures[2] = quality(p, n, space.positives, space.negatives)
