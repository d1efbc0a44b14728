"""The user's constraints on a list. A chain starts from a list that meets them, and accepts no move that breaks one."""

import math

from inductdb.arrays import Ints
from inductdb.jit import inlined
from inductdb.learners.anneal.data import ChainData
from inductdb.learners.anneal.packed_tests import ATTRIBUTE, HIGH, LOW, count_listed
from inductdb.learners.anneal.score import band_averages
from inductdb.learners.anneal.state import RuleList, next_position

# When a MONOTONE attribute changes so that the estimate must not fall, a row may enter a rule or leave it. A rule that
# rows enter must predict at least as much as every later rule, and one that rows leave at most as much.
ENTERING, LEAVING = 1, 2


@inlined
def has_allowed_tests(data: ChainData, rules: RuleList, proposal: int) -> bool:
    """Set the proposal's `directions`, and return whether its tests could stand in any list."""
    directions = 0
    for index in range(rules.n_tests[proposal]):
        test = rules.tests[proposal, index]
        facts, n_bins = data.facts[test[ATTRIBUTE]], data.bitmaps.n_bins[test[ATTRIBUTE]]
        if data.nominal[test[ATTRIBUTE]]:
            if count_listed(data, test) > data.max_values:
                return False
        elif facts["is_ordered_enum"] and test[HIGH] - test[LOW] > data.max_values:
            return False
        elif facts["trend"] and test[LOW] < test[HIGH]:
            if test[LOW] > 0:
                directions |= ENTERING if facts["trend"] > 0 else LEAVING
            if test[HIGH] < n_bins:
                directions |= LEAVING if facts["trend"] > 0 else ENTERING
    rules.directions[proposal] = directions
    return directions != ENTERING | LEAVING


@inlined
def leaves_enough_rows(data: ChainData, rules: RuleList, affected: Ints) -> bool:
    """Return whether the proposal and each affected rule would take either `min_rows` or no row at all."""
    for index in range(len(affected) + 1):
        slot = affected[index] if index < len(affected) else rules.order[rules.size[0]]
        rows = 0.0
        for label in range(len(data.weights)):
            rows += (rules.counts[slot, label] + rules.count_changes[slot, label]) * data.source_rows[label]
        if 0 < rows < data.min_rows:
            return False
    return True


@inlined
def stays_monotone(data: ChainData, rules: RuleList, position: int, replacing: bool) -> bool:
    """Return whether, with the proposal in place, each rule's mean would be on the right side of all later means."""
    size, first_later = rules.size[0], next_position(position, replacing)
    lowest_later, highest_later = math.inf, -math.inf
    for new_position in range(size - first_later + position, -1, -1):
        if new_position < position:
            slot = rules.order[new_position]
        elif new_position == position:
            slot = rules.order[size]
        else:
            slot = rules.order[first_later + new_position - position - 1]
        total, mean, _ = band_averages(data, rules, slot)
        if total:
            direction = rules.directions[slot]
            if (direction == ENTERING and mean < highest_later) or (direction == LEAVING and mean > lowest_later):
                return False
            lowest_later, highest_later = min(lowest_later, mean), max(highest_later, mean)
    return True
