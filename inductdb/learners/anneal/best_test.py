"""Choosing the best test to add to the proposal, from what each row would gain if the proposal took it.

This is the inner loop of the annealing, and it does not use search/splitting.py, with which whole fits measure 6 to 8%
slower. Gains here simply add up, so one number for each bin is enough, and the best range with two bounds or the best
set of values takes one pass over the bins.
"""

import math

from inductdb.arrays import Floats, Ints
from inductdb.jit import ONE, as_int64, inlined, lowest_bit, random_below, subroutine, uniform, unsigned
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.data import ChainData
from inductdb.learners.anneal.packed_tests import (
    HIGH,
    LOW,
    MISSING,
    copy_test,
    count_listed,
    has_flag,
    reset_test,
    toggle_flag,
)
from inductdb.learners.anneal.score import bin_length, description_length, loss_terms, row_loss
from inductdb.learners.anneal.state import RuleList, Scratch, next_position

NO_SEED = -1
_SEED_GAIN = 1e9  # so large that every chosen test passes the seed row
_ROUNDING_ERROR = 1e-5  # of sums that include such a gain


@subroutine
def list_row_gains(
    data: ChainData, rules: RuleList, scratch: Scratch, position: int, replacing: bool, stand_in: int
) -> int:
    """List in `scratch` the rows that the proposal would take and their gains, and return their number.

    A row gains its loss under its present rule, less its loss under the rule in the slot `stand_in`, which stands in
    for the unfinished proposal. Of a label with many rows only some words are read, and their rows count for the
    others.
    """
    size, n_listed = rules.size[0], 0
    cover, reaching = rules.cover[rules.order[size]], rules.reaching[rules.order[position]]
    for later in range(position, size + 1):
        slot = rules.order[later] if later < size else stand_in
        scratch.loss_terms[later, 0], scratch.loss_terms[later, 1] = loss_terms(data, rules, slot)
    for label in range(len(data.weights)):
        start, stop = data.bitmaps.class_start[label], data.bitmaps.class_start[label + 1]
        step = (stop - start) // data.words_sampled + 1
        loss_in_proposal = row_loss(data, rules, stand_in, scratch.loss_terms[size], label)
        for word in range(start + random_below(scratch.random, step), stop, step):
            unassigned = cover[word] & reaching[word]
            later = next_position(position, replacing)
            while unassigned:
                slot = rules.order[unsigned(later)]
                taken = unassigned & rules.cover[unsigned(slot), unsigned(word)]
                if taken:
                    unassigned ^= taken
                    gain = row_loss(data, rules, slot, scratch.loss_terms[later], label) - loss_in_proposal
                    gain *= step * data.weights[label]
                    while taken:
                        scratch.rows[unsigned(n_listed)] = 64 * word + lowest_bit(taken)
                        scratch.gains[unsigned(n_listed)] = gain
                        n_listed += 1
                        taken &= taken - ONE
                later += 1
    return n_listed


@inlined
def draw_n_tries(data: ChainData, scratch: Scratch, usual_maximum: int) -> int:
    """Draw how many attributes to try: a few, or on a wide table up to a share of all."""
    return 1 + random_below(scratch.random, max(usual_maximum, len(data.nominal) // tuning.WIDE_TRIES_DIVISOR))


@subroutine
def choose_test(
    data: ChainData,
    scratch: Scratch,
    n_listed: int,
    first_attribute: int,
    n_tries: int,
    negative_scale: float,
    seed: int,
) -> bool:
    """Write the best test for the listed rows to `scratch.chosen_test`. Return False if none is better than no test.

    It tries `first_attribute` and then random ones. Negative gains are multiplied by `negative_scale`, which is at most
    1. The row `seed` must pass.
    """
    n_attributes, best_net_gain, test = len(data.nominal), -math.inf, scratch.trial_test
    for attempt in range(min(n_tries, n_attributes)):
        if attempt == 0 or n_tries >= n_attributes:
            attribute = (first_attribute + attempt) % n_attributes
        else:
            attribute = random_below(scratch.random, n_attributes)
        gain_without_test = _sum_gains_by_bin(data, scratch, n_listed, attribute, negative_scale, seed)
        n_bins, bin_penalty = data.bitmaps.n_bins[attribute], data.penalty_weight * bin_length(data, attribute)
        reset_test(data, test, attribute)
        if data.nominal[attribute]:
            # The penalty for a value falls as more are listed, so any up to that of the first may be the right one.
            value_penalty = data.list_factor * bin_penalty * uniform(scratch.random)
            gain = _best_set(scratch.bin_gains[:n_bins], value_penalty, test)
            if data.max_values < n_bins:
                gain = _shorten_set(data, scratch.bin_gains[:n_bins], test, gain)
        else:
            gain = _best_range(scratch.bin_gains[:n_bins], bin_penalty, test)
            if data.facts[attribute]["is_ordered_enum"] and test[HIGH] - test[LOW] > data.max_values:
                gain = _shorten_range(data, scratch.bin_gains, test, gain)
        if scratch.bin_gains[n_bins] > data.penalty_weight:
            test[MISSING] = 1
            gain += scratch.bin_gains[n_bins]
        net_gain = gain - data.penalty_weight * description_length(data, test)
        if gain > gain_without_test + _ROUNDING_ERROR and net_gain > best_net_gain:
            best_net_gain = net_gain
            copy_test(test, scratch.chosen_test)
    return best_net_gain > -math.inf


@inlined
def _sum_gains_by_bin(
    data: ChainData, scratch: Scratch, n_listed: int, attribute: int, negative_scale: float, seed: int
) -> float:
    """Fill `scratch.bin_gains` for one attribute, and return their total."""
    n_bins, bins, bin_gains = data.bitmaps.n_bins[attribute], data.binned[attribute], scratch.bin_gains
    for bin_index in range(n_bins + 1):
        bin_gains[bin_index] = 0.0
    for index in range(n_listed):
        gain = scratch.gains[index]
        bin_gains[bins[scratch.rows[index]]] += max(gain, gain * negative_scale)  # this scales only negative gains
    if seed != NO_SEED:
        bin_gains[bins[seed]] += _SEED_GAIN
    total = 0.0
    for bin_index in range(n_bins + 1):
        total += bin_gains[bin_index]
    return total


@inlined
def _best_range(bin_gains: Floats, bound_penalty: float, test: Ints) -> float:
    """Narrow a test to the range of bins with the highest gain less the penalties of its bounds. Return its gain.

    This is Kadane's algorithm for the maximum subarray, in which a bound at either end of the bins is free.
    """
    running_sum = best_net_gain = gain = 0.0
    start, start_cost = 0, 0.0  # the best start so far, and the sum before it plus the penalty of its bound
    test[HIGH] = 0
    for bin_index in range(len(bin_gains)):
        running_sum += bin_gains[bin_index]
        net_gain = running_sum - start_cost
        if bin_index + 1 < len(bin_gains):
            net_gain -= bound_penalty
        if net_gain > best_net_gain:
            best_net_gain, gain = net_gain, running_sum - start_cost
            if start > 0:
                gain += bound_penalty
            test[LOW], test[HIGH] = start, bin_index + 1
        if running_sum + bound_penalty < start_cost:
            start, start_cost = bin_index + 1, running_sum + bound_penalty
    return gain


@inlined
def _best_set(bin_gains: Floats, value_penalty: float, test: Ints) -> float:
    """Narrow a test to a set of values, and return its gain.

    The set is IN the values that gain more than their penalty, or NOT IN those that lose more, whichever is better.
    """
    net_gain_of_in = net_gain_of_not_in = gain = 0.0
    for bin_gain in bin_gains:
        net_gain_of_in += max(bin_gain - value_penalty, 0.0)
        net_gain_of_not_in += max(bin_gain, -value_penalty)
    min_gain = value_penalty if net_gain_of_in > net_gain_of_not_in else -value_penalty
    for bin_index in range(len(bin_gains)):
        if bin_gains[bin_index] > min_gain:
            gain += bin_gains[bin_index]
        else:
            toggle_flag(test, bin_index)
    return gain


@inlined
def _shorten_set(data: ChainData, bin_gains: Floats, test: Ints, gain: float) -> float:
    """Remove the least useful values from a list that exceeds `max_values`, and return the remaining gain."""
    n_listed, n_passing = count_listed(data, test), 0
    for bin_index in range(len(bin_gains)):
        n_passing += has_flag(test, bin_index)
    lists_passing = n_listed == n_passing
    sign = 1.0 if lists_passing else -1.0
    for _ in range(n_listed - data.max_values):
        weakest, weakest_gain = as_int64(0), math.inf
        for bin_index in range(len(bin_gains)):
            if has_flag(test, bin_index) == lists_passing and sign * bin_gains[bin_index] < weakest_gain:
                weakest, weakest_gain = bin_index, sign * bin_gains[bin_index]
        toggle_flag(test, weakest)
        gain -= weakest_gain
    return gain


@inlined
def _shorten_range(data: ChainData, bin_gains: Floats, test: Ints, gain: float) -> float:
    """Remove the weaker end of a range until it holds at most `max_values` bins, and return the remaining gain."""
    while test[HIGH] - test[LOW] > data.max_values:
        if bin_gains[test[LOW]] < bin_gains[test[HIGH] - 1]:
            gain -= bin_gains[test[LOW]]
            test[LOW] += 1
        else:
            test[HIGH] -= 1
            gain -= bin_gains[test[HIGH]]
    return gain
