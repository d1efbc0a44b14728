"""AQ's search for one rule. A star is a set of complexes that cover one seed row and exclude rows of other classes."""

import numpy as np

from inductdb.arrays import Words
from inductdb.jit import ALL, ZERO, as_int64, inlined, kernel, lowest_bit, random_below, subroutine
from inductdb.learners.aq import tuning
from inductdb.learners.aq.complexes import (
    ABOVE,
    ABOVE_ROW,
    ATTRIBUTE,
    BEST,
    CONDITIONS,
    EXCEPT,
    FIRST_BEAM,
    KIND,
    NEGATIVES,
    ONLY,
    PARENT,
    POSITIVES,
    PRESENT,
    QUALITY,
    RESULT,
    TRIAL,
    UP_TO,
    UP_TO_ROW,
    Complexes,
    copy_complex,
    evaluate,
    specialise,
)
from inductdb.learners.aq.training import CoverData

_NONE = -1  # in place of a row, or of a kind of constraint


@kernel
def find_rule(data: CoverData, complexes: Complexes) -> None:
    """Search the stars of a few random seeds, and write the best complex to the slot RESULT."""
    result, best = as_int64(RESULT), as_int64(BEST)
    for attempt in range(tuning.SEEDS):
        seed = _random_row(data, data.uncovered, data.uncovered)
        _search_star(data, complexes, seed)
        _generalise(data, complexes)
        if attempt == 0 or _rule_key(data, complexes, best) > _rule_key(data, complexes, result):
            copy_complex(complexes, best, result)


@inlined
def _search_star(data: CoverData, complexes: Complexes, seed: int) -> None:
    """Run a beam search from the empty complex, and write the best complex that it meets to the slot BEST.

    In each step, every complex of the beam picks a negative that it still covers, and is specialised in each way
    that keeps the seed and excludes that negative. The best results are the next beam.
    """
    best, width = as_int64(BEST), (len(complexes.lengths) - FIRST_BEAM) // 2
    beam, next_beam = as_int64(FIRST_BEAM), FIRST_BEAM + width  # the first slot of each
    size, steps_without_gain = 1, 0
    complexes.lengths[beam] = 0
    evaluate(data, complexes, beam)
    copy_complex(complexes, beam, best)
    while size and steps_without_gain < tuning.STAR_PATIENCE:
        next_size = as_int64(0)
        for slot in range(beam, beam + size):
            negative = _random_row(data, complexes.rows[slot], data.negatives)
            if negative == _NONE:
                continue
            may_add_exception = complexes.lengths[slot] < tuning.MAX_EXCEPTIONS
            for attribute in range(len(data.nominal)):
                for narrowest in (False, True):
                    kind, operand = _extend_against(data, attribute, seed, negative, narrowest)
                    if kind != _NONE and (kind != EXCEPT or may_add_exception):
                        specialise(data, complexes, slot, attribute, kind, operand)
                        if complexes.stats[TRIAL, CONDITIONS] <= data.max_conditions:
                            next_size = _add_trial_to_beam(complexes, next_beam, next_size, width)
        beam, next_beam, size = next_beam, beam, next_size
        steps_without_gain += 1
        for slot in range(beam, beam + size):
            if _rule_key(data, complexes, slot) > _rule_key(data, complexes, best) or complexes.lengths[best] == 0:
                copy_complex(complexes, slot, best)
                steps_without_gain = 0
        if data.is_theory and complexes.stats[best, NEGATIVES] > 0:
            steps_without_gain = 0  # a theory's search goes on until it makes no error


@inlined
def _extend_against(data: CoverData, attribute: int, seed: int, negative: int, narrowest: bool) -> tuple[int, int]:
    """Return the kind and operand of a constraint that keeps the seed and excludes the negative, or _NONE.

    The narrowest constraint passes only the seed's own nominal value, or only missing values if it has none. The other
    is AQ's "extension against": it excludes the negative's nominal value, or sets a bound between the two rows.
    """
    seed_bin, negative_bin = as_int64(data.binned[attribute, seed]), as_int64(data.binned[attribute, negative])
    missing_bin = data.bitmaps.n_bins[attribute]
    if narrowest:
        if seed_bin != negative_bin and (data.nominal[attribute] or seed_bin == missing_bin):
            return ONLY, seed_bin
        return _NONE, 0
    if seed_bin == negative_bin:  # their values may differ even so
        seed_value, negative_value = data.X[attribute, seed], data.X[attribute, negative]
        if data.may_split_bins[attribute] and negative_value > seed_value:
            return UP_TO_ROW, seed
        if data.may_split_bins[attribute] and negative_value < seed_value:
            return ABOVE_ROW, negative
        return _NONE, 0
    if seed_bin == missing_bin:
        return _NONE, 0
    if negative_bin == missing_bin:
        return PRESENT, 0
    if data.nominal[attribute]:
        return EXCEPT, negative_bin
    half_way = (seed_bin + negative_bin - 1) // 2
    return (UP_TO if seed_bin < negative_bin else ABOVE), half_way


@inlined
def _add_trial_to_beam(complexes: Complexes, beam: int, size: int, width: int) -> int:
    """Add the trial to a beam, unless it is a duplicate or a full beam holds no worse complex. Return the new size."""
    stats, rows, trial, worst = complexes.stats, complexes.rows, as_int64(TRIAL), beam
    for slot in range(beam, beam + size):
        if stats[slot, QUALITY] == stats[trial, QUALITY] and _same_rows(rows[slot], rows[trial]):
            return size
        if _beam_key(complexes, slot) <= _beam_key(complexes, worst):
            worst = slot
    if size < width:
        copy_complex(complexes, trial, beam + size)
        return size + 1
    if _beam_key(complexes, trial) > _beam_key(complexes, worst):
        copy_complex(complexes, trial, worst)
    return size


@inlined
def _generalise(data: CoverData, complexes: Complexes) -> None:
    """Drop each constraint of the best complex where that is no worse, and move each bound to its best bin."""
    best, parent, trial = as_int64(BEST), as_int64(PARENT), as_int64(TRIAL)
    constraints, lengths = complexes.constraints, complexes.lengths
    for index in range(lengths[best] - 1, -1, -1):
        attribute, kind = constraints[best, index, ATTRIBUTE], constraints[best, index, KIND]
        # The parent lacks this constraint: its last one takes that position.
        copy_complex(complexes, best, parent)
        lengths[parent] -= 1
        for field in range(3):
            constraints[parent, index, field] = constraints[parent, lengths[parent], field]
        evaluate(data, complexes, parent)
        if lengths[parent] and _rule_key(data, complexes, parent) >= _rule_key(data, complexes, best):
            copy_complex(complexes, parent, best)
        if kind in (ABOVE, UP_TO):
            for bound in range(data.bitmaps.n_bins[attribute] - 1):
                specialise(data, complexes, parent, attribute, kind, bound)
                if _rule_key(data, complexes, trial) > _rule_key(data, complexes, best):
                    copy_complex(complexes, trial, best)


@inlined
def _beam_key(complexes: Complexes, slot: int) -> tuple[float, float]:
    """Return the key that ranks the complexes of a beam: higher quality is better, and then fewer conditions."""
    return complexes.stats[slot, QUALITY], -complexes.stats[slot, CONDITIONS]


@inlined
def _rule_key(data: CoverData, complexes: Complexes, slot: int) -> tuple[float, float, float]:
    """Return the key that ranks complexes as rules, which AQ calls its lexicographic evaluation function.

    It is the beam's key, except that a theory prefers any complex without errors, and ranks those by their new rows.
    """
    stats = complexes.stats[slot]
    if data.is_theory and stats[POSITIVES] > 0 and stats[NEGATIVES] == 0:
        return 1.0, stats[POSITIVES], -stats[CONDITIONS]
    return 0.0, stats[QUALITY], -stats[CONDITIONS]


@inlined
def _same_rows(first: Words, second: Words) -> bool:
    word = 0
    while word < len(first) and first[word] == second[word]:
        word += 1
    return word == len(first)


@subroutine
def _random_row(data: CoverData, rows: Words, among: Words) -> int:
    """Return a random row that is in both bitmaps, each of shape (n_words,), or _NONE.

    It takes the first word with such a row from a random word on, and its first such row from a random bit on.
    """
    first_word, first_bit = random_below(data.random, len(rows)), random_below(data.random, 64)
    for step in range(len(rows)):
        word = (first_word + step) % len(rows)
        in_both = rows[word] & among[word]
        if in_both != ZERO:
            from_first_bit = in_both & (ALL << np.uint64(first_bit))
            position = lowest_bit(from_first_bit if from_first_bit != ZERO else in_both)
            return int(data.bit_rows[64 * word + position])
    return _NONE
