"""The annealing loop and the changes that it tries."""

import math

import numpy as np

from inductdb.ees.examples import Ints
from inductdb.ees.jit import ZERO, below, inlined, kernel, uniform
from inductdb.learners.anneal.choosing import Bench, choose_test, gather, grow, hope_for
from inductdb.learners.anneal.drafts import (
    ATTRIBUTE,
    HIGH,
    LOW,
    MISSING,
    Ground,
    conjoin,
    copy_test,
    fill_cover,
    open_test,
    test_nats,
    toggle_flag,
)
from inductdb.learners.anneal.lists import ELSE, RuleList, settle, try_draft

# What a move does to one test of a rule, to the rule, or to the list.
(_NUDGE, _DROP, _SWAP_AT_RANDOM, _ADD_AT_RANDOM, _SWAP_BEST, _ADD_BEST, _DELETE, _ADVANCE, _SIBLING, _GROW, _APPEND) = (
    range(11)
)

# Menus, in which a move stands as often as it is to be tried. _APPEND takes a draft that is already written.
SEARCHING = np.repeat(np.arange(_APPEND), [30, 8, 14, 8, 10, 4, 3, 8, 3, 2])
PRUNING, APPENDING = np.array([_DROP, _DROP, _DELETE]), np.array([_APPEND])
_AIMLESS, _REPLACING = 0.1, 0.2  # shares of the new rules
_GROWING_TRIES, _EDITING_TRIES = 12, 4


@kernel
def anneal(ground: Ground, rules: RuleList, bench: Bench, menu: Ints, moves: int, temperature: float) -> None:
    """Try moves drawn from a menu."""
    settle(ground, rules, ELSE)
    for _ in range(moves):
        size = rules.size[0]
        move = menu[below(bench.random, len(menu))]
        if size == 1 and move != _APPEND:
            move = _GROW
        position, draft = below(bench.random, size - 1), rules.order[size]
        if move == _APPEND:
            position, replacing = size - 1, False
        elif move == _GROW:
            position, replacing = _draft_new_rule(ground, rules, bench)
        else:
            replacing = move < _ADVANCE
            _draft_edit(ground, rules, bench, move, position)
            if move == _ADVANCE:
                position -= 1 + below(bench.random, 1 + below(bench.random, position))
            elif move == _SIBLING:
                position += below(bench.random, 2)
        length = rules.lengths[draft]
        if position < 0 or not (length or replacing):
            continue
        fill_cover(ground, rules.tests[draft], length, rules.cover[draft])
        for word in range(0 if length else rules.cover.shape[1]):
            rules.cover[draft, word] = ZERO
        rules.prices[draft] = ground.rule_price
        for place in range(length):
            rules.prices[draft] += ground.test_price * test_nats(ground, rules.tests[draft, place])
        if replacing or move == _ADVANCE or size + 1 < len(rules.order):
            try_draft(ground, rules, position, replacing, -temperature * math.log(1 - uniform(bench.random)))


@inlined
def _draft_new_rule(ground: Ground, rules: RuleList, bench: Bench) -> tuple[int, bool]:
    """Grow a rule for the class of a random error, to stand before the rule that makes it."""
    size, position, hoped, errors = rules.size[0], -1, 0, 0.0
    draft = rules.order[size]
    for at in range(size):
        for label in range(len(ground.weights)):
            if label != rules.labels[rules.order[at]] and rules.counts[rules.order[at], label]:
                weight = rules.counts[rules.order[at], label] * ground.weights[label]
                errors += weight
                if uniform(bench.random) * errors < weight:
                    position, hoped = at, label
    if position < 0 or uniform(bench.random) < _AIMLESS:
        position, hoped = below(bench.random, size), below(bench.random, len(ground.weights))
    elif below(bench.random, 2):
        position = below(bench.random, position + 1)
    replacing = size > 1 and (size + 1 == len(rules.order) or uniform(bench.random) < _REPLACING)
    position = min(position, size - 1 - replacing)
    rules.lengths[draft] = 0
    fill_cover(ground, rules.tests[draft], rules.lengths[draft], rules.cover[draft])
    hope_for(ground, rules, draft, hoped)
    count = gather(ground, rules, bench, position, replacing, draft)
    grow(ground, rules, bench, count, _tries(ground, bench, _GROWING_TRIES))
    return position, replacing


@inlined
def _tries(ground: Ground, bench: Bench, usual: int) -> int:
    """How many attributes to choose a test among: a few, or on a wide table a share of all."""
    return 1 + below(bench.random, max(usual, len(ground.nominal) // 4))


@inlined
def _draft_edit(ground: Ground, rules: RuleList, bench: Bench, move: int, position: int) -> None:
    slot, draft = rules.order[position], rules.order[rules.size[0]]
    tests, length = rules.tests[draft], 0 if move == _DELETE else rules.lengths[slot]
    for place in range(length):
        copy_test(rules.tests[slot, place], tests[place])
    chosen = tests[below(bench.random, length)]
    first = chosen[ATTRIBUTE] if move == _SWAP_BEST else below(bench.random, len(ground.nominal))
    if move == _NUDGE:
        _nudge(ground, bench, chosen)
    elif move in (_DROP, _SWAP_AT_RANDOM, _SWAP_BEST, _SIBLING):
        length -= 1
        copy_test(tests[length], chosen)
    if move in (_SWAP_AT_RANDOM, _ADD_AT_RANDOM):
        _random_test(ground, bench, bench.best, first)
        length = conjoin(tests, length, bench.best)
    elif move in (_SWAP_BEST, _ADD_BEST, _SIBLING):
        fill_cover(ground, tests, length, rules.cover[draft])
        count = gather(ground, rules, bench, position + (move == _SIBLING), move != _SIBLING, slot)
        if move == _SWAP_BEST and below(bench.random, 2):
            first = below(bench.random, len(ground.nominal))
        if choose_test(ground, bench, count, first, _tries(ground, bench, _EDITING_TRIES), 1.0, -1):
            length = conjoin(tests, length, bench.best)
    rules.lengths[draft] = length


@inlined
def _nudge(ground: Ground, bench: Bench, test: Ints) -> None:
    size = ground.bitmaps.sizes[test[ATTRIBUTE]]
    if ground.has_missing[test[ATTRIBUTE]] and below(bench.random, 4) == 0:
        test[MISSING] ^= 1
    elif ground.nominal[test[ATTRIBUTE]]:
        toggle_flag(test, below(bench.random, size))
    else:
        step = (1 + int(size * uniform(bench.random) ** 4)) * (2 * below(bench.random, 2) - 1)
        if test[LOW] > 0 and (test[HIGH] == size or below(bench.random, 2)):
            test[LOW] = min(max(test[LOW] + step, 0), test[HIGH])
        else:
            test[HIGH] = min(max(test[HIGH] + step, test[LOW]), size)


@inlined
def _random_test(ground: Ground, bench: Bench, test: Ints, attribute: int) -> None:
    open_test(ground, test, attribute)
    size = test[HIGH]
    if ground.nominal[attribute]:
        toggle_flag(test, below(bench.random, size))
        for code in range(size * below(bench.random, 2)):
            toggle_flag(test, code)
    else:
        test[LOW + below(bench.random, 2)] = 1 + below(bench.random, size - 1)
    test[MISSING] = ground.has_missing[attribute] and below(bench.random, 4) == 0
