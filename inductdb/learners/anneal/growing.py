"""The move that drafts a new rule, by growing it greedily around an error of the list."""

import math

from inductdb.jit import as_int64, inlined, random_below, subroutine, uniform
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.choosing import NO_SEED, choose_test, draw_tries, gather_gains
from inductdb.learners.anneal.conditions import ATTRIBUTE, conjoin, copy_test, fill_cover, passes
from inductdb.learners.anneal.score import test_nats
from inductdb.learners.anneal.state import RuleList, Scratch
from inductdb.learners.anneal.training import CLASS_LOSS, TrainingData

_MAX_COUNT = 1e15  # keeps the count of a nearly weightless class within an integer


@inlined
def draft_new_rule(data: TrainingData, rules: RuleList, scratch: Scratch) -> tuple[int, bool]:
    """Grow a rule towards the class, or the level, of a random error.

    Returns its position, and whether it replaces the rule there.
    """
    size, random = rules.size[0], scratch.random
    draft = rules.order[size]
    position, label = _draw_error(data, rules, scratch)
    erring = rules.answers[rules.order[max(position, 0)]]
    if position < 0 or uniform(random) < tuning.AIMLESS_SHARE:
        position, label = random_below(random, size), random_below(random, len(data.weights))
    elif random_below(random, 2):
        position = random_below(random, position + 1)  # anywhere before the rule that errs
    is_full = size + 1 == len(rules.order)
    replacing = size > 1 and (is_full or uniform(random) < tuning.REPLACING_SHARE)
    if replacing:
        position = min(position, size - 2)  # never the ELSE
    rules.lengths[draft] = 0
    fill_cover(data, rules.tests[draft], rules.lengths[draft], rules.cover[draft])
    if data.loss == CLASS_LOSS:
        _set_optimistic_counts(data, rules, draft, label)
    else:
        rules.answers[draft] = erring + (data.levels[label] - erring) * uniform(random)
    count = gather_gains(data, rules, scratch, position, replacing, draft)
    _grow(data, rules, scratch, count, draw_tries(data, scratch, tuning.GROWING_TRIES))
    return position, replacing


@inlined
def _draw_error(data: TrainingData, rules: RuleList, scratch: Scratch) -> tuple[int, int]:
    """The position of the rule, or -1, and the true class of an error, drawn by weight in one pass."""
    drawn_position, drawn_label, errors = -1, 0, 0.0
    for position in range(rules.size[0]):
        slot = rules.order[position]
        for label in range(len(data.weights)):
            answer = rules.answers[slot]
            error = 1.0 * (label != answer) if data.loss == CLASS_LOSS else (data.levels[label] - answer) ** 2
            if error and rules.counts[slot, label]:
                weight = error * rules.counts[slot, label] * data.weights[label]
                errors += weight
                if uniform(scratch.random) * errors < weight:
                    drawn_position, drawn_label = position, label
    return drawn_position, drawn_label


@inlined
def _set_optimistic_counts(data: TrainingData, rules: RuleList, slot: int, label: int) -> None:
    """Give a slot the counts of a pure rule for one class, against which the gains of rows are measured."""
    for each in range(len(data.weights)):
        rules.counts[slot, each] = 0
    weight = min(tuning.IDEAL_ROWS, len(data.total_nats) - 2)
    rules.counts[slot, label] = int(min(weight / data.weights[label], _MAX_COUNT))
    rules.answers[slot] = label


@subroutine
def _grow(data: TrainingData, rules: RuleList, scratch: Scratch, count: int, tries: int) -> None:
    """Add tests one by one, and leave in the draft as many as pay best on the rows gathered.

    While losses outweigh gains they are scaled down to match, or the first test would keep almost nothing.
    """
    draft, seed = rules.order[rules.size[0]], _draw_seed(scratch, count)
    caution = 1 + tuning.CAUTION_RANGE * uniform(scratch.random)
    length, price, best_worth = as_int64(0), 0.0, -math.inf
    for steps in range(len(scratch.grown) + tuning.SPARE_STEPS):
        gained = lost = 0.0
        for gain in scratch.gains[:count]:
            gained += max(gain, 0.0)
            lost -= min(gain, 0.0)
        worth = gained - lost - price
        if steps > 0 and worth > best_worth:
            best_worth, rules.lengths[draft] = worth, length
            for at in range(length):
                copy_test(scratch.grown[at], rules.tests[draft, at])
        optimistic_bound = gained - price  # if further tests shed every loss for nothing
        if optimistic_bound <= best_worth or lost == 0 or gained == 0:
            return
        first = random_below(scratch.random, len(data.nominal))
        if not choose_test(data, scratch, count, first, tries, min(caution * gained / lost, 1.0), seed):
            return
        length = conjoin(scratch.grown, length, scratch.chosen)
        price += data.test_price * test_nats(data, scratch.chosen)
        count = _keep_passing(data, scratch, count)


@inlined
def _draw_seed(scratch: Scratch, count: int) -> int:
    """For half of the rules, a gaining row that they must keep. It leads them to patterns other than the largest."""
    if random_below(scratch.random, 2) and count > 0:
        for _ in range(tuning.SEED_DRAWS):
            at = random_below(scratch.random, count)
            if scratch.gains[at] > 0:
                return as_int64(scratch.rows[at])
    return NO_SEED


@inlined
def _keep_passing(data: TrainingData, scratch: Scratch, count: int) -> int:
    """Keep the gathered rows that pass the chosen test, and count them."""
    attribute, rows, gains = scratch.chosen[ATTRIBUTE], scratch.rows, scratch.gains
    codes, verdicts, kept = data.codes[attribute], scratch.sums, 0
    for code in range(data.bitmaps.n_bins[attribute] + 1):
        verdicts[code] = passes(data, scratch.chosen, code)
    for at in range(count):
        if verdicts[codes[rows[at]]] > 0:
            rows[kept], gains[kept] = rows[at], gains[at]
            kept += 1
    return kept
