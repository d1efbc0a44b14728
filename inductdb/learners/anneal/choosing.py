"""Choosing a test from counts: what each row would gain under the draft, summed by its codes."""

import math

from inductdb.arrays import Floats, Ints
from inductdb.jit import ONE, as_int64, inlined, lowest_bit, random_below, subroutine, uniform, unsigned
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.conditions import (
    HIGH,
    LOW,
    MISSING,
    copy_test,
    has_flag,
    listed_values,
    open_test,
    toggle_flag,
)
from inductdb.learners.anneal.score import code_nats, loss_terms, row_loss, test_nats
from inductdb.learners.anneal.state import RuleList, Scratch, position_behind
from inductdb.learners.anneal.training import TrainingData

NO_SEED = -1
_SEED_GAIN = 1e9  # so large that every test chosen keeps the seed row
_ROUNDING = 1e-5  # of sums that hold such a gain


@subroutine
def gather_gains(
    data: TrainingData, rules: RuleList, scratch: Scratch, position: int, replacing: bool, like: int
) -> int:
    """List the rows that the draft would take, with what each gains by it. Returns their number.

    A row gains what it costs its present rule, less what it would cost the rule in the slot `like`, which stands
    in for the draft. Of a large class only every so many words are read, and their rows count for the rest.
    """
    size, count = rules.size[0], 0
    cover, reach = rules.cover[rules.order[size]], rules.reach[rules.order[position]]
    for later in range(position, size + 1):
        slot = rules.order[later] if later < size else like
        scratch.terms[later, 0], scratch.terms[later, 1] = loss_terms(data, rules, slot)
    for label in range(len(data.weights)):
        start, stop = data.bitmaps.class_start[label], data.bitmaps.class_start[label + 1]
        stride = (stop - start) // data.words_read + 1
        loss_in_draft = row_loss(data, rules, like, scratch.terms[size], label)
        for word in range(start + random_below(scratch.random, stride), stop, stride):
            waiting = cover[word] & reach[word]
            later = position_behind(position, replacing)
            while waiting:
                slot = rules.order[unsigned(later)]
                taken = waiting & rules.cover[unsigned(slot), unsigned(word)]
                if taken:
                    waiting ^= taken
                    gain = row_loss(data, rules, slot, scratch.terms[later], label) - loss_in_draft
                    gain *= stride * data.weights[label]
                    while taken:
                        scratch.rows[unsigned(count)] = 64 * word + lowest_bit(taken)
                        scratch.gains[unsigned(count)] = gain
                        count += 1
                        taken &= taken - ONE
                later += 1
    return count


@inlined
def draw_tries(data: TrainingData, scratch: Scratch, usual: int) -> int:
    """How many attributes to choose a test among: a few, or on a wide table a share of all."""
    return 1 + random_below(scratch.random, max(usual, len(data.nominal) // tuning.WIDE_TRIES_DIVISOR))


@subroutine
def choose_test(
    data: TrainingData, scratch: Scratch, count: int, first: int, tries: int, loss_scale: float, seed: int
) -> bool:
    """Put in `scratch.chosen` the test that pays best on the rows gathered, if any gains more than having no test.

    It tries `first` and other attributes at random. Losses are scaled down by `loss_scale`, and the row `seed`
    must pass.
    """
    attributes, best_worth, test = len(data.nominal), -math.inf, scratch.candidate
    for attempt in range(min(tries, attributes)):
        if attempt == 0 or tries >= attributes:
            attribute = (first + attempt) % attributes
        else:
            attribute = random_below(scratch.random, attributes)
        gain_without_test = _sum_by_code(data, scratch, count, attribute, loss_scale, seed)
        size, code_price = data.bitmaps.n_bins[attribute], data.test_price * code_nats(data, attribute)
        open_test(data, test, attribute)
        if data.nominal[attribute]:
            # The price of naming a value falls as more are named, so any up to that of the first may be right.
            gain = _best_set(scratch.sums[:size], data.list_factor * code_price * uniform(scratch.random), test)
            if data.max_values < size:
                gain = _shorten_set(data, scratch.sums[:size], test, gain)
        else:
            gain = _best_range(scratch.sums[:size], code_price, test)
            if data.traits[attribute]["is_listed"] and test[HIGH] - test[LOW] > data.max_values:
                gain = _shorten_range(data, scratch.sums, test, gain)
        if scratch.sums[size] > data.test_price:
            test[MISSING] = 1
            gain += scratch.sums[size]
        worth = gain - data.test_price * test_nats(data, test)
        if gain > gain_without_test + _ROUNDING and worth > best_worth:
            best_worth = worth
            copy_test(test, scratch.chosen)
    return best_worth > -math.inf


@inlined
def _sum_by_code(
    data: TrainingData, scratch: Scratch, count: int, attribute: int, loss_scale: float, seed: int
) -> float:
    """Fill `scratch.sums` for one attribute, and return their total."""
    size, codes, sums = data.bitmaps.n_bins[attribute], data.codes[attribute], scratch.sums
    for code in range(size + 1):
        sums[code] = 0.0
    for at in range(count):
        gain = scratch.gains[at]
        sums[codes[scratch.rows[at]]] += max(gain, gain * loss_scale)  # the scale is at most 1, so it lifts only losses
    if seed != NO_SEED:
        sums[codes[seed]] += _SEED_GAIN
    total = 0.0
    for code in range(size + 1):
        total += sums[code]
    return total


@inlined
def _best_range(sums: Floats, bound_price: float, test: Ints) -> float:
    """Narrow a test to the run of codes that gains most after paying for its bounds, and return its gain.

    This is Kadane's scan for the best subarray, in which a bound at either end of the codes is free.
    """
    running = best_worth = gain = 0.0
    start, start_cost = 0, 0.0  # the best start so far, and the sum before it plus the price of its bound
    test[HIGH] = 0
    for code in range(len(sums)):
        running += sums[code]
        worth = running - start_cost
        if code + 1 < len(sums):
            worth -= bound_price
        if worth > best_worth:
            best_worth, gain = worth, running - start_cost
            if start > 0:
                gain += bound_price
            test[LOW], test[HIGH] = start, code + 1
        if running + bound_price < start_cost:
            start, start_cost = code + 1, running + bound_price
    return gain


@inlined
def _best_set(sums: Floats, value_price: float, test: Ints) -> float:
    """Narrow a test to the values that gain, or to all but those that lose, by more than it costs to name them."""
    worth_of_listing = worth_of_excepting = gain = 0.0
    for each in sums:
        worth_of_listing += max(each - value_price, 0.0)
        worth_of_excepting += max(each, -value_price)
    least = value_price if worth_of_listing > worth_of_excepting else -value_price
    for code in range(len(sums)):
        if sums[code] > least:
            gain += sums[code]
        else:
            toggle_flag(test, code)
    return gain


@inlined
def _shorten_set(data: TrainingData, sums: Floats, test: Ints, gain: float) -> float:
    """Strike the values that matter least off a list that is too long, and return the gain that is left."""
    listed, passing = listed_values(data, test), 0
    for code in range(len(sums)):
        passing += has_flag(test, code)
    lists_passing = listed == passing
    sign = 1.0 if lists_passing else -1.0
    for _ in range(listed - data.max_values):
        weakest, least = as_int64(0), math.inf
        for code in range(len(sums)):
            if has_flag(test, code) == lists_passing and sign * sums[code] < least:
                weakest, least = code, sign * sums[code]
        toggle_flag(test, weakest)
        gain -= least
    return gain


@inlined
def _shorten_range(data: TrainingData, sums: Floats, test: Ints, gain: float) -> float:
    """Strike the weaker end off a range until it may be spelt as a list, and return the gain that is left."""
    while test[HIGH] - test[LOW] > data.max_values:
        if sums[test[LOW]] < sums[test[HIGH] - 1]:
            gain -= sums[test[LOW]]
            test[LOW] += 1
        else:
            test[HIGH] -= 1
            gain -= sums[test[HIGH]]
    return gain
