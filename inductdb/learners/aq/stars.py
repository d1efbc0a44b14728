"""AQ's star: the complexes that cover one seed row, specialised against the rows of other classes."""

import numpy as np

from inductdb.arrays import Words
from inductdb.jit import ALL, as_int64, inlined, kernel, lowest_bit, random_below, subroutine
from inductdb.learners.aq import tuning
from inductdb.learners.aq.complexes import (
    ABOVE,
    ABOVE_ROW,
    ATTRIBUTE,
    BEAMS,
    BEST,
    CONDITIONS,
    EXCEPT,
    FOUND,
    KIND,
    NEGATIVES,
    ONLY,
    PARENT,
    POSITIVES,
    PRESENT,
    QUALITY,
    TRIAL,
    UPTO,
    UPTO_ROW,
    Complexes,
    copy_complex,
    evaluate,
    specialise,
)
from inductdb.learners.aq.training import TrainingData

_NONE = -1  # in place of a row, or of a kind of constraint


@kernel
def find_rule(data: TrainingData, complexes: Complexes) -> None:
    """Leave in FOUND the best complex from the stars of a few seeds."""
    found, best = as_int64(FOUND), as_int64(BEST)
    for attempt in range(tuning.SEEDS):
        _search_star(data, complexes, _random_row(data, data.uncovered, data.uncovered))
        _generalise(data, complexes)
        if attempt == 0 or _merit(data, complexes, best) > _merit(data, complexes, found):
            copy_complex(complexes, best, found)


@inlined
def _search_star(data: TrainingData, complexes: Complexes, seed: int) -> None:
    """A beam search from the empty complex, which leaves in BEST the best that it meets.

    In each step, every complex of the beam picks a negative that it still covers, and is specialised in each way
    that keeps the seed and turns that row away. The most promising results are the next beam.
    """
    best, width = as_int64(BEST), (len(complexes.lengths) - BEAMS) // 2
    beam, next_beam, size, idle_steps = as_int64(BEAMS), BEAMS + width, 1, 0
    complexes.lengths[beam] = 0
    evaluate(data, complexes, beam)
    copy_complex(complexes, beam, best)
    while size and idle_steps < tuning.STAR_PATIENCE:
        next_size = as_int64(0)
        for partial in range(beam, beam + size):
            negative = _random_row(data, complexes.rows[partial], data.negatives)
            if negative == _NONE:
                continue
            may_except = complexes.lengths[partial] < tuning.MAX_EXCEPTIONS
            for attribute in range(len(data.nominal)):
                for narrowest in (False, True):
                    kind, operand = _extend_against(data, attribute, seed, negative, narrowest)
                    if kind != _NONE and (kind != EXCEPT or may_except):
                        specialise(data, complexes, partial, attribute, kind, operand)
                        if complexes.figures[TRIAL, CONDITIONS] <= data.max_conditions:
                            next_size = _offer_trial(complexes, next_beam, next_size, width)
        beam, next_beam, size = next_beam, beam, next_size
        idle_steps += 1
        for partial in range(beam, beam + size):
            if _merit(data, complexes, partial) > _merit(data, complexes, best) or complexes.lengths[best] == 0:
                copy_complex(complexes, partial, best)
                idle_steps = 0
        if data.theory and complexes.figures[best, NEGATIVES] > 0:
            idle_steps = 0  # a theory goes on until it makes no error


@inlined
def _extend_against(data: TrainingData, attribute: int, seed: int, negative: int, narrowest: bool) -> tuple[int, int]:
    """The kind and operand of a constraint that keeps the seed and turns the negative away, if there is one.

    It is either the narrowest, which passes only the seed's own nominal or missing value, or a general one.
    """
    own, other = as_int64(data.codes[attribute, seed]), as_int64(data.codes[attribute, negative])
    missing = data.bitmaps.n_bins[attribute]
    if narrowest:
        if own != other and (data.nominal[attribute] or own == missing):
            return ONLY, own
        return _NONE, 0
    if own == other:  # one code may hold many values
        gap = data.values[attribute, negative] - data.values[attribute, seed]
        if data.cut_anywhere[attribute] and gap > 0:
            return UPTO_ROW, seed
        if data.cut_anywhere[attribute] and gap < 0:
            return ABOVE_ROW, negative
        return _NONE, 0
    if own == missing:
        return _NONE, 0
    if other == missing:
        return PRESENT, 0
    if data.nominal[attribute]:
        return EXCEPT, other
    half_way = (own + other - 1) // 2
    return (UPTO if own < other else ABOVE), half_way


@inlined
def _offer_trial(complexes: Complexes, beam: int, size: int, width: int) -> int:
    """Keep the trial if it is among the most promising, and new. Returns the size of the beam."""
    figures, rows, trial, worst = complexes.figures, complexes.rows, as_int64(TRIAL), beam
    for slot in range(beam, beam + size):
        if figures[slot, QUALITY] == figures[trial, QUALITY] and _same_rows(rows[slot], rows[trial]):
            return size
        if _promise(complexes, slot) <= _promise(complexes, worst):
            worst = slot
    if size < width:
        copy_complex(complexes, trial, beam + size)
        return size + 1
    if _promise(complexes, trial) > _promise(complexes, worst):
        copy_complex(complexes, trial, worst)
    return size


@inlined
def _generalise(data: TrainingData, complexes: Complexes) -> None:
    """Drop each constraint of the best complex if it is no worse for that, or move its bound if it is better."""
    best, parent, trial = as_int64(BEST), as_int64(PARENT), as_int64(TRIAL)
    constraints, lengths = complexes.constraints, complexes.lengths
    for at in range(lengths[best] - 1, -1, -1):
        attribute, kind = constraints[best, at, ATTRIBUTE], constraints[best, at, KIND]
        copy_complex(complexes, best, parent)
        lengths[parent] -= 1
        for field in range(3):
            constraints[parent, at, field] = constraints[parent, lengths[parent], field]
        evaluate(data, complexes, parent)
        if lengths[parent] and _merit(data, complexes, parent) >= _merit(data, complexes, best):
            copy_complex(complexes, parent, best)
        if kind in (ABOVE, UPTO):
            for code in range(data.bitmaps.n_bins[attribute] - 1):
                specialise(data, complexes, parent, attribute, kind, code)
                if _merit(data, complexes, trial) > _merit(data, complexes, best):
                    copy_complex(complexes, trial, best)


@inlined
def _promise(complexes: Complexes, slot: int) -> tuple[float, float]:
    """What ranks a beam: the quality, then the fewest conditions."""
    return complexes.figures[slot, QUALITY], -complexes.figures[slot, CONDITIONS]


@inlined
def _merit(data: TrainingData, complexes: Complexes, slot: int) -> tuple[float, float, float]:
    """The LEF that ranks rules. A theory wants no errors, then the most new rows, then the fewest conditions."""
    figures = complexes.figures[slot]
    if data.theory and figures[POSITIVES] > 0 and figures[NEGATIVES] == 0:
        return 1.0, figures[POSITIVES], -figures[CONDITIONS]
    return 0.0, figures[QUALITY], -figures[CONDITIONS]


@inlined
def _same_rows(one: Words, other: Words) -> bool:
    word = 0
    while word < len(one) and one[word] == other[word]:
        word += 1
    return word == len(one)


@subroutine
def _random_row(data: TrainingData, rows: Words, among: Words) -> int:
    """A row of both bitmaps, if there is one: the first from a random word on, and within it from a random bit on."""
    first_word, first_bit = random_below(data.random, len(rows)), random_below(data.random, 64)
    for step in range(len(rows)):
        word = (first_word + step) % len(rows)
        both = rows[word] & among[word]
        if both:
            later = both & (ALL << np.uint64(first_bit))
            return int(data.bit_rows[64 * word + lowest_bit(later if later else both)])
    return _NONE
