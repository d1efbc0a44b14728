"""What one change does to a rule list, worked out from only the rows whose rule changes.

Every change puts the draft at one position, before the rule there or in its place. A rule that no row
reaches costs nothing and is dropped. So an empty draft deletes a rule, and a copy moves one forward.
"""

from inductdb.jit import ZERO, inlined, popcount, subroutine, unsigned
from inductdb.learners.anneal.constraints import leaves_enough_rows, stays_monotone
from inductdb.learners.anneal.score import moments, rule_score
from inductdb.learners.anneal.state import ELSE, RuleList, position_behind
from inductdb.learners.anneal.training import CLASS_LOSS, TrainingData


@inlined
def try_draft(data: TrainingData, rules: RuleList, position: int, replacing: bool, allowance: float) -> None:
    """Take the draft, whose cover and price are set, if the score would rise by less than the allowance."""
    draft = rules.order[rules.size[0]]
    touched = rules.touched[: _count_shifts(data, rules, position, replacing)]
    rise = rule_score(data, rules, draft)
    if replacing:
        rise -= rules.scores[rules.order[position]]
    for slot in touched:
        rise += rule_score(data, rules, slot) - rules.scores[slot]
    accepted = rise < allowance
    if accepted and data.min_rows_needed > 0:
        accepted = leaves_enough_rows(data, rules, touched)
    if accepted and data.has_trends:
        accepted = stays_monotone(data, rules, position, replacing)
    for slot in touched:
        if accepted:
            apply_shifts(data, rules, slot)
        rules.is_touched[slot] = False
        for label in range(len(data.weights)):
            rules.shifts[slot, label] = 0
    if accepted:
        apply_shifts(data, rules, draft)
        _update_reach(rules, position, replacing)
        _insert_draft(rules, position, replacing)


@subroutine
def apply_shifts(data: TrainingData, rules: RuleList, slot: int) -> None:
    """Make a slot's shifted counts its own, with the score and the answer that they give."""
    rules.scores[slot] = rule_score(data, rules, slot)
    rules.answers[slot] = moments(data, rules, slot)[1]
    most = -1.0
    for label in range(len(data.weights)):
        rules.counts[slot, label] += rules.shifts[slot, label]
        weight = rules.counts[slot, label] * data.weights[label]
        if data.loss == CLASS_LOSS and weight > most and (label < data.n_predicted_classes or slot == ELSE):
            rules.answers[slot], most = label, weight


@inlined
def _count_shifts(data: TrainingData, rules: RuleList, position: int, replacing: bool) -> int:
    """Set the draft's counts, and the shifts of the later rules. Returns how many of those are touched.

    A row moves if the draft takes it or the replaced rule did, but not both. It then leaves, or falls to, the
    first later rule that covers it.
    """
    draft, there = rules.order[rules.size[0]], rules.order[position]
    new, old, reach = rules.cover[draft], rules.cover[there], rules.reach[there]
    class_start, touched = data.bitmaps.class_start, 0
    for label in range(len(data.weights)):
        taken = rules.counts[there, label] if replacing else 0
        for word in range(unsigned(class_start[label]), unsigned(class_start[label + 1])):
            replaced = old[word] if replacing else ZERO
            moving = (new[word] ^ replaced) & reach[word]
            later = position_behind(position, replacing)
            while moving:
                slot = unsigned(rules.order[unsigned(later)])
                moved = moving & rules.cover[slot, word]
                if moved:
                    gained = popcount(moved & new[word]) - popcount(moved & ~new[word])
                    rules.shifts[slot, label] -= gained
                    taken += gained
                    moving ^= moved
                    if not rules.is_touched[slot]:
                        rules.is_touched[slot], rules.touched[touched] = True, slot
                        touched += 1
                later += 1
        rules.counts[draft, label] = taken
    return touched


@inlined
def _update_reach(rules: RuleList, position: int, replacing: bool) -> None:
    """A row that moves enters, or leaves, the reach of each later rule down to the first that covers it."""
    draft, there = rules.order[rules.size[0]], rules.order[position]
    for word in range(rules.cover.shape[1]):
        rules.reach[draft, word] = rules.reach[there, word]
        replaced = rules.cover[there, word] if replacing else ZERO
        moving = (rules.cover[draft, word] ^ replaced) & rules.reach[there, word]
        later = position_behind(position, replacing)
        while moving:
            slot = unsigned(rules.order[unsigned(later)])
            rules.reach[slot, word] ^= moving
            moving &= ~rules.cover[slot, word]
            later += 1


@inlined
def _insert_draft(rules: RuleList, position: int, replacing: bool) -> None:
    """Put the draft in the order, and free the slots of the rules that are left without rows."""
    order, size = rules.order, rules.size[0]
    draft = order[size]
    if replacing:
        rules.scores[order[position]] = 0.0
    for later in range(size, position, -1):
        order[later] = order[later - 1]
    order[position] = draft
    kept = position
    for later in range(position, size + 1):
        if rules.scores[order[later]] > 0 or order[later] == ELSE:
            order[kept], order[later] = order[later], order[kept]
            kept += 1
    rules.size[0] = kept
