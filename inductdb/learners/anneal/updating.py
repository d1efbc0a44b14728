"""Scoring and applying one move, from only the rows whose rule changes.

Every move puts the proposal at one position, either before the rule there or in its place. A rule that is left without
rows is dropped. So an empty proposal deletes a rule, and an earlier copy of a rule moves that rule forward.
"""

from inductdb.jit import ZERO, inlined, popcount, subroutine, unsigned
from inductdb.learners.anneal.constraints import leaves_enough_rows, stays_monotone
from inductdb.learners.anneal.data import ChainData
from inductdb.learners.anneal.score import band_averages, rule_score
from inductdb.learners.anneal.state import ELSE, RuleList, next_position


@inlined
def try_proposal(data: ChainData, rules: RuleList, position: int, replacing: bool, max_rise: float) -> None:
    """Accept the proposal, whose cover and penalty are set, if the score would rise by less than `max_rise`."""
    proposal = rules.order[rules.size[0]]
    affected = rules.affected[: _count_changes(data, rules, position, replacing)]
    rise = rule_score(data, rules, proposal)
    if replacing:
        rise -= rules.scores[rules.order[position]]
    for slot in affected:
        rise += rule_score(data, rules, slot) - rules.scores[slot]
    accepted = rise < max_rise
    if accepted and data.min_rows > 0:
        accepted = leaves_enough_rows(data, rules, affected)
    if accepted and data.has_trends:
        accepted = stays_monotone(data, rules, position, replacing)
    for slot in affected:
        if accepted:
            apply_count_changes(data, rules, slot)
        rules.is_affected[slot] = False
        for label in range(len(data.weights)):
            rules.count_changes[slot, label] = 0
    if accepted:
        apply_count_changes(data, rules, proposal)
        _update_reaching(rules, position, replacing)
        _insert_proposal(rules, position, replacing)


@subroutine
def apply_count_changes(data: ChainData, rules: RuleList, slot: int) -> None:
    """Add a slot's `count_changes` to its counts, and set the score and the answer that result."""
    rules.scores[slot] = rule_score(data, rules, slot)
    rules.answers[slot] = band_averages(data, rules, slot)[1]
    heaviest = -1.0
    for label in range(len(data.weights)):
        rules.counts[slot, label] += rules.count_changes[slot, label]
        weight = rules.counts[slot, label] * data.weights[label]
        if not data.uses_bands and weight > heaviest and (label < data.n_predicted_classes or slot == ELSE):
            rules.answers[slot], heaviest = label, weight


@inlined
def _count_changes(data: ChainData, rules: RuleList, position: int, replacing: bool) -> int:
    """Set the proposal's counts and the `count_changes` of the later rules. Return how many of those are affected.

    A row moves if the proposal covers it or the replaced rule did, but not both. It then leaves, or falls to, the first
    later rule that covers it.
    """
    proposal, present = rules.order[rules.size[0]], rules.order[position]
    new_cover, old_cover, reaching = rules.cover[proposal], rules.cover[present], rules.reaching[present]
    class_start, n_affected = data.bitmaps.class_start, 0
    for label in range(len(data.weights)):
        n_taken = rules.counts[present, label] if replacing else 0
        for word in range(unsigned(class_start[label]), unsigned(class_start[label + 1])):
            replaced = old_cover[word] if replacing else ZERO
            moving = (new_cover[word] ^ replaced) & reaching[word]
            later = next_position(position, replacing)
            while moving:
                slot = unsigned(rules.order[unsigned(later)])
                moved = moving & rules.cover[slot, word]
                if moved:
                    n_won = popcount(moved & new_cover[word]) - popcount(moved & ~new_cover[word])
                    rules.count_changes[slot, label] -= n_won
                    n_taken += n_won
                    moving ^= moved
                    if not rules.is_affected[slot]:
                        rules.is_affected[slot], rules.affected[n_affected] = True, slot
                        n_affected += 1
                later += 1
        rules.counts[proposal, label] = n_taken
    return n_affected


@inlined
def _update_reaching(rules: RuleList, position: int, replacing: bool) -> None:
    """A row that moves starts or stops reaching each later rule, down to the first one that covers it."""
    proposal, present = rules.order[rules.size[0]], rules.order[position]
    for word in range(rules.cover.shape[1]):
        rules.reaching[proposal, word] = rules.reaching[present, word]
        replaced = rules.cover[present, word] if replacing else ZERO
        moving = (rules.cover[proposal, word] ^ replaced) & rules.reaching[present, word]
        later = next_position(position, replacing)
        while moving:
            slot = unsigned(rules.order[unsigned(later)])
            rules.reaching[slot, word] ^= moving
            moving &= ~rules.cover[slot, word]
            later += 1


@inlined
def _insert_proposal(rules: RuleList, position: int, replacing: bool) -> None:
    """Put the proposal into the order, and free the slots of the rules that are left without rows."""
    order, size = rules.order, rules.size[0]
    proposal = order[size]
    if replacing:
        rules.scores[order[position]] = 0.0  # which marks it as a rule without rows
    for later in range(size, position, -1):
        order[later] = order[later - 1]
    order[position] = proposal
    n_kept = position
    for later in range(position, size + 1):
        if rules.scores[order[later]] > 0 or order[later] == ELSE:
            order[n_kept], order[later] = order[later], order[n_kept]
            n_kept += 1
    rules.size[0] = n_kept
