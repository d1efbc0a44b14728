"""What an analyst may demand of a list. A chain starts from one that complies, and takes no move that does not."""

import math

from inductdb.arrays import Ints
from inductdb.jit import inlined
from inductdb.learners.anneal.conditions import ATTRIBUTE, HIGH, LOW, listed_values
from inductdb.learners.anneal.score import moments
from inductdb.learners.anneal.state import RuleList, position_behind
from inductdb.learners.anneal.training import TrainingData

# How rows can cross a rule's border as the estimate should rise. models/monotone.py says what follows from each.
ENTERING, LEAVING = 1, 2


@inlined
def admit_draft(data: TrainingData, rules: RuleList, draft: int) -> bool:
    """Set the draft's crossings, and say whether its tests are allowed in any list."""
    crossings = 0
    for at in range(rules.lengths[draft]):
        test = rules.tests[draft, at]
        traits, size = data.traits[test[ATTRIBUTE]], data.bitmaps.n_bins[test[ATTRIBUTE]]
        if data.nominal[test[ATTRIBUTE]]:
            if listed_values(data, test) > data.max_values:
                return False
        elif traits["is_listed"] and test[HIGH] - test[LOW] > data.max_values:
            return False
        elif traits["trend"] and test[LOW] < test[HIGH]:
            if test[LOW] > 0:
                crossings |= ENTERING if traits["trend"] > 0 else LEAVING
            if test[HIGH] < size:
                crossings |= LEAVING if traits["trend"] > 0 else ENTERING
    rules.crossings[draft] = crossings
    return crossings != ENTERING | LEAVING


@inlined
def leaves_enough_rows(data: TrainingData, rules: RuleList, touched: Ints) -> bool:
    """Whether the draft and each rule that it touches would take enough rows, or none."""
    for at in range(len(touched) + 1):
        slot, rows = touched[at] if at < len(touched) else rules.order[rules.size[0]], 0.0
        for label in range(len(data.weights)):
            rows += (rules.counts[slot, label] + rules.shifts[slot, label]) * data.stands_for[label]
        if 0 < rows < data.min_rows_needed:
            return False
    return True


@inlined
def stays_monotone(data: TrainingData, rules: RuleList, position: int, replacing: bool) -> bool:
    """Whether, with the draft in place, each rule's mean would lie on the right side of all later ones."""
    size, behind = rules.size[0], position_behind(position, replacing)
    lowest, highest = math.inf, -math.inf
    for place in range(size - behind + position, -1, -1):
        slot = rules.order[size if place == position else place if place < position else place - position - 1 + behind]
        total, mean, _ = moments(data, rules, slot)
        if total:
            crossings = rules.crossings[slot]
            if (crossings == ENTERING and mean < highest) or (crossings == LEAVING and mean > lowest):
                return False
            lowest, highest = min(lowest, mean), max(highest, mean)
    return True
