"""The annealing loop: draw a move, make its proposal, and accept or reject that by the Metropolis criterion."""

import math

import numpy as np

from inductdb.arrays import Ints
from inductdb.jit import ZERO, as_int64, inlined, kernel, random_below, uniform
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.constraints import has_allowed_tests
from inductdb.learners.anneal.data import ChainData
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
    propose_edit,
)
from inductdb.learners.anneal.growing import propose_new_rule
from inductdb.learners.anneal.packed_tests import fill_cover
from inductdb.learners.anneal.score import description_length
from inductdb.learners.anneal.state import ELSE, RuleList, Scratch
from inductdb.learners.anneal.updating import apply_count_changes, try_proposal


def _repeated(weights: dict[int, int]) -> Ints:
    """Return an array in which each move occurs as often as its weight, so that a uniform draw follows the weights."""
    return np.repeat(list(weights), list(weights.values()))


SEARCH_MOVES = _repeated(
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
PRUNING_MOVES = _repeated({DROP: tuning.PRUNING_DROP_WEIGHT, DELETE: tuning.PRUNING_DELETE_WEIGHT})
APPEND_MOVE = _repeated({APPEND: 1})


@kernel
def anneal(data: ChainData, rules: RuleList, scratch: Scratch, moves: Ints, n_moves: int, temperature: float) -> None:
    """Try `n_moves` moves drawn from `moves`. Each makes a proposal, to insert or to replace a rule."""
    random = scratch.random
    apply_count_changes(data, rules, as_int64(ELSE))  # the ELSE of a new list has no score yet
    for _ in range(n_moves):
        size = rules.size[0]
        move = moves[random_below(random, len(moves))]
        position, proposal, replacing = random_below(random, size - 1), rules.order[size], False
        if move == APPEND:
            position = size - 1
        elif move == GROW or size == 1:
            # With only the ELSE there is nothing to edit, so some of the other moves grow a rule instead.
            if move != GROW and random_below(random, tuning.EMPTY_LIST_GROWTH_ONE_IN):
                continue
            move = GROW
            position, replacing = propose_new_rule(data, rules, scratch)
        else:
            propose_edit(data, rules, scratch, move, position)
            if move == ADVANCE:
                farthest = 1 + random_below(random, position)  # drawing twice makes short distances more likely
                position -= 1 + random_below(random, farthest)
            elif move == SIBLING:
                position += random_below(random, 2)
            else:
                replacing = True
        changes_nothing = rules.n_tests[proposal] == 0 and not replacing
        if position < 0 or changes_nothing or not has_allowed_tests(data, rules, proposal):
            continue
        _set_cover_and_penalty(data, rules, proposal)
        has_room = size + 1 < len(rules.order)
        if has_room or replacing or move == ADVANCE:
            max_rise = -temperature * math.log(1 - uniform(random))
            try_proposal(data, rules, position, replacing, max_rise)


@inlined
def _set_cover_and_penalty(data: ChainData, rules: RuleList, proposal: int) -> None:
    tests, n_tests, cover = rules.tests[proposal], rules.n_tests[proposal], rules.cover[proposal]
    if n_tests:
        fill_cover(data, tests, n_tests, cover)
    else:
        for word in range(len(cover)):
            cover[word] = ZERO  # a proposal without tests stands for no rule at all
    rules.penalties[proposal] = data.rule_penalty
    for index in range(n_tests):
        rules.penalties[proposal] += data.penalty_weight * description_length(data, tests[index])
