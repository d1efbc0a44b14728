"""A rule list under search, and what one change does to its score.

Every change puts a draft rule at one position, before the rule there or in its place. A rule that no row
reaches costs nothing and is dropped. So an empty draft deletes a rule, and a copy moves one forward.
"""

from typing import NamedTuple

import numpy as np

from inductdb.ees.examples import Floats, Ints, Mask, Words
from inductdb.ees.jit import ALL, ZERO, inlined, popcount
from inductdb.learners.anneal.drafts import ERROR_PRICE, FLAGS, FLAGS_PER_FIELD, LABEL_PRICE, Ground

ELSE = 0  # the slot of the last rule, which has no tests


class RuleList(NamedTuple):
    """Rules stay in their slots. `order` names the `size` slots of the list, then the draft's, then the free."""

    order: Ints
    size: Ints
    tests: Ints
    lengths: Ints
    prices: Floats  # of stating each rule
    cover: Words
    reach: Words  # the rows that no earlier rule takes
    counts: Ints  # the rows of each class that a rule takes
    labels: Ints
    scores: Floats
    shifts: Ints  # what the draft would add to the counts of the `touched` slots
    touched: Ints
    is_touched: Mask


def new_list(ground: Ground, most_rules: int, most_tests: int) -> RuleList:
    slots, words = most_rules + 1, len(ground.bitmaps.rows)
    fields = FLAGS + -(-ground.bitmaps.sizes[ground.nominal].max(initial=0) // FLAGS_PER_FIELD)
    rules = RuleList(
        order=np.arange(slots),
        size=np.ones(1, dtype=np.int64),
        tests=np.empty((slots, most_tests, fields), dtype=np.int64),
        lengths=np.zeros(slots, dtype=np.int64),
        prices=np.zeros(slots),
        cover=np.empty((slots, words), dtype=np.uint64),
        reach=np.empty((slots, words), dtype=np.uint64),
        counts=np.zeros((slots, len(ground.weights)), dtype=np.int64),
        labels=np.zeros(slots, dtype=np.int64),
        scores=np.zeros(slots),
        shifts=np.zeros((slots, len(ground.weights)), dtype=np.int64),
        touched=np.zeros(slots, dtype=np.int64),
        is_touched=np.zeros(slots, dtype=np.bool_),
    )
    rules.cover[ELSE] = rules.reach[ELSE] = ground.bitmaps.rows
    rules.counts[ELSE] = ground.class_counts
    return rules


@inlined
def _tabled(table: Floats, rows: float) -> float:
    whole = np.uint32(rows)
    return float(table[whole] + (rows - whole) * (table[whole + np.uint32(1)] - table[whole]))


@inlined
def rule_score(ground: Ground, rules: RuleList, slot: int) -> float:
    """What a rule's tests, its rows' labels and its errors cost, once its counts have shifted."""
    total = most = nats = 0.0
    for label in range(len(ground.weights)):
        rows = rules.counts[slot, label] + rules.shifts[slot, label]
        if rows:
            weight = rows * ground.weights[label]
            total, most, nats = total + weight, max(most, weight), nats - _tabled(ground.class_nats, weight)
    if total == 0:
        return 0.0
    nats += _tabled(ground.total_nats, total)
    return float(rules.prices[slot] + LABEL_PRICE * nats + ERROR_PRICE * (total - most))


@inlined
def settle(ground: Ground, rules: RuleList, slot: int) -> None:
    """Make a slot's shifted counts its own."""
    rules.scores[slot], most = rule_score(ground, rules, slot), -1.0
    for label in range(len(ground.weights)):
        rules.counts[slot, label] += rules.shifts[slot, label]
        if rules.counts[slot, label] * ground.weights[label] > most:
            rules.labels[slot], most = label, rules.counts[slot, label] * ground.weights[label]


@inlined
def try_draft(ground: Ground, rules: RuleList, position: int, replacing: bool, allowance: float) -> None:
    """Take the draft, whose cover and price are set, if the score would rise by less than the allowance."""
    draft, there = rules.order[rules.size[0]], rules.order[position]
    new, old, reach = rules.cover[draft], rules.cover[there], rules.reach[there]
    replaced, touched = ALL if replacing else ZERO, 0
    for label in range(len(ground.weights)):
        taken = rules.counts[there, label] if replacing else 0
        for word in range(
            np.uint32(ground.bitmaps.class_start[label]), np.uint32(ground.bitmaps.class_start[label + 1])
        ):
            moving, later = (new[word] ^ (old[word] & replaced)) & reach[word], position + replacing
            while moving:
                slot = np.uint32(rules.order[np.uint32(later)])
                moved = moving & rules.cover[slot, word]
                if moved:
                    gained = 2 * popcount(moved & new[word]) - popcount(moved)
                    rules.shifts[slot, label] -= gained
                    taken, moving = taken + gained, moving ^ moved
                    if not rules.is_touched[slot]:
                        rules.is_touched[slot], rules.touched[touched] = True, slot
                        touched += 1
                later += 1
        rules.counts[draft, label] = taken
    rise = rule_score(ground, rules, draft) - (rules.scores[there] if replacing else 0.0)
    for slot in rules.touched[:touched]:
        rise += rule_score(ground, rules, slot) - rules.scores[slot]
    for slot in rules.touched[:touched]:
        if rise < allowance:
            settle(ground, rules, slot)
        rules.is_touched[slot] = False
        for label in range(len(ground.weights)):
            rules.shifts[slot, label] = 0
    if rise < allowance:
        settle(ground, rules, draft)
        _take_draft(rules, position, replacing)


@inlined
def _take_draft(rules: RuleList, position: int, replacing: bool) -> None:
    order, size = rules.order, rules.size[0]
    draft, there, replaced = order[size], order[position], ALL if replacing else ZERO
    for word in range(rules.cover.shape[1]):
        rules.reach[draft, word] = rules.reach[there, word]
        moving = (rules.cover[draft, word] ^ (rules.cover[there, word] & replaced)) & rules.reach[there, word]
        later = position + replacing
        while moving:
            slot = np.uint32(order[np.uint32(later)])
            rules.reach[slot, word] ^= moving
            moving, later = moving & ~rules.cover[slot, word], later + 1
    for later in range(size, position, -1):
        order[later] = order[later - 1]
    order[position] = draft
    if replacing:
        rules.scores[there] = 0.0
    kept = position
    for later in range(position, size + 1):
        if rules.scores[order[later]] > 0 or order[later] == ELSE:
            order[kept], order[later] = order[later], order[kept]
            kept += 1
    rules.size[0] = kept
