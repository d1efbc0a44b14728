"""The move that proposes a new rule, by growing it greedily to correct an error of the list."""

import math

from inductdb.jit import as_int64, inlined, random_below, subroutine, uniform
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.best_test import NO_SEED, choose_test, draw_n_tries, list_row_gains
from inductdb.learners.anneal.data import ChainData
from inductdb.learners.anneal.packed_tests import ATTRIBUTE, add_test, copy_test, fill_cover, passes_bin
from inductdb.learners.anneal.score import description_length
from inductdb.learners.anneal.state import RuleList, Scratch

_MAX_COUNT = 1e15  # keeps the count of a class with almost no weight within an integer


@inlined
def propose_new_rule(data: ChainData, rules: RuleList, scratch: Scratch) -> tuple[int, bool]:
    """Grow a rule for the class or the band of a random error. Return its position, and whether it replaces a rule."""
    size, random = rules.size[0], scratch.random
    proposal = rules.order[size]
    position, label = _draw_error(data, rules, scratch)
    wrong_answer = rules.answers[rules.order[max(position, 0)]]
    if position < 0 or uniform(random) < tuning.RANDOM_GOAL_SHARE:
        position, label = random_below(random, size), random_below(random, len(data.weights))
    elif random_below(random, 2):
        position = random_below(random, position + 1)  # anywhere before the rule that makes the error
    is_full = size + 1 == len(rules.order)
    replacing = size > 1 and (is_full or uniform(random) < tuning.REPLACING_SHARE)
    if replacing:
        position = min(position, size - 2)  # never the ELSE

    # The proposal starts without tests, and with the answer that it aims at.
    rules.n_tests[proposal] = 0
    fill_cover(data, rules.tests[proposal], rules.n_tests[proposal], rules.cover[proposal])
    if data.uses_bands:
        rules.answers[proposal] = wrong_answer + (data.band_means[label] - wrong_answer) * uniform(random)
    else:
        _pretend_pure(data, rules, proposal, label)
    n_listed = list_row_gains(data, rules, scratch, position, replacing, proposal)
    _grow(data, rules, scratch, n_listed, draw_n_tries(data, scratch, tuning.GROWING_TRIES))
    return position, replacing


@inlined
def _draw_error(data: ChainData, rules: RuleList, scratch: Scratch) -> tuple[int, int]:
    """Draw an error by its weight, by reservoir sampling. Return its rule's position, or -1, and its true label."""
    drawn_position, drawn_label, total = -1, 0, 0.0
    for position in range(rules.size[0]):
        slot = rules.order[position]
        for label in range(len(data.weights)):
            answer = rules.answers[slot]
            error = (data.band_means[label] - answer) ** 2 if data.uses_bands else 1.0 * (label != answer)
            if error and rules.counts[slot, label]:
                weight = error * rules.counts[slot, label] * data.weights[label]
                total += weight
                if uniform(scratch.random) * total < weight:
                    drawn_position, drawn_label = position, label
    return drawn_position, drawn_label


@inlined
def _pretend_pure(data: ChainData, rules: RuleList, slot: int, label: int) -> None:
    """Give a slot the counts of a small rule with rows of one class only. The rows' gains are measured against it."""
    for other_label in range(len(data.weights)):
        rules.counts[slot, other_label] = 0
    weight = min(tuning.PURE_RULE_ROWS, len(data.total_lengths) - 2)
    rules.counts[slot, label] = int(min(weight / data.weights[label], _MAX_COUNT))
    rules.answers[slot] = label


@subroutine
def _grow(data: ChainData, rules: RuleList, scratch: Scratch, n_listed: int, n_tries: int) -> None:
    """Add tests one by one, and leave in the proposal the first so many that give the highest gain less penalty.

    While the listed rows lose more than they gain, the losses are scaled down. Otherwise the first test would keep
    almost no rows.
    """
    proposal, seed = rules.order[rules.size[0]], _draw_seed(scratch, n_listed)
    caution = 1 + tuning.CAUTION_RANGE * uniform(scratch.random)
    n_tests, penalty, best_net_gain = as_int64(0), 0.0, -math.inf
    for step in range(len(scratch.grown_tests) + tuning.SPARE_STEPS):
        gained = lost = 0.0
        for gain in scratch.gains[:n_listed]:
            gained += max(gain, 0.0)
            lost -= min(gain, 0.0)
        net_gain = gained - lost - penalty
        if step > 0 and net_gain > best_net_gain:
            best_net_gain, rules.n_tests[proposal] = net_gain, n_tests
            for index in range(n_tests):
                copy_test(scratch.grown_tests[index], rules.tests[proposal, index])
        optimistic_estimate = gained - penalty  # if further tests removed every losing row, without a penalty
        if optimistic_estimate <= best_net_gain or lost == 0 or gained == 0:
            return
        first_attribute, negative_scale = (
            random_below(scratch.random, len(data.nominal)),
            min(caution * gained / lost, 1.0),
        )
        if not choose_test(data, scratch, n_listed, first_attribute, n_tries, negative_scale, seed):
            return
        n_tests = add_test(scratch.grown_tests, n_tests, scratch.chosen_test)
        penalty += data.penalty_weight * description_length(data, scratch.chosen_test)
        n_listed = _keep_passing_rows(data, scratch, n_listed)


@inlined
def _draw_seed(scratch: Scratch, n_listed: int) -> int:
    """For half of the rules, draw a gaining row that they must cover. It leads to patterns other than the largest."""
    if random_below(scratch.random, 2) and n_listed > 0:
        for _ in range(tuning.SEED_DRAWS):
            index = random_below(scratch.random, n_listed)
            if scratch.gains[index] > 0:
                return as_int64(scratch.rows[index])
    return NO_SEED


@inlined
def _keep_passing_rows(data: ChainData, scratch: Scratch, n_listed: int) -> int:
    """Keep the listed rows that pass the chosen test, and return their number."""
    attribute, rows, gains = scratch.chosen_test[ATTRIBUTE], scratch.rows, scratch.gains
    bins, n_kept = data.binned[attribute], 0
    bin_passes = scratch.bin_gains  # that array is free until the next test is chosen
    for bin_index in range(data.bitmaps.n_bins[attribute] + 1):
        bin_passes[bin_index] = passes_bin(data, scratch.chosen_test, bin_index)
    for index in range(n_listed):
        if bin_passes[bins[rows[index]]] > 0:
            rows[n_kept], gains[n_kept] = rows[index], gains[index]
            n_kept += 1
    return n_kept
