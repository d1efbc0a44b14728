"""The annealing loop: draw a move, draft its rule, and accept it by the Metropolis criterion."""

import math

import numpy as np

from inductdb.arrays import Ints
from inductdb.jit import ZERO, as_int64, inlined, kernel, random_below, uniform
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.conditions import fill_cover
from inductdb.learners.anneal.constraints import admit_draft
from inductdb.learners.anneal.editing import (
    ADD_AT_RANDOM,
    ADD_BEST,
    ADVANCE,
    APPEND,
    DELETE,
    DROP,
    GROW,
    NUDGE,
    SIBLING,
    SWAP_AT_RANDOM,
    SWAP_BEST,
    draft_edit,
)
from inductdb.learners.anneal.growing import draft_new_rule
from inductdb.learners.anneal.score import test_nats
from inductdb.learners.anneal.state import ELSE, RuleList, Scratch
from inductdb.learners.anneal.training import TrainingData
from inductdb.learners.anneal.updating import apply_shifts, try_draft


def _menu(weights: dict[int, int]) -> Ints:
    """Moves to draw from, each standing as often as its weight."""
    return np.repeat(list(weights), list(weights.values()))


SEARCHING = _menu(
    {
        NUDGE: tuning.NUDGE_WEIGHT,
        DROP: tuning.DROP_WEIGHT,
        SWAP_AT_RANDOM: tuning.SWAP_AT_RANDOM_WEIGHT,
        ADD_AT_RANDOM: tuning.ADD_AT_RANDOM_WEIGHT,
        SWAP_BEST: tuning.SWAP_BEST_WEIGHT,
        ADD_BEST: tuning.ADD_BEST_WEIGHT,
        DELETE: tuning.DELETE_WEIGHT,
        ADVANCE: tuning.ADVANCE_WEIGHT,
        SIBLING: tuning.SIBLING_WEIGHT,
        GROW: tuning.GROW_WEIGHT,
    }
)
PRUNING = _menu({DROP: tuning.PRUNING_DROP_WEIGHT, DELETE: tuning.PRUNING_DELETE_WEIGHT})
APPENDING = _menu({APPEND: 1})


@kernel
def anneal(data: TrainingData, rules: RuleList, scratch: Scratch, menu: Ints, moves: int, temperature: float) -> None:
    """Try moves drawn from a menu. Each gives a draft, its position, and whether it replaces the rule there."""
    random = scratch.random
    apply_shifts(data, rules, as_int64(ELSE))  # a new list has no score yet
    for _ in range(moves):
        size = rules.size[0]
        move = menu[random_below(random, len(menu))]
        position, draft, replacing = random_below(random, size - 1), rules.order[size], False
        if move == APPEND:
            position = size - 1
        elif move == GROW or size == 1:
            if move != GROW and random_below(random, tuning.LONE_GROWTH_ONE_IN):
                continue
            move = GROW  # the ELSE alone leaves nothing to edit
            position, replacing = draft_new_rule(data, rules, scratch)
        else:
            draft_edit(data, rules, scratch, move, position)
            if move == ADVANCE:
                farthest = 1 + random_below(random, position)  # two draws make short hops the likelier
                position -= 1 + random_below(random, farthest)
            elif move == SIBLING:
                position += random_below(random, 2)
            else:
                replacing = True
        if position < 0 or (rules.lengths[draft] == 0 and not replacing) or not admit_draft(data, rules, draft):
            continue
        _set_cover_and_price(data, rules, draft)
        has_room = size + 1 < len(rules.order)
        if has_room or replacing or move == ADVANCE:
            allowance = -temperature * math.log(1 - uniform(random))
            try_draft(data, rules, position, replacing, allowance)


@inlined
def _set_cover_and_price(data: TrainingData, rules: RuleList, draft: int) -> None:
    tests, length, cover = rules.tests[draft], rules.lengths[draft], rules.cover[draft]
    if length:
        fill_cover(data, tests, length, cover)
    else:
        for word in range(len(cover)):
            cover[word] = ZERO  # a draft without tests stands for no rule at all
    rules.prices[draft] = data.rule_price
    for at in range(length):
        rules.prices[draft] += data.test_price * test_nats(data, tests[at])
