"""The moves, and the drafts of those that start from a rule of the list."""

from inductdb.arrays import Ints, Words
from inductdb.jit import as_int64, inlined, random_below, uniform
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.choosing import NO_SEED, choose_test, draw_tries, gather_gains
from inductdb.learners.anneal.conditions import (
    ATTRIBUTE,
    HIGH,
    LOW,
    MISSING,
    conjoin,
    copy_test,
    fill_cover,
    open_test,
    toggle_flag,
)
from inductdb.learners.anneal.state import RuleList, Scratch
from inductdb.learners.anneal.training import TrainingData

# tuning.py says what each does, but for APPEND, which puts a draft that is already written before the ELSE.
NUDGE, DROP, SWAP_AT_RANDOM, ADD_AT_RANDOM, SWAP_BEST, ADD_BEST, DELETE, ADVANCE, SIBLING, GROW, APPEND = range(11)


@inlined
def draft_edit(data: TrainingData, rules: RuleList, scratch: Scratch, move: int, position: int) -> None:
    """Make the draft a copy of the rule at a position, with the move's change to its tests."""
    slot, draft, random = rules.order[position], rules.order[rules.size[0]], scratch.random
    tests, attributes = rules.tests[draft], len(data.nominal)
    length = 0 if move == DELETE else rules.lengths[slot]
    for at in range(length):
        copy_test(rules.tests[slot, at], tests[at])
    test = tests[random_below(random, length)]
    attribute = test[ATTRIBUTE] if move == SWAP_BEST else random_below(random, attributes)

    # Change or remove one test.
    if move == NUDGE:
        _nudge(data, random, test)
    elif move in (DROP, SWAP_AT_RANDOM, SWAP_BEST, SIBLING):
        length -= 1
        copy_test(tests[length], test)

    # Add one.
    if move in (SWAP_AT_RANDOM, ADD_AT_RANDOM):
        _random_test(data, random, scratch.chosen, attribute)
        length = conjoin(tests, length, scratch.chosen)
    elif move in (SWAP_BEST, ADD_BEST, SIBLING):
        fill_cover(data, tests, length, rules.cover[draft])
        replacing = move != SIBLING  # a sibling is fitted to the rows that its rule leaves
        count = gather_gains(data, rules, scratch, position if replacing else position + 1, replacing, slot)
        if move == SWAP_BEST and random_below(random, 2):
            attribute = random_below(random, attributes)
        tries = draw_tries(data, scratch, tuning.EDITING_TRIES)
        if choose_test(data, scratch, count, attribute, tries, 1.0, as_int64(NO_SEED)):
            length = conjoin(tests, length, scratch.chosen)
    rules.lengths[draft] = length


@inlined
def _nudge(data: TrainingData, random: Words, test: Ints) -> None:
    """Toggle whether a value or a missing one passes, or shift a bound, mostly by little."""
    size = data.bitmaps.n_bins[test[ATTRIBUTE]]
    if data.traits[test[ATTRIBUTE]]["has_missing"] and random_below(random, tuning.MISSING_ONE_IN) == 0:
        test[MISSING] ^= 1
    elif data.nominal[test[ATTRIBUTE]]:
        toggle_flag(test, random_below(random, size))
    else:
        distance = 1 + int(size * uniform(random) ** tuning.NUDGE_EXPONENT)
        shift = distance if random_below(random, 2) else -distance
        if test[LOW] > 0 and (test[HIGH] == size or random_below(random, 2)):
            test[LOW] = min(max(test[LOW] + shift, 0), test[HIGH])
        else:
            test[HIGH] = min(max(test[HIGH] + shift, test[LOW]), size)


@inlined
def _random_test(data: TrainingData, random: Words, test: Ints, attribute: int) -> None:
    """Make a test with one bound, or one that passes one value or all but one."""
    open_test(data, test, attribute)
    size = data.bitmaps.n_bins[attribute]
    if data.nominal[attribute]:
        toggle_flag(test, random_below(random, size))
        if random_below(random, 2):
            for code in range(size):
                toggle_flag(test, code)
    else:
        bound = 1 + random_below(random, size - 1)
        test[HIGH if random_below(random, 2) else LOW] = bound
    if data.traits[attribute]["has_missing"] and random_below(random, tuning.MISSING_ONE_IN) == 0:
        test[MISSING] = 1
