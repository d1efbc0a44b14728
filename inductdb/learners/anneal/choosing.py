"""Choosing tests from counts: what each row would gain under the draft, summed by its codes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.ees.examples import Floats, Ints, Words
from inductdb.ees.jit import ONE, below, helper, inlined, lowest_bit, uniform, whole
from inductdb.learners.anneal.drafts import (
    ATTRIBUTE,
    ERROR_PRICE,
    HIGH,
    LABEL_PRICE,
    LOW,
    MISSING,
    Ground,
    bound_nats,
    conjoin,
    copy_test,
    open_test,
    passes,
    test_nats,
    toggle_flag,
)
from inductdb.learners.anneal.lists import RuleList

_LEAST_WORDS = 6  # of a class that are read; of a large one, only a sample is
_HOPED_ROWS = 8  # a new rule is rated as if it took this many rows, all of its class
_SEED_GAIN = 1e9


class Bench(NamedTuple):
    """Scratch space, and the state of the random numbers."""

    random: Words
    rows: NDArray[np.uint32]
    gains: Floats
    sums: Floats  # by code
    totals: Floats  # by position: the weight that a rule takes
    best: Ints  # a test
    candidate: Ints
    grown: Ints  # the tests of a rule


def new_bench(ground: Ground, rules: RuleList, random: Words) -> Bench:
    bits, fields = ground.codes.shape[1], rules.tests.shape[2]
    sums, totals = np.empty(ground.bitmaps.sizes.max() + 1), np.empty(len(rules.order))
    tests = np.empty(fields, dtype=np.int64), np.empty(fields, dtype=np.int64), rules.tests[0].copy()
    return Bench(random, np.empty(bits, dtype=np.uint32), np.empty(bits), sums, totals, *tests)


@inlined
def _row_loss(ground: Ground, rules: RuleList, slot: int, total: float, label: int) -> float:
    """What one more row of a class would add to the score of a rule that takes this total weight."""
    own, every = int(rules.counts[slot, label] * ground.weights[label]), int(total)
    nats = ground.total_nats[every + 1] - ground.total_nats[every] - ground.class_nats[own + 1] + ground.class_nats[own]
    return float(LABEL_PRICE * nats + ERROR_PRICE * (label != rules.labels[slot]))


@helper
def gather(ground: Ground, rules: RuleList, bench: Bench, position: int, replacing: bool, model: int) -> int:
    """List the rows that the draft would take, with what each gains if the draft does as the `model` slot."""
    size = rules.size[0]
    draft, reach, count = rules.cover[rules.order[size]], rules.reach[rules.order[position]], 0
    for later in range(position, size + 1):
        slot, bench.totals[later] = rules.order[later] if later < size else model, 0.0
        for label in range(len(ground.weights)):
            bench.totals[later] += rules.counts[slot, label] * ground.weights[label]
    for label in range(len(ground.weights)):
        start, stop = ground.bitmaps.class_start[label], ground.bitmaps.class_start[label + 1]
        stride = (stop - start) // max(_LEAST_WORDS, int(math.sqrt(len(draft)))) + 1
        loss = _row_loss(ground, rules, model, bench.totals[size], label)
        for word in range(start + below(bench.random, stride), stop, stride):
            waiting, later = draft[word] & reach[word], position + replacing
            while waiting:
                slot = rules.order[np.uint32(later)]
                taken = waiting & rules.cover[np.uint32(slot), np.uint32(word)]
                if taken:
                    waiting ^= taken
                    gain = _row_loss(ground, rules, slot, bench.totals[later], label) - loss
                    gain *= stride * ground.weights[label]
                    while taken:
                        bench.rows[np.uint32(count)], bench.gains[np.uint32(count)] = (
                            64 * word + lowest_bit(taken),
                            gain,
                        )
                        count, taken = count + 1, taken & (taken - ONE)
                later += 1
    return count


@helper
def choose_test(ground: Ground, bench: Bench, count: int, first: int, tries: int, loss_scale: float, seed: int) -> bool:
    """Put in `bench.best` the most gainful test on some attributes, if any beats having no test.

    The attributes are `first` and others at random. Losses are scaled, and the row `seed` must pass.
    """
    attributes, best = len(ground.nominal), -math.inf
    rows, gains, sums, test = bench.rows[:count], bench.gains[:count], bench.sums, bench.candidate
    for attempt in range(min(tries, attributes)):
        attribute = first
        if attempt:
            attribute = (first + attempt) % attributes if tries >= attributes else below(bench.random, attributes)
        size, codes = ground.bitmaps.sizes[attribute], ground.codes[attribute]
        for code in range(size + 1):
            sums[code] = 0.0
        total = 0.0
        for row in range(count):
            sums[codes[rows[row]]] += max(gains[row], gains[row] * loss_scale)
        if seed >= 0:
            sums[codes[seed]] += _SEED_GAIN
        for code in range(size + 1):
            total += sums[code]
        open_test(ground, test, attribute)
        gain = _best_set(ground, bench, test) if ground.nominal[attribute] else _best_range(ground, sums, test)
        test[MISSING] = sums[size] > ground.test_price
        gain += sums[size] * test[MISSING]
        worth = gain - ground.test_price * test_nats(ground, test)
        if gain > total + 1e-5 and worth > best:
            best = worth
            copy_test(test, bench.best)
    return best > -math.inf


@inlined
def _best_range(ground: Ground, sums: Floats, test: Ints) -> float:
    size, price = test[HIGH], ground.test_price * bound_nats(ground, test[ATTRIBUTE])
    running = lowest = best = gain = 0.0
    low = test[HIGH] = 0
    for code in range(size):
        running += sums[code]
        worth = running - lowest - price * (code + 1 < size)
        if worth > best:
            best, gain = worth, running - lowest + price * (low > 0)
            test[LOW], test[HIGH] = low, code + 1
        if running + price < lowest:
            lowest, low = running + price, code + 1
    return gain


@inlined
def _best_set(ground: Ground, bench: Bench, test: Ints) -> float:
    """The values that gain, or all but those that lose, by more than it costs to name them."""
    sums = bench.sums[: test[HIGH]]
    price = ground.test_price * bound_nats(ground, test[ATTRIBUTE]) * uniform(bench.random)
    naming_gains = naming_losses = gain = 0.0
    for each in sums:
        naming_gains, naming_losses = naming_gains + max(each - price, 0.0), naming_losses + max(each, -price)
    least = price if naming_gains > naming_losses else -price
    for code in range(len(sums)):
        if sums[code] > least:
            gain += sums[code]
        else:
            toggle_flag(test, code)
    return gain


@helper
def grow(ground: Ground, rules: RuleList, bench: Bench, count: int, tries: int) -> None:
    """Add tests to the draft one by one, and keep as many as pay best on the rows gathered.

    While losses outweigh gains they are scaled down to match, or the first test would keep almost nothing.
    """
    draft, seed = rules.order[rules.size[0]], -1
    for _ in range(64 * below(bench.random, 2) * (count > 0)):
        row = below(bench.random, count)
        if bench.gains[row] > 0:
            seed = whole(bench.rows[row])
            break
    length, best, price, caution = 0, -math.inf, 0.0, 1 + 2 * uniform(bench.random)
    for step in range(len(bench.grown) + 3):
        gained = lost = 0.0
        for gain in bench.gains[:count]:
            gained, lost = gained + max(gain, 0.0), lost - min(gain, 0.0)
        if step and gained - lost - price > best:
            best, rules.lengths[draft] = gained - lost - price, length
            for place in range(length):
                copy_test(bench.grown[place], rules.tests[draft, place])
        if gained - price <= best or lost == 0 or gained == 0:
            return
        first, scale = below(bench.random, len(ground.nominal)), min(caution * gained / lost, 1.0)
        if not choose_test(ground, bench, count, first, tries, scale, seed):
            return
        length = conjoin(bench.grown, length, bench.best)
        price += ground.test_price * test_nats(ground, bench.best)
        codes, kept = ground.codes[bench.best[ATTRIBUTE]], 0
        for code in range(ground.bitmaps.sizes[bench.best[ATTRIBUTE]] + 1):
            bench.sums[code] = passes(ground, bench.best, code)
        for row in range(count):
            bench.rows[np.uint32(kept)], bench.gains[np.uint32(kept)] = bench.rows[row], bench.gains[row]
            kept += bench.sums[codes[bench.rows[row]]] > 0
        count = kept


@inlined
def hope_for(ground: Ground, rules: RuleList, slot: int, hoped: int) -> None:
    """Give a slot the counts of a good rule for one class, for `gather` to go by."""
    for label in range(len(ground.weights)):
        rules.counts[slot, label] = 0
    rows = min(_HOPED_ROWS, len(ground.total_nats) - 2)
    rules.counts[slot, hoped], rules.labels[slot] = int(min(rows / ground.weights[hoped], 1e15)), hoped
