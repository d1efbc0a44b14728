"""The kinds of move, and the proposals that are edits of a rule in the list."""

from inductdb.arrays import Ints, Words
from inductdb.jit import as_int64, inlined, random_below, uniform
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.best_test import NO_SEED, choose_test, draw_n_tries, list_row_gains
from inductdb.learners.anneal.data import ChainData
from inductdb.learners.anneal.packed_tests import (
    ATTRIBUTE,
    HIGH,
    LOW,
    MISSING,
    add_test,
    copy_test,
    fill_cover,
    reset_test,
    toggle_flag,
)
from inductdb.learners.anneal.state import RuleList, Scratch

NUDGE = 0  # move a bound, or toggle a value
DROP = 1  # remove a test
SWAP_AT_RANDOM = 2  # replace a test with a random one
ADD_AT_RANDOM = 3  # add a random test
SWAP_BEST = 4  # replace a test with the best one for the rule's rows
ADD_BEST = 5  # add the best test for the rule's rows
DELETE = 6  # remove the rule
ADVANCE = 7  # move the rule to an earlier position
SIBLING = 8  # add a copy of the rule beside it, with one test chosen anew
GROW = 9  # grow a new rule
APPEND = 10  # put a proposal that the caller has already written before the ELSE


@inlined
def propose_edit(data: ChainData, rules: RuleList, scratch: Scratch, move: int, position: int) -> None:
    """Make the proposal a copy of the rule at a position, with the move's change to its tests."""
    slot, proposal, random = rules.order[position], rules.order[rules.size[0]], scratch.random
    tests, n_attributes = rules.tests[proposal], len(data.nominal)
    n_tests = 0 if move == DELETE else rules.n_tests[slot]
    for index in range(n_tests):
        copy_test(rules.tests[slot, index], tests[index])
    test = tests[random_below(random, n_tests)]
    attribute = test[ATTRIBUTE] if move == SWAP_BEST else random_below(random, n_attributes)

    # Change or remove one test.
    if move == NUDGE:
        _nudge(data, random, test)
    elif move in (DROP, SWAP_AT_RANDOM, SWAP_BEST, SIBLING):
        n_tests -= 1
        copy_test(tests[n_tests], test)

    # Add one.
    if move in (SWAP_AT_RANDOM, ADD_AT_RANDOM):
        _draw_test(data, random, scratch.chosen_test, attribute)
        n_tests = add_test(tests, n_tests, scratch.chosen_test)
    elif move in (SWAP_BEST, ADD_BEST, SIBLING):
        fill_cover(data, tests, n_tests, rules.cover[proposal])
        replacing = move != SIBLING  # a sibling is fitted to the rows that its rule leaves
        n_listed = list_row_gains(data, rules, scratch, position if replacing else position + 1, replacing, slot)
        if move == SWAP_BEST and random_below(random, 2):
            attribute = random_below(random, n_attributes)
        n_tries = draw_n_tries(data, scratch, tuning.EDITING_TRIES)
        if choose_test(data, scratch, n_listed, attribute, n_tries, 1.0, as_int64(NO_SEED)):
            n_tests = add_test(tests, n_tests, scratch.chosen_test)
    rules.n_tests[proposal] = n_tests


@inlined
def _nudge(data: ChainData, random: Words, test: Ints) -> None:
    """Toggle whether one value or a missing value passes, or move a bound, usually by a few bins."""
    n_bins = data.bitmaps.n_bins[test[ATTRIBUTE]]
    if data.facts[test[ATTRIBUTE]]["has_missing"] and random_below(random, tuning.MISSING_ONE_IN) == 0:
        test[MISSING] ^= 1
    elif data.nominal[test[ATTRIBUTE]]:
        toggle_flag(test, random_below(random, n_bins))
    else:
        distance = 1 + int(n_bins * uniform(random) ** tuning.NUDGE_EXPONENT)
        shift = distance if random_below(random, 2) else -distance
        if test[LOW] > 0 and (test[HIGH] == n_bins or random_below(random, 2)):
            test[LOW] = min(max(test[LOW] + shift, 0), test[HIGH])
        else:
            test[HIGH] = min(max(test[HIGH] + shift, test[LOW]), n_bins)


@inlined
def _draw_test(data: ChainData, random: Words, test: Ints, attribute: int) -> None:
    """Write a random test with one bound, or one that passes a single value or all but one."""
    reset_test(data, test, attribute)
    n_bins = data.bitmaps.n_bins[attribute]
    if data.nominal[attribute]:
        toggle_flag(test, random_below(random, n_bins))
        if random_below(random, 2):
            for bin_index in range(n_bins):
                toggle_flag(test, bin_index)
    else:
        bound = 1 + random_below(random, n_bins - 1)
        test[HIGH if random_below(random, 2) else LOW] = bound
    if data.facts[attribute]["has_missing"] and random_below(random, tuning.MISSING_ONE_IN) == 0:
        test[MISSING] = 1
